// Functions of complex numbers, for both devices. No step overflows or vanishes before the result
// does, and the sign of a zero chooses the side of a branch cut.
#pragma once

#include "numbers.h"

namespace cufc {

// clang-format off
template <class T> inline constexpr T log_of_two = T(0.6931471805599453);
// Beyond this, exp may overflow.
template <class T> inline constexpr T steep = sizeof(T) == 4 ? 88 : 709;
// Beyond this, adding one changes nothing. It is a power of two, so scaling by it is exact.
template <class T> inline constexpr T vast = T(1L << (digits<T> + 1));

template <class T> inline T larger_part(Complex<T> z) { return max(abs(z.re), abs(z.im)); }
CUFC_COMPLEX times_i(Complex<T> z) { return {-z.im, z.re}; }
CUFC_COMPLEX over_i(Complex<T> z) { return {z.im, -z.re}; }
// clang-format on

// `z * half * rest`, though the last two alone may overflow. A zero part stays zero.
CUFC_COMPLEX times_both(T half, T rest, Complex<T> z) {
  return {z.re * half * rest, z.im == 0 ? z.im : z.im * half * rest};
}

CUFC_COMPLEX exp(Complex<T> z) {
  const Complex<T> turn = {cos(z.im), sin(z.im)};
  if (z.re <= steep<T>) return exp(z.re) * turn;
  const T half = exp(z.re / 2);
  return times_both(half, half, turn);
}

CUFC_COMPLEX sinh(Complex<T> z) {
  const T cosine = cos(z.im), sine = sin(z.im);
  if (abs(z.re) <= steep<T>) return {sinh(z.re) * cosine, cosh(z.re) * sine};
  const T half = exp(abs(z.re) / 2);
  return times_both(half, half / 2, cmplx(sign(T(1), z.re) * cosine, sine));
}

CUFC_COMPLEX cosh(Complex<T> z) {
  const T cosine = cos(z.im), sine = sin(z.im);
  if (abs(z.re) <= steep<T>) return {cosh(z.re) * cosine, sinh(z.re) * sine};
  const T half = exp(abs(z.re) / 2);
  return times_both(half, half / 2, cmplx(cosine, sign(T(1), z.re) * sine));
}

CUFC_COMPLEX tanh(Complex<T> z) {
  const T sine = sin(z.im), cosine = cos(z.im);
  if (abs(z.re) > 20) return {sign(T(1), z.re), 4 * sine * cosine * exp(-2 * abs(z.re))};
  const T rise = sinh(z.re);
  return cmplx(rise * cosh(z.re), sine * cosine) / (rise * rise + cosine * cosine);
}

// Whether a magnitude lies well within the range of normal numbers.
template <class T>
inline bool is_ordinary(T size) {
  return size > tiny<T>() * vast<T> && size < huge<T>() / 4;
}

CUFC_COMPLEX sqrt(Complex<T> z) {
  const T size = abs(z);
  T larger;
  if (is_ordinary(size)) {
    larger = sqrt((abs(z.re) + size) / 2);
  } else {
    if (size == 0 || abs(z.im) > huge<T>()) return {size, z.im};
    const T root = size > 1 ? T(0.5) : vast<T>;
    const Complex<T> scaled = z * (root * root);
    larger = sqrt((abs(scaled.re) + abs(scaled)) / 2) / root;
  }
  const T smaller = abs(z.im) / (2 * larger);
  return z.re >= 0 ? cmplx(larger, sign(smaller, z.im)) : cmplx(smaller, sign(larger, z.im));
}

template <class T>
inline T log_of_abs(Complex<T> z) {
  const T larger = larger_part(z), smaller = min(abs(z.re), abs(z.im));
  if (abs(larger - 1) < T(0.25)) return log1p((larger - 1) * (larger + 1) + smaller * smaller) / 2;
  if (is_ordinary(larger)) return log(abs(z));
  const int doublings = larger > 1 ? -1 : digits<T>;
  return log(abs(z * scale(T(1), doublings))) - doublings * log_of_two<T>;
}

CUFC_COMPLEX log(Complex<T> z) { return {log_of_abs(z), atan2(z.im, z.re)}; }

// The inverse functions follow Kahan's formulas, and for a vast argument their asymptotes.
CUFC_COMPLEX asin(Complex<T> z) {
  if (larger_part(z) > vast<T>)
    return {atan2(z.re, abs(z.im)), sign(log_of_abs(z) + log_of_two<T>, z.im)};
  const Complex<T> m = sqrt(cmplx(1 - z.re, -z.im)), p = sqrt(cmplx(1 + z.re, z.im));
  return {atan2(z.re, m.re * p.re - m.im * p.im), asinh(m.re * p.im - m.im * p.re)};
}

CUFC_COMPLEX acosh(Complex<T> z) {
  if (larger_part(z) > vast<T>) return {log_of_abs(z) + log_of_two<T>, atan2(z.im, z.re)};
  const Complex<T> m = sqrt(cmplx(z.re - 1, z.im)), p = sqrt(cmplx(z.re + 1, z.im));
  return {asinh(m.re * p.re + m.im * p.im), 2 * atan2(m.im, p.re)};
}

CUFC_COMPLEX acos(Complex<T> z) {
  if (larger_part(z) > vast<T>)
    return {atan2(abs(z.im), z.re), sign(log_of_abs(z) + log_of_two<T>, -z.im)};
  const Complex<T> m = sqrt(cmplx(1 - z.re, -z.im)), p = sqrt(cmplx(1 + z.re, z.im));
  return {2 * atan2(m.re, p.re), asinh(p.re * m.im - p.im * m.re)};
}

CUFC_COMPLEX atanh(Complex<T> z) {
  if (larger_part(z) > vast<T>) {
    const T half = abs(z / T(2));
    const T real = half > huge<T>() ? 0 : z.re / half / 4 / half;
    return {sign(real, z.re), sign(T(1.5707963267948966), z.im)};
  }
  const T x = abs(z.re), rest = 1 - x, square = z.im * z.im;
  const T real = rest == 0 && abs(z.im) < 1 / vast<T> ? (log_of_two<T> - log(abs(z.im))) / 2
                                                      : log1p(4 * x / (rest * rest + square)) / 4;
  return {sign(real, z.re), atan2(2 * z.im, rest * (1 + x) - square) / 2};
}

// clang-format off
CUFC_COMPLEX sin(Complex<T> z) { return over_i(sinh(times_i(z))); }
CUFC_COMPLEX cos(Complex<T> z) { return cosh(times_i(z)); }
CUFC_COMPLEX tan(Complex<T> z) { return over_i(tanh(times_i(z))); }
CUFC_COMPLEX asinh(Complex<T> z) { return over_i(asin(times_i(z))); }
CUFC_COMPLEX atan(Complex<T> z) { return over_i(atanh(times_i(z))); }
// clang-format on

CUFC_COMPLEX power(Complex<T> z, Complex<T> w) {
  if (z.re == 0 && z.im == 0) return {w.re > 0 ? 0 : w.re < 0 ? 1 / abs(z.re) : T(w.im == 0), 0};
  return exp(w * log(z));
}

}  // namespace cufc
