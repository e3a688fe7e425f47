// Calls of one shared copy of a long function, where short code counts for more than a call does.
#pragma once

namespace cufc {

#ifdef CUFC_INEXACT_SINGLES  // the user's options change what a division or a root of real(4) means
constexpr bool kAreSinglesExact = false;
#else
constexpr bool kAreSinglesExact = true;
#endif

template <class T>
inline T divided(T x, T y) {
  return x / y;
}

template <auto function, class T, class... Others>
__noinline__ auto shared_copy_of(T x, Others... others) {
  return function(x, others...);
}

// Inexact forms take only a few instructions.
template <class T>
constexpr bool kIsWorthCall = sizeof(T) == 8 || kAreSinglesExact;

template <class T, T (*function)(T)>
inline T outlined(T x) {
  return kIsWorthCall<T> ? shared_copy_of<function>(x) : function(x);
}

template <class T, T (*function)(T, T)>
inline T outlined(T x, T y) {
  return kIsWorthCall<T> ? shared_copy_of<function>(x, y) : function(x, y);
}

}  // namespace cufc
