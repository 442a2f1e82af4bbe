// Marks a function whose loops gain from wider vector instructions. The
// dynamic linker picks the version; sanitizers start too late for that.
#ifndef ENVPOOL2_CORE_HOT_LOOP_H_
#define ENVPOOL2_CORE_HOT_LOOP_H_

#include <cstdint>  // Defines __GLIBC__.

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && \
    !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
#define EP2_HOT_LOOP __attribute__((target_clones("avx2", "default")))
#else
#define EP2_HOT_LOOP
#endif

#endif  // ENVPOOL2_CORE_HOT_LOOP_H_
