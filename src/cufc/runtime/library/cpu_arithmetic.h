// Keeps the CPU device's arithmetic apart from the host's, as a GPU's is.
#pragma once

#include <cfenv>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace cufc::cpu {

// While it lives, this thread's floating-point exceptions neither trap nor leave a flag behind.
class QuietArithmetic {
 public:
  QuietArithmetic(const QuietArithmetic &) = delete;
#ifdef __SSE__  // <cfenv> saves the x87 unit too, which would take as long as an empty launch
  QuietArithmetic() { _mm_setcsr(hosts_ | _MM_MASK_MASK); }
  ~QuietArithmetic() { _mm_setcsr(hosts_); }

 private:
  const unsigned hosts_ = _mm_getcsr();
#else
  QuietArithmetic() { std::feholdexcept(&hosts_); }
  ~QuietArithmetic() { std::fesetenv(&hosts_); }

 private:
  std::fenv_t hosts_;
#endif
};

}  // namespace cufc::cpu
