// The stream of numpy.random.default_rng(seed): SeedSequence feeding PCG64.
#ifndef ENVPOOL2_RANDOM_H_
#define ENVPOOL2_RANDOM_H_

#include <array>
#include <cstdint>

#include "envpool2/abi.h"
#include "envpool2/archive.h"

namespace ep2 {

// SeedSequence(seed).generate_state(Words).
template <int Words>
std::array<uint32_t, Words> SpreadSeed(const ep2_seed& seed) {
  struct Hasher {
    uint32_t constant, multiplier;
    uint32_t operator()(uint32_t value) {
      value ^= constant;
      constant *= multiplier;
      value *= constant;
      return value ^ (value >> 16);
    }
  };
  Hasher absorb{0x43b0d7e5, 0x931e8875};
  uint32_t pool[4];
  for (int i = 0; i < 4; ++i) pool[i] = absorb(seed.words[i]);
  for (int from = 0; from < 4; ++from) {
    for (int to = 0; to < 4; ++to) {
      if (from == to) continue;
      const uint32_t mixed =
          0xca01f9dd * pool[to] - 0x4973f715 * absorb(pool[from]);
      pool[to] = mixed ^ (mixed >> 16);
    }
  }
  Hasher emit{0x8b51f9dd, 0x58f38ded};
  std::array<uint32_t, Words> state;
  for (int i = 0; i < Words; ++i) state[i] = emit(pool[i % 4]);
  return state;
}

// Its 32 bytes are part of saved states.
class Pcg64 {
 public:
  void Seed(const ep2_seed& seed) {
    const auto words = SpreadSeed<8>(seed);
    const auto wide = [&](int at) {
      const uint64_t high = words[at] | uint64_t{words[at + 1]} << 32;
      const uint64_t low = words[at + 2] | uint64_t{words[at + 3]} << 32;
      return Uint128{high} << 64 | low;
    };
    increment_ = wide(4) << 1 | 1;
    state_ = increment_ + wide(0);
    Next();
  }

  uint64_t Next() {
    constexpr Uint128 kMultiplier =
        Uint128{0x2360ed051fc65da4} << 64 | 0x4385df649fccf645;
    state_ = state_ * kMultiplier + increment_;
    const auto folded = static_cast<uint64_t>(state_ >> 64 ^ state_);
    const auto turn = static_cast<unsigned>(state_ >> 122);
    return folded >> turn | folded << (-turn & 63);
  }

  // Generator.random()
  double Random() { return static_cast<int64_t>(Next() >> 11) * 0x1p-53; }

  // Generator.uniform(low, high)
  double Uniform(double low, double high) {
    return low + (high - low) * Random();
  }

  // True of every seeded generator, but not of arbitrary bytes.
  bool HasFullPeriod() const { return increment_ & 1; }

  // Each number is two words, the less significant first.
  void Snapshot(Archive& archive) {
    uint64_t state[] = {static_cast<uint64_t>(state_),
                        static_cast<uint64_t>(state_ >> 64)};
    uint64_t increment[] = {static_cast<uint64_t>(increment_),
                            static_cast<uint64_t>(increment_ >> 64)};
    archive.Field("state", state);
    archive.Field("increment", increment);
    if (!archive.loading()) return;
    // With an even increment the stream can stand still, and a draw by
    // rejection would never end.
    archive.Require(increment[0] & 1, "generator");
    state_ = Uint128{state[1]} << 64 | state[0];
    increment_ = Uint128{increment[1]} << 64 | increment[0];
  }

 private:
  using Uint128 = __uint128_t;
  Uint128 state_ = 0;
  Uint128 increment_ = 1;
};

}  // namespace ep2

#endif  // ENVPOOL2_RANDOM_H_
