// Takes device buffers through host memory, for an MPI that cannot reach them.
//
// The executable's own mpi_send_ and the rest stand before the library's. Every argument of the
// Fortran bindings is an address, and a handle of mpi_f08 is one integer, so no header is needed.
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "errors.h"
#include "registry.h"
#include "sanitizer.h"

using namespace cufc;

namespace {

// No routine has more. Those that a caller did not pass are handed on, and never looked at.
using Arguments = std::array<void *, 13>;
#define PARAMETERS                                                                          \
  void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i, void *j, \
      void *k, void *l, void *m
using Routine = void (*)(PARAMETERS);

// The statement that passes device data, between its cufc_before_mpi and its call.
thread_local const char *statement = nullptr;

template <class F>
F mpi_own(const char *name) {
  void *found = dlsym(RTLD_NEXT, name);
  if (!found) stop(nullptr, std::string("no shared MPI library defines ") + name);
  return reinterpret_cast<F>(found);
}

bool is_cuda_aware() {
  const auto query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
  return setting("CUFC_MPI_AWARE", setting("MPICH_GPU_SUPPORT_ENABLED", query && query()));
}

bool needs_staging() {
  static const bool needed =
      on_gpu() ? !is_cuda_aware() : sanitizer() || setting("CUFC_GUARD", false);
  return needed;
}

bool is_foreign_device_memory(const void *address) {
  cudaPointerAttributes attributes;
  return statement && on_gpu() && cudaPointerGetAttributes(&attributes, address) == cudaSuccess &&
         attributes.type == cudaMemoryTypeDevice;
}

struct Buffer {
  int at, count, type;
  bool is_written;
};
constexpr Buffer in(int at, int count = -1, int type = -1) { return {at, count, type, false}; }
constexpr Buffer out(int at, int count = -1, int type = -1) { return {at, count, type, true}; }

struct Span {
  char *first;
  long bytes;
  bool is_dense;  // so every byte of it belongs to the message
};

Span span_of(char *address, long count, int *type) {
  static const auto extent_of =
      mpi_own<void (*)(int *, long *, long *, int *)>("mpi_type_get_extent_");
  static const auto true_extent_of =
      mpi_own<void (*)(int *, long *, long *, int *)>("mpi_type_get_true_extent_");
  static const auto size_of = mpi_own<void (*)(int *, long *, int *)>("mpi_type_size_x_");
  if (count <= 0) return {address, 0, true};
  long lower = 0, extent = 0, true_extent = 0, size = 0;
  int error;
  extent_of(type, &lower, &extent, &error);
  true_extent_of(type, &lower, &true_extent, &error);
  size_of(type, &size, &error);
  const long last = (count - 1) * extent, bytes = std::abs(last) + true_extent;
  return {address + lower + std::min(last, 0l), bytes, bytes == count * size};
}

// A host copy of some device memory. A receive may fill only part of it, so it starts whole.
class Staged {
 public:
  Staged(Span span, bool is_written) : span_(span), is_written_(is_written) {
    host_ = static_cast<char *>(allocate(CUFC_PINNED, span.bytes, nullptr, "(MPI)"));
    copy(host_, span.first);
    if (is_written) before_.assign(host_, host_ + span.bytes);
  }
  Staged(const Staged &) = delete;

  char *host_address(char *device_address) const { return host_ + (device_address - span_.first); }

  void finish() {
    if (is_written_ && std::memcmp(host_, before_.data(), span_.bytes)) {
      if (!span_.is_dense) take_gaps_from_device();
      copy(span_.first, host_);
    }
    release(host_);
  }

 private:
  void copy(char *to, const char *from) const {
    backend().copy(plan_bytes(to, from, span_.bytes), 0);
    backend().wait(0);
  }

  // Kernels and other receives may have written between the message's bytes meanwhile.
  void take_gaps_from_device() {
    std::vector<char> now(span_.bytes);
    check(backend().wait_for_device(backend().current_device()));
    copy(now.data(), span_.first);
    for (long at = 0; at < span_.bytes; ++at)
      host_[at] = host_[at] == before_[at] ? now[at] : host_[at];
  }

  Span span_;
  bool is_written_;
  char *host_;
  std::vector<char> before_;
};

struct Pending {
  std::mutex mutex;
  std::multimap<int, std::list<Staged>> requests;  // those that end at once may share a handle
};

void stage(Buffer buffer, Arguments &arguments, std::list<Staged> &staged) {
  char *address = static_cast<char *>(arguments[buffer.at]);
  const auto owner = owner_of(address);
  const bool is_device = owner ? owner->slot == CUFC_DEVICE : is_foreign_device_memory(address);
  if (owner && !is_device && sanitizer() && buffer.count >= 0) {
    const Span span = span_of(address, *static_cast<int *>(arguments[buffer.count]),
                              static_cast<int *>(arguments[buffer.type]));
    if (span.is_dense) sanitizer()->host_touches(span.first, span.bytes, buffer.is_written);
  }
  if (!is_device || !needs_staging()) return;
  if (!owner && buffer.count < 0)
    fail(cudaErrorInvalidValue, "this MPI is not CUDA-aware, and cufc did not allocate the buffer");
  Span span = buffer.count < 0 ? Span{owner->base, long(owner->bytes), false}
                               : span_of(address, *static_cast<int *>(arguments[buffer.count]),
                                         static_cast<int *>(arguments[buffer.type]));
  if (owner && (span.first < owner->base || span.first + span.bytes > owner->base + owner->bytes)) {
    // A receive may allow for more than will come, and only a reduction's root uses its result.
    if (!buffer.is_written)
      fail(cudaErrorInvalidValue, "the count of this MPI call runs past the end of the data");
    span = {owner->base, long(owner->bytes), false};
  }
  if (span.bytes > 0)
    arguments[buffer.at] = staged.emplace_back(span, buffer.is_written).host_address(address);
}

void finish(std::list<Staged> &staged, const char *where) {
  if (staged.empty()) return;
  as_statement(where, [&] {
    for (Staged &each : staged) each.finish();
  });
}

void communicate(Routine routine, Arguments arguments, int request,
                 std::initializer_list<Buffer> buffers) {
  std::list<Staged> staged;
  as_statement(statement, [&] {
    for (const Buffer &buffer : buffers) stage(buffer, arguments, staged);
  });
  const char *where = std::exchange(statement, nullptr);
  std::apply(routine, arguments);
  if (request < 0 || staged.empty()) return finish(staged, where);
  std::lock_guard lock(immortal<Pending>().mutex);
  immortal<Pending>().requests.emplace(*static_cast<int *>(arguments[request]), std::move(staged));
}

// MPI changes the handle of each request that it completes.
void complete(Routine routine, const Arguments &arguments, bool is_array) {
  const int count = is_array ? *static_cast<int *>(arguments[0]) : 1;
  const int *handles = static_cast<int *>(arguments[is_array]);
  const std::vector<int> before(handles, handles + std::max(count, 0));
  std::apply(routine, arguments);
  for (int at = 0; at < count; ++at) {
    if (handles[at] == before[at]) continue;
    std::unique_lock lock(immortal<Pending>().mutex);
    auto done = immortal<Pending>().requests.extract(before[at]);
    lock.unlock();
    if (done) finish(done.mapped(), nullptr);
  }
}

void abandon(Routine routine, const Arguments &arguments, const std::string &name) {
  std::unique_lock lock(immortal<Pending>().mutex);
  const bool is_staged = immortal<Pending>().requests.count(*static_cast<int *>(arguments[0]));
  lock.unlock();
  if (is_staged)
    stop(nullptr, name + " of a request with a device buffer needs a CUDA-aware MPI; " +
                      "complete it with mpi_wait or mpi_test instead");
  std::apply(routine, arguments);
}

bool can_stage(const std::string &name) {
  static const std::set<std::string> names = {
      "mpi_sizeof",
#define BLOCKING(name, ...) "mpi_" #name,
#define STARTING(name, ...) "mpi_" #name,
#define COMPLETING(name, is_array)
#define ABANDONING(name)
#include "mpi_routines.inc"
  };
  return names.count(name);
}

}  // namespace

// Generated code calls this before it passes device data to any routine of MPI.
extern "C" void cufc_before_mpi(const char *name, bool is_f08, const char *where) {
  statement = where;
  if (!needs_staging()) return;
  static const bool f08_takes_descriptors = dlsym(RTLD_DEFAULT, "mpi_send_f08ts_");
  if (!can_stage(name) || (is_f08 && f08_takes_descriptors))
    stop(where,
         std::string(name) + " cannot take device data, because " +
             (on_gpu() ? "this MPI is not CUDA-aware" : "CUFC_GUARD or --sanitize protects it") +
             "; assign the data to a host array, and pass that");
}

#define DEFINE_ONE(symbol, action)                                       \
  extern "C" void symbol(PARAMETERS) {                                   \
    static const Routine routine = mpi_own<Routine>(#symbol);            \
    const Arguments arguments = {a, b, c, d, e, f, g, h, i, j, k, l, m}; \
    action;                                                              \
  }
#define DEFINE(name, ...) \
  DEFINE_ONE(mpi_##name##_, (__VA_ARGS__)) DEFINE_ONE(mpi_##name##_f08_, (__VA_ARGS__))
#define BLOCKING(name, ...) DEFINE(name, communicate(routine, arguments, -1, {__VA_ARGS__}))
#define STARTING(name, at, ...) DEFINE(name, communicate(routine, arguments, at, {__VA_ARGS__}))
#define COMPLETING(name, is_array) DEFINE(name, complete(routine, arguments, is_array))
#define ABANDONING(name) DEFINE(name, abandon(routine, arguments, "mpi_" #name))
#include "mpi_routines.inc"
