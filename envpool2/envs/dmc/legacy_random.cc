#include "envpool2/envs/dmc/legacy_random.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace ep2::dmc {
namespace {

uint32_t Folded(uint32_t word) { return word ^ (word >> 30); }

}  // namespace

void LegacyRandom::Seed(const ep2_seed& seed) {
  if (seed.words[1] | seed.words[2] | seed.words[3]) {
    Absorb(seed);
  } else {
    FillFrom(seed.words[0]);
  }
  next_word_ = kWords;
  has_spare_normal_ = 0;
  spare_normal_bits_ = 0;
}

bool LegacyRandom::IsValid() const {
  // All zeros would stay zeros, and Normal would never return.
  return next_word_ <= kWords &&
         std::any_of(words_ + 1, words_ + kWords, [](uint32_t w) { return w; });
}

double LegacyRandom::Random() {
  const uint64_t high = Next() >> 5;
  const uint64_t low = Next() >> 6;
  return static_cast<double>(high << 26 | low) * 0x1p-53;
}

// The polar method, which gives two at a time.
double LegacyRandom::Normal() {
  double spare;
  if (has_spare_normal_) {
    std::memcpy(&spare, &spare_normal_bits_, sizeof(spare));
    has_spare_normal_ = 0;
    spare_normal_bits_ = 0;
    return spare;
  }
  double x, y, square;
  do {
    x = 2 * Random() - 1;
    y = 2 * Random() - 1;
    square = x * x + y * y;
  } while (square >= 1 || square == 0);
  const double scale = std::sqrt(-2 * std::log(square) / square);
  spare = scale * x;
  std::memcpy(&spare_normal_bits_, &spare, sizeof(spare));
  has_spare_normal_ = 1;
  return scale * y;
}

uint32_t LegacyRandom::Below(uint32_t count) {
  if (count <= 1) return 0;
  const uint32_t mask = UINT32_MAX >> __builtin_clz(count - 1);
  for (;;) {
    if (const uint32_t drawn = Next() & mask; drawn < count) return drawn;
  }
}

void LegacyRandom::Direction(double* vector, int count) {
  std::generate_n(vector, count, [this] { return Normal(); });
  Normalize(vector, count);
}

void LegacyRandom::FillFrom(uint32_t word) {
  words_[0] = word;
  for (uint32_t i = 1; i < kWords; ++i) {
    words_[i] = 1812433253 * Folded(words_[i - 1]) + i;
  }
}

void LegacyRandom::Absorb(const ep2_seed& seed) {
  FillFrom(19650218);
  uint32_t at = 1;
  const auto mix = [&](uint32_t multiplier, uint32_t addend) {
    words_[at] = (words_[at] ^ (Folded(words_[at - 1]) * multiplier)) + addend;
    if (++at < kWords) return;
    words_[0] = words_[kWords - 1];
    at = 1;
  };
  for (uint32_t i = 0; i < kWords; ++i) mix(1664525, seed.words[i % 4] + i % 4);
  for (uint32_t i = 1; i < kWords; ++i) mix(1566083941, -at);
  words_[0] = 1u << 31;
}

void LegacyRandom::Twist() {
  constexpr uint32_t kTopBit = 1u << 31, kLag = 397;
  for (uint32_t i = 0; i < kWords; ++i) {
    const uint32_t joined =
        (words_[i] & kTopBit) | (words_[(i + 1) % kWords] & ~kTopBit);
    words_[i] = words_[(i + kLag) % kWords] ^ (joined >> 1) ^
                (joined & 1 ? 0x9908b0df : 0);
  }
  next_word_ = 0;
}

uint32_t LegacyRandom::Next() {
  if (next_word_ >= kWords) Twist();
  uint32_t word = words_[next_word_++];
  word ^= word >> 11;
  word ^= word << 7 & 0x9d2c5680;
  word ^= word << 15 & 0xefc60000;
  return word ^ (word >> 18);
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
