// The tables that compiled kernels have, for the runtime's own kernels, so that a run can hold
// them.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "gpu_backend.h"

namespace cufc::gpu {

struct ServiceTables {
  struct Entry {
    Kernel kernel = {};
    Special results[2] = {};
  };
  std::mutex mutex;
  std::map<std::string, Entry> by_name;
};

// One with a result replies as a reduction does, and takes its scratch memory just before that.
template <class... Parameters>
Kernel &service_table(const std::string &name, const char *title, Special result = {}) {
  static constexpr int kBytes[] = {sizeof(Parameters)..., -1};
  const std::lock_guard lock(immortal<ServiceTables>().mutex);
  const auto [entry, is_new] = immortal<ServiceTables>().by_name.try_emplace(name);
  auto &[kernel, results] = entry->second;
  if (!is_new) return kernel;
  kernel.library = &service_library();
  kernel.variants[0].name = kernel.variants[1].name = entry->first.c_str();
  kernel.added_arguments = sizeof...(Parameters), kernel.argument_bytes = kBytes;
  results[0] = result, kernel.results = results, kernel.constants = results + 1;
  kernel.reductions = result.bytes != 0, kernel.scratch_argument = result.argument - 1;
  kernel.origin = {title, profile::Form::service};
  return kernel;
}

}  // namespace cufc::gpu
