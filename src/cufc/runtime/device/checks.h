// What -Mbounds, -Mchkptr and -Ktrap need in device code, for both devices.
//
// The includer defines CUFC_SITES: a place and a text for each message, each ended by a null.
// In a text, # stands for a number, and @ for three coordinates.
#pragma once

#ifdef __CUDA_ARCH__
#define CUFC_ON_DEVICE __device__
#define CUFC_OF_WRITER __device__
#define CUFC_SELDOM [[noreturn]] __noinline__
#define CUFC_OFTEN __forceinline__
#else
#define CUFC_ON_DEVICE
#define CUFC_OF_WRITER thread_local
#define CUFC_SELDOM [[noreturn, gnu::noinline, gnu::cold]]
#define CUFC_OFTEN [[gnu::always_inline]] inline
#endif

namespace cufc::check {
namespace {  // each file has its own sites

struct Who {
  int site;
  long numbers[CUFC_NUMBERS_OF_WHO];
};

CUFC_OFTEN long packed(long x, long y, long z) { return x << 32 | y << 16 | z; }

template <class Index>
CUFC_OFTEN Who thread(int site, Index thread, Index block) {
  return {site, {packed(thread.x, thread.y, thread.z), packed(block.x, block.y, block.z)}};
}

#ifndef __CUDA_ARCH__
CUFC_OFTEN Who thread(int site, const Thread &self) {
  return thread(site, self.threadIdx, self.blockIdx);
}

// A row may run on through the next blocks.
CUFC_OFTEN Who thread(int site, const Thread &self, long x, long y, long z) {
  const Dim3 block = self.blockIdx;
  const long width = self.blockDim.x;
  return {site, {packed(x % width, y, z), packed(block.x + x / width, block.y, block.z)}};
}
#endif

// As `Checks` in ir/device.py.
enum Trap { kInvalid = 1, kZero = 2, kOverflow = 4, kTrapBits = 3 };

CUFC_ON_DEVICE const char kSites[] = CUFC_SITES;

// It lies outside the thread's own memory, which a GPU would set aside for every thread.
struct Message {
  long numbers[3 * 15];  // a subscript and two bounds in each dimension
  Who who;
  int length;
  char text[2000];

  void put(char letter) {
    if (length < int(sizeof text)) text[length++] = letter;
  }

  void put(long number) {
    unsigned long rest = number < 0 ? -static_cast<unsigned long>(number) : number;
    if (number < 0) put('-');
    // A GPU divides by a variable in a subroutine, whose registers each checked kernel would need.
    const int first = length;
#pragma unroll 1
    do put(char('0' + rest % 10));
    while (rest /= 10);
#pragma unroll 1
    for (int left = first, right = length - 1; left < right; ++left, --right) {
      const char digit = text[left];
      text[left] = text[right], text[right] = digit;
    }
  }

  void put(const char *pattern, const long *next) {
#pragma unroll 1
    for (; *pattern; ++pattern) {
      const bool is_point = *pattern == '@';
      if (!is_point && *pattern != '#') {
        put(*pattern);
        continue;
      }
#pragma unroll 1
      for (int shift = is_point ? 32 : 0; shift >= 0; shift -= 16) {
        if (is_point) put(shift == 32 ? '(' : ' ');
        put(is_point ? (*next >> shift & (shift == 32 ? ~0l : 0xffff)) + 1 : *next);
        if (is_point) put(shift ? ',' : ')');
      }
      ++next;
    }
  }
};
CUFC_OF_WRITER Message message;

inline const char *after(const char *text) {
#pragma unroll 1
  while (*text++) continue;
  return text;
}

inline const char *place_of(int site) {
  const char *place = kSites;
#pragma unroll 1
  for (int left = 2 * site; left; --left) place = after(place);
  return place;
}

// On a GPU the first thread writes. The others wait for its stop to end them.
inline void take_message() {
#ifdef __CUDA_ARCH__
  while (atomicExch(&stop_state.is_message_taken, 1)) __nanosleep(1000000), leave_if_stopped();
#endif
  message.length = 0;
}

CUFC_SELDOM void stop_with_message(int site, const char *ending) {
  const char *const place = place_of(site), *const text = after(place);
#pragma unroll 1
  for (int part = 0; part < 3; ++part)
    message.put(part == 0   ? text
                : part == 1 ? ending
                            : after(place_of(message.who.site)),
                part ? message.who.numbers : message.numbers);
  report_and_stop(true, Words{place, text - place - 1}, Words{message.text, message.length});
  __builtin_unreachable();
}

template <class... Numbers>
CUFC_SELDOM void report(int site, Who who, Numbers... numbers) {
  take_message();
  [[maybe_unused]] long *next = message.numbers;
  ((*next++ = numbers), ...);
  message.who = who;
  stop_with_message(site, "");
}

template <class... Numbers>
CUFC_OFTEN bool fail(int site, Who who, Numbers... numbers) {
  report(site, who, long(numbers)...);
}

CUFC_OFTEN bool within(long value, long first, long count) {
  return static_cast<unsigned long>(value) - first < static_cast<unsigned long>(count);
}

#ifndef __CUDA_ARCH__
namespace on_host {  // for launchers
// clang-format off
CUFC_ANY_CPU inline bool within(long value, long first, unsigned long count) { return static_cast<unsigned long>(value) - first < count; }
template <class T> CUFC_ANY_CPU T min(T x, T y) { return x < y ? x : y; }
template <class T> CUFC_ANY_CPU T max(T x, T y) { return x > y ? x : y; }
// clang-format on
}  // namespace on_host
#endif

// Directives mark the address of a component that has no copy.
CUFC_OFTEN bool is_attached(const volatile void *address) {
  return reinterpret_cast<unsigned long>(address) >> 48 != 0xffff;
}

// Numbers are judged by their bits, which no option for fast arithmetic folds away.
// clang-format off
CUFC_OFTEN int beyond_huge(float x) { return (__builtin_bit_cast(int, x) & 0x7fffffff) - 0x7f800000; }
CUFC_OFTEN long beyond_huge(double x) { return (__builtin_bit_cast(long, x) & 0x7fffffffffffffff) - 0x7ff0000000000000; }
#ifdef CUFC_USES_HALF
CUFC_OFTEN int beyond_huge(Half x) { return (x.bits & 0x7fff) - 0x7c00; }
CUFC_OFTEN Half copy(Half x) { return x + half_of_bits(0); }
#endif
template <class T> CUFC_OFTEN bool is_finite(T x) { return beyond_huge(x) < 0; }
template <class T> CUFC_OFTEN bool is_infinite(T x) { return beyond_huge(x) == 0; }
template <class T> CUFC_OFTEN bool is_nan(T x) { return beyond_huge(x) > 0; }
template <class T> CUFC_OFTEN bool is_zero(T x) { return x == 0; }
template <class T> CUFC_OFTEN bool is_finite(Complex<T> z) { return is_finite(z.re) & is_finite(z.im); }
template <class T> CUFC_OFTEN bool is_infinite(Complex<T> z) { return is_infinite(z.re) | is_infinite(z.im); }
template <class T> CUFC_OFTEN bool is_nan(Complex<T> z) { return is_nan(z.re) | is_nan(z.im); }
template <class T> CUFC_OFTEN bool is_zero(Complex<T> z) { return (z.re == 0) & (z.im == 0); }

// No compiler may take this for x, and a product that it uses can still be fused everywhere.
template <class T> CUFC_OFTEN T copy(T x) { return x + T(0); }
template <class T> CUFC_OFTEN Complex<T> copy(Complex<T> z) { return {copy(z.re), copy(z.im)}; }

template <class T> CUFC_OFTEN int grade(T x) { return is_nan(x) ? 2 : !is_finite(x); }
CUFC_OFTEN float of_grade(int grade) { return __builtin_bit_cast(float, grade ? 0x7f7fffff + grade : 0); }
// clang-format on

// A fault is a site and its traps. Those of a vector loop have the trip above them.
constexpr int kFaultBits = 28;
constexpr long kAllFinite = 0x7fffffffffffffff, kOnlyPassedOn = kAllFinite - 1;

// A choice would become a branch, across which no compiler fuses a product with a sum.
CUFC_OFTEN long only_if(bool condition, long value) { return -long(condition) & value; }

CUFC_OFTEN long first_of(long fault, int site, long traps) {
  return fault | only_if((fault == 0) & (traps != 0), site << kTrapBits | traps);
}

template <class Result, class... Operands>
CUFC_OFTEN long note(long fault, int site, int traps, bool at_pole, Result result, Operands... x) {
  const bool were_finite = (true & ... & is_finite(x)), had_nan = (false | ... | is_nan(x));
  // A complex number over zero has NaNs for its parts.
  const bool is_excused = is_complex<Result> & at_pole & were_finite;
  const bool is_large = were_finite & (is_infinite(result) | (is_excused & is_nan(result)));
  const bool is_invalid = is_nan(result) & !had_nan & !is_excused;
  const long made = only_if(is_large & at_pole, kZero) | only_if(is_large & !at_pole, kOverflow) |
                    only_if(is_invalid, kInvalid);
  return first_of(fault, site, made & traps);
}

// Of a whole number that becomes an integer. No operation both overflows and divides by zero.
constexpr int kDoesNotFit = kZero | kOverflow;
CUFC_OFTEN long note_fit(long fault, int site, int traps, double whole, double limit) {
  const bool fits = is_finite(whole) & (whole >= -limit) & (whole < limit);
  return first_of(fault, site, fits || !(traps & kInvalid) ? 0 : kDoesNotFit);
}

CUFC_SELDOM void report_fault(long fault, Who who) {
  take_message();
  message.who = who;
  stop_with_message(
      (fault & ((1 << kFaultBits) - 1)) >> kTrapBits,
      (fault & kDoesNotFit) == kDoesNotFit
          ? " gets a NaN, or a number that no integer of that kind holds (invalid operation)"
      : fault & kZero     ? " makes an infinity (division by zero)"
      : fault & kOverflow ? " makes an infinity (overflow)"
                          : " makes a NaN (invalid operation)");
}

CUFC_OFTEN void stop_if_noted(long fault, Who who) {
  if (fault) report_fault(fault, who);
}

template <class... Totals>
CUFC_OFTEN long earliest(long so_far, long fault, long trip, Totals... totals) {
  const long quiet = (true & ... & is_finite(totals)) ? kAllFinite : kOnlyPassedOn;
  return min(so_far, fault ? trip << kFaultBits | fault : quiet);
}

CUFC_OFTEN bool has_fault(long earliest) { return earliest < kOnlyPassedOn; }
CUFC_OFTEN long trip_of(long earliest) { return earliest >> kFaultBits; }

template <class T>
CUFC_OFTEN void watch_lanes(int site, int traps, long earliest, T total, T before) {
  if (earliest == kAllFinite) stop_if_noted(note(0, site, traps, false, total, before), {});
}

// The operator of a reduction, where it combines the results of threads and of blocks.
template <class Op, int Site, int Traps>
struct Watching {
  template <class T>
  static T apply(T x, T y) {
    const T result = Op::apply(x, y);
    stop_if_noted(note(0, Site, Traps, false, result, x, y), {});
    return result;
  }
  template <class T>
  static void finish(T *at, T total) {
    *at = apply(*at, total);
  }
};

}  // namespace
}  // namespace cufc::check
