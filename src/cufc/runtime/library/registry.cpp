#include "registry.h"

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <mutex>
#include <tuple>
#include <vector>

#include "activity.h"
#include "arrays.h"
#include "cpu_captures.h"
#include "cpu_memory.h"
#include "errors.h"
#include "held.h"
#include "sanitizer.h"

extern "C" __attribute__((weak)) void __real_free(void *);

namespace cufc {
namespace {

constexpr size_t kAlignment = 256, kMebibyte = 1 << 20;
// Other libraries allocate from the same device and cannot make the pool give way.
constexpr size_t kMostPooledBytes = 1024 * kMebibyte, kLargestPooledBlock = kMostPooledBytes / 2;

struct Block {
  size_t bytes, capacity;
  int slot, device;
  cufc_allocator allocator;  // without functions when it is the built-in one
  const char *where;
  std::optional<Stream> stream, default_stream;
  bool stream_is_gone = false, is_free = false, is_in_graph = false, may_be_pooled = true;
  const void *call = nullptr;  // from Python, which this local data cannot outlive
};

using SizeClass = std::tuple<int, int, size_t>;  // slot, device, capacity

// Nothing that could call free runs under the mutex, since free comes back here.
struct Registry {
  std::mutex mutex;
  cufc_allocator allocators[CUFC_SLOTS] = {};
  std::map<char *, Block> blocks;  // pooled ones too, so that a second free is noticed
  std::map<SizeClass, std::vector<char *>> pool;
  size_t pooled_bytes = 0;
};

// These let the many frees of ordinary memory pass without the mutex.
std::atomic<uintptr_t> zero_bits{UINTPTR_MAX};
std::atomic<bool> any_default_stream;
// Grows under the mutex whenever a block ends, or another may take its place.
std::atomic<unsigned long> generation{1};

bool pooling() {
  static const bool on = setting("CUFC_POOL", true);
  return on && !sanitizer();
}

// Steps of at most an eighth, and of at most 2 MiB.
size_t capacity_for(size_t bytes) {
  size_t step = kAlignment;
  while (step < 2 * kMebibyte && step * 16 <= bytes) step *= 2;
  return (bytes + step - 1) / step * step;
}

void require_slot(int slot, int least) {
  if (slot < least || slot >= CUFC_SLOTS)
    fail(cudaErrorInvalidValue, "allocator slot " + std::to_string(slot) + " is not from " +
                                    std::to_string(least) + " to " +
                                    std::to_string(CUFC_SLOTS - 1));
}

bool is_poolable(const Block &block) {
  return pooling() && !block.allocator.allocate && !block.stream && block.may_be_pooled &&
         block.capacity <= kLargestPooledBlock;
}

char *take_from_pool(const Block &wanted) {
  Registry &registry = immortal<Registry>();
  std::lock_guard lock(registry.mutex);
  const auto found = registry.pool.find({wanted.slot, wanted.device, wanted.capacity});
  if (found == registry.pool.end() || found->second.empty()) return nullptr;
  char *address = found->second.back();
  found->second.pop_back();
  registry.pooled_bytes -= wanted.capacity;
  registry.blocks[address] = wanted;
  return address;
}

char *take_from_allocator(const Block &block) {
  const Stream *stream = block.stream ? &*block.stream : nullptr;
  const cufc_allocator &user = block.allocator;
  if (block.is_in_graph && !on_gpu())
    return static_cast<char *>(cpu::allocate_in_graph(block.capacity, *stream));
  void *address = user.allocate ? user.allocate(block.capacity, stream, user.context)
                                : device_facts().allocate(block.slot, block.capacity, stream);
  if (user.allocate && address && sanitizer())
    sanitizer()->adopt(address, block.capacity, block.slot);
  return static_cast<char *>(address);
}

void give_to_allocator(char *address, const Block &block) {
  const Stream none = 0, *stream = block.stream ? &*block.stream : nullptr;
  if (block.is_in_graph && !on_gpu())
    return cpu::release_from_graph(address, block.stream_is_gone ? none : *stream);
  // A graph may have been launched in any stream.
  if (block.stream_is_gone || (block.is_in_graph && !is_capturing(*stream))) {
    backend().wait_for_all_devices();
    stream = &none;
  }
  if (cufc_stop_sharing) cufc_stop_sharing(address);
  if (block.allocator.release && sanitizer()) sanitizer()->forget(address);
  if (block.allocator.release)
    block.allocator.release(address, stream, block.allocator.context);
  else
    backend().release(block.slot, address, block.capacity, stream);
}

// The built-in allocators, for a replacement to wrap. The context is the slot.
struct Wrapped {
  std::mutex mutex;
  std::map<void *, size_t> sizes;
};

void *builtin_allocate(size_t bytes, const Stream *stream, void *context) {
  void *address = backend().allocate(reinterpret_cast<intptr_t>(context), bytes, stream);
  std::lock_guard lock(immortal<Wrapped>().mutex);
  if (address) immortal<Wrapped>().sizes[address] = bytes;
  return address;
}

void builtin_release(void *address, const Stream *stream, void *context) {
  std::unique_lock lock(immortal<Wrapped>().mutex);
  const auto entry = immortal<Wrapped>().sizes.extract(address);
  lock.unlock();
  if (entry)
    backend().release(reinterpret_cast<intptr_t>(context), address, entry.mapped(), stream);
}

// Such memory must stay out of a GPU's pool, and may be freed after the work has ended.
constexpr cufc_allocator kForWorkOnHost = {
    [](size_t bytes, const Stream *, void *) {
      return std::aligned_alloc(kAlignment, capacity_for(bytes));
    },
    [](void *address, const Stream *, void *) { system_free(address); }, nullptr};

// The caller holds the mutex.
std::map<char *, Block>::value_type *containing(Registry &registry, const void *address) {
  auto after = registry.blocks.upper_bound(static_cast<char *>(const_cast<void *>(address)));
  if (after == registry.blocks.begin()) return nullptr;
  auto &entry = *--after;
  return !entry.second.is_free && address < entry.first + entry.second.capacity ? &entry : nullptr;
}

// A graph may free only what a graph allocated.
void check_release_in_capture(char *address, const Stream *captured) {
  std::unique_lock lock(immortal<Registry>().mutex);
  const auto *entry = containing(immortal<Registry>(), address);
  if (!entry || entry->first != address) return;
  const Block block = entry->second;
  lock.unlock();
  const bool has_stream = block.stream && !block.stream_is_gone && block.slot == CUFC_DEVICE;
  if (!captured && !has_stream) return require_free_to_release();
  const Stream stream = captured ? *captured : *block.stream;
  if (!block.is_in_graph && (captured || !block.allocator.release))
    require_no_capture(stream, "the release of memory that no graph allocated");
  else if (!is_capturing(stream) && block.is_in_graph)
    require_free_to_release();
}

}  // namespace

void system_free(void *address) { (__real_free ? __real_free : std::free)(address); }

void register_allocator(int slot, const cufc_allocator &allocator) {
  require_slot(slot, 1);
  if (!allocator.allocate || !allocator.release)
    fail(cudaErrorInvalidValue, "an allocator needs both of its functions");
  const bool is_builtin = allocator.allocate == builtin_allocate &&
                          reinterpret_cast<intptr_t>(allocator.context) == slot;
  std::lock_guard lock(immortal<Registry>().mutex);
  immortal<Registry>().allocators[slot] = is_builtin ? cufc_allocator{} : allocator;
}

cufc_allocator allocator_in(int slot) {
  require_slot(slot, 0);
  if (slot == CUFC_HOST)
    return {[](size_t bytes, const Stream *, void *) { return std::malloc(bytes); },
            [](void *address, const Stream *, void *) { system_free(address); }, nullptr};
  std::unique_lock lock(immortal<Registry>().mutex);
  const cufc_allocator user = immortal<Registry>().allocators[slot];
  lock.unlock();
  if (user.allocate) return user;
  if (slot >= CUFC_USER_1)
    fail(cudaErrorInvalidValue, "allocator slot " + std::to_string(slot) + " is empty");
  return {builtin_allocate, builtin_release, reinterpret_cast<void *>(intptr_t{slot})};
}

void *allocate(int slot, size_t bytes, const Stream *stream, const char *where) {
  static const char *const kinds[CUFC_SLOTS] = {"host",    "pinned", "device", "managed",
                                                "unified", "user",   "user"};
  const cufc_allocator allocator = allocator_in(slot);
  const size_t least = bytes ? bytes : 1;  // a null address would mean "not allocated"
  char *address = nullptr;
  if (slot == CUFC_HOST) {
    address = static_cast<char *>(std::malloc(least));
  } else {
    if (profile::is_on()) where = profile::best_line(where);
    if (slot != CUFC_DEVICE) runs::note_shared_memory();
    Block block{bytes, least, slot, device_facts().current_device(), allocator, where, {}, {}};
    profile::MemoryActivity activity(profile::Kind::allocation, slot, bytes, where);
    if (allocator.allocate == builtin_allocate && allocator.context == (void *)intptr_t{slot})
      block.allocator = {};
    if (slot == CUFC_DEVICE && works_on_host()) block.allocator = kForWorkOnHost;
    if (stream) block.stream = *stream;
    if (stream && slot == CUFC_DEVICE)
      block.is_in_graph = !block.allocator.allocate && is_capturing(*stream);
    else
      require_free_to_allocate();
    if (is_poolable(block)) {
      block.capacity = capacity_for(least);
      address = take_from_pool(block);
    }
    if (!address) {
      if (!(address = take_from_allocator(block))) {
        trim_pool();
        address = take_from_allocator(block);
      }
      std::lock_guard lock(immortal<Registry>().mutex);
      if (address) immortal<Registry>().blocks[address] = block, ++generation;
      zero_bits &= ~reinterpret_cast<uintptr_t>(address);
    }
    if (address) activity.done(address);
  }
  if (!address)
    fail(cudaErrorMemoryAllocation, "out of memory: cannot allocate " + std::to_string(bytes) +
                                        " bytes of " + kinds[slot] + " memory");
  return address;
}

bool release(void *address) { return release_in(address, nullptr); }

bool release_in(void *pointer, const Stream *captured) {
  if (!pointer || (reinterpret_cast<uintptr_t>(pointer) & zero_bits)) return false;
  char *const address = static_cast<char *>(pointer);
  if (captured || any_capture()) check_release_in_capture(address, captured);
  Registry &registry = immortal<Registry>();
  std::unique_lock lock(registry.mutex);
  const auto found = registry.blocks.find(address);
  if (found == registry.blocks.end()) return false;
  found->second.call = nullptr;
  Block block = found->second;
  if (captured) block.stream = *captured, block.stream_is_gone = false;
  if (!block.is_free && postpones_release(address, block.bytes)) return true;
  // The pool waits for the device, which would invalidate another thread's capture.
  const bool keeps = is_poolable(block) && !any_capture() &&
                     registry.pooled_bytes + block.capacity <= kMostPooledBytes;
  if (!block.is_free) {
    found->second.is_free = true, ++generation;
    if (keeps)
      registry.pooled_bytes += block.capacity;
    else
      registry.blocks.erase(found);
  }
  lock.unlock();
  runs::settle();  // a user's allocator knows nothing of held launches
  if (block.is_free)
    fail(cudaErrorInvalidValue, std::string("memory allocated at ") +
                                    (block.where ? block.where : "an unknown line") +
                                    " is freed a second time");
  if (const auto tell = before_host_release.load(); tell && block.slot == CUFC_PINNED)
    tell(address, block.bytes);
  profile::MemoryActivity activity(profile::Kind::release, block.slot, block.bytes, block.where);
  activity.done(address);
  if (!keeps) {
    give_to_allocator(address, block);
    return true;
  }
  // cudaFree waits, and programs rely on that. Any device may be using the block.
  backend().wait_for_all_devices();
  lock.lock();
  registry.pool[{block.slot, block.device, block.capacity}].push_back(address);
  return true;
}

void keep_out_of_pool(const void *address) {
  std::lock_guard lock(immortal<Registry>().mutex);
  if (auto *entry = containing(immortal<Registry>(), address)) entry->second.may_be_pooled = false;
}

void tie_to_call(const void *address, const void *call) {
  std::lock_guard lock(immortal<Registry>().mutex);
  if (auto *entry = containing(immortal<Registry>(), address)) entry->second.call = call;
}

void release_tied_to(const void *call) {
  std::vector<char *> tied;
  std::unique_lock lock(immortal<Registry>().mutex);
  tied.reserve(immortal<Registry>().blocks.size());
  for (auto &[address, block] : immortal<Registry>().blocks)
    if (!block.is_free && block.call == call) tied.push_back(address), block.call = nullptr;
  lock.unlock();
  for (char *address : tied) release(address);
}

void trim_pool() {
  const OutsideCaptures outside;
  Registry &registry = immortal<Registry>();
  std::vector<std::pair<char *, Block>> unused;
  {
    std::lock_guard lock(registry.mutex);
    for (const auto &[size_class, addresses] : registry.pool)
      for (char *address : addresses) {
        unused.emplace_back(address, registry.blocks.extract(address).mapped());
        registry.pooled_bytes -= unused.back().second.capacity;
      }
    registry.pool.clear();
  }
  for (const auto &[address, block] : unused) give_to_allocator(address, block);
  backend().trim();
}

// Launches ask for the same few addresses again and again.
std::optional<Owner> owner_of(const void *address) {
  struct Answer {
    const void *address;
    unsigned long generation;
    Owner owner;
  };
  constexpr size_t kRecent = 61;
  thread_local Answer recent[kRecent];
  Answer &known = recent[reinterpret_cast<uintptr_t>(address) % kRecent];
  if (known.address == address && known.generation == generation) return known.owner;
  std::lock_guard lock(immortal<Registry>().mutex);
  const auto *entry = containing(immortal<Registry>(), address);
  if (!entry) return {};
  known = {address, generation, {entry->first, entry->second.bytes, entry->second.slot}};
  return known.owner;
}

std::optional<Owner> first_block_in(const void *start, size_t bytes) {
  char *const first = static_cast<char *>(const_cast<void *>(start));
  Registry &registry = immortal<Registry>();
  std::lock_guard lock(registry.mutex);
  auto at = registry.blocks.upper_bound(first);
  if (at != registry.blocks.begin()) --at;
  for (; at != registry.blocks.end() && at->first < first + bytes; ++at)
    if (const Block &block = at->second; !block.is_free && first < at->first + block.bytes)
      return Owner{at->first, block.bytes, block.slot};
  return {};
}

std::vector<Owner> all_blocks() {
  std::vector<Owner> all;
  std::lock_guard lock(immortal<Registry>().mutex);
  all.reserve(immortal<Registry>().blocks.size());
  for (const auto &[address, block] : immortal<Registry>().blocks)
    if (!block.is_free) all.push_back({address, block.bytes, block.slot});
  return all;
}

void stream_was_destroyed(Stream stream) {
  std::lock_guard lock(immortal<Registry>().mutex);
  for (auto &[address, block] : immortal<Registry>().blocks) {
    if (block.stream == stream) block.stream_is_gone = true;
    if (block.default_stream == stream) block.default_stream.reset();
  }
}

void set_stream_of(const void *address, Stream stream) {
  std::unique_lock lock(immortal<Registry>().mutex);
  auto *entry = containing(immortal<Registry>(), address);
  if (entry) entry->second.default_stream = stream;
  lock.unlock();
  if (!entry) fail(cudaErrorInvalidValue, "only device or managed data can have a default stream");
  any_default_stream = true;
}

std::optional<Stream> stream_of(const void *address) {
  if (!any_default_stream) return {};
  std::lock_guard lock(immortal<Registry>().mutex);
  const auto *entry = containing(immortal<Registry>(), address);
  return entry ? entry->second.default_stream : std::nullopt;
}

}  // namespace cufc
