#include "devices.h"

#include <strings.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <optional>
#include <utility>

#include "backend.h"
#include "captures.h"
#include "control_routines.h"
#include "cpu_memory.h"
#include "directive_hooks.h"
#include "errors.h"
#include "gpu_backend.h"
#include "present_table.h"
#include "registry.h"
#include "sanitizer.h"
#include "workers.h"

namespace cufc::devices {
namespace {

constexpr int kNotChosen = -1;

// By the objects of the program, as they are loaded.
std::atomic<bool> any_built_for_gpu, any_built_for_host;
std::atomic<Type> main_threads_type{kNone};
std::atomic<int> main_threads_gpu{kNotChosen}, preferred_gpu{kNotChosen};
thread_local Type own_type = kNone, visited_type = kNone;

const char *variable(const char *name) {
  const char *const given = std::getenv(name);
  return given && *given ? given : nullptr;
}

Type type_from_environment() {
  const char *const given = variable("ACC_DEVICE_TYPE");
  const auto is = [&](const char *name) { return !strcasecmp(given, name); };
  if (!given || is("default")) return kNone;
  if (is("host") || is("multicore")) return kHost;
  if (is("nvidia") || is("gpu") || is("not_host")) return kNvidia;
  stop(nullptr, std::string("ACC_DEVICE_TYPE is '") + given + "', but must be nvidia or host");
}

std::optional<long> number_from_environment() {
  const char *const given = variable("ACC_DEVICE_NUM");
  if (!given) return {};
  char *end;
  const long number = std::strtol(given, &end, 10);
  if (*end || number < 0)
    stop(nullptr, std::string("ACC_DEVICE_NUM is '") + given + "', but must be 0 or more");
  return number;
}

Type noted(Type chosen) {
  if (chosen == kHost && !(host_doubts & kWasHostChosen)) host_doubts |= kWasHostChosen;
  return chosen;
}

Type default_type() {
  static const Type given = [] {
    const Type read = noted(type_from_environment());
    host_doubts &= ~kIsEnvironmentUnread;
    return read;
  }();
  if (any_built_for_host && !any_built_for_gpu) return kHost;
  return given != kNone ? given : kNvidia;
}

// kNone for another vendor's.
Type meaning_of_type(int type) {
  if (type == kCurrent) return current_type();
  if (type == kDefault) return default_type();
  if (type == kNotHost || type == kNvidia) return kNvidia;
  return type == kHost ? kHost : kNone;
}

int gpu_count() {
  int count;
  check(cudaGetDeviceCount(&count));
  return count;
}

int count_for_offloading() {
  const char *const given = variable("OMP_TARGET_OFFLOAD");
  const auto is = [&](const char *name) { return given && !strcasecmp(given, name); };
  if (is("disabled")) return 0;
  if (on_gpu()) return std::min(gpu_count(), kMostDevices);
  const char *const wanted = variable("CUFC_DEVICE");
  if (is("mandatory") && !sanitizer() && !(wanted && !strcasecmp(wanted, "cpu")))
    stop(nullptr,
         "OMP_TARGET_OFFLOAD is mandatory, but no GPU can be used\n"
         "  help: to accept the CPU device, set CUFC_DEVICE=cpu");
  return 1;
}

// As with nvfortran, numbers wrap around, so that ranks may share a GPU. Below 0 is the default.
int gpu_numbered(long number) {
  return (number < 0 ? number_from_environment().value_or(0) : number) % gpu_count();
}

void select_gpu(int device) {
  if (gpu::architecture_of(device) < gpu::kOldestArchitecture)
    fail(cudaErrorInvalidDevice, gpu::why_too_old(device));
  check(gpu::set_device(device));
  gpu::thread_chose_device() = true;
  if (is_main_thread()) main_threads_gpu = device;
}

void select(Type type, const long *number) {
  own_type = noted(type);
  if (is_main_thread()) main_threads_type = type;
  if (type == kNvidia && number && on_gpu()) select_gpu(gpu_numbered(*number));
}

// So that a program's first timing does not hold the creation of a context.
void start() {
  prepare();
  if (!is_host_current() && on_gpu()) check(cudaFree(nullptr));
}

// CUDA's context stays, since the program's device variables may lie in it.
void shut_down(const long *number) {
  prepare();
  const int only = number && on_gpu() ? gpu_numbered(*number) : 0;
  check(number ? backend().wait_for_device(only) : backend().wait_for_all_devices());
  const int devices = count(kNvidia);
  for (int device = 0; device < devices; ++device)
    if (!number || device == only) present::forget_all(present::table_of(device));
  trim_pool();
}

Properties of_processor() {
  Properties found;
  cpu::memory_info(found.free_memory, found.memory);
  found.name = "CPU with " + std::to_string(worker_count()) + " workers";
  found.vendor = "cufc", found.driver = "none";
  return found;
}

Properties of_gpu(int device) {
  const gpu::OnDevice there(device);
  Properties found;
  cudaDeviceProp all;
  int version;
  check(cudaGetDeviceProperties(&all, device)), check(cudaDriverGetVersion(&version));
  check(cudaMemGetInfo(&found.free_memory, &found.memory));
  found.name = all.name, found.vendor = "NVIDIA", found.driver = std::to_string(version);
  return found;
}

}  // namespace

std::atomic<int> host_doubts{kIsEnvironmentUnread};

bool ask_if_main_thread() { return getpid() == syscall(SYS_gettid); }

Type current_type() { return visited_type != kNone ? visited_type : chosen_type(); }

Type chosen_type() {
  if (own_type != kNone) return own_type;
  const Type inherited = main_threads_type;
  return inherited != kNone ? inherited : default_type();
}

void prepare() {
  if (is_host_current() || !on_gpu() || gpu::thread_chose_device()) return;
  // Other libraries may have chosen for it.
  const int inherited = main_threads_gpu;
  if (inherited > 0 && gpu::current_device() == 0) check(gpu::set_device(inherited));
}

int count(int type) {
  const Type meant = meaning_of_type(type);
  if (meant != kNvidia) return meant == kHost;
  if (any_built_for_host && !any_built_for_gpu) return 0;
  return on_gpu() ? gpu_count() : 1;
}

int current_number(int type) {
  if (meaning_of_type(type) != kNvidia) return 0;
  prepare();
  return device_facts().current_device();
}

int number_or_current(const long *number) {
  if (!number || *number < 0) return current_number(kCurrent);
  return is_host_current() || !on_gpu() ? 0 : gpu_numbered(*number);
}

int offload_count() {
  static const int count = count_for_offloading();
  return count;
}

int number_of_work() {
  return is_host_current() ? offload_count() : device_facts().current_device();
}

void prefer_gpu(int number) { preferred_gpu = number; }

Place visit(int number) {
  const int count = offload_count();
  Place before{visited_type, kNotChosen, works_on_host()};
  visited_type = number == count ? noted(kHost) : kNvidia;
  work_on_host(false);
  if (count > 1 && number < count) {
    prepare();
    if (const int current = gpu::current_device(); current != number) {
      check(gpu::set_device(number));
      before.gpu = current, gpu::thread_chose_device() = true;
    }
  }
  return before;
}

void go_back(const Place &place) {
  if (place.gpu != kNotChosen) gpu::set_device(place.gpu);
  visited_type = place.visited;
  work_on_host(place.works_on_host);
}

void control(Action action, int type, const long *number) {
  const Type meant = type == kNone ? current_type() : meaning_of_type(type);
  if (action == kShutDown) return meant == kNvidia && count(meant) ? shut_down(number) : void();
  if (meant == kNone) fail(cudaErrorInvalidDevice, "cufc has no device of that type");
  // A program that was built for the host may still hold the calls that choose a GPU.
  if (count(meant)) select(meant, number);
  if (action == kStart) start();
}

Properties properties_of(int type, long number) {
  if (number < 0 || number >= count(type)) return {};
  const bool is_host = meaning_of_type(type) == kHost;
  if (!is_host && !any_capture()) trim_pool();  // what the pool keeps is free to the program
  Properties found = !is_host && on_gpu() ? of_gpu(number) : of_processor();
  found.shares_memory = is_host;
  return found;
}

}  // namespace cufc::devices

extern "C" {

void cufc_built_for_gpu() { cufc::devices::any_built_for_gpu = true; }
void cufc_built_for_host() {
  cufc::devices::any_built_for_host = true, cufc::devices::noted(cufc::devices::kHost);
}

// CUDA Fortran may come before the first directive, and must find the same device.
void cufc_directives_choose_gpu() {
  using namespace cufc::devices;
  if (any_built_for_gpu && number_from_environment())
    cufc::as_statement(nullptr, [] { select_gpu(main_threads_gpu = gpu_numbered(-1)); });
  else if (preferred_gpu > 0 && preferred_gpu < gpu_count())
    cufc::as_statement(nullptr, [] { select_gpu(main_threads_gpu = preferred_gpu.load()); });
}

// For a kernel's hidden argument.
void cufc_get_device_type(void **address) {
  static int host = cufc::devices::kHost, nvidia = cufc::devices::kNvidia;
  *address = cufc::devices::is_host_current() ? &host : &nvidia;
}

void cufc_tell_device_number(void **address) {
  thread_local int number;
  *address = &(number = cufc::devices::number_of_work());
}

void cufc_tell_device_count(void **address) {
  thread_local int count;
  *address = &(count = cufc::devices::offload_count());
}

void cufc_control_devices(long action, long type, const char *where, const long *number) {
  cufc::as_statement(where,
                     [&] { cufc::devices::control(cufc::devices::Action(action), type, number); });
}

}  // extern "C"
