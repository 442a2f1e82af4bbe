#include "envpool2/core/memory.h"

#include <sys/mman.h>

#include <new>

namespace ep2 {

bool MeansOutOfMemory(std::string_view message) {
  return message == kOutOfMemory || message == std::bad_alloc().what() ||
         message == "Cannot allocate memory";
}

void RequireHeadroom(size_t bytes) {
  bytes += size_t{4} << 20;
  void* room = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (room == MAP_FAILED) throw std::bad_alloc();
  munmap(room, bytes);
}

}  // namespace ep2
