// The CPU device, with checks around all that it does.
#include <cstring>

#include "allowances.h"
#include "cpu_captures.h"
#include "cpu_memory.h"
#include "errors.h"
#include "grid.h"
#include "host.h"
#include "mappings.h"
#include "numbers_by_type.h"
#include "sanitizer.h"
#include "statuses.h"
#include "transfers.h"

namespace cufc::sanitize {
namespace {

// Holds the mutex, and protects device memory again at its end.
struct Working {
  std::lock_guard<std::recursive_mutex> lock{mutex()};

  ~Working() { regions().close_all(), review_watches(); }
};

// The names that a statement gave are for one operation.
struct Statement : Working {
  ~Statement() { operands() = {}; }
};

bool is_on_device(const char *address) {
  const Region *region = regions().find(address);
  return region && region->slot == CUFC_DEVICE;
}

class Device : public Sanitizer {
 public:
  Device() { catch_host_faults(), follow_mappings(), allowed(); }

  int current_device() override { return 0; }
  cudaError_t last_error(bool clear) override {
    note_error_was_fetched();
    return cpu_.last_error(clear);
  }
  void trim() override {}
  int resident_blocks(Kernel &, int, long) override { return 1; }
  // Fixed, so that a grid that depends on it has the same findings on every machine.
  int processors() override { return 4; }

  void memory_info(size_t &free, size_t &total) override {
    const Working working;
    cpu::memory_info(free, total);
    total /= 1 + sizeof(Cell) / kCellBytes;  // the shadows need the rest
    free = total - std::min(regions().bytes_held(), total);
  }

  void *allocate(int slot, size_t bytes, const Stream *stream) override {
    const Working working;
    size_t free, total;
    memory_info(free, total);
    Region *region = bytes <= free ? regions().allocate(slot, bytes) : nullptr;
    if (region && stream) order().begin(*stream, "allocation"), check_lifetime(*region);
    return region ? region->begin : nullptr;
  }

  void release(int slot, void *address, size_t bytes, const Stream *stream) override {
    if (has_reported()) return;
    const Working working;
    Region &region = *regions().find(address);
    if (stream)
      order().begin(*stream, "release"), check_lifetime(region);
    else
      order().wait_for_all();
    while (!region.mirrors.empty()) mirrors().remove(*region.mirrors.back());
    if (!region.is_adopted) return regions().release(region);
    regions().forget(region.begin), cpu_.release(slot, address, bytes, stream);  // see takeover.cpp
  }

  void wait(Stream stream) override {
    const Working working;
    cpu::require_live(stream);
    order().wait(stream), cpu_.wait(stream);
  }

  cudaError_t wait_for_device(int device) override {
    const Working working;
    order().wait_for_all();
    return cpu_.wait_for_device(device);
  }

  // It waits just where the GPU's copy does.
  void copy(const Plan &plan, Stream stream) override {
    const Statement statement;
    cpu::require_live(stream);
    run_copy(plan, stream, false);
    const bool stays =
        is_on_device(plan.to.base) && (is_fill(plan) || is_on_device(plan.from.base));
    if (stays && stream == 0 && !order().has_non_blocking_stream())
      order().put_before_all_streams();
    else
      order().wait(stream);
  }

  void put_before_later_work(Stream stream) override {
    const Statement statement;
    if (stream == 0 && !order().has_non_blocking_stream())
      order().put_before_all_streams();
    else
      order().wait(stream);
  }

  void queue_copy(const Plan &plan, Stream stream) override {
    const Statement statement;
    run_copy(plan, stream, true);
  }

  // The function may touch whatever its stream has finished with.
  void call_on_host(HostCall call, Stream stream) override {
    const Working working;
    cufc::check(cpu_.last_error(false));
    order().begin(stream, "host function");
    order().set_host_function(true);
    call.function(call.data);
    order().set_host_function(false);
  }

  void call_library(const char *routine, const std::function<void()> &work,
                    Stream stream) override {
    const Statement statement;
    order().begin(stream, "library call");
    routine_ = routine;
    work();
  }

  void library_uses(const libraries::Operand &operand) override {
    check_library_operand(routine_, operand);
  }

  void library_overlaps(const char *written, const char *read, const char *address) override {
    report_library_overlap(routine_, written, read, address);
  }

  void make_static(void *address, const void *value) override {
    const Working working;
    Region &region = *regions().find(address);
    region.is_static = true;
    if (!value) return;
    regions().open(region);
    std::memcpy(address, value, region.bytes);
    std::fill_n(region.cells, region.bytes / kCellBytes + 1, Cell{1, 0});
  }

  void shape_loop(Kernel &kernel, const long counts[3], Configuration &shape,
                  bool &general) override {
    cpu_.shape_loop(kernel, counts, shape, general);
  }

  void launch(Kernel &kernel, bool general, const Configuration &shape, void **arguments) override {
    const Statement statement;
    const Checks *checks = static_cast<const Checks *>(kernel.checks);
    const char *what = kernel.loop_rank ? "kernel loop" : "launch";
    if (checks && checks->is_directives) what = wording().construct;
    order().begin(shape.stream, what, shape.where).checks = checks;
    if (!checks) {
      mirrors().clear();  // nothing tells what it changes
      regions().open_all();
      return cpu_.launch(kernel, general, shape, arguments);
    }
    {
      const Grid grid(*checks, kernel, shape, arguments);
      cpu_.launch(kernel, general, shape, arguments);
    }
    if (shape.returns_any(kernel)) order().wait(shape.stream);
  }

  void reduce(Numbers numbers, Reducer reducer, void *result, Stream stream) override {
    const Statement statement;
    order().begin(stream, "reduction");
    with_type(numbers.type, [&](auto zero) {
      check_reduction(static_cast<const char *>(numbers.base), numbers.count, sizeof zero);
    });
    cpu_.reduce(numbers, reducer, result, stream);
    order().wait(stream);
  }

  // A reduction of the same numbers came first.
  long find(Numbers numbers, const void *value, bool from_back, Stream stream) override {
    const Working working;
    if (Region *region = regions().find(numbers.base)) regions().open(*region);
    return cpu_.find(numbers, value, from_back, stream);
  }

  void create_stream(Stream stream, bool is_non_blocking) override {
    const Working working;
    order().create_stream(stream, is_non_blocking);
  }

  void name_queue(Stream stream, long number) override {
    const Working working;
    order().name_queue(stream, number);
  }

  void record_event(long event, Stream stream) override {
    const Working working;
    order().record_event(event, stream);
  }

  void wait_for_event(long event, const Stream *stream) override {
    const Working working;
    order().wait_for_event(event, stream);
  }

  void adopt(void *address, size_t bytes, int slot) override {
    const Working working;
    regions().adopt(static_cast<char *>(address), bytes, slot);
  }

  void forget(void *address) override {
    if (has_reported()) return;
    const Working working;
    order().wait_for_all();
    if (Region *region = regions().find(address); region && region->is_adopted)
      while (!region->mirrors.empty()) mirrors().remove(*region->mirrors.back());
    regions().forget(static_cast<char *>(address));
  }

  void refuse_second_free(const void *address) override {
    if (has_reported() || cpu::observer) return;
    std::lock_guard lock(mutex());
    if (const Region *region = regions().find(address); region && region->is_freed)
      report_on_host("this memory is freed a second time", {region->describe()});
  }

  void host_touches(const void *address, size_t bytes, bool writes) override {
    check_host_access(address, bytes, writes, kOnlyCopies);
  }

  void require_host_room(const void *start, long bytes, bool writes) override {
    check_host_room(static_cast<const char *>(start), bytes, writes);
  }

  void abandon_copy() override { host_variables().clear(), operands() = {}; }

  const char *operand(bool is_source) override {
    return (is_source ? operands().source : operands().destination).c_str();
  }

  std::string take_finding(bool has_returned) override {
    const Working working;
    const std::string found = sanitize::take_finding();
    return found.empty() && has_returned ? take_unchecked_copy() : found;
  }

  void start_afresh() override {
    const Statement statement;
    order().set_host_function(false), order().wait_for_all();
    abandon_copy(), note_error_was_fetched();
  }

 private:
  void run_copy(const Plan &plan, Stream stream, bool is_queued) {
    order().begin(stream, "copy").destination = operands().destination;
    const Transfer transfer(plan);
    check_copy(plan, is_queued);
    cpu_.queue_copy(plan, stream);
  }

  Backend &cpu_ = cpu_backend();
  const char *routine_ = nullptr;  // of the library call that is running
};

}  // namespace

void launch(const Checks &checks, Kernel &kernel, bool general, void **arguments,
            const long *counts) {
  kernel.checks = &checks;
  cufc::launch(kernel, general, arguments, counts);
}

}  // namespace cufc::sanitize

cufc::Sanitizer *cufc_sanitizer() { return &cufc::immortal<cufc::sanitize::Device>(); }
