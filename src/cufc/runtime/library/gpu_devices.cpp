// Which GPUs can be used, which are in use, and waits for them.
#include <atomic>
#include <cstdio>
#include <utility>

#include "captures.h"
#include "errors.h"
#include "gpu_backend.h"
#include "gpu_marks.h"
#include "gpu_replies.h"
#include "gpu_stops.h"

namespace cufc::gpu {
namespace {

int first_usable = 0;
bool is_only_device = false;              // so CUDA need not be asked which is current
std::atomic<unsigned long> used_devices;  // a bit for each
std::atomic<bool> any_non_blocking_stream, relies_on_order;

// The current device comes back at the end. Nothing here throws, so a free may use it.
template <class F>
cudaError_t on_device(int device, F call) {
  int current = device;
  cudaGetDevice(&current);
  if (current != device) cudaSetDevice(device);
  const cudaError_t code = call();
  if (current != device) cudaSetDevice(current);
  return code;
}

template <class F>
cudaError_t on_used_devices(F call) {
  cudaError_t first = cudaSuccess;
  for (unsigned long left = used_devices; left; left &= left - 1)
    if (const cudaError_t code = call(__builtin_ctzl(left)); first == cudaSuccess) first = code;
  return first;
}

void wait_for_default_streams() {
  check(on_used_devices(
      [](int device) { return on_device(device, [] { return cudaStreamSynchronize(nullptr); }); }));
}

}  // namespace

int architecture_of(int device) {
  int major = 0, minor = 0;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device);
  cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device);
  return 10 * major + minor;
}

std::string why_too_old(int device) {
  return "GPU " + std::to_string(device) + " is cc" + std::to_string(architecture_of(device)) +
         ", and CUDA 13 needs cc" + std::to_string(kOldestArchitecture) + " or later";
}

std::string find_usable_device() {
  int count = 0, driver = 0;
  const cudaError_t code = cudaGetDeviceCount(&count);
  if (code != cudaSuccess || count == 0) {
    cudaDriverGetVersion(&driver);
    if (driver == 0) return "no NVIDIA driver is installed";
    return cudaGetErrorString(code == cudaSuccess ? cudaErrorNoDevice : code);
  }
  int device = 0;
  while (device < count && architecture_of(device) < kOldestArchitecture) ++device;
  if (device == count) return why_too_old(0);
  if (device)
    std::fprintf(stderr, "cufc: running kernels on GPU %d, because %s\n", device,
                 why_too_old(0).c_str());
  first_usable = device, is_only_device = count == 1;
  return "";
}

// CUDA starts each thread on device 0.
void leave_unusable_device() {
  if (!first_usable) return;
  thread_local bool has_left = false;
  int device;
  if (!std::exchange(has_left, true) && cudaGetDevice(&device) == cudaSuccess &&
      device < first_usable)
    cudaSetDevice(first_usable);
}

bool &thread_chose_device() {
  thread_local bool has_chosen = false;
  return has_chosen;
}

bool has_one_device() { return is_only_device; }

int current_device() {
  if (is_only_device) return 0;
  int device;
  check(cudaGetDevice(&device));
  if (device >= kMostDevices) fail(cudaErrorInvalidDevice);
  return device;
}

cudaError_t set_device(int device) { return runs::settle(), cudaSetDevice(device); }

int attribute(cudaDeviceAttr which) {
  int value;
  check(cudaDeviceGetAttribute(&value, which, current_device()));
  return value;
}

int use_current_device() {
  forget_answer();
  const int device = current_device();
  if (!(used_devices >> device & 1)) used_devices |= 1ul << device;
  return device;
}

bool uses_several_devices() {
  const unsigned long used = used_devices;
  return used & (used - 1);
}

OnDevice::OnDevice(int device) : before_(current_device()), device_(device) {
  if (device_ != before_) check(set_device(device_));
}

OnDevice::~OnDevice() {
  if (device_ != before_) set_device(before_);
}

int owner_of(const void *address) {
  cudaPointerAttributes attributes;
  check(cudaPointerGetAttributes(&attributes, address));
  return attributes.type == cudaMemoryTypeDevice ? attributes.device : kNoDevice;
}

cudaError_t wait_for_device(int device) {
  const long launches = marks_so_far();
  const cudaError_t code = or_pending_stop(on_device(device, cudaDeviceSynchronize));
  if (code == cudaSuccess) note_device_finished(device, launches);
  return code;
}

cudaError_t wait_for_stream(Stream stream) {
  const long launches = marks_so_far();
  const cudaError_t code = or_pending_stop(cudaStreamSynchronize(handle(stream)));
  if (code == cudaSuccess) note_stream_finished(stream, launches);
  return code;
}

cudaError_t wait_for_all_devices() { return on_used_devices(wait_for_device); }

cudaError_t drain_all_devices() {
  const long launches = marks_so_far();
  return on_used_devices([&](int device) {
    const cudaError_t code = on_device(device, cudaDeviceSynchronize);
    if (code == cudaSuccess) note_device_finished(device, launches);
    return code;
  });
}

// Earlier copies were not waited for, since no stream could overtake them.
void note_non_blocking_stream() {
  if (!any_non_blocking_stream.exchange(true) && !any_capture()) wait_for_default_streams();
}

// Such a stream may be made during the capture, which allows no wait.
void prepare_for_capture() {
  if (relies_on_order.exchange(false) && !any_non_blocking_stream) wait_for_default_streams();
  settle_constants();
}

bool orders_all_work(Stream stream) {
  const bool orders = stream == 0 && !any_non_blocking_stream;
  if (orders && !relies_on_order) relies_on_order = true;
  return orders;
}

}  // namespace cufc::gpu
