#include "frames.h"

#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "containment.h"

namespace cufc::python {
namespace {

constexpr size_t kMostFrames = 256, kMostTracedFrames = 8;

const link_map *library_of(const void *address) {
  Dl_info unused;
  void *library;
  const bool is_known = dladdr1(address, &unused, &library, RTLD_DL_LINKMAP);
  return is_known ? static_cast<const link_map *>(library) : nullptr;
}

bool has_name(const char *path, const char *start) {
  const char *const slash = std::strrchr(path, '/');
  return !std::strncmp(slash ? slash + 1 : path, start, std::strlen(start));
}

struct Walk {
  _Unwind_Word end;
  Frame frames[kMostFrames];
  size_t count;
  _Unwind_Word previous;
};

// A signal's handler has a stack of its own, which may lie on either side of the thread's.
_Unwind_Reason_Code add_frame(_Unwind_Context *frame, void *given) {
  Walk &walk = *static_cast<Walk *>(given);
  int is_interrupted;
  const _Unwind_Ptr address = _Unwind_GetIPInfo(frame, &is_interrupted);
  const _Unwind_Word stack = _Unwind_GetCFA(frame);
  if (!is_interrupted && walk.previous <= walk.end && stack > walk.end && walk.count)
    return _URC_END_OF_STACK;
  walk.previous = stack;
  walk.frames[walk.count++] = {reinterpret_cast<const void *>(address - !is_interrupted),
                               is_interrupted != 0};
  return walk.count < kMostFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
}

}  // namespace

bool is_users_code(const void *address) {
  const link_map *const library = library_of(address);
  if (!library || has_name(library->l_name, "libcufc_")) return false;
  const char *names = nullptr;
  for (const auto *entry = library->l_ld; entry->d_tag != DT_NULL; ++entry)
    if (entry->d_tag == DT_STRTAB) names = reinterpret_cast<const char *>(entry->d_un.d_ptr);
  for (const auto *entry = library->l_ld; entry->d_tag != DT_NULL; ++entry)
    if (entry->d_tag == DT_NEEDED && has_name(names + entry->d_un.d_val, "libcufc_python"))
      return true;
  return false;
}

bool is_in_library(const void *address, const char *start_of_name) {
  const link_map *const library = library_of(address);
  return library && has_name(library->l_name, start_of_name);
}

bool is_static(const void *address) { return library_of(address); }

std::vector<Frame> frames_within(const void *local_of_caller) {
  Walk walk;
  walk.end = reinterpret_cast<_Unwind_Word>(local_of_caller), walk.count = walk.previous = 0;
  _Unwind_Backtrace(add_frame, &walk);
  return {walk.frames, walk.frames + walk.count};
}

std::vector<const void *> trace_of_user() {
  std::vector<const void *> trace;
  for (const Frame &frame : frames_within(Containment::innermost()))
    if (trace.size() < kMostTracedFrames && is_users_code(frame.address))
      trace.push_back(frame.address);
  return trace;
}

bool is_within_openmp(const void *local_of_caller) {
  const auto all = frames_within(local_of_caller);
  return std::any_of(all.begin(), all.end(),
                     [](const Frame &frame) { return is_in_library(frame.address, "libgomp"); });
}

std::string place_in_file(const void *address) {
  const link_map &library = *library_of(address);
  char offset[24];
  std::snprintf(offset, sizeof offset, "%lx ",
                reinterpret_cast<uintptr_t>(address) - library.l_addr);
  return offset + std::string(library.l_name);
}

}  // namespace cufc::python
