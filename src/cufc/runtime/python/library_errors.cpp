// The errors that libgfortran's own routines find, such as a MATMUL of wrong shapes.
//
// No linker can redirect the calls within it. But each such error sets a flag for its thread, and
// then writes its message with one writev. So its own imports of those two functions are replaced.
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <mutex>
#include <optional>
#include <string>

#include "containment.h"
#include "frames.h"

extern "C" void _gfortran_set_options(int count, const int *options);

namespace cufc::python {
namespace {

ssize_t (*next_writev)(int, const iovec *, int) = writev;
int (*next_setspecific)(pthread_key_t, const void *) = pthread_setspecific;
thread_local std::optional<pthread_key_t> last_set_key;

int note_key(pthread_key_t key, const void *value) {
  last_set_key = key;
  return next_setspecific(key, value);
}

// With that flag set, the thread's next error would abort.
void clear_flag_of_error() {
  if (!last_set_key) return;
  std::free(pthread_getspecific(*last_set_key));
  pthread_setspecific(*last_set_key, nullptr), last_set_key.reset();
}

// A function of Python that Fortran calls may use libgfortran too.
bool is_called_by_user(const Containment *call) {
  bool has_entered = false;
  for (const Frame &frame : frames_within(call)) {
    const bool is_inside = is_in_library(frame.address, "libgfortran");
    if (has_entered && !is_inside)
      return is_users_code(frame.address) || is_in_library(frame.address, "libcufc_");
    has_entered |= is_inside;
  }
  return false;
}

ssize_t write_or_stop(int file, const iovec *parts, int count) {
  const Containment *const call = Containment::innermost();
  if (file != STDERR_FILENO || !call) return next_writev(file, parts, count);
  std::string text;
  for (const iovec *part = parts; part < parts + count; ++part)
    text.append(static_cast<const char *>(part->iov_base), part->iov_len);
  for (const std::string start :
       {"Fortran runtime error: ", "Operating system error: ", "Internal Error: "}) {
    const size_t at = text.find(start);
    if (at == text.npos || !is_called_by_user(call)) continue;
    clear_flag_of_error();
    text = text.substr(at + start.size(), text.size() - 1 - at - start.size());
    const bool lacks_memory = start[0] == 'O' && text.find("llocation") != text.npos;
    stop_call(lacks_memory ? int(cudaErrorMemoryAllocation) : kInFortran, "", text);
  }
  return next_writev(file, parts, count);
}

class Imports {
 public:
  explicit Imports(const dl_phdr_info &library) : base_(library.dlpi_addr) {
    for (auto *part = library.dlpi_phdr; part < library.dlpi_phdr + library.dlpi_phnum; ++part) {
      if (part->p_type == PT_GNU_RELRO) end_of_constants_ = base_ + part->p_vaddr + part->p_memsz;
      if (part->p_type != PT_DYNAMIC) continue;
      for (auto *entry = reinterpret_cast<const Elf64_Dyn *>(base_ + part->p_vaddr); entry->d_tag;
           ++entry)
        if (entry->d_tag < DT_NUM) entries_[entry->d_tag] = entry->d_un.d_ptr;
    }
  }

  template <class Function>
  void replace(const char *name, Function *replacement, Function *&next) const {
    const auto *symbols = reinterpret_cast<const Elf64_Sym *>(entries_[DT_SYMTAB]);
    const auto *names = reinterpret_cast<const char *>(entries_[DT_STRTAB]);
    for (const auto &[table, size] : {std::pair(DT_JMPREL, DT_PLTRELSZ), {DT_RELA, DT_RELASZ}}) {
      const auto *first = reinterpret_cast<const Elf64_Rela *>(entries_[table]);
      for (const auto *row = first; row < first + entries_[size] / sizeof *row; ++row) {
        if (std::strcmp(names + symbols[ELF64_R_SYM(row->r_info)].st_name, name)) continue;
        const auto slot = reinterpret_cast<Function **>(base_ + row->r_offset);
        // The stub of a function that is not yet bound would overwrite the slot.
        if (!is_in_library(reinterpret_cast<void *>(*slot), "libgfortran")) next = *slot;
        store(slot, replacement);
      }
    }
  }

 private:
  template <class T>
  void store(T *slot, T value) const {
    const uintptr_t bytes = sysconf(_SC_PAGESIZE), page = uintptr_t(slot) & -bytes;
    if (mprotect(reinterpret_cast<void *>(page), bytes, PROT_READ | PROT_WRITE)) return;
    *slot = value;
    if (page + bytes <= end_of_constants_)
      mprotect(reinterpret_cast<void *>(page), bytes, PROT_READ);
  }

  const uintptr_t base_;
  uintptr_t end_of_constants_ = 0, entries_[DT_NUM] = {};
};

int find_libgfortran(dl_phdr_info *library, size_t, void *found) {
  const uintptr_t offset = reinterpret_cast<uintptr_t>(_gfortran_set_options) - library->dlpi_addr;
  for (auto *part = library->dlpi_phdr; part < library->dlpi_phdr + library->dlpi_phnum; ++part)
    if (part->p_type == PT_LOAD && offset - part->p_vaddr < part->p_memsz)
      return static_cast<std::optional<Imports> *>(found)->emplace(*library), true;
  return false;
}

// Only a main program sets these. Without that check, RESHAPE and its kin overrun their arrays.
void turn_on_checks_of_shapes() {
  constexpr int kWarned = 0, kAllowed = -1, kIsPedantic = 0, kHasBacktrace = 0, kSignsZero = 1;
  constexpr int kChecksBounds = 1;
  const int options[] = {kWarned, kAllowed, kIsPedantic, kHasBacktrace, kSignsZero, kChecksBounds};
  _gfortran_set_options(std::size(options), options);
}

}  // namespace

void catch_library_errors() {
  static std::once_flag once;
  std::call_once(once, [] {
    turn_on_checks_of_shapes();
    std::optional<Imports> imports;
    if (!dl_iterate_phdr(find_libgfortran, &imports)) return;
    imports->replace("pthread_setspecific", note_key, next_setspecific);
    imports->replace("writev", write_or_stop, next_writev);
  });
}

}  // namespace cufc::python
