// Running out of memory, which callers get as std::bad_alloc or Fault::kMemory.
#ifndef ENVPOOL2_CORE_MEMORY_H_
#define ENVPOOL2_CORE_MEMORY_H_

#include <cstddef>
#include <string_view>

namespace ep2 {

// Short enough that a std::string holds it without allocating.
inline constexpr char kOutOfMemory[] = "out of memory";

// The C interface has only a message to tell it by.
bool MeansOutOfMemory(std::string_view message);

// Throws std::bad_alloc unless the process can map `bytes` and a few megabytes
// more. With its last bytes gone it could not even report the error, since the
// C library aborts when it cannot allocate a thread's own variables.
void RequireHeadroom(size_t bytes);

}  // namespace ep2

#endif  // ENVPOOL2_CORE_MEMORY_H_
