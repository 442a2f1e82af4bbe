#include "envpool2/core/checksum.h"

#include <array>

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

}  // namespace

uint32_t Crc32(const void* data, size_t bytes) {
  const auto* at = static_cast<const uint8_t*>(data);
  uint32_t crc = ~0u;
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
  return ~crc;
}

}  // namespace ep2
