// The runtime's own kernels: strided copies, fills, conversions and reductions of whole arrays.
#include "gpu.h"
#include "plan.h"

using namespace cufc;

namespace {

struct alignas(16) Wide {
  unsigned long halves[2];
};

template <class T>
struct alignas(sizeof(T) < 4 ? 4 : 16) LoadOf {
  T parts[(sizeof(T) < 4 ? 4 : 16) / sizeof(T)];
};

// The plan's width counts words here. Dividing is far cheaper in 32 bits.
template <class Index>
void locate(const Plan &plan, Index position, long word, char *&to, const char *&from) {
  Index row = plan.rank ? position / Index(plan.width) : 0;
  const long within = (position - row * Index(plan.width)) * word;
  to = plan.to.base + within, from = plan.from.base + within;
#pragma unroll 1
  for (int axis = 0; axis < plan.rank; ++axis) {
    const Index outer = axis + 1 < plan.rank ? row / Index(plan.extents[axis]) : 0;
    const long index = row - outer * Index(plan.extents[axis]);
    to += index * plan.to.strides[axis], from += index * plan.from.strides[axis];
    row = outer;
  }
}

template <class W, class F>
void each_word(const Plan &plan, long first, long end, F body) {
  long words = plan.width;
#pragma unroll 1
  for (int axis = 0; axis < plan.rank; ++axis) words *= plan.extents[axis];
#pragma unroll 1
  for (long position = first + CUFC_FIRST(x); position < end; position += CUFC_STEP(x)) {
    char *to;
    const char *from;
    if (words >> 32)
      locate<unsigned long>(plan, position, sizeof(W), to, from);
    else
      locate<unsigned>(plan, position, sizeof(W), to, from);
    body(reinterpret_cast<W *>(to), reinterpret_cast<const W *>(from));
  }
}

template <class W>
void copy_in_block(char *__restrict__ to, const char *__restrict__ from, int bytes) {
#pragma unroll 4
  for (int at = threadIdx.x * sizeof(W); at < bytes; at += blockDim.x * sizeof(W))
    *reinterpret_cast<W *>(to + at) = *reinterpret_cast<const W *>(from + at);
}

template <class Op, class T>
void reduce(const T *numbers, long count, Byte *scratch, T *result, T total, const Reply &reply) {
  using Load = LoadOf<T>;
  constexpr int kPerLoad = sizeof(Load) / sizeof(T);
  const long skew = -reinterpret_cast<long>(numbers) & (sizeof(Load) - 1);
  const long head = skew % sizeof(T) ? count : min(long(skew / sizeof(T)), count);
  const long loads = (count - head) / kPerLoad;
  const Load *middle = reinterpret_cast<const Load *>(numbers + head);
  const auto add = [&](const Load load) {
    for (const T &part : load.parts) total = Op::apply(total, part);
  };
  // All four loads are in flight before the first is used.
  const long step = CUFC_STEP(x);
  long at = CUFC_FIRST(x);
#pragma unroll 1
  for (; at + 3 * step < loads; at += 4 * step) {
    const Load four[] = {middle[at], middle[at + step], middle[at + 2 * step],
                         middle[at + 3 * step]};
    for (const Load &load : four) add(load);
  }
  stride_through<1>(at, step, loads, [&](long rest) { add(middle[rest]); });
  stride_through<1>(CUFC_FIRST(x), CUFC_STEP(x), count - loads * kPerLoad, [&](long at) {
    total = Op::apply(total, numbers[at < head ? at : at + loads * kPerLoad]);
  });
  deposit<Op>(scratch, 0, total);
  if (is_last_block(scratch)) collect<Op, T>(scratch, 0, result, reply), reply.send();
}

template <class T>
void find(const T *numbers, long count, T value, bool from_back, Byte *scratch, long *result,
          const Reply &reply) {
  long first = count;
  stride_through<1>(CUFC_FIRST(x), CUFC_STEP(x), count, [&](long at) {
    if (numbers[at] == value) first = min(first, from_back ? count - 1 - at : at);
  });
  deposit<op::min>(scratch, 0, first);
  if (is_last_block(scratch)) collect<op::min, long>(scratch, 0, result, reply), reply.send();
}

// Stores a number of any type as NumPy would. The types follow _ON_GPU of api/arrays.py.
template <class T>
void store_as(int type, void *to, long at, T real, T imaginary = 0) {
  const auto store = [&](auto value) { static_cast<decltype(value) *>(to)[at] = value; };
  if (type == 0) store(real != 0 || imaginary != 0);
  if (type == 1) store(static_cast<signed char>(long(real)));
  if (type == 2) store(short(long(real)));
  if (type == 3) store(int(long(real)));
  if (type == 4) store(long(real));
  if (type == 5) store(float(real));
  if (type == 6) store(double(real));
  if (type == 7) store(float2{float(real), float(imaginary)});
  if (type == 8) store(double2{double(real), double(imaginary)});
}

}  // namespace

// Leaves the registers for four loads in flight, which ptxas would otherwise save by waiting.
#define REDUCER extern "C" __global__ void __launch_bounds__(256, 4)
#define KERNEL extern "C" __global__ void

// A warp for each piece.
KERNEL copy_pieces(const Piece *pieces, long count, Mark mark) {
  mark.leave();
  const long thread = CUFC_FIRST(x);
  if (thread / 32 >= count) return;
  const Piece piece = pieces[thread / 32];
  for (long at = thread % 32; at < piece.bytes; at += 32) piece.to[at] = piece.from[at];
}

// One block, to pinned memory.
KERNEL fetch(Byte *, char *to, long bytes, const char *from, Mark mark,
             const __grid_constant__ Reply reply) {
  mark.leave();
  if ((reinterpret_cast<long>(from) | bytes) % sizeof(int))
    copy_in_block<char>(to, from, bytes);
  else
    copy_in_block<int>(to, from, bytes);
  __syncthreads();
  reply.send();
}

KERNEL convert(void *to, const void *from, long count, int to_type, int from_type, Mark mark) {
  mark.leave();
#pragma unroll 1
  for (long at = CUFC_FIRST(x); at < count; at += CUFC_STEP(x)) {
    const auto load = [&](auto zero) { return static_cast<const decltype(zero) *>(from)[at]; };
    if (from_type <= 4) {
      long whole = 0;
      if (from_type == 0) whole = load(char{}) != 0;
      if (from_type == 1) whole = load(static_cast<signed char>(0));
      if (from_type == 2) whole = load(short{});
      if (from_type == 3) whole = load(int{});
      if (from_type == 4) whole = load(long{});
      store_as(to_type, to, at, whole);
    } else {
      double2 number{};
      if (from_type == 5) number.x = load(float{});
      if (from_type == 6) number.x = load(double{});
      if (from_type == 7) number = {load(float2{}).x, load(float2{}).y};
      if (from_type == 8) number = load(double2{});
      store_as(to_type, to, at, number.x, number.y);
    }
  }
}

#define MOVERS(bytes, W)                                                                   \
  KERNEL copy##bytes(const __grid_constant__ Plan plan, long first, long end, Mark mark) { \
    mark.leave();                                                                          \
    each_word<W>(plan, first, end, [](W *to, const W *from) { *to = *from; });             \
  }                                                                                        \
  KERNEL fill##bytes(const __grid_constant__ Plan plan, long words, W value, Mark mark) {  \
    mark.leave();                                                                          \
    each_word<W>(plan, 0, words, [=](W *to, const W *) { *to = value; });                  \
  }

// The numbers follow enum Number, and `reducer` enum Reducer.
#define ORDERED(number, T)                                                                    \
  REDUCER reduce##number(const T *numbers, long count, int reducer, Byte *scratch, T *result, \
                         Mark mark, const __grid_constant__ Reply reply) {                    \
    mark.leave();                                                                             \
    if (reducer == 0) reduce<op::add>(numbers, count, scratch, result, T{}, reply);           \
    if (reducer == 1) reduce<op::max>(numbers, count, scratch, result, *numbers, reply);      \
    if (reducer == 2) reduce<op::min>(numbers, count, scratch, result, *numbers, reply);      \
  }                                                                                           \
  KERNEL find##number(const T *numbers, long count, T value, bool from_back, Byte *scratch,   \
                      long *result, Mark mark, const __grid_constant__ Reply reply) {         \
    mark.leave();                                                                             \
    find(numbers, count, value, from_back, scratch, result, reply);                           \
  }

#define SUMMED(number, T)                                                                        \
  REDUCER reduce##number(const T *numbers, long count, int, Byte *scratch, T *result, Mark mark, \
                         const __grid_constant__ Reply reply) {                                  \
    mark.leave();                                                                                \
    reduce<op::add>(numbers, count, scratch, result, T{}, reply);                                \
  }

// clang-format off
MOVERS(1, char) MOVERS(2, short) MOVERS(4, int) MOVERS(8, long) MOVERS(16, Wide)
ORDERED(0, Byte) ORDERED(1, short) ORDERED(2, int) ORDERED(3, long) ORDERED(4, float)
ORDERED(5, double) SUMMED(6, Complex<float>) SUMMED(7, Complex<double>)
