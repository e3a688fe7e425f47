#include "mapped_memory.h"

#include <cstring>
#include <utility>

#include "commands.h"
#include "errors.h"
#include "read_only.h"
#include "registry.h"
#include "sanitizer.h"
#include "services.h"
#include "wording.h"

namespace cufc::present {
namespace {

// A release waits for the GPU, so those of asynchronous directives are put off and done together.
class PostponedReleases {
 public:
  void add(void *address) {
    constexpr size_t kMostBlocks = 256, kMostBytes = 256 << 20;
    const size_t bytes = owner_of(address)->bytes;
    std::unique_lock lock(mutex_);
    blocks_.push_back(address), bytes_ += bytes;
    if (blocks_.size() < kMostBlocks && bytes_ < kMostBytes) return;
    lock.unlock();
    finish();
  }

  // False if there were none.
  bool finish() {
    std::unique_lock lock(mutex_);
    const std::vector<void *> blocks = std::exchange(blocks_, {});
    bytes_ = 0;
    lock.unlock();
    for (void *address : blocks) release(address);
    return !blocks.empty();
  }

 private:
  std::mutex mutex_;
  std::vector<void *> blocks_;
  size_t bytes_ = 0;
};

// Beyond this, the backend's own staging of ordinary memory is worth its wait.
constexpr long kMostQueuedPageableBytes = 1 << 20;

bool can_be_queued(const Plan &plan, Stream stream) {
  if (!on_gpu()) return true;
  if (plan.rank > 0) return false;
  return plan.width < kMostQueuedPageableBytes ||
         (owner_of(plan.to.base) && owner_of(plan.from.base)) || is_capturing(stream);
}

// Bytes that a transfer leaves as they are, in the order of their addresses.
using Holes = std::vector<std::pair<char *, char *>>;

template <class F>
void each_attachment_in(Mapping &mapping, const Layout &part, F visit) {
  auto &all = mapping.attachments;
  for (auto at = all.lower_bound(part.first); at != all.end() && at->first < part.end; ++at)
    if (part.covers({at->first, long(at->second.descriptor.size())})) visit(at->first, at->second);
}

template <class F>
void each_piece(const Layout &part, const Holes &holes, F visit) {
  auto hole = holes.begin();
  each_row(part.plan(0, 0), [&](char *start, char *) {
    char *const end = start + part.width;
    for (; hole != holes.end() && hole->first < end; ++hole) {
      if (hole->first > start) visit(Layout(start, hole->first - start));
      start = std::max(start, hole->second);
    }
    if (start < end) visit(Layout(start, end - start));
  });
}

// Each transfer to a GPU takes microseconds, so objects with holes go through one buffer. But the
// sanitizer follows only transfers between the two copies, and a graph would outlast the buffer.
bool may_use_buffer(const Order &order) { return !sanitizer() && !is_capturing(order.stream); }

// Other threads, or MPI, may meanwhile store to the parts that a region leaves alone.
bool returns_only_changes(const Mapping &mapping, const Order &order) {
  const bool ends_with_region =
      mapping.flags & kIsImplicit || mapping.words == &kSharedMemoryWording;
  return is_memory_shared && ends_with_region && may_use_buffer(order);
}

template <size_t kBytes>
void store_changes(const Layout &piece, const char *now, const char *before) {
  for (long at = 0; at < piece.width; at += kBytes)
    if (std::memcmp(now + at, before + at, kBytes)) std::memcpy(piece.first + at, now + at, kBytes);
}

// Gives the host a piece without gaps, which the device has as `now`.
void store(const Mapping &mapping, const Layout &piece, const char *now) {
  if (mapping.as_sent.empty()) return void(std::memcpy(piece.first, now, piece.width));
  const char *const before = mapping.as_sent.data() + (piece.first - mapping.host.first);
  const bool has_words = mapping.element_bytes % 4 == 0 && piece.width % 4 == 0;
  has_words ? store_changes<4>(piece, now, before) : store_changes<1>(piece, now, before);
}

// `fetched` is the device's descriptor. True if it has become one that the host can use.
bool take_if_repointed(Mapping &mapping, char *component, char *fetched) {
  const auto listed = mapping.attachments.find(component);
  const bool is_listed = listed != mapping.attachments.end();
  if (is_listed && listed->second.count) return false;
  std::string *const sent = is_listed ? &listed->second.descriptor : nullptr;
  if (sent && !sent->compare(0, sent->size(), fetched, sent->size())) return false;
  const auto owner = owner_of(target_of(fetched));
  // OpenMP copies the bytes, so a pointer that the device never got comes back as the device has
  // it.
  const bool is_devices_own = (mapping.flags & (kHasOneCount | kCopiesIn)) == kHasOneCount;
  const bool is_nullified = (sent || is_devices_own) && !target_of(fetched);
  if (!(is_nullified || is_disguised(fetched) || (owner && owner->slot == CUFC_MANAGED)))
    return false;
  if (sent) sent->assign(fetched, sent->size());
  reveal(fetched);
  return true;
}

void note_transfer(Mapping &mapping, const Layout &part) {
  const bool is_whole = part.covers(mapping.host);
  mapping.host_digest.reset();
  if (is_whole) mapping.seen_writes = mapping.excused_writes = writes_through_components;
  mapping.is_fetched |=
      is_whole || part.covers({mapping.written_first, mapping.written_end - mapping.written_first});
}

void note_copies_agree(Mapping &mapping, const Layout &part) {
  mapping.known.note_agreement(mapping.host, part);
  if (part.covers(mapping.host) ||
      part.covers({mapping.written_first, mapping.written_end - mapping.written_first}))
    mapping.written_first = mapping.written_end = nullptr;
}

profile::Cause cause_of(const Order &order) { return {order.where, model_in_use()}; }

profile::Cause cause_of(const Mapping &mapping) {
  return {nullptr, model_in_use(), mapping.name, bool(mapping.flags & kIsImplicit)};
}

// Nothing tells which words of an unknown extension are pointers, so none that could be may change.
void require_same_addresses(const Mapping &mapping, const Layout &part, Pointers pointers,
                            const Order &order) {
  constexpr long kWord = sizeof(void *);
  if (!pointers.unknown_bytes || pointers.element_bytes % kWord || !may_use_buffer(order)) return;
  const std::unique_ptr<char[]> buffer(new char[part.span()]);
  const long to_buffer = buffer.get() - part.first;
  move_bytes(part.plan(to_buffer, mapping.shift), {order.where, order.stream, false});
  each_element(part, pointers.element_bytes, [&](char *element) {
    char *word = element + pointers.element_bytes;
    for (long left = pointers.unknown_bytes / kWord; left; --left) {
      word -= kWord;
      if (target_of(word) == target_of(word + to_buffer)) continue;
      if (may_be_address(word) || may_be_address(word + to_buffer))
        fail(cudaErrorInvalidValue,
             std::string("cannot copy '") + mapping.name +
                 "' back, because its dynamic type may have pointers that cufc does not know\n  " +
                 help(wording().compile_module));
    }
  });
}

void fetch_around_pointers(Mapping &mapping, const Layout &part, Pointers pointers,
                           const Order &order) {
  Holes holes;
  each_attachment_in(mapping, part, [&](char *component, const Attachment &attachment) {
    holes.emplace_back(component, component + attachment.descriptor.size());
  });
  each_pointer(part, pointers, [&](char *component, long bytes, Role) {
    holes.emplace_back(component, component + bytes);
  });
  std::sort(holes.begin(), holes.end());
  const auto fetch = [&](const Layout &piece) { move_bytes(piece.plan(0, mapping.shift), order); };
  if (holes.empty() && mapping.as_sent.empty()) return fetch(part);
  if (!may_use_buffer(order)) return each_piece(part, holes, fetch);
  const std::unique_ptr<char[]> buffer(new char[part.span()]);
  const long to_buffer = buffer.get() - part.first;
  move_bytes(part.plan(to_buffer, mapping.shift), {order.where, order.stream, false});
  each_piece(part, holes,
             [&](const Layout &piece) { store(mapping, piece, piece.first + to_buffer); });
  if (!mapping.has_set_pointers) return;
  each_pointer(part, pointers, [&](char *component, long bytes, Role role) {
    if (role == Role::pointer && take_if_repointed(mapping, component, component + to_buffer))
      std::memcpy(component, component + to_buffer, bytes);
  });
}

}  // namespace

void *allocate_copy(long bytes, const Order &order) {
  const profile::Because because(cause_of(order));
  try {
    return allocate(CUFC_DEVICE, bytes, nullptr, order.where);
  } catch (const Failure &failure) {
    if (failure.code != cudaErrorMemoryAllocation || !immortal<PostponedReleases>().finish()) throw;
    return allocate(CUFC_DEVICE, bytes, nullptr, order.where);
  }
}

void release_copy(void *address, const Order &order) {
  const profile::Because because(cause_of(order));
  if (sanitizer()) return void(release_in(address, &order.stream));
  if (order.is_async && on_gpu()) return immortal<PostponedReleases>().add(address);
  release(address);
  immortal<PostponedReleases>().finish();
}

void move_bytes(const Plan &plan, const Order &order) {
  const profile::Because because(cause_of(order));
  if (order.is_async && can_be_queued(plan, order.stream)) {
    submit(Copy{plan, false}, order.stream);
  } else {
    require_no_capture(order.stream, "a transfer that the host waits for");
    if (!runs::copy_in_run(plan, order.stream, order.where) &&
        !runs::send_in_run(plan, order.stream))
      backend().copy(plan, order.stream);
  }
}

void fill_with_zeros(const Mapping &mapping, const Layout &part, const Order &order) {
  static const char zero = 0;
  Plan plan = plan_bytes(part.first + mapping.shift, &zero, 1);
  plan.rank = part.rank + 1, plan.extents[0] = part.width, plan.to.strides[0] = 1;
  std::copy_n(part.extents, part.rank, plan.extents + 1);
  std::copy_n(part.strides, part.rank, plan.to.strides + 1);
  std::fill_n(plan.from.strides, plan.rank, 0);
  submit(Copy{plan, true}, order.stream);
  if (observer) observer->initialized(mapping, part, false);
}

void copy_to_device(Mapping &mapping, const Layout &part, Pointers pointers, const Order &order) {
  const profile::Because because(cause_of(mapping));
  if (order.is_async || sanitizer()) mapping.known.forget(part);
  mapping.may_change_unseen |= order.is_async && is_capturing(order.stream);
  note_transfer(mapping, part), note_copies_agree(mapping, part);
  const auto send = [&](const Layout &piece) { move_bytes(piece.plan(mapping.shift, 0), order); };
  const bool is_kept = returns_only_changes(mapping, order);
  if (!pointers.fields && mapping.attachments.empty() && !is_kept) return send(part);
  const bool uses_buffer = may_use_buffer(order);
  each_pointer(part, pointers, [&](char *component, long bytes, Role role) {
    if (uses_buffer && role != Role::other && target_of(component))
      mapping.attachments[component].descriptor.resize(bytes);
  });
  Holes holes;
  each_attachment_in(mapping, part, [&](char *component, Attachment &attachment) {
    std::string &descriptor = attachment.descriptor;
    if (!attachment.count) {
      descriptor.assign(component, descriptor.size());
      if (!uses_buffer || !needs_disguise(component)) return;
      disguise(descriptor.data());
    }
    holes.emplace_back(component, component + descriptor.size());
  });
  if (holes.empty() && !is_kept) return send(part);
  if (!uses_buffer) return each_piece(part, holes, send);
  const std::unique_ptr<char[]> buffer(is_kept ? nullptr : new char[part.span()]);
  if (is_kept) mapping.as_sent.resize(mapping.host.span());
  const long to_buffer =
      is_kept ? mapping.as_sent.data() - mapping.host.first : buffer.get() - part.first;
  copy_on_host(part.plan(to_buffer, 0), 0, part.bytes());
  for (const auto &[first, end] : holes)
    mapping.attachments.at(first).descriptor.copy(first + to_buffer, end - first);
  // Even a queued transfer has read ordinary memory when it returns.
  move_bytes(part.plan(mapping.shift, to_buffer), order);
}

void copy_to_host(Mapping &mapping, const Layout &part, Pointers pointers, const Order &order) {
  if (is_read_only(part)) return;
  const profile::Because because(cause_of(mapping));
  require_same_addresses(mapping, part, pointers, order);
  fetch_around_pointers(mapping, part, pointers, order);
  note_transfer(mapping, part);
  // Until a queued transfer is over, the host's copy must not pass for the device's.
  if (!(order.is_async && can_be_queued(part.plan(0, mapping.shift), order.stream)))
    note_copies_agree(mapping, part);
}

}  // namespace cufc::present
