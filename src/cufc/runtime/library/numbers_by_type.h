// From a run-time number type to the C++ type that holds it.
#pragma once

#include <complex>
#include <limits>
#include <type_traits>

#include "backend.h"

namespace cufc {

// Calls `use` with a zero of the type.
template <class F>
void with_type(Number type, F use) {
  switch (type) {
    case Number::int8:
      return use(static_cast<signed char>(0));
    case Number::int16:
      return use(short{});
    case Number::int32:
      return use(int{});
    case Number::int64:
      return use(long{});
    case Number::real32:
      return use(float{});
    case Number::real64:
      return use(double{});
    case Number::complex32:
      return use(std::complex<float>{});
    case Number::complex64:
      return use(std::complex<double>{});
  }
}

// Any number replaces a NaN in a maximum or minimum, so a real one starts from that.
template <class T>
T starting_value(Reducer reducer, bool is_empty) {
  if constexpr (std::is_arithmetic_v<T>) {
    using Limits = std::numeric_limits<T>;
    if (reducer != Reducer::sum && Limits::has_quiet_NaN && !is_empty) return Limits::quiet_NaN();
    if (reducer != Reducer::sum) return reducer == Reducer::max ? Limits::lowest() : Limits::max();
  }
  return T{};
}

}  // namespace cufc
