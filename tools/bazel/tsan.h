// Included first in each file of a library. GCC's TSan does not know
// pthread_mutex_clocklock, and takes a std::timed_mutex that was locked with it
// for an unlocked one. This makes libstdc++ use pthread_mutex_timedlock.
#if defined(__SANITIZE_THREAD__) && __has_include(<bits/c++config.h>)
#include <bits/c++config.h>
#undef _GLIBCXX_USE_PTHREAD_MUTEX_CLOCKLOCK
#endif
