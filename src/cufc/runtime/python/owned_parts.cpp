#include "owned_parts.h"

#include <malloc.h>

#include <map>
#include <mutex>
#include <sstream>
#include <utility>

#include "captures.h"
#include "errors.h"
#include "gfortran.h"
#include "gpu_backend.h"
#include "held.h"
#include "registry.h"

namespace cufc::python {
namespace {

enum PartForm { kEmbedded, kHostAllocatable, kCudaAllocatable };

struct Part {
  long offset, form, rank_or_count, record, is_class;
};

struct Record {
  long bytes;
  std::vector<Part> parts;
};
using Records = std::vector<Record>;

struct PlansOfTypes {
  std::mutex mutex;
  std::map<const void *, const char *> by_table;
};

const char *plan_of_table(const void *table) {
  PlansOfTypes &plans = immortal<PlansOfTypes>();
  const std::lock_guard lock(plans.mutex);
  const auto found = plans.by_table.find(table);
  return found == plans.by_table.end() ? nullptr : found->second;
}

// Managed memory cannot be read once its GPU is lost, and a capture allows no wait to find out.
bool can_read_cuda_memory(int slot) {
  if (slot == CUFC_PINNED) return true;
  if (slot != CUFC_MANAGED && slot != CUFC_UNIFIED) return false;
  return !on_gpu() || (!any_capture() && !is_fault(gpu::drain_all_devices()));
}

bool can_read(char *base, size_t bytes, const Part &part) {
  if (loan_of(base)) return false;  // what is in it is Python's
  if (const auto owner = owner_of(base))
    return bytes <= owner->bytes && can_read_cuda_memory(owner->slot);
  return part.form == kHostAllocatable && bytes <= malloc_usable_size(base);
}

// It does not recurse, since a list of allocatable nodes may be long.
class OwnerSearch {
 public:
  explicit OwnerSearch(OwnedMemory &taken) : taken_(taken) {}

  const Records &records_of(const char *plan) {
    Records &records = plans_[plan];
    if (!records.empty()) return records;
    std::istringstream numbers(plan);
    for (long bytes, count; numbers >> bytes >> count;)
      for (Part &part : records.emplace_back(Record{bytes, std::vector<Part>(count)}).parts)
        numbers >> part.offset >> part.form >> part.rank_or_count >> part.record >> part.is_class;
    return records;
  }

  void take_all(char *first, long count, long stride, const Records &records) {
    pending_.push_back({first, count, stride, &records, 0});
    while (!pending_.empty()) {
      const Objects objects = pending_.back();
      pending_.pop_back();
      for (long at = 0; at < objects.count; ++at)
        for (const Part &part : (*objects.records)[objects.record].parts)
          visit(objects.first + at * objects.stride + part.offset, part, *objects.records);
    }
  }

  char *take(char *descriptor, const Part &part) {
    void *const base = std::exchange(*reinterpret_cast<void **>(descriptor), nullptr);
    if (base) (part.form == kHostAllocatable ? taken_.of_host : taken_.of_cuda).push_back(base);
    return static_cast<char *>(base);
  }

 private:
  struct Objects {
    char *first;
    long count, stride;
    const Records *records;
    long record;
  };

  void visit(char *place, const Part &part, const Records &records) {
    const long declared_bytes = part.record < 0 ? 0 : records[part.record].bytes;
    if (part.form == kEmbedded)
      return pending_.push_back({place, part.rank_or_count, declared_bytes, &records, part.record});
    Objects elements = {take(place, part), 1, declared_bytes, &records, part.record};
    if (!elements.first) return;
    const long rank = part.rank_or_count;
    const auto *const array = reinterpret_cast<const Native *>(place);
    for (int axis = 0; axis < rank; ++axis) elements.count *= array->along(axis, 1).extent;
    if (part.is_class)
      follow_dynamic_type(elements, rank ? reinterpret_cast<const char *>(array->dimensions + rank)
                                         : place + sizeof(void *));
    if (elements.record < 0) return;
    const bool fits = elements.stride >= (*elements.records)[elements.record].bytes;
    if (fits && can_read(elements.first, elements.count * elements.stride, part))
      pending_.push_back(elements);
  }

  // A type that no library has described still has the components of the declared one.
  void follow_dynamic_type(Objects &elements, const char *after_descriptor) {
    const auto table = *reinterpret_cast<const decltype(Object::type) *>(after_descriptor);
    elements.stride = table ? table->size : 0;
    const char *const plan = plan_of_table(table);
    if (plan && records_of(plan)[0].bytes == elements.stride)
      elements.records = &records_of(plan), elements.record = 0;
  }

  OwnedMemory &taken_;
  std::map<const char *, Records> plans_;
  std::vector<Objects> pending_;
};

}  // namespace

void take_from_allocatable(OwnedMemory &taken, char *descriptor, long bytes, const char *plan,
                           bool with_components) {
  OwnerSearch search(taken);
  const Records &records = search.records_of(plan);
  const Part &whole = records[0].parts[0];
  const bool agrees = !bytes || whole.record < 0 || records[whole.record].bytes == bytes;
  if (with_components && agrees)
    search.take_all(descriptor, 1, 0, records);
  else
    search.take(descriptor, whole);
}

void take_from_objects(OwnedMemory &taken, char *first, long count, long bytes, const char *plan) {
  OwnerSearch search(taken);
  const Records &records = search.records_of(plan);
  if (records[0].bytes == bytes) search.take_all(first, count, bytes, records);
}

// Each library calls it for its types when it is loaded. Null stands for a table that it lacks.
extern "C" void cufc_python_plan_type(const void *table, const char *plan) {
  const std::lock_guard lock(immortal<PlansOfTypes>().mutex);
  if (table) immortal<PlansOfTypes>().by_table[table] = plan;
}

}  // namespace cufc::python
