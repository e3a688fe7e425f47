// gfortran's checks end the program through these. A held kernel may have failed before them.
//
// It is not in the core, since a library for Python must link it to catch the calls of gfortran.
#include <cerrno>
#include <cstdarg>
#include <cstdio>

extern "C" {

void cufc_release_run();
[[noreturn]] void _gfortran_runtime_error(const char *format, ...);
[[noreturn]] void _gfortran_runtime_error_at(const char *where, const char *format, ...);
[[noreturn]] void _gfortran_os_error_at(const char *where, const char *format, ...);

#define AFTER_RUN(call)                                \
  {                                                    \
    const int cause = errno;                           \
    char text[1024];                                   \
    va_list values;                                    \
    va_start(values, format);                          \
    std::vsnprintf(text, sizeof text, format, values); \
    va_end(values);                                    \
    cufc_release_run();                                \
    errno = cause;                                     \
    call;                                              \
  }

// clang-format off
void cufc_runtime_error(const char *format, ...) AFTER_RUN(_gfortran_runtime_error("%s", text))
void cufc_runtime_error_at(const char *where, const char *format, ...) AFTER_RUN(_gfortran_runtime_error_at(where, "%s", text))
void cufc_os_error_at(const char *where, const char *format, ...) AFTER_RUN(_gfortran_os_error_at(where, "%s", text))
// clang-format on
}
