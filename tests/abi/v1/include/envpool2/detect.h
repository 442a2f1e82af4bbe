// Tells whether a task has one of the optional members.
#ifndef ENVPOOL2_DETECT_H_
#define ENVPOOL2_DETECT_H_

#include <type_traits>

namespace ep2::internal {

// Whether Member<T> is a valid type.
template <template <typename> class Member, typename T, typename = void>
inline constexpr bool kHas = false;
template <template <typename> class Member, typename T>
inline constexpr bool kHas<Member, T, std::void_t<Member<T>>> = true;

}  // namespace ep2::internal

#endif  // ENVPOOL2_DETECT_H_
