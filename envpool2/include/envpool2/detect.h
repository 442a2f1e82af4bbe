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

// The class that declares a member, which may be a base of the one that has it.
template <typename Member, typename Class>
Class* OwnerOf(Member Class::*);

// Whether T has Member<T>, a pointer to a member, from Base and has not
// replaced it.
template <template <typename> class Member, typename T, typename Base,
          typename = void>
inline constexpr bool kInherits = false;
template <template <typename> class Member, typename T, typename Base>
inline constexpr bool kInherits<Member, T, Base, std::void_t<Member<T>>> =
    std::is_same_v<decltype(OwnerOf(Member<T>{})), Base*>;

template <typename T>
using ObserveOf = decltype(&T::Observe);
template <typename T>
using AdvanceOf = decltype(&T::Advance);
template <typename T>
using ResetOf = decltype(&T::Reset);

}  // namespace ep2::internal

#endif  // ENVPOOL2_DETECT_H_
