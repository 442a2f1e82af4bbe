// Turns bits into the bytes of an observation, sixteen at a time.
#ifndef ENVPOOL2_ENVS_BOARD_GAMES_BITS_H_
#define ENVPOOL2_ENVS_BOARD_GAMES_BITS_H_

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

namespace ep2::board_games {

// Bits 0 to 63, and 64 to 127.
using Bits = uint64_t __attribute__((vector_size(16)));

namespace internal {

using Bytes = uint8_t __attribute__((vector_size(16)));

// The compiler makes one shuffle of the constant choice of bytes.
template <int kCount, int (*kBitOf)(int), int kFirst, int... kLane>
void WriteVector(Bytes source, uint8_t* to,
                 std::integer_sequence<int, kLane...>) {
  constexpr int kBit[] = {kBitOf(std::min(kFirst + kLane, kCount - 1))...};
  const Bytes chosen = {source[kBit[kLane] / 8]...};
  constexpr Bytes kMask = {static_cast<uint8_t>(1 << kBit[kLane] % 8)...};
  const Bytes one = Bytes{} + 1, masked = chosen & kMask;
  const Bytes flags = masked < one ? masked : one;
  std::memcpy(to + kFirst, &flags, std::min(kCount, 16));
}

}  // namespace internal

// Sets to[i] to the bit number kBitOf(i) of `bits`, for each i below kCount.
template <int kCount, int (*kBitOf)(int), int kDone = 0>
void WriteBits(Bits bits, uint8_t* to) {
  if constexpr (kDone < kCount) {
    // The last vector overlaps the one before it.
    constexpr int kFirst = std::clamp(kCount - 16, 0, kDone);
    internal::WriteVector<kCount, kBitOf, kFirst>(
        reinterpret_cast<internal::Bytes>(bits), to,
        std::make_integer_sequence<int, 16>());
    WriteBits<kCount, kBitOf, kDone + 16>(bits, to);
  }
}

}  // namespace ep2::board_games

#endif  // ENVPOOL2_ENVS_BOARD_GAMES_BITS_H_
