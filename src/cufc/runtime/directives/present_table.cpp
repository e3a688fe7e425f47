#include "present_table.h"

#include <atomic>
#include <cstdint>
#include <set>

#include "declared.h"
#include "devices.h"
#include "errors.h"
#include "mapped_memory.h"
#include "registry.h"
#include "stack_frames.h"

namespace cufc::present {
namespace {

struct Tables {
  Table of_device[kMostDevices];
};
std::atomic<int> devices_with_mappings;
thread_local int tables_locked;

// How many mappings start in the pages of each hash. It lets most frees pass without a lock.
constexpr size_t kPageBytes = 4096, kPageHashes = 4096, kMostPagesToTest = 64;
std::atomic<int> starts_in_pages[kPageHashes];

std::atomic<int> &starts_near(const char *address) {
  return starts_in_pages[reinterpret_cast<uintptr_t>(address) / kPageBytes % kPageHashes];
}

bool may_hold_mapping(const char *start, size_t bytes) {
  if (bytes > kMostPagesToTest * kPageBytes) return true;
  for (size_t offset = 0; offset < bytes; offset += kPageBytes)
    if (starts_near(start + offset)) return true;
  return bytes && starts_near(start + bytes - 1);
}

std::string describe(const Layout &data) {
  const std::string bytes = std::to_string(data.bytes()) + (data.bytes() == 1 ? " byte" : " bytes");
  return data.has_gaps() ? bytes + " spread over " + std::to_string(data.span()) : bytes;
}

std::string describe(const Mapping &mapping, const Layout &data) {
  const long offset = mapping.host.first - data.first;
  const std::string start = offset == 0 ? "from the same address"
                                        : "from " + std::to_string(std::abs(offset)) + " bytes " +
                                              (offset < 0 ? "before" : "after") + " its start";
  return std::string("'") + mapping.name + "' (" + describe(mapping.host) + ", " + start + ")" +
         (mapping.where ? std::string(", mapped at ") + mapping.where : "");
}

long distance(const Layout &one, const Layout &other) {
  return std::max({one.first - other.end, other.first - one.end, 0l});
}

}  // namespace

void Table::lock() { mutex_.lock(), ++tables_locked; }

void Table::unlock() { --tables_locked, mutex_.unlock(); }

Mapping *Table::search(const Layout &data) const {
  if (recent_.is_absent(data.first)) return nullptr;
  const auto next = dense_.upper_bound(data.first);
  const bool has_start = next != dense_.end() && next->second->host.first <= data.first;
  if (has_start && data.end <= next->first) {
    recent_.note_found(data, next->second);
    return next->second;
  }
  for (Mapping *mapping : gapped_)
    if (mapping->host.covers(data)) return mapping;
  if (!has_start && gapped_.empty()) recent_.note_absent(data.first);
  return nullptr;
}

Found Table::find_uncovered(const Layout &data) const {
  if (data.is_empty() || devices::is_host_current()) return {Presence::shared};
  Found found{Presence::partial};
  for (Mapping *mapping : meeting(data)) {
    found.is_split |= found.mapping && found.mapping->shift != mapping->shift;
    if (!found.mapping || mapping->last_named > found.mapping->last_named) found.mapping = mapping;
  }
  if (!found.mapping) found.presence = is_shared(data.first) ? Presence::shared : Presence::absent;
  return found;
}

bool Table::has_start_in(const Layout &bytes) const {
  const auto starts_there = [&](const Mapping *mapping) {
    return bytes.first <= mapping->host.first && mapping->host.first < bytes.end;
  };
  const std::lock_guard lock(listing_);
  auto at = dense_.upper_bound(bytes.first);
  if (at != dense_.end() && at->second->host.first < bytes.first) ++at;
  return (at != dense_.end() && starts_there(at->second)) ||
         std::any_of(gapped_.begin(), gapped_.end(), starts_there);
}

std::vector<Mapping *> Table::meeting(const Layout &data) const {
  std::vector<Mapping *> found;
  auto at = dense_.upper_bound(data.first);
  for (; at != dense_.end() && at->second->host.first < data.end; ++at)
    if (at->second->host.meets(data)) found.push_back(at->second);
  for (Mapping *mapping : gapped_)
    if (mapping->host.meets(data)) found.push_back(mapping);
  return found;
}

Mapping *Table::at_device_address(const void *address) const {
  const auto next = dense_copies_.upper_bound(static_cast<const char *>(address));
  if (next != dense_copies_.end() && next->second->device() <= address) return next->second;
  for (Mapping *mapping : gapped_)
    if (mapping->host.covers({static_cast<const char *>(address) - mapping->shift, 1}))
      return mapping;
  return nullptr;
}

std::vector<Mapping *> Table::all() const {
  std::vector<Mapping *> found = gapped_;
  for (const auto &[end, mapping] : dense_) found.push_back(mapping);
  return found;
}

Mapping &Table::add(Mapping given) {
  Mapping *mapping = new Mapping(std::move(given));
  const Layout &host = mapping->host;
  if (const std::lock_guard lock(listing_); host.has_gaps())
    gapped_.push_back(mapping);
  else
    dense_[host.end] = mapping, dense_copies_.emplace(host.end + mapping->shift, mapping);
  ++starts_near(host.first), recent_.note_added(host);
  const int count = this - immortal<Tables>().of_device + 1;
  for (int known = 0;
       known < count && !devices_with_mappings.compare_exchange_weak(known, count);) {
  }
  before_host_release = forget_host_memory;
  if (observer) observer->mapped(*mapping);
  return *mapping;
}

void Table::unlist(const Mapping &mapping) {
  recent_.note_removed(mapping);
  const std::lock_guard lock(listing_);
  if (mapping.host.has_gaps())
    return void(gapped_.erase(std::find(gapped_.begin(), gapped_.end(), &mapping)));
  dense_.erase(mapping.host.end);
  auto copy = dense_copies_.lower_bound(mapping.host.end + mapping.shift);
  while (copy->second != &mapping) ++copy;  // a program may map one memory several times
  dense_copies_.erase(copy);
}

void Table::remove(Mapping &mapping, const Order &order) {
  const std::unique_ptr<Mapping> deleted(mapping.structured ? nullptr : &mapping);
  if (!mapping.is_listed) return;
  unlist(mapping);
  --starts_near(mapping.host.first);
  losses_ += mapping.structured > 0;
  mapping.is_listed = false, mapping.dynamic = 0;
  if (observer) observer->unmapped(mapping);
  const auto memory = std::move(mapping.memory);
  if (memory.use_count() == 1) release_copy(memory->address, order);
}

const char *lasting_text(std::string_view text) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  return immortal<std::set<std::string>>().emplace(text).first->c_str();
}

Table &table_of(int device) { return immortal<Tables>().of_device[device]; }

Table &current_table() {
  if (!tables_locked) forget_returned_frames();
  const int device = devices::is_host_current() ? 0 : device_facts().current_device();
  if (has_declarations) map_declared_data(table_of(device), device);
  return table_of(device);
}

bool is_shared(const void *address) {
  if (devices::is_host_current()) return true;
  if (const auto owner = owner_of(address)) return owner->slot != CUFC_PINNED;
  if (!on_gpu()) return false;
  cudaPointerAttributes foreign;  // another library may have allocated it
  check(cudaPointerGetAttributes(&foreign, address));
  if (foreign.type == cudaMemoryTypeManaged) runs::note_shared_memory();
  return foreign.type == cudaMemoryTypeDevice || foreign.type == cudaMemoryTypeManaged;
}

void fail_not_present(const Table &table, const Layout &data, const char *name) {
  constexpr size_t kMostListed = 4;
  std::vector<Mapping *> nearby = table.meeting(data);
  const bool is_partial = !nearby.empty();
  if (!is_partial) nearby = table.all();
  std::stable_sort(nearby.begin(), nearby.end(), [&](const Mapping *one, const Mapping *other) {
    return distance(one->host, data) < distance(other->host, data);
  });
  std::string message = std::string("'") + name + "' (" + describe(data) + ") is " +
                        (is_partial ? "only partly" : "not") + " present on the device";
  for (size_t at = 0; at < std::min(nearby.size(), kMostListed); ++at)
    message += (is_partial ? "\n  it overlaps " : "\n  nearby: ") + describe(*nearby[at], data);
  if (nearby.empty()) message += "\n  nothing is mapped";
  message +=
      "\n  " + help(is_partial ? "map all of it at once, or name only the part that is mapped"
                               : wording().map_first);
  fail(cudaErrorInvalidValue, message);
}

void forget_host_memory(const void *start, size_t bytes) {
  if (observer && !tables_locked) observer->released(start, bytes);
  // What is freed under a lock is the runtime's own, and a second lock could deadlock.
  if (tables_locked || !may_hold_mapping(static_cast<const char *>(start), bytes)) return;
  const Layout ending(start, bytes);
  for (int device = 0; device < devices_with_mappings; ++device) {
    Table &table = table_of(device);
    // Whoever has the lock may be waiting for this thread, as for a stream's host function.
    if (!table.has_start_in(ending)) continue;
    const std::lock_guard lock(table);
    for (Mapping *mapping : table.meeting(ending))
      if (mapping->host.first >= ending.first) table.remove(*mapping, {});
  }
}

void forget_all(Table &table) {
  const std::lock_guard lock(table);
  for (Mapping *mapping : table.all()) table.remove(*mapping, {});
}

}  // namespace cufc::present
