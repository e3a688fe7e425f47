// A device that records what it is asked to do, and passes it on.
#include "activity.h"
#include "errors.h"
#include "gpu_backend.h"
#include "gpu_events.h"
#include "registry.h"

namespace cufc::profile {
namespace {

enum class Home { pageable, pinned, device };

// Memory from other libraries is known only to CUDA.
Home home_of(const void *address, bool on_gpu) {
  if (const auto owner = owner_of(address))
    return owner->slot == CUFC_PINNED ? Home::pinned : Home::device;
  if (!on_gpu) return Home::pageable;
  const Unnoticed unnoticed;
  cudaPointerAttributes attributes;
  if (cudaPointerGetAttributes(&attributes, address) != cudaSuccess) return Home::pageable;
  if (attributes.type == cudaMemoryTypeUnregistered) return Home::pageable;
  return attributes.type == cudaMemoryTypeHost ? Home::pinned : Home::device;
}

class Recorded : public Backend {
 public:
  explicit Recorded(Backend &device) : device_(device) {}

  int current_device() override { return device_.current_device(); }
  void memory_info(size_t &free, size_t &total) override { device_.memory_info(free, total); }
  cudaError_t last_error(bool clear) override { return device_.last_error(clear); }

  // The registry records these, since its pool serves most.
  void *allocate(int slot, size_t bytes, const Stream *stream) override {
    return device_.allocate(slot, bytes, stream);
  }
  void release(int slot, void *address, size_t bytes, const Stream *stream) override {
    device_.release(slot, address, bytes, stream);
  }
  void trim() override { device_.trim(); }

  void wait(Stream stream) override {
    Activity activity(Kind::wait, "wait for stream");
    if (activity) activity.wait_for(stream);
    device_.wait(stream);
  }

  void put_before_later_work(Stream stream) override {
    on_gpu() && !gpu::orders_all_work(stream) ? wait(stream)
                                              : device_.put_before_later_work(stream);
  }

  cudaError_t wait_for_device(int device) override {
    Activity activity(Kind::wait, "wait for device");
    if (activity) activity.wait_for_device(device);
    return device_.wait_for_device(device);
  }

  cudaError_t wait_for_all_devices() override {
    Activity activity(Kind::wait, "wait for device");
    if (activity) activity.wait_for_device(activity->device);
    return device_.wait_for_all_devices();
  }

  void copy(const Plan &plan, Stream stream) override {
    Activity activity(Kind::transfer, nullptr);
    if (activity) {
      describe_copy(activity, plan);
      if (activity->direction == Direction::device_to_host) activity.wait_for(stream);
      activity.work_in(stream);
    }
    device_.copy(plan, stream);
  }

  void queue_copy(const Plan &plan, Stream stream) override {
    Activity activity(Kind::transfer, nullptr);
    if (activity)
      describe_copy(activity, plan), activity->is_queued = true, activity.work_in(stream);
    device_.queue_copy(plan, stream);
  }

  void call_on_host(HostCall call, Stream stream) override {
    note_other_work(stream), device_.call_on_host(call, stream);
  }

  void shape_loop(Kernel &kernel, const long counts[3], Configuration &shape,
                  bool &general) override {
    device_.shape_loop(kernel, counts, shape, general);
  }
  int resident_blocks(Kernel &kernel, int threads, long shared_bytes) override {
    return device_.resident_blocks(kernel, threads, shared_bytes);
  }
  int processors() override { return device_.processors(); }

  void launch(Kernel &kernel, bool general, const Configuration &shape, void **arguments) override {
    const Origin &origin = kernel.origin;
    const Because because({shape.where, origin.model});
    Activity activity(Kind::kernel, origin.name);
    if (activity) {
      describe_shape(activity->launch, shape);
      activity->launch.form = origin.form, activity->launch.is_serial = origin.is_serial;
      if (*origin.parts) activity->launch.parts = intern(origin.parts);
      activity->launch.is_batch = origin.is_batch;
      activity->is_queued = !shape.returns_any(kernel);
      activity.launch_in(shape.stream);
    }
    try {
      device_.launch(kernel, general, shape, arguments);
    } catch (const Failure &failure) {
      if (activity && is_fault(failure.code)) activity.keep();
      throw;
    }
  }

  void reduce(Numbers numbers, Reducer reducer, void *result, Stream stream) override {
    const char *const names[] = {"sum", "maxval", "minval"};
    Activity activity(Kind::kernel, names[int(reducer)]);
    if (activity) describe_service(activity, numbers, stream);
    device_.reduce(numbers, reducer, result, stream);
  }

  long find(Numbers numbers, const void *value, bool from_back, Stream stream) override {
    Activity activity(Kind::kernel, "search of maxloc or minloc");
    if (activity) describe_service(activity, numbers, stream);
    return device_.find(numbers, value, from_back, stream);
  }

 private:
  static void describe_service(Activity &activity, Numbers numbers, Stream stream) {
    activity->launch.form = Form::service, activity->launch.iterations = numbers.count;
    activity.launch_in(stream);
  }

  Backend &device_;
};

}  // namespace

void describe_shape(Launch &launch, const Configuration &shape) {
  std::copy_n(shape.grid, 3, launch.grid), std::copy_n(shape.block, 3, launch.block);
  launch.iterations = shape.iterations;
}

void describe_copy(Activity &activity, const Plan &plan) {
  const Home to = home_of(plan.to.base, activity->on_gpu);
  const Home from = home_of(plan.from.base, activity->on_gpu);
  const bool to_device = to == Home::device, from_device = from == Home::device;
  const char *const names[] = {"", "host to device", "device to host", "device to device",
                               "host to host"};
  activity->direction = from_device
                            ? (to_device ? Direction::device_to_device : Direction::device_to_host)
                            : (to_device ? Direction::host_to_device : Direction::host_to_host);
  const bool fills = is_fill(plan) && !from_device;
  if (fills) activity->kind = Kind::fill;
  activity->name = intern(fills ? "fill" : names[int(activity->direction)]);
  activity->bytes = plan.bytes(), activity->to = plan.to.base, activity->from = plan.from.base;
  activity->is_pinned = to == Home::pinned || from == Home::pinned;
}

// Beside the chosen device, a program may work on the host.
Backend &recorded(Backend &device) {
  static Backend &on_cpu = *new Recorded(cpu_backend());
  if (&device == &cpu_backend()) return on_cpu;
  static Backend &chosen = *new Recorded(device);
  return chosen;
}

}  // namespace cufc::profile
