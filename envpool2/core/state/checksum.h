// The CRC-32 of zlib and PNG.
#ifndef ENVPOOL2_CORE_STATE_CHECKSUM_H_
#define ENVPOOL2_CORE_STATE_CHECKSUM_H_

#include <cstddef>
#include <cstdint>

namespace ep2 {

uint32_t Crc32(const void* data, size_t bytes);

}  // namespace ep2

#endif  // ENVPOOL2_CORE_STATE_CHECKSUM_H_
