// A library for Python is linked so that gfortran's ways to end the program come here.
#include <cstdarg>
#include <cstdio>
#include <string>

#include "containment.h"
#include "gfortran.h"

namespace cufc::python {
namespace {

[[noreturn]] void stop_statement(const char *keyword, const std::string &code) {
  stop_call(kInFortran, "", code.empty() ? keyword : keyword + (" " + code));
}

// gfortran puts its checks anywhere, also between allocating an object and defining it.
[[noreturn]] void stop_at_check(int status, const std::string &where, const char *message) {
  Locals::distrust_components();
  stop_call(status, where, message);
}

std::string code_text(const char *text, size_t length) { return {text ? text : "", length}; }

// Empty for its other form, "In file ..., around line ...", which names the generated file.
std::string as_file_and_line(const char *where) {
  char file[4096];
  int line;
  if (std::sscanf(where, "At line %d of file %4095[^\n]", &line, file) != 2) return "";
  return file + (":" + std::to_string(line));
}

// libgfortran would find this while it holds the generator's lock.
void require_whole_seed(const Native *seed, const char *name, long size) {
  if (seed && seed->along(0, 1).extent < size)
    stop_call(kInFortran, "", std::string("Array size of ") + name + " is too small.");
}

}  // namespace

// clang-format off
#define CUFC_FORMATTED(text) \
  char text[1024]; va_list values; va_start(values, format); std::vsnprintf(text, sizeof text, format, values); va_end(values)
#define CUFC_SEED(kind, Integer) \
  void _gfortran_random_seed_##kind(Integer *, Native *, Native *); \
  void __wrap__gfortran_random_seed_##kind(Integer *size, Native *put, Native *get) { \
    Integer least; \
    _gfortran_random_seed_##kind(&least, nullptr, nullptr); \
    require_whole_seed(put, "PUT", least), require_whole_seed(get, "GET", least); \
    _gfortran_random_seed_##kind(size, put, get); }
extern "C" {
void __wrap__gfortran_exit_i4(const int *code) { stop_statement("EXIT", std::to_string(code ? *code : 0)); }
void __wrap__gfortran_exit_i8(const long *code) { stop_statement("EXIT", std::to_string(code ? *code : 0)); }
void __wrap__gfortran_abort() { stop_statement("ABORT", ""); }
void __wrap__gfortran_stop_string(const char *text, size_t length) { stop_statement("STOP", code_text(text, length)); }
void __wrap__gfortran_stop_numeric(int code) { stop_statement("STOP", std::to_string(code)); }
void __wrap__gfortran_error_stop_string(const char *text, size_t length) { stop_statement("ERROR STOP", code_text(text, length)); }
void __wrap__gfortran_error_stop_numeric(int code) { stop_statement("ERROR STOP", std::to_string(code)); }
void __wrap__gfortran_runtime_error(const char *format, ...) { CUFC_FORMATTED(text); stop_at_check(kInFortran, "", text); }
void __wrap__gfortran_runtime_error_at(const char *where, const char *format, ...) { CUFC_FORMATTED(text); stop_at_check(kInFortran, as_file_and_line(where), text); }
// Only a failed allocation calls it.
void __wrap__gfortran_os_error_at(const char *where, const char *format, ...) { CUFC_FORMATTED(text); stop_at_check(cudaErrorMemoryAllocation, as_file_and_line(where), text); }
CUFC_SEED(i4, int) CUFC_SEED(i8, long)
}
// clang-format on

}  // namespace cufc::python
