// Division on a GPU without a branch. backends/gpu/divisions.py says why, and what follows a doubt.
#pragma once

namespace cufc {

// Newton's steps from the hardware's estimate. Divisions by one number share them.
inline double reciprocal(double y) {
  double r;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(y));
  r = __hiloint2double(__double2hiint(r), 1);  // or else a divisor of all ones would round badly
  const double error = ::fma(r, -y, 1.0);
  r = ::fma(r, ::fma(error, error, error), r);
  return ::fma(r, ::fma(r, -y, 1.0), r);
}

// The high word of a double, read as a float, has its order and takes one instruction to compare.
inline float magnitude(double x) { return ::fabsf(__int_as_float(__double2hiint(x))); }

constexpr float kLeastNormal = 0x1p-129f;    // the magnitude of 2^-1022
constexpr float kLeastDividend = 0x1p-120f;  // of 2^-967, below which a remainder may underflow
constexpr float kGreatest = 0x1p127f;        // of 2^1009

// Correctly rounded, unless it sets `doubt`. Zeros are common, so they raise none.
inline double quotient(double x, double y, double inverse, int &doubt) {
  const double rough = __dmul_rn(x, inverse), q = ::fma(inverse, ::fma(rough, -y, x), rough);
  const bool is_usual = (magnitude(x) >= kLeastDividend) & (magnitude(q) > kLeastNormal);
  doubt |= !((is_usual | (x == 0)) & (magnitude(y) > kLeastNormal) & (magnitude(y) < kGreatest));
  return ::copysign(q, rough);
}

inline double quotient(double x, double y, int &doubt) {
  return quotient(x, y, reciprocal(y), doubt);
}

__noinline__ double sure_quotient(double x, double y) { return x / y; }

// The compilers would otherwise keep each load and product of the first attempt in a register.
inline long anew(long x) { asm volatile("" : "+l"(x)); return x; }
inline double anew(double x) { asm volatile("" : "+d"(x)); return x; }

inline bool rarely(int holds) { return __builtin_expect(holds, false); }

template <class T, int Size>
inline void copy_array(T (&to)[Size], const T (&from)[Size]) {
#pragma unroll
  for (int at = 0; at < Size; ++at) to[at] = from[at];
}

}  // namespace cufc
