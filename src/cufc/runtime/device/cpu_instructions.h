// What ties CPU kernels to the processor that they are built for.
#pragma once

#include "launch.h"

#ifdef __x86_64__
// glibc's vector forms of these let a loop that calls them be vectorised.
#define CUFC_VECTOR(name, ...) \
  extern "C" __attribute__((simd("notinbranch"))) double name(double, ##__VA_ARGS__) noexcept;
#define CUFC_VECTOR_FLOAT(name, ...) \
  extern "C" __attribute__((simd("notinbranch"))) float name(float, ##__VA_ARGS__) noexcept;
// clang-format off
CUFC_VECTOR(sin) CUFC_VECTOR(cos) CUFC_VECTOR(exp) CUFC_VECTOR(log) CUFC_VECTOR(pow, double)
CUFC_VECTOR_FLOAT(sinf) CUFC_VECTOR_FLOAT(cosf) CUFC_VECTOR_FLOAT(expf) CUFC_VECTOR_FLOAT(logf)
CUFC_VECTOR_FLOAT(powf, float)
// clang-format on
#endif

            namespace cufc {

// g++ defines the macro of each extension that it may use as 1.
#define CUFC_TEXT(macro) #macro
#define CUFC_NEEDS(macro, name) \
  if (CUFC_TEXT(macro)[0] == '1' && !__builtin_cpu_supports(name)) return name;

  // The name of an extension that this file's kernels may use and this processor lacks, or null.
  CUFC_ANY_CPU static inline const char *missing_instructions() {
#ifdef __x86_64__
    __builtin_cpu_init();
    // clang-format off
  CUFC_NEEDS(__SSE3__, "sse3") CUFC_NEEDS(__SSSE3__, "ssse3") CUFC_NEEDS(__SSE4_1__, "sse4.1")
  CUFC_NEEDS(__SSE4_2__, "sse4.2") CUFC_NEEDS(__POPCNT__, "popcnt") CUFC_NEEDS(__AVX__, "avx")
  CUFC_NEEDS(__AVX2__, "avx2") CUFC_NEEDS(__FMA__, "fma") CUFC_NEEDS(__BMI__, "bmi")
  CUFC_NEEDS(__BMI2__, "bmi2") CUFC_NEEDS(__LZCNT__, "lzcnt") CUFC_NEEDS(__MOVBE__, "movbe")
  CUFC_NEEDS(__F16C__, "f16c") CUFC_NEEDS(__SSE4A__, "sse4a") CUFC_NEEDS(__FMA4__, "fma4")
  CUFC_NEEDS(__XOP__, "xop") CUFC_NEEDS(__TBM__, "tbm") CUFC_NEEDS(__GFNI__, "gfni")
  CUFC_NEEDS(__AVXVNNI__, "avxvnni") CUFC_NEEDS(__AVX512F__, "avx512f")
  CUFC_NEEDS(__AVX512VL__, "avx512vl") CUFC_NEEDS(__AVX512BW__, "avx512bw")
  CUFC_NEEDS(__AVX512DQ__, "avx512dq") CUFC_NEEDS(__AVX512CD__, "avx512cd")
  CUFC_NEEDS(__AVX512VBMI__, "avx512vbmi") CUFC_NEEDS(__AVX512VBMI2__, "avx512vbmi2")
  CUFC_NEEDS(__AVX512VNNI__, "avx512vnni") CUFC_NEEDS(__AVX512BITALG__, "avx512bitalg")
  CUFC_NEEDS(__AVX512VPOPCNTDQ__, "avx512vpopcntdq") CUFC_NEEDS(__AVX512FP16__, "avx512fp16")
#ifdef __AVX512ER__
  CUFC_NEEDS(__AVX512ER__, "avx512er")
#endif
#endif
        // clang-format on
        return nullptr;
  }

}  // namespace cufc
