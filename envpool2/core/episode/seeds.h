// Decides which seed, if any, each env of a reset gets.
#ifndef ENVPOOL2_CORE_EPISODE_SEEDS_H_
#define ENVPOOL2_CORE_EPISODE_SEEDS_H_

#include <cstdint>
#include <vector>

#include "envpool2/abi.h"
#include "envpool2/core/buffers.h"

namespace ep2 {

// The seeds that a caller gives to a reset, or with states to load.
struct Seeds {
  const ep2_seed* values = nullptr;  // null: none
  const uint8_t* given = nullptr;    // per row; null: every row has one
  bool shared = false;               // one value for all rows
  bool plus_env_number = false;
};

class Seeder {
 public:
  // `first` seeds the envs whose first reset has no seed; rows are env ids.
  Seeder(int32_t num_envs, const Seeds& first);

  // An env's number is its id, unless the pool is part of a larger whole.
  void SetEnvNumbers(std::vector<uint32_t> numbers);

  // Returns false if `seeds` has none for this row.
  bool GivenSeed(int32_t env, int32_t row, const Seeds& seeds,
                 ep2_seed* seed) const;
  // For a reset. Returns false if the env is to continue its stream.
  bool SeedFor(int32_t env, int32_t row, const Seeds& seeds, ep2_seed* seed);

  // The envs that `seeds` has one for take it at their next reset. Rows are env
  // ids.
  void SetFirstSeeds(const Seeds& seeds);

  // An env that is not seeded gets its first seed at its next reset.
  bool IsSeeded(int32_t env) const { return seeded_[env]; }
  void SetSeeded(int32_t env, bool seeded) { seeded_[env] = seeded; }

 private:
  ep2_seed FirstSeed(int32_t env) const;
  ep2_seed PlusNumber(ep2_seed seed, int32_t env) const;

  int32_t num_envs_;
  std::vector<ep2_seed> first_seeds_;
  bool first_is_shared_;
  std::vector<uint32_t> numbers_;
  Array<bool> seeded_;
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_EPISODE_SEEDS_H_
