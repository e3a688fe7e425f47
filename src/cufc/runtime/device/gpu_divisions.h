// Quotients and square roots on a GPU without a branch. Each is correctly rounded, unless it sets
// `doubt`. Zeros are common, so they raise none. backends/gpu/divisions.py tells how they are used.
#pragma once

#include "gpu_outlined.h"

namespace cufc {

// The high word of a double, read as a float, keeps its order and is compared in one instruction.
inline float magnitude(double x) { return ::fabsf(__int_as_float(__double2hiint(x))); }
inline float magnitude(float x) { return ::fabsf(x); }

// As magnitudes. Below the least dividend, a remainder may underflow.
template <class T>
struct UsualRange {
  static constexpr float least = 0x1p-126f, least_dividend = 0x1p-100f, most = 0x1p126f;
};
template <>
struct UsualRange<double> {  // 2^-1022, 2^-967 and 2^1009
  static constexpr float least = 0x1p-129f, least_dividend = 0x1p-120f, most = 0x1p127f;
};

// A product that no FMA absorbs.
inline double rounded_product(double x, double y) { return __dmul_rn(x, y); }
inline float rounded_product(float x, float y) { return __fmul_rn(x, y); }

// Newton's steps from the hardware's estimate. Divisions by one number share them.
inline double reciprocal(double y) {
  double r;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(y));
  r = __hiloint2double(__double2hiint(r), 1);  // as in ptxas's own division
  const double error = ::fma(r, -y, 1.0);
  r = ::fma(r, ::fma(error, error, error), r);
  return ::fma(r, ::fma(r, -y, 1.0), r);
}

inline float reciprocal(float y) {
  float r;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(y));
  return ::fmaf(r, ::fmaf(r, -y, 1), r);
}

template <class T>
inline T quotient(T x, T y, T inverse, int &doubt) {
  if (sizeof(T) == 4 && !kAreSinglesExact) return x / y;
  using Usual = UsualRange<T>;
  const T rough = rounded_product(x, inverse), q = ::fma(inverse, ::fma(rough, -y, x), rough);
  const bool is_usual = (magnitude(x) >= Usual::least_dividend) & (magnitude(q) > Usual::least);
  const bool has_inverse = (magnitude(y) > Usual::least) & (magnitude(y) < Usual::most);
  doubt |= !((is_usual | (x == 0)) & has_inverse);
  return ::copysign(q, rough);
}

template <class T>
inline T quotient(T x, T y, int &doubt) {
  return quotient(x, y, reciprocal(y), doubt);
}

inline double root(double x, int &doubt) {
  const unsigned above_least = __double2hiint(x) - 0x03500000u;  // 2^-970
  double r;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(x));
  r = __hiloint2double(__double2hiint(r), above_least);  // as in ptxas's own root
  const double error = ::fma(x, -rounded_product(r, r), 1.0);
  r = ::fma(::fma(error, 0.375, 0.5), rounded_product(r, error), r);
  const double rough = rounded_product(x, r);
  const double half = __hiloint2double(__double2hiint(r) - 0x00100000, __double2loint(r));
  const bool is_usual = above_least < 0x7ca00000u;
  doubt |= !(is_usual | (x == 0));
  return is_usual ? ::fma(::fma(rough, -rough, x), half, rough) : x;
}

inline float root(float x, int &doubt) {
  if (!kAreSinglesExact) return ::sqrtf(x);
  const float r = rsqrt_of_normal(x), rough = rounded_product(x, r);
  const bool is_usual = __float_as_uint(x) - 0x0d000000u < 0x72800000u;  // from 2^-101
  doubt |= !(is_usual | (x == 0));
  return is_usual ? ::fmaf(::fmaf(rough, -rough, x), rounded_product(r, 0.5f), rough) : x;
}

// The compilers would otherwise keep each load and product of the first attempt in a register.
// clang-format off
inline long anew(long x) { asm volatile("" : "+l"(x)); return x; }
inline float anew(float x) { asm volatile("" : "+f"(x)); return x; }
inline double anew(double x) { asm volatile("" : "+d"(x)); return x; }
// clang-format on

inline bool rarely(int holds) { return __builtin_expect(holds, false); }

template <class T, int Size>
inline void copy_array(T (&to)[Size], const T (&from)[Size]) {
#pragma unroll
  for (int at = 0; at < Size; ++at) to[at] = from[at];
}

}  // namespace cufc
