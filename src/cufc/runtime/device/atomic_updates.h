// Atomic updates for which a GPU has no instruction: products, logicals and narrow integers.
#pragma once

namespace cufc::atomically {

template <class T, class F>
inline void change(T *at, F changed) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) < 4) {  // within the word that holds it
    const unsigned long address = reinterpret_cast<unsigned long>(at);
    const unsigned shift = 8 * (address & 3), mask = ((1u << bits<T>)-1) << shift;
    unsigned *whole = reinterpret_cast<unsigned *>(reinterpret_cast<char *>(at) - (address & 3));
    atomic_update(whole, [=](unsigned old) {
      return (old & ~mask) | (unsigned(changed(T(old >> shift))) << shift & mask);
    });
  } else
#endif
    atomic_update(at, changed);
}

#ifdef __CUDA_ARCH__
__device__
#endif
    static int locks[4093];

// A complex number is too wide, or too loosely aligned, for one compare-and-swap.
template <class T, class F>
inline void while_locked(const Complex<T> *at, F work) {
  int *lock = &locks[reinterpret_cast<unsigned long>(at) / sizeof *at % (sizeof locks / 4)];
  // The holder lets go within the loop, so it never waits for the other lanes of its warp.
  for (bool is_done = false; !is_done;) {
    if (atomiccas(lock, 0, 1) != 0) continue;
    threadfence();
    work();
    threadfence();
    atomicexch(lock, 0);
    is_done = true;
  }
}

template <class T, class F>
inline void change(Complex<T> *at, F changed) {
  volatile T *re = &at->re, *im = &at->im;
  while_locked(at, [&] {
    const Complex<T> z = changed(Complex<T>{*re, *im});
    *re = z.re;
    *im = z.im;
  });
}

#define CUFC_ATOMICALLY(name)                                       \
  template <class T>                                                \
  inline void name(T *at, T value) {                                \
    change(at, [=](T old) { return op::name::apply(old, value); }); \
  }
// clang-format off
CUFC_ATOMICALLY(add) CUFC_ATOMICALLY(multiply) CUFC_ATOMICALLY(max) CUFC_ATOMICALLY(min)
CUFC_ATOMICALLY(iand) CUFC_ATOMICALLY(ior) CUFC_ATOMICALLY(ieor)
CUFC_ATOMICALLY(all) CUFC_ATOMICALLY(any) CUFC_ATOMICALLY(same)
inline void multiply(float *at, double x) { change(at, [=](float old) { return float(old * x); }); }
// clang-format on

}  // namespace cufc::atomically
