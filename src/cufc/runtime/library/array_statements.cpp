// What host code calls to read one device value, and around the kernel of an array statement.
#include "arrays.h"
#include "captures.h"
#include "errors.h"
#include "gfortran.h"
#include "registry.h"

using namespace cufc;

namespace {

bool are_same_elements(const Array &one, const Array &other) {
  bool same =
      one.base == other.base && one.element_bytes == other.element_bytes && one.rank == other.rank;
  for (int axis = 0; same && axis < one.rank; ++axis)
    same = one.dimensions[axis].extent == other.dimensions[axis].extent &&
           one.dimensions[axis].stride == other.dimensions[axis].stride;
  return same;
}

// As large as cufc_answer.
struct Fetched {
  long words[16];
};

}  // namespace

extern "C" {

Fetched cufc_fetch(void *address, long bytes, const char *where) {
  Fetched value = {};
  const Array to{&value, bytes, 0, 0, {}}, from{address, bytes, 0, 0, {}};
  as_statement(where, [&] { transfer(to, from, where); });
  return value;
}

bool cufc_stores_disturb(const Interoperable *target, const Interoperable *operand,
                         bool is_in_step) {
  const Array to = array_of(*target), from = array_of(*operand);
  if (!count_of(to) || !count_of(from) || (is_in_step && are_same_elements(to, from))) return false;
  return !Extent(to).misses(Extent(from));
}

// The kernel runs in the thread's stream, but an array's transfers may have one of their own.
// As after a copy, nothing may be able to tell that the statement is still under way.
void cufc_join_streams(const Interoperable *array, bool is_after_kernel) {
  as_statement(nullptr, [&] {
    const Stream stream = default_stream(), own = stream_for(array->base, nullptr);
    if (own != stream) return backend().wait(is_after_kernel ? stream : own);
    if (!is_after_kernel || is_capturing(stream)) return;
    const std::optional<Owner> owner = owner_of(array->base);
    if (owner && owner->slot != CUFC_DEVICE)  // managed data, behind a device dummy
      backend().wait(stream);
    else if (!runs::owe(runs::Wait::before_later_work, stream))
      backend().put_before_later_work(stream);
  });
}

}  // extern "C"
