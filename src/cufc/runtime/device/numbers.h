// Fortran's numeric intrinsics, for both devices. The includer defines CUFC_LIBM.
#pragma once

namespace cufc {

using Byte = signed char;

template <class T>
struct Complex {
  T re, im;
};

template <class T>
inline constexpr bool is_complex = false;
template <class T>
inline constexpr bool is_complex<Complex<T>> = true;

template <class To, class From>
inline To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  CUFC_LIBM(memcpy)(&to, &from, sizeof to);
  return to;
}

#define CUFC_UNARY(name, libm)                                 \
  inline float name(float x) { return CUFC_LIBM(libm##f)(x); } \
  inline double name(double x) { return CUFC_LIBM(libm)(x); }
#define CUFC_BINARY(name, libm, A, B)                                            \
  inline float name(A(float) x, B(float) y) { return CUFC_LIBM(libm##f)(x, y); } \
  inline double name(A(double) x, B(double) y) { return CUFC_LIBM(libm)(x, y); }
#define CUFC_SAME(T) T
#define CUFC_INT(T) long

// clang-format off
CUFC_UNARY(abs, fabs) CUFC_UNARY(sqrt, sqrt) CUFC_UNARY(cbrt, cbrt) CUFC_UNARY(exp, exp)
CUFC_UNARY(exp2, exp2) CUFC_UNARY(exp10, exp10) CUFC_UNARY(expm1, expm1) CUFC_UNARY(log, log)
CUFC_UNARY(log2, log2) CUFC_UNARY(log10, log10) CUFC_UNARY(log1p, log1p) CUFC_UNARY(sin, sin)
CUFC_UNARY(cos, cos) CUFC_UNARY(tan, tan) CUFC_UNARY(asin, asin) CUFC_UNARY(acos, acos)
CUFC_UNARY(atan, atan) CUFC_UNARY(sinh, sinh) CUFC_UNARY(cosh, cosh) CUFC_UNARY(tanh, tanh)
CUFC_UNARY(asinh, asinh) CUFC_UNARY(acosh, acosh) CUFC_UNARY(atanh, atanh) CUFC_UNARY(erf, erf)
CUFC_UNARY(erfc, erfc) CUFC_UNARY(gamma, tgamma) CUFC_UNARY(log_gamma, lgamma)
CUFC_UNARY(aint, trunc) CUFC_UNARY(anint, round) CUFC_UNARY(rint, rint)
CUFC_UNARY(round_down, floor) CUFC_UNARY(bessel_j0, j0) CUFC_UNARY(bessel_j1, j1)
CUFC_UNARY(bessel_y0, y0) CUFC_UNARY(bessel_y1, y1)
CUFC_BINARY(atan2, atan2, CUFC_SAME, CUFC_SAME) CUFC_BINARY(hypot, hypot, CUFC_SAME, CUFC_SAME)
CUFC_BINARY(power, pow, CUFC_SAME, CUFC_SAME) CUFC_BINARY(mod, fmod, CUFC_SAME, CUFC_SAME)
CUFC_BINARY(sign, copysign, CUFC_SAME, CUFC_SAME) CUFC_BINARY(scale, ldexp, CUFC_SAME, CUFC_INT)
CUFC_BINARY(toward, nextafter, CUFC_SAME, CUFC_SAME)
CUFC_BINARY(bessel_jn, jn, CUFC_INT, CUFC_SAME) CUFC_BINARY(bessel_yn, yn, CUFC_INT, CUFC_SAME)

template <class T> inline constexpr int bits = 8 * sizeof(T);
template <class T> inline constexpr int digits = sizeof(T) == 4 ? 24 : 53;
template <class T> inline constexpr T degree = T(0.017453292519943295);
template <class T> inline T huge() { return sizeof(T) == 4 ? T(3.40282347e38f) : T(1.7976931348623157e308); }
template <class T> inline T tiny() { return sizeof(T) == 4 ? T(1.17549435e-38f) : T(2.2250738585072014e-308); }

template <class T> inline T abs(T x) { return x < 0 ? -x : x; }
template <class T> inline T max(T x, T y) { return x > y ? x : y; }
template <class T> inline T min(T x, T y) { return x < y ? x : y; }
template <class T> inline T dim(T x, T y) { return x > y ? x - y : 0; }
template <class T> inline T mod(T x, T y) { return x % y; }
template <class T> inline T sign(T x, T y) { return y < 0 ? -abs(x) : abs(x); }
template <class T> inline double dprod(T x, T y) { return double(x) * double(y); }
template <class R, class T> inline R nint(T x) { return R(anint(x)); }
template <class R, class T> inline R floor(T x) { return R(round_down(x)); }
template <class R, class T> inline R ceiling(T x) { return R(-round_down(-x)); }
template <class T> inline int isnan(T x) { return x != x; }
template <class T> inline int ieee_is_finite(T x) { return abs(x) <= huge<T>(); }
template <class T> inline T asind(T x) { return asin(x) / degree<T>; }
template <class T> inline T acosd(T x) { return acos(x) / degree<T>; }
template <class T> inline T atand(T x) { return atan(x) / degree<T>; }
template <class T> inline T atan2d(T y, T x) { return atan2(y, x) / degree<T>; }
template <class T> inline T cotan(T x) { return 1 / tan(x); }
template <class T, class S> inline T nearest(T x, S s) { return toward(x, T(sign(bit_cast<float>(0x7f800000), float(s > 0 ? 1 : -1)))); }
inline float ieee_fma(float x, float y, float z) { return CUFC_LIBM(fmaf)(x, y, z); }
inline double ieee_fma(double x, double y, double z) { return CUFC_LIBM(fma)(x, y, z); }
inline float split(float x, int *exponent) { return CUFC_LIBM(frexpf)(x, exponent); }
inline double split(double x, int *exponent) { return CUFC_LIBM(frexp)(x, exponent); }
template <class T> inline T fraction(T x) { int e; return split(x, &e); }
template <class T> inline int exponent(T x) { int e; split(x, &e); return e; }
template <class T> inline T set_exponent(T x, long e) { return scale(fraction(x), e); }
template <class T> inline T rrspacing(T x) { return scale(abs(fraction(x)), digits<T>); }
template <class T> inline T spacing(T x) { return x == 0 ? tiny<T>() : max(scale(T(1), exponent(x) - digits<T>), tiny<T>()); }
inline long round_up(long value, long multiple) { return (value + multiple - 1) / multiple * multiple; }

// Bits. Unlike C's, Fortran's shifts are defined for the whole width of the value.
inline unsigned long low_bits(long count) { return count >= 64 ? ~0ul : (1ul << count) - 1; }
inline unsigned bits_of(Byte i) { return static_cast<unsigned char>(i); }
inline unsigned bits_of(short i) { return static_cast<unsigned short>(i); }
inline unsigned bits_of(int i) { return i; }
inline unsigned long bits_of(long i) { return i; }
template <class T> inline T inot(T i) { return ~i; }
template <class T> inline T shiftl(T i, int n) { return n >= bits<T> ? 0 : T(bits_of(i) << n); }
template <class T> inline T shiftr(T i, int n) { return n >= bits<T> ? 0 : T(bits_of(i) >> n); }
template <class T> inline T shifta(T i, int n) { return i >> min(n, bits<T> - 1); }
template <class T> inline T ishft(T i, int n) { return n >= 0 ? shiftl(i, n) : shiftr(i, -n); }
template <class T> inline T dshiftl(T i, T j, int n) { return shiftl(i, n) | shiftr(j, bits<T> - n); }
template <class T> inline T dshiftr(T i, T j, int n) { return dshiftl(i, j, bits<T> - n); }
template <class T> inline T merge_bits(T i, T j, T mask) { return (i & mask) | (j & ~mask); }
template <class T> inline T ibset(T i, int at) { return i | shiftl(T(1), at); }
template <class T> inline T ibclr(T i, int at) { return i & ~shiftl(T(1), at); }
template <class T> inline int btest(T i, int at) { return shiftr(i, at) & 1; }
template <class T> inline T ibits(T i, int at, int count) { return shiftr(i, at) & T(low_bits(count)); }
template <class R> inline R maskr(int count) { return R(low_bits(count)); }
template <class R> inline R maskl(int count) { return R(~low_bits(bits<R> - count)); }
template <class T> inline int bge(T i, T j) { return bits_of(i) >= bits_of(j); }
template <class T> inline int bgt(T i, T j) { return bits_of(i) > bits_of(j); }
template <class T> inline int ble(T i, T j) { return bits_of(i) <= bits_of(j); }
template <class T> inline int blt(T i, T j) { return bits_of(i) < bits_of(j); }
template <class T> inline int popcnt(T i) { return count_ones(bits_of(i)); }
template <class T> inline int poppar(T i) { return popcnt(i) & 1; }
template <class T> inline int leadz(T i) { return i == 0 ? bits<T> : leading_zeros(bits_of(i)) - (bits<decltype(bits_of(i))> - bits<T>); }
template <class T> inline int trailz(T i) { return popcnt(T(~bits_of(i) & (bits_of(i) - 1))); }
template <class T> inline int ffs(T i) { return i == 0 ? 0 : trailz(i) + 1; }
template <class T> inline int mul24(T i, T j) { return int(long(shiftl(int(i), 8) >> 8) * (shiftl(int(j), 8) >> 8)); }
template <class T> inline T mulhi(T i, T j) { return T(static_cast<__int128>(i) * j >> bits<T>); }
template <class T> inline T umulhi(T i, T j) { return T(static_cast<unsigned __int128>(bits_of(i)) * bits_of(j) >> bits<T>); }
inline int float_as_int(float x) { return bit_cast<int>(x); }
inline float int_as_float(int i) { return bit_cast<float>(i); }
inline long double_as_long(double x) { return bit_cast<long>(x); }
inline double long_as_double(long i) { return bit_cast<double>(i); }
inline int high_word(double x) { return int(double_as_long(x) >> 32); }
inline int low_word(double x) { return int(double_as_long(x)); }
inline double from_words(int high, int low) { return long_as_double(shiftl(long(high), 32) | bits_of(low)); }

#define CUFC_TO_INTEGER(mode, whole) \
  template <class T> inline int int_##mode(T x) { return int(whole); } \
  template <class T> inline long ll_##mode(T x) { return long(whole); }
CUFC_TO_INTEGER(rn, rint(x)) CUFC_TO_INTEGER(rz, x) CUFC_TO_INTEGER(ru, -round_down(-x)) CUFC_TO_INTEGER(rd, round_down(x))
    // clang-format on

    template <class T>
    inline T ishftc(T i, int shift, int size = bits<T>) {
  const int left = shift < 0 ? shift + size : shift;
  const T mask = maskr<T>(size), field = i & mask;
  return merge_bits(T(shiftl(field, left) | shiftr(field, size - left)), i, mask);
}

template <class T, class U>
inline U mvbits(T from, int from_at, int count, U to, int to_at) {
  return merge_bits(shiftl(U(ibits(from, from_at, count)), to_at), to,
                    shiftl(maskr<U>(count), to_at));
}

template <class T>
inline T modulo(T x, T y) {
  const T remainder = mod(x, y);
  if (remainder == 0) return sign(T(0), y);
  return (remainder < 0) != (y < 0) ? remainder + y : remainder;
}

// sin(x / half_turn * pi + quarters * pi / 2), exact at the multiples of a right angle.
template <class T>
inline T turned_sine(T x, T half_turn, int quarters) {
  const T reduced = mod(x, 2 * half_turn), nearest = rint(2 * reduced / half_turn);
  const T rest = (reduced - nearest * half_turn / 2) * (T(3.141592653589793) / half_turn);
  const int quadrant = (int(nearest) + quarters) & 3;
  const T value = quadrant & 1 ? cos(rest) : sin(rest);
  return quadrant & 2 ? 0 - value : value;
}

// clang-format off
template <class T> inline T sind(T x) { return turned_sine(x, T(180), 0); }
template <class T> inline T cosd(T x) { return turned_sine(x, T(180), 1); }
template <class T> inline T tand(T x) { return sind(x) / cosd(x); }

#define CUFC_COMPLEX template <class T> inline Complex<T>
CUFC_COMPLEX cmplx(T re, T im) { return {re, im}; }
CUFC_COMPLEX conjg(Complex<T> z) { return {z.re, -z.im}; }
CUFC_COMPLEX operator-(Complex<T> z) { return {-z.re, -z.im}; }
CUFC_COMPLEX operator+(Complex<T> z, Complex<T> w) { return {z.re + w.re, z.im + w.im}; }
CUFC_COMPLEX operator-(Complex<T> z, Complex<T> w) { return {z.re - w.re, z.im - w.im}; }
CUFC_COMPLEX operator*(Complex<T> z, Complex<T> w) { return {z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re}; }
CUFC_COMPLEX operator*(Complex<T> z, T x) { return {z.re * x, z.im * x}; }
CUFC_COMPLEX operator*(T x, Complex<T> z) { return z * x; }
CUFC_COMPLEX operator/(Complex<T> z, T x) { return {z.re / x, z.im / x}; }
template <class T> inline bool operator==(Complex<T> z, Complex<T> w) { return z.re == w.re && z.im == w.im; }
template <class T> inline bool operator!=(Complex<T> z, Complex<T> w) { return !(z == w); }
template <class T> inline T aimag(Complex<T> z) { return z.im; }
template <class T> inline T abs(Complex<T> z) { return hypot(z.re, z.im); }
// clang-format on

// Smith's method, as gfortran uses: it squares nothing, which would overflow or vanish early.
CUFC_COMPLEX operator/(Complex<T> z, Complex<T> w) {
  if (abs(w.re) < abs(w.im)) {
    const T ratio = w.re / w.im;
    return cmplx(z.re * ratio + z.im, z.im * ratio - z.re) / (w.re * ratio + w.im);
  }
  const T ratio = w.im / w.re;
  return cmplx(z.im * ratio + z.re, z.im - z.re * ratio) / (w.im * ratio + w.re);
}

template <class To>
struct Conversion {
  template <class From>
  static To of(Complex<From> z) {
    return To(z.re);
  }
  template <class From>
  static To of(From x) {
    return To(x);
  }
};

template <class T>
struct Conversion<Complex<T>> {
  template <class From>
  static Complex<T> of(Complex<From> z) {
    return {T(z.re), T(z.im)};
  }
  template <class From>
  static Complex<T> of(From x) {
    return {T(x), 0};
  }
};

template <class To, class From>
inline To convert(From value) {
  return Conversion<To>::of(value);
}

// By squaring, which compilers unroll when the exponent is constant.
template <class T, class N>
inline T whole_power(T x, N exponent) {
  const T one = convert<T>(1);
  const bool is_integer = one / (one + one) == one - one;
  if (is_integer && exponent < 0 && x != one && x != -one) return one - one;
  // gfortran's library inverts first, except for a real with an exponent of kind 4.
  const bool inverts_first = sizeof(N) == 8 || is_complex<T>;
  if (inverts_first && exponent < 0) x = one / x;
  T result = exponent & 1 ? x : one;
  for (auto rest = bits_of(abs(exponent)) >> 1; rest; rest >>= 1) {
    x = x * x;
    if (rest & 1) result = result * x;
  }
  return exponent >= 0 || inverts_first ? result : one / result;
}

}  // namespace cufc
