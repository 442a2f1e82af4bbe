#include "envpool2/envs/dmc/legacy_random.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ep2::dmc {

void LegacyRandom::Seed(const ep2_seed& seed) {
  const bool large = seed.words[1] | seed.words[2] | seed.words[3];
  twister_ = large ? Twister::FromKey(seed.words) : Twister(seed.words[0]);
  has_spare_normal_ = 0;
  spare_normal_ = 0;
}

void LegacyRandom::Snapshot(Archive& archive) {
  twister_.Snapshot(archive);
  // On a stream of zeros, Normal would never return.
  archive.Require(twister_.HasFullPeriod(), "generator");
  archive.Field("has_spare_normal", has_spare_normal_);
  archive.Field("spare_normal", spare_normal_);
}

// The polar method, which gives two at a time.
double LegacyRandom::Normal() {
  if (std::exchange(has_spare_normal_, 0)) {
    return std::exchange(spare_normal_, 0);
  }
  double x, y, square;
  do {
    x = 2 * Random() - 1;
    y = 2 * Random() - 1;
    square = x * x + y * y;
  } while (square >= 1 || square == 0);
  const double scale = std::sqrt(-2 * std::log(square) / square);
  spare_normal_ = scale * x;
  has_spare_normal_ = 1;
  return scale * y;
}

uint32_t LegacyRandom::Below(uint32_t count) {
  if (count <= 1) return 0;
  const uint32_t mask = UINT32_MAX >> __builtin_clz(count - 1);
  for (;;) {
    if (const uint32_t drawn = twister_.Next() & mask; drawn < count)
      return drawn;
  }
}

void LegacyRandom::Direction(double* vector, int count) {
  std::generate_n(vector, count, [this] { return Normal(); });
  Normalize(vector, count);
}

void Normalize(double* vector, int count) {
  const double norm = Norm(vector, count);
  for (int i = 0; i < count; ++i) vector[i] /= norm;
}

double Norm(const double* vector, int count) {
  double sum = 0;
  for (int i = 0; i < count; ++i) sum += vector[i] * vector[i];
  return std::sqrt(sum);
}

}  // namespace ep2::dmc
