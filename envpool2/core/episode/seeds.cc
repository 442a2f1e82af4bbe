#include "envpool2/core/episode/seeds.h"

#include <utility>

#include "envpool2/core/error.h"

namespace ep2 {

Seeder::Seeder(int32_t num_envs, const Seeds& first)
    : num_envs_(num_envs),
      first_seeds_(first.values, first.values + (first.shared ? 1 : num_envs)),
      first_is_shared_(first.shared),
      seeded_(num_envs) {}

void Seeder::SetEnvNumbers(std::vector<uint32_t> numbers) {
  if (numbers.size() != static_cast<size_t>(num_envs_)) {
    Throw(Fault::kValue, "expected ", num_envs_, " env numbers, got ",
          numbers.size());
  }
  numbers_ = std::move(numbers);
}

void Seeder::SetFirstSeeds(const Seeds& seeds) {
  if (!seeds.values) return;
  std::vector<ep2_seed> first(num_envs_);
  for (int32_t env = 0; env < num_envs_; ++env) {
    if (GivenSeed(env, env, seeds, &first[env])) {
      seeded_[env] = false;
    } else {
      first[env] = FirstSeed(env);
    }
  }
  first_seeds_ = std::move(first);
  first_is_shared_ = false;
}

ep2_seed Seeder::FirstSeed(int32_t env) const {
  return first_is_shared_ ? PlusNumber(first_seeds_[0], env)
                          : first_seeds_[env];
}

bool Seeder::GivenSeed(int32_t env, int32_t row, const Seeds& seeds,
                       ep2_seed* seed) const {
  if (!seeds.values || (seeds.given && !seeds.given[row])) return false;
  *seed = seeds.values[seeds.shared ? 0 : row];
  if (seeds.plus_env_number) *seed = PlusNumber(*seed, env);
  return true;
}

bool Seeder::SeedFor(int32_t env, int32_t row, const Seeds& seeds,
                     ep2_seed* seed) {
  const bool was_seeded = std::exchange(seeded_[env], true);
  if (GivenSeed(env, row, seeds, seed)) return true;
  if (was_seeded) return false;
  *seed = FirstSeed(env);
  return true;
}

ep2_seed Seeder::PlusNumber(ep2_seed seed, int32_t env) const {
  uint64_t carry = numbers_.empty() ? env : numbers_[env];
  for (uint32_t& word : seed.words) {
    carry += word;
    word = static_cast<uint32_t>(carry);
    carry >>= 32;
  }
  return seed;
}

}  // namespace ep2
