// The checks in a kernel built with --sanitize. The usual access passes here, and the library
// judges the rest. `checked` holds what acts, and `sanitize` what only computes.
#pragma once

#include "cpu.h"
#include "shadow.h"

#define CUFC_ALWAYS [[gnu::always_inline]] inline
#ifdef CUFC_MANY_CHECKS  // g++ would take minutes over them all
#define CUFC_CHECK [[gnu::noinline]]
#else
#define CUFC_CHECK CUFC_ALWAYS
#endif

using Type_View = cufc::sanitize::View;

struct Type_Axis {
  long at, lower, extent, stride;  // which counts bytes
};

namespace cufc::sanitize {

CUFC_CHECK View view_of(const volatile void *given) {
  const void *address = const_cast<const void *>(given);
  KnownView &known = now.known[reinterpret_cast<unsigned long>(address) * 0x9E3779B97F4A7C15 >> 58];
  if (known.address != address) known = {address, find_view(address)};
  return known.view;
}

// The host cannot give a kernel the address of shared memory, or of a thread's own.
CUFC_ALWAYS View given_view(const volatile void *address) {
  const View view = view_of(address);
  return {view.begin, view.bytes, view.cells, &now.global};
}

// A host scalar that the kernel changes, or the device's copy of it.
CUFC_ALWAYS View result_view(const void *address, unsigned long bytes) {
  const View view = view_of(address);
  return view.cells ? view : View{(char *)address, bytes, nullptr, nullptr};
}

// clang-format off
CUFC_ALWAYS View own(const void *begin, unsigned long bytes) { return {(char *)begin, bytes, nullptr, nullptr}; }
template <long Bytes> CUFC_ALWAYS View shared(Shared<Bytes> &area) { return {area.data, Bytes, area.cells, &now.shared}; }
template <class P, long Bytes> CUFC_ALWAYS P data_of(Shared<Bytes> &area) { return reinterpret_cast<P>(area.data); }
CUFC_ALWAYS View dynamic() { return now.dynamic; }
template <class P> CUFC_ALWAYS P dynamic_shared(long offset) { return reinterpret_cast<P>(now.dynamic.begin + offset); }
CUFC_ALWAYS Type_Axis axis(long at, long lower, long extent, long stride) { return {at, lower, extent, stride}; }

// A view that the compiler could not tell is given as 0.
CUFC_ALWAYS View resolved(View view, const void *) { return view; }
CUFC_ALWAYS View resolved(int, const void *base) { return view_of(base); }

template <class... Axes> CUFC_ALWAYS long distance(Axes... axes) { return (0 + ... + ((axes.at - axes.lower) * axes.stride)); }
template <class... Axes> CUFC_ALWAYS bool in_bounds(Axes... axes) { return (... && (0ul + axes.at - axes.lower < 0ul + axes.extent)); }
CUFC_ALWAYS bool same_actor(Stamp one, Stamp other) { return (one ^ other) >> kSiteBits == 0; }
// clang-format on

template <class T>
constexpr bool is_in_cells = alignof(T) >= kCellBytes && sizeof(T) <= 4 * kCellBytes;

template <class T>
CUFC_ALWAYS bool has_poison(const T &value) {
  if constexpr (sizeof(T) % 4) {
    return __builtin_memchr(&value, kPoison, sizeof value);
  } else {
    unsigned words[sizeof(T) / 4];
    __builtin_memcpy(words, &value, sizeof value);
    bool found = false;
    for (const unsigned word : words) found |= word == kPoison * 0x01010101u;
    return found;
  }
}

CUFC_ALWAYS bool lies_in(View view, const char *address, unsigned long bytes) {
  return 0ul + (address - view.begin) < (view.bytes < bytes ? 0 : view.bytes - bytes + 1);
}

template <class T>
CUFC_ALWAYS bool reads_freely(View view, const char *address, int site) {
  if (has_poison(*reinterpret_cast<const T *>(address))) return false;
  if (!view.cells) return true;
  if (!is_in_cells<T>) return false;
  Cell *cells = view.cells + (0ul + (address - view.begin)) / kCellBytes;
  for (unsigned at = 0; at < sizeof(T) / kCellBytes; ++at) {
    Cell &cell = cells[at];
    if (cell.read >= view.limits->settled) {
      if (sizeof(T) == alignof(T)) return true;  // the halves of one number go together
    } else if (cell.write < view.limits->safe) {
      if (__builtin_expect((cell.read & ~kFlag) < view.limits->safe, true))
        cell.read = now.actor | site | view.limits->mark;
      else if (!read_again(cell, *view.limits, site))
        return false;
    } else if (same_actor(cell.write, now.actor) && (!cell.read || cell.read == kReadByWriter)) {
      cell.read = kReadByWriter;
    } else {
      return false;
    }
  }
  return true;
}

template <class T>
CUFC_ALWAYS bool writes_freely(View view, const char *address, int site, const T &value) {
  if (!view.cells) return true;
  if (!is_in_cells<T> || has_poison(value)) return false;
  Cell *cells = view.cells + (0ul + (address - view.begin)) / kCellBytes;
  const Stamp safe = view.limits->safe, actor = now.actor;
  for (unsigned at = 0; at < sizeof(T) / kCellBytes; ++at) {
    const Cell cell = cells[at];
    if (cell.write >= safe && !same_actor(cell.write, actor)) return false;
    if ((cell.read & ~kFlag) >= safe && !same_actor(cell.read, actor | view.limits->own_mark))
      return false;
  }
  for (unsigned at = 0; at < sizeof(T) / kCellBytes; ++at) cells[at] = {actor | site, 0};
  return true;
}

template <void Judge(const Access &), class... Axes>
CUFC_ALWAYS void ask(int site, View view, const void *base, char *address, long bytes,
                     const void *stored, Axes... axes) {
  const Axis all[] = {{axes.at, axes.lower, axes.extent}..., {}};
  Judge({site, view, base, address, bytes, stored, all, sizeof...(axes)});
}

// An end of `count` elements. An empty section may lie anywhere.
template <class... Axes>
CUFC_ALWAYS char *bounded(int site, long count, const void *base, long skipped, Axes... axes) {
  if (count > 0 && !in_bounds(axes...)) ask<refuse>(site, {}, base, {}, 0, {}, axes...);
  return (char *)base + skipped + distance(axes...);
}

template <class... Axes>
CUFC_ALWAYS char *inside(int site, View view, const void *base, long skipped, long bytes,
                         Axes... axes) {
  char *address = bounded(site, 1, base, skipped, axes...);
  if (!lies_in(view, address, bytes)) ask<refuse>(site, view, base, address, bytes, {}, axes...);
  return address;
}

}  // namespace cufc::sanitize

// An access lies `skipped` bytes and its axes away from `base`.
namespace cufc::checked {

using namespace sanitize;

template <class T, class V, class... Axes>
CUFC_CHECK T load(int site, V given, const void *base, long skipped, Axes... axes) {
  const View view = resolved(given, base);
  char *address = inside(site, view, base, skipped, sizeof(T), axes...);
  if (__builtin_expect(!reads_freely<T>(view, address, site), false))
    ask<check>(site, view, base, address, sizeof(T), nullptr, axes...);
  return *reinterpret_cast<T *>(address);
}

// Of shared memory that no thread writes between the barriers around.
template <class T, class... Axes>
CUFC_CHECK T load_at_rest(int site, View view, const void *base, long skipped, Axes... axes) {
  char *address = bounded(site, 1, base, skipped, axes...);
  if (__builtin_expect(has_poison(*reinterpret_cast<T *>(address)), false))
    ask<check>(site, view, base, address, sizeof(T), nullptr, axes...);
  return *reinterpret_cast<T *>(address);
}

template <class T, class V, class... Axes>
CUFC_CHECK void store(T value, int site, V given, const void *base, long skipped, Axes... axes) {
  const View view = resolved(given, base);
  char *address = inside(site, view, base, skipped, sizeof(T), axes...);
  if (__builtin_expect(!writes_freely(view, address, site, value), false)) {
    const T copy = value;
    ask<check>(site, view, base, address, sizeof(T), &copy, axes...);
  }
  *reinterpret_cast<T *>(address) = value;
}

template <class T, class V, class... Axes>
void store_volatile(T value, int site, V given, const void *base, long skipped, Axes... axes) {
  const View view = resolved(given, base);
  char *address = inside(site, view, base, skipped, sizeof(T), axes...);
  ask<check>(site, view, base, address, sizeof(T), &value, axes...);
  *reinterpret_cast<T *>(address) = value;
}

// Checks what its site says will be done at the address that it gives.
template <class P, class V, class... Axes>
P reach(int site, V given, const void *base, long skipped, Axes... axes) {
  const View view = resolved(given, base);
  char *address = inside(site, view, base, skipped, sizeof *P(), axes...);
  ask<check>(site, view, base, address, sizeof *P(), nullptr, axes...);
  return reinterpret_cast<P>(address);
}

// For the bounds in a descriptor, whose address gets the full check.
template <class P, class V, class... Axes>
CUFC_CHECK P peek(int site, V given, const void *base, long skipped, Axes... axes) {
  return P(inside(site, resolved(given, base), base, skipped, sizeof *P(), axes...));
}

template <class P, class... Axes>
CUFC_CHECK P locate(int site, long count, const void *base, long skipped, Axes... axes) {
  return P(bounded(site, count, base, skipped, axes...));
}

// In an array of the thread's own. These strides count elements.
template <class... Axes>
CUFC_CHECK long offset(int site, long count, Axes... axes) {
  return bounded(site, count, &now, 0, axes...), distance(axes...);
}

template <class P, class Last>
CUFC_ALWAYS P first_of(P first, Last) {
  return first;
}

// A value of the thread's own, which may be a copy of undefined memory.
template <class T>
CUFC_ALWAYS T used(T value, int site) {
  if (__builtin_expect(has_poison(value), false)) {
    const T copy = value;
    check_use(site, &copy, sizeof copy);
  }
  return value;
}

// The extents of one array, and then those of another.
template <class... Extents>
CUFC_CHECK void conform(int site, Extents... given) {
  constexpr int rank = sizeof...(given) / 2;
  const long extents[] = {long(given)...};
  for (int axis = 0; axis < rank; ++axis)
    if (extents[axis] != extents[rank + axis]) refuse_shapes(site, extents, rank);
}

CUFC_ALWAYS void suffice(int site, long has, long needs) {
  if (has < needs) refuse_size(site, has, needs);
}

template <class T>
CUFC_ALWAYS T divisor(T value, int site) {
  if (value == 0) refuse_operand(site, "an integer is divided by zero here");
  return value;
}

template <class T>
CUFC_ALWAYS T step(T value, int site) {
  if (value == 0) refuse_operand(site, "the step of this loop is zero");
  return value;
}

// Its argument is a load from a null address, which has been reported.
template <class T>
void missing(T) {}

template <class T>
bool differs(T one, T other) {
  return __builtin_memcmp(&one, &other, sizeof one);
}

// The address goes where its view cannot follow.
template <class P>
CUFC_ALWAYS P escaped(P address, View view) {
  if (!view.limits) remember_own(view);
  return address;
}

template <int Length>
void describe_loop(int axis, Text<Length> index, long start, long step, long count) {
  sanitize::describe_loop(axis, (const char *)index.bytes, Length, start, step, count);
}

template <class P>
CUFC_ALWAYS P lent(P address, int kind) {
  lend(address, Loaned(kind));
  return address;
}

CUFC_ALWAYS void begin_actor(long number) { now.actor = now.tick + (number << kSiteBits); }

}  // namespace cufc::checked
