// The stream of std::mt19937, as ALE and EnvPool seed it and draw from it.
#ifndef ENVPOOL2_ENVS_ATARI_EMULATOR_TWISTER_H_
#define ENVPOOL2_ENVS_ATARI_EMULATOR_TWISTER_H_

#include <cstdint>

#include "envpool2/mt19937.h"
#include "envpool2/random.h"

namespace ep2::atari {

class Twister : public Mt19937<Renewal::kOneWord> {
 public:
  using Mt19937::Mt19937;

  // The references take no seed above 32 bits. Such a seed fills all words.
  static Twister From(const ep2_seed& seed) {
    const bool is_wide = seed.words[1] | seed.words[2] | seed.words[3];
    return is_wide ? Twister(SpreadSeed<kWords>(seed)) : Twister(seed.words[0]);
  }

  // From 0 to count - 1, by Lemire's method, as in libstdc++. The redraws are
  // limited, since a loaded state may yield nothing but zeros.
  uint32_t Below(uint32_t count) {
    uint64_t product = 0;
    for (int draws = 0; draws < 8; ++draws) {
      product = uint64_t{Next()} * count;
      if (static_cast<uint32_t>(product) >= -count % count) break;
    }
    return product >> 32;
  }
};

}  // namespace ep2::atari

#endif  // ENVPOOL2_ENVS_ATARI_EMULATOR_TWISTER_H_
