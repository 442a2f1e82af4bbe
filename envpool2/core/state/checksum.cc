#include "envpool2/core/state/checksum.h"

#include <array>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace ep2 {
namespace {

constexpr int kStride = 16;
using Tables = std::array<std::array<uint32_t, 256>, kStride>;

// Entry [n][byte] is the remainder of that byte followed by n zero bytes.
constexpr Tables MakeTables() {
  constexpr uint32_t kPolynomial = 0xedb88320;
  Tables tables{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t remainder = byte;
    for (int zeros = 0; zeros < kStride; ++zeros) {
      for (int bit = 0; bit < 8; ++bit) {
        remainder = remainder >> 1 ^ (remainder & 1 ? kPolynomial : 0);
      }
      tables[zeros][byte] = remainder;
    }
  }
  return tables;
}
constexpr Tables kTables = MakeTables();

uint32_t ByTables(uint32_t crc, const uint8_t* at, size_t bytes) {
  for (; bytes >= kStride; bytes -= kStride, at += kStride) {
    uint32_t next = 0;
    // The bytes that wait for the last round's result come last.
#pragma GCC unroll 16
    for (int i = kStride - 1; i >= 0; --i) {
      const uint8_t carried = i < 4 ? crc >> 8 * i : 0;
      next ^= kTables[kStride - 1 - i][at[i] ^ carried];
    }
    crc = next;
  }
  for (; bytes > 0; --bytes) crc = crc >> 8 ^ kTables[0][(crc ^ *at++) & 0xff];
  return crc;
}

#if defined(__x86_64__)
constexpr size_t kBlock = 64;

// Carry-less products fold each block into the next, keeping the remainder.
[[gnu::target("pclmul")]] uint32_t ByFolding(const uint8_t* at, size_t blocks) {
  // The powers of x that move each half of a lane 512 bits on.
  const __m128i powers = _mm_set_epi64x(0x1c6e41596, 0x154442bd4);
  const auto* from = reinterpret_cast<const __m128i*>(at);
  __m128i lanes[4];
  for (__m128i& lane : lanes) lane = _mm_loadu_si128(from++);
  lanes[0] ^= _mm_cvtsi32_si128(-1);
  while (--blocks > 0) {
#pragma GCC unroll 4
    for (__m128i& lane : lanes) {
      lane = _mm_clmulepi64_si128(lane, powers, 0x00) ^
             _mm_clmulepi64_si128(lane, powers, 0x11) ^ _mm_loadu_si128(from++);
    }
  }
  return ByTables(0, reinterpret_cast<const uint8_t*>(lanes), kBlock);
}
#endif

}  // namespace

uint32_t Crc32(const void* data, size_t bytes) {
  const auto* at = static_cast<const uint8_t*>(data);
#if defined(__x86_64__)
  if (bytes >= 2 * kBlock && __builtin_cpu_supports("pclmul")) {
    const size_t rest = bytes % kBlock;
    return ~ByTables(ByFolding(at, bytes / kBlock), at + bytes - rest, rest);
  }
#endif
  return ~ByTables(~0u, at, bytes);
}

}  // namespace ep2
