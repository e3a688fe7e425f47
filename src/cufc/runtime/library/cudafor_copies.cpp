// cudafor: copies and fills.
#include "commands.h"
#include "cudafor.h"
#include "registry.h"
#include "sanitizer.h"

using namespace cufc;
using namespace cufc::cudafor;

namespace {

long unit_of(Start a, Start b) {
  if (a.unit && b.unit && a.unit != b.unit)
    fail(cudaErrorInvalidValue, "the two sides of the copy differ in type");
  return a.unit && b.unit ? a.unit : 1;
}

template <class F>
int status_of_copy(F copy) {
  const int status = status_of(copy);
  if (status && sanitizer()) sanitizer()->abandon_copy();
  return status;
}

// A GPU refuses to run past an allocation.
void require_room(Start start, long bytes, bool writes) {
  const auto owner = owner_of(start.address);
  if (bytes && (!start.address || (owner && start.address + bytes > owner->base + owner->bytes)))
    fail(cudaErrorInvalidValue, "the count runs past the end of the data");
  if (sanitizer()) sanitizer()->require_host_room(start.address, bytes, writes);
}

// A count cannot follow the gaps of a section.
void require_line(Argument data, Start start, long bytes, bool writes) {
  long run = data->element_bytes;
  for (int axis = 0; start.unit && axis < data->rank && run < bytes; ++axis) {
    const cufc_dimension &dimension = data->dimensions[axis];
    if (dimension.extent > 1 && dimension.stride != run)
      fail(cudaErrorInvalidValue, "the section is not contiguous");
    run *= std::max(dimension.extent, 1l);
  }
  require_room(start, bytes, writes);
}

// Without one, work goes where an assignment between the same data would.
Stream stream_among(Argument stream, const Plan &plan) {
  return integer_of(stream, stream_for(plan.to.base, plan.from.base));
}

bool is_for_device(const void *address) {
  const auto owner = owner_of(address);
  return owner && owner->slot > CUFC_PINNED;
}

// The direction is optional, so its place may hold the stream. Under -i8 only values tell them
// apart.
Stream stream_among(Argument direction, Argument stream, const Plan &plan) {
  const long value = integer_of(direction, cudaMemcpyDefault);
  const bool is_direction = value == cudaMemcpyHostToHost
                                ? !is_for_device(plan.to.base) && !is_for_device(plan.from.base)
                                : value > 0 && value <= cudaMemcpyDefault;
  return stream_among(is_direction || (stream && stream->base) ? stream : direction, plan);
}

// A call that is not asynchronous runs in stream 0, which a non-blocking stream could lag behind.
void follow_default_stream(const Plan &plan) {
  if (const Stream stream = stream_among(nullptr, plan)) backend().wait(stream);
}

void run(const Copy &copy, const Stream *queued) {
  if (copy.plan.bytes() == 0) return;
  if (queued) return submit(copy, *queued);
  follow_default_stream(copy.plan);
  backend().copy(copy.plan, 0);
}

void copy(const Plan &plan, const Stream *queued) { run({plan, false}, queued); }

// Of a side whose strides are not negative.
long reach_of(const Plan &plan, const Side &side) {
  long bytes = plan.width;
  for (int axis = 0; axis < plan.rank; ++axis)
    bytes += (plan.extents[axis] - 1) * side.strides[axis];
  return plan.bytes() ? bytes : 0;
}

void add_axis(Plan &plan, long extent, long to_stride, long from_stride) {
  plan.to.strides[plan.rank] = to_stride, plan.from.strides[plan.rank] = from_stride;
  plan.extents[plan.rank++] = extent;
}

Plan plan_line(Argument destination, Argument source, Argument count) {
  const Start to = start_of(destination), from = start_of(source);
  const bool pairs_reals = destination->is_complex_of(*source);
  const long bytes = count_in(count) * (pairs_reals ? to.unit : unit_of(to, from));
  require_line(destination, to, bytes, true), require_line(source, from, bytes, false);
  return plan_bytes(to.address, from.address, bytes);
}

// One side is a module's variable, which the copy enters `offset` elements from its start.
int copy_symbol(Argument to, Argument from, bool to_symbol, Argument count, Argument offset,
                Argument direction, Argument given, bool is_queued) {
  return status_of_copy([&] {
    const Argument symbol = to_symbol ? to : from;
    const long skipped = count_in(offset) * symbol->element_bytes;
    Plan plan = plan_line(to, from, count);
    const Stream stream = stream_among(direction, given, plan);
    require_line(symbol, start_of(symbol), skipped + plan.width, to_symbol);
    (to_symbol ? plan.to : plan.from).base += skipped;
    copy(plan, is_queued ? &stream : nullptr);
  });
}

Plan plan_rectangle(Argument destination, Argument to_pitch, Argument source, Argument from_pitch,
                    Argument width, Argument height) {
  const Start to = start_of(destination), from = start_of(source);
  const long unit = unit_of(to, from);
  Plan plan = plan_bytes(to.address, from.address, count_in(width) * unit);
  add_axis(plan, count_in(height), count_in(to_pitch) * unit, count_in(from_pitch) * unit);
  if (plan.width > std::min(plan.to.strides[0], plan.from.strides[0]))
    fail(cudaErrorInvalidPitchValue);
  require_room(to, reach_of(plan, plan.to), true),
      require_room(from, reach_of(plan, plan.from), false);
  return plan;
}

// Where a box starts in pitched memory. Widths count bytes.
char *corner_of(const cudaPitchedPtr &memory, const cudaPos &at, const cudaExtent &extent) {
  if (at.x + extent.width > memory.pitch) fail(cudaErrorInvalidPitchValue);
  if ((at.z || extent.depth > 1) && at.y + extent.height > memory.ysize)
    fail(cudaErrorInvalidValue, "the box is higher than the memory that it lies in");
  if (!memory.ptr) fail(cudaErrorInvalidValue, "the address of the pitched memory is null");
  return static_cast<char *>(memory.ptr) + at.x + memory.pitch * (at.y + memory.ysize * at.z);
}

// For a cudaMemcpy3DParms or a cudaMemcpy3DPeerParms.
template <class Box>
Plan plan_box(const Box &box) {
  if (box.srcArray || box.dstArray) fail(cudaErrorNotSupported, "cufc has no CUDA arrays");
  const cudaPitchedPtr &to = box.dstPtr, &from = box.srcPtr;
  Plan plan = plan_bytes(corner_of(to, box.dstPos, box.extent),
                         corner_of(from, box.srcPos, box.extent), box.extent.width);
  add_axis(plan, box.extent.height, to.pitch, from.pitch);
  if (box.extent.depth != 1)
    add_axis(plan, box.extent.depth, to.pitch * to.ysize, from.pitch * from.ysize);
  const auto require = [&](const cudaPitchedPtr &memory, const Side &side, bool writes) {
    char *const first = static_cast<char *>(memory.ptr);
    require_room({first, 0}, side.base - first + reach_of(plan, side), writes);
  };
  require(to, plan.to, true), require(from, plan.from, false);
  return plan;
}

void copy_between(const Plan &plan, int to_device, int from_device, const Stream *queued) {
  int devices = 1;
  if (on_gpu()) check(cudaGetDeviceCount(&devices));
  if (std::min(to_device, from_device) < 0 || std::max(to_device, from_device) >= devices)
    fail(cudaErrorInvalidDevice);
  copy(plan, queued);  // the addresses say where each side is
}

// Sets rows of elements to one value. A bare address has bytes for elements.
class Fill {
 public:
  Fill(Start start, Argument value, long count)
      : start_(start), byte_(start.unit ? 0 : integer_of(value)) {
    plan_ = plan_bytes(start.address, start.unit ? value->base : &byte_, start.bytes_of(1));
    repeat(count, 1);
  }
  Fill(const Fill &) = delete;

  void repeat(long count, long pitch) { add_axis(plan_, count, start_.bytes_of(pitch), 0); }
  long bytes() const { return reach_of(plan_, plan_.to); }

  // A queued fill that is given no stream goes where an assignment would.
  void start(bool is_queued, Argument given) const {
    const Stream stream = integer_of(given, stream_for(start_.address, nullptr));
    run({plan_, !is_for_device(plan_.from.base)}, is_queued ? &stream : nullptr);
  }

 private:
  const Start start_;
  const char byte_;
  Plan plan_;
};

Start start_of_fill(Argument data, Argument value) {
  const Start start = start_of(data);
  if (start.unit && (value->element_bytes != start.unit || value->type != data->type))
    fail(cudaErrorInvalidValue, "the value must have the type of the data");
  return start;
}

int set_line(Argument data, Argument value, Argument count, bool is_queued, Argument stream) {
  return status_of_copy([&] {
    const Start start = start_of_fill(data, value);
    const Fill fill(start, value, count_in(count));
    require_line(data, start, fill.bytes(), true);
    fill.start(is_queued, stream);
  });
}

int set_rectangle(Argument data, Argument pitch, Argument value, Argument width, Argument height,
                  bool is_queued, Argument stream) {
  return status_of_copy([&] {
    const Start start = start_of_fill(data, value);
    if (count_in(width) > count_in(pitch))
      fail(cudaErrorInvalidValue, "the width exceeds the pitch");
    Fill fill(start, value, count_in(width));
    fill.repeat(count_in(height), count_in(pitch));
    require_room(start, fill.bytes(), true);
    fill.start(is_queued, stream);
  });
}

int set_box(const cudaPitchedPtr &memory, Argument value, const cudaExtent &extent, bool is_queued,
            Argument stream) {
  return status_of_copy([&] {
    const Start start{corner_of(memory, {}, extent), 0};
    Fill fill(start, value, extent.width);
    fill.repeat(extent.height, memory.pitch),
        fill.repeat(extent.depth, memory.pitch * memory.ysize);
    require_room(start, fill.bytes(), true);
    fill.start(is_queued, stream);
  });
}

}  // namespace

extern "C" {

int cufc_memcpy(Argument to, Argument from, Argument count, Argument) {
  allow_interruption();
  return status_of_copy([&] { copy(plan_line(to, from, count), nullptr); });
}

int cufc_memcpy_async(Argument to, Argument from, Argument count, Argument direction,
                      Argument given) {
  return status_of_copy([&] {
    const Plan plan = plan_line(to, from, count);
    const Stream stream = stream_among(direction, given, plan);
    copy(plan, &stream);
  });
}

int cufc_memcpy_2d(Argument to, Argument to_pitch, Argument from, Argument from_pitch,
                   Argument width, Argument height, Argument) {
  return status_of_copy(
      [&] { copy(plan_rectangle(to, to_pitch, from, from_pitch, width, height), nullptr); });
}

int cufc_memcpy_2d_async(Argument to, Argument to_pitch, Argument from, Argument from_pitch,
                         Argument width, Argument height, Argument direction, Argument given) {
  return status_of_copy([&] {
    const Plan plan = plan_rectangle(to, to_pitch, from, from_pitch, width, height);
    const Stream stream = stream_among(direction, given, plan);
    copy(plan, &stream);
  });
}

int cufc_memcpy_peer(Argument to, int to_device, Argument from, int from_device, Argument count) {
  return status_of_copy(
      [&] { copy_between(plan_line(to, from, count), to_device, from_device, nullptr); });
}

int cufc_memcpy_peer_async(Argument to, int to_device, Argument from, int from_device,
                           Argument count, Argument given) {
  return status_of_copy([&] {
    const Plan plan = plan_line(to, from, count);
    const Stream stream = stream_among(given, plan);
    copy_between(plan, to_device, from_device, &stream);
  });
}

int cufc_memcpy_to_symbol(Argument to, Argument from, Argument count, Argument offset, Argument) {
  return copy_symbol(to, from, true, count, offset, nullptr, nullptr, false);
}

int cufc_memcpy_from_symbol(Argument to, Argument from, Argument count, Argument offset, Argument) {
  return copy_symbol(to, from, false, count, offset, nullptr, nullptr, false);
}

int cufc_memcpy_to_symbol_async(Argument to, Argument from, Argument count, Argument offset,
                                Argument direction, Argument stream) {
  return copy_symbol(to, from, true, count, offset, direction, stream, true);
}

int cufc_memcpy_from_symbol_async(Argument to, Argument from, Argument count, Argument offset,
                                  Argument direction, Argument stream) {
  return copy_symbol(to, from, false, count, offset, direction, stream, true);
}

int cufc_memcpy_3d(const cudaMemcpy3DParms *box) {
  return status_of_copy([&] { copy(plan_box(*box), nullptr); });
}

int cufc_memcpy_3d_async(const cudaMemcpy3DParms *box, Argument given) {
  return status_of_copy([&] {
    const Plan plan = plan_box(*box);
    const Stream stream = stream_among(given, plan);
    copy(plan, &stream);
  });
}

int cufc_memcpy_3d_peer(const cudaMemcpy3DPeerParms *box) {
  return status_of_copy(
      [&] { copy_between(plan_box(*box), box->dstDevice, box->srcDevice, nullptr); });
}

int cufc_memcpy_3d_peer_async(const cudaMemcpy3DPeerParms *box, Argument given) {
  return status_of_copy([&] {
    const Plan plan = plan_box(*box);
    const Stream stream = stream_among(given, plan);
    copy_between(plan, box->dstDevice, box->srcDevice, &stream);
  });
}

int cufc_memset(Argument data, Argument value, Argument count) {
  return set_line(data, value, count, false, nullptr);
}

int cufc_memset_async(Argument data, Argument value, Argument count, Argument stream) {
  return set_line(data, value, count, true, stream);
}

int cufc_memset_2d(Argument data, Argument pitch, Argument value, Argument width, Argument height) {
  return set_rectangle(data, pitch, value, width, height, false, nullptr);
}

int cufc_memset_2d_async(Argument data, Argument pitch, Argument value, Argument width,
                         Argument height, Argument stream) {
  return set_rectangle(data, pitch, value, width, height, true, stream);
}

int cufc_memset_3d(const cudaPitchedPtr *memory, Argument value, const cudaExtent *extent) {
  return set_box(*memory, value, *extent, false, nullptr);
}

int cufc_memset_3d_async(const cudaPitchedPtr *memory, Argument value, const cudaExtent *extent,
                         Argument stream) {
  return set_box(*memory, value, *extent, true, stream);
}

}  // extern "C"
