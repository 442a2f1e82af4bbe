// The stream of std::mt19937, whose own state can be saved only as text.
#ifndef ENVPOOL2_ENVS_ATARI_EMULATOR_TWISTER_H_
#define ENVPOOL2_ENVS_ATARI_EMULATOR_TWISTER_H_

#include <algorithm>
#include <cstdint>

#include "envpool2/envs/atari/emulator/archive.h"
#include "envpool2/random.h"

namespace ep2::atari {

class Twister {
 public:
  explicit Twister(uint32_t seed = 0) {
    for (uint32_t i = 0; i < kWords; ++i) {
      words_[i] = seed;
      seed = 1812433253 * (seed ^ seed >> 30) + i + 1;
    }
  }

  // The references take no seed above 32 bits. Such a seed fills all words.
  static Twister From(const ep2_seed& seed) {
    Twister twister(seed.words[0]);
    if (seed.words[1] | seed.words[2] | seed.words[3]) {
      const auto spread = SpreadSeed<kWords>(seed);
      std::copy(spread.begin(), spread.end(), twister.words_);
    }
    return twister;
  }

  // Renews one word a draw, where the textbook renews all every 624 draws.
  uint32_t Next() {
    const uint32_t at = next_;
    next_ = (at + 1) % kWords;
    const uint32_t joined =
        (words_[at] & 0x80000000) | (words_[next_] & 0x7fffffff);
    uint32_t value = words_[at] =
        words_[(at + 397) % kWords] ^ joined >> 1 ^ (joined & 1) * 0x9908b0df;
    value ^= value >> 11;
    value ^= value << 7 & 0x9d2c5680;
    value ^= value << 15 & 0xefc60000;
    return value ^ value >> 18;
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

  void Visit(Archive& archive) {
    archive(words_);
    archive.Bounded(next_, 0, kWords - 1);
  }

 private:
  static constexpr int kWords = 624;
  uint32_t words_[kWords];
  uint32_t next_ = 0;
};

}  // namespace ep2::atari

#endif  // ENVPOOL2_ENVS_ATARI_EMULATOR_TWISTER_H_
