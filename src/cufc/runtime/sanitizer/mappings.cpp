#include "mappings.h"

#include <cstring>

#include "present_table.h"
#include "staleness.h"
#include "transfers.h"

namespace cufc::sanitize {
namespace {

using present::Direction;
using present::Layout;
using present::Mapping;

template <class F>
void each_row_of(const Layout &part, F visit) {
  const Plan plan = part.plan(0, 0);
  each_row(plan, [&](const char *row, const char *) { visit(row, plan.width); });
}

template <class F>
void each_piece_of(Mirror &mirror, const Layout &part, F visit) {
  each_row_of(part, [&](const char *row, size_t bytes) { mirror.each_piece(row, bytes, visit); });
}

bool is_unset_on_device(const Mirror &mirror, const Piece &piece) {
  return is_undefined(*piece.device, piece.address + mirror.shift, piece.bytes);
}

// A value that nothing has read since it was written. No program wants to lose such a result.
bool is_unused_on_device(const Piece &piece) { return !piece.device->read; }

// Whether the source of a transfer has anything that its destination lacks.
bool carries_news(Mirror &mirror, const Layout &part, Direction direction) {
  bool found = false;
  each_piece_of(mirror, part, [&](const Piece &piece) {
    if (found) return;
    const bool is_devices = piece.is_newer_on_device();
    found = (direction == Direction::to_host ? is_devices : !is_devices && piece.has(kHostWrote)) &&
            differs(mirror, piece);
  });
  return found;
}

// To overwrite newer data with nothing new is a reset. A transfer that also brings news has mixed
// up two versions.
Cell after_sending(const Mirror &mirror, const Piece &piece, bool has_news) {
  if (!piece.is_newer_on_device())
    return {(piece.host.write & (kLoss | kIsUnset)) | kWasSent, piece.host.read};
  if (!is_unused_on_device(piece) || !differs(mirror, piece)) return {kWasSent, 0};
  return {kWasSent | kLostByDevice | kLossIsSure | (has_news ? kLossSpreads : Stamp()),
          piece.device->write & ~kFlag};
}

Cell after_fetching(const Mirror &mirror, const Piece &piece, bool has_news) {
  if (is_unset_on_device(mirror, piece)) return {kWasFetched | kIsUnset, 0};
  if (piece.is_newer_on_device()) return {kWasFetched, 0};
  if (piece.has(kHostWrote) && !piece.has(kHostRead) && differs(mirror, piece))
    return {kWasFetched | kLostByHost | (has_news ? kLossIsSure | kLossSpreads : Stamp()),
            piece.host.read};
  return {(piece.host.write & kLoss) | kWasFetched, piece.host.read};
}

// Whether the host could still go wrong there.
bool outlives_copy(const Mirror &mirror, const Piece &piece, bool was_just_fetched) {
  if (piece.is_newer_on_device()) {
    const bool is_lost = differs(mirror, piece) && !is_unset_on_device(mirror, piece);
    const Stamp spreads = is_unused_on_device(piece) ? kLossSpreads : Stamp();
    piece.host.write &= ~(kLoss | kIsUnset | kHostWrote);
    if (is_lost) piece.host.write |= kLostByDevice | kLossIsSure | kLossWasAtEnd | spreads;
    piece.host.read = piece.device->write & ~kFlag;
  } else if (was_just_fetched && piece.has(kLostByHost)) {
    piece.host.write |= kLossIsSure;
  }
  const bool is_pending = !order().is_idle() && piece.has(kWasSent | kWasFetched) &&
                          order().unfinished(piece.host.write);
  return piece.has(kLossIsSure | kIsUnset) || is_pending;
}

thread_local bool transfers = false;

class Follower final : public present::Observer {
 public:
  void created(const Mapping &mapping, const present::Order &) override {
    std::lock_guard lock(mutex());
    Region *region = regions().find(mapping.device());
    const Layout &host = mapping.host;
    if (!region || region->is_freed || !region->holds(mapping.device(), host.span()) || !mapping.shift) return;
    Mirror &mirror = mirrors().add({{host.first, size_t(host.span()), nullptr},
                                    region,
                                    mapping.shift,
                                    std::max(mapping.element_bytes, 1l),
                                    mapping.name,
                                    mapping.where ? mapping.where : "a call of the runtime",
                                    host.has_gaps(),
                                    {host.first, host.end},
                                    Frame::holding(host.first),
                                    std::this_thread::get_id()});
    each_row_of(host, [&](const char *row, size_t bytes) {
      mirror.host.each_cell(row, bytes, [&](Cell &cell, const char *, size_t) {
        cell.write = order().latest() | kIsMapped | (cell.write & (kLoss | kIsUnset));
      });
    });
    catch_up(mirror, host.first, host.span());
    if (mapping.memory && !region->is_only_for_mirrors) claim(*region, mirror);
    watch(mirror.host.begin, mirror.host.bytes);
  }

  void removing(const Mapping &mapping, const present::Order &directive) override {
    if (has_reported()) return;
    std::lock_guard lock(mutex());
    Mirror *mirror = mirrors().find(mapping.host.first, mapping.shift);
    if (!mirror) return;
    bool is_kept = false;
      catch_up(*mirror, mirror->host.begin, mirror->host.bytes);
      regions().open(*mirror->device);
      const bool was_just_fetched = directive.where && mirror->fetched_at == directive.where;
      each_piece_of(*mirror, mapping.host, [&](const Piece &piece) {
        is_kept |= outlives_copy(*mirror, piece, was_just_fetched);
      });
      regions().close_all();
    mirror->end = place_of(directive);
    mirrors().end(*mirror, is_kept);
  }

  // The lock is held until the transfer is over, so that the latest operation is its own.
  void copying(const Mapping &mapping, const Layout &part, Direction direction,
               const present::Order &directive) override {
    mutex().lock(), transfers = true;
    Mirror *mirror = mirrors().find(mapping.host.first, mapping.shift);
    if (!mirror) return;
    each_row_of(part, [&](const char *row, size_t bytes) { catch_up(*mirror, row, bytes); });
    regions().open(*mirror->device);
    const bool has_news = carries_news(*mirror, part, direction);
    const auto after = direction == Direction::to_host ? after_fetching : after_sending;
    bool loses = false;
    each_piece_of(*mirror, part, [&](const Piece &piece) {
      if (piece.has(kIsApart)) return;
      const Cell cell = after(*mirror, piece, has_news);
      loses |= (cell.write & ~piece.host.write & kLoss) != 0;
      piece.host = {cell.write | kIsMapped, cell.read};
    });
    regions().close_all();
    if (loses) mirror->overwritten_at = place_of(directive);
    if (direction == Direction::to_host) mirror->fetched_at = place_of(directive);
  }

  void copied(const Mapping &mapping, const Layout &part, Direction,
              const present::Order &) override {
    const std::lock_guard lock(mutex(), std::adopt_lock);
    transfers = false;
    Mirror *mirror = mirrors().find(mapping.host.first, mapping.shift);
    if (!mirror) return;
    each_row_of(part, [&](const char *row, size_t bytes) {
      std::memcpy(mirror->seen_at(row), row, bytes);
      mirror->each_piece(row, bytes, [&](const Piece &piece) {
        piece.host.write = order().latest() | piece.host.write % kActor;
        if (piece.has(kLossSpreads)) piece.device->write |= kFlag;
      });
    });
  }

  void setting(const Mapping &mapping, const Layout &part, const present::Order &) override {
    std::lock_guard lock(mutex());
    if (Mirror *mirror = mirrors().find(mapping.host.first, mapping.shift))
      each_piece_of(*mirror, part, [](const Piece &piece) { piece.host = {kLasting, 0}; });
  }

 private:
  static std::string place_of(const present::Order &directive) {
    return directive.where ? directive.where : "a call of the runtime";
  }

  // The table made this region. Flagged cells show the accesses to its gaps.
  static void claim(Region &region, const Mirror &mirror) {
    region.is_only_for_mirrors = true;
    region.naming = mirror.host.naming;
    if (region.naming.is_known()) region.naming.begin += mirror.shift;
    if (!mirror.has_gaps && region.bytes == mirror.host.bytes) return;
    region.each_cell(region.begin, region.bytes,
                     [](Cell &cell, const char *, size_t) { cell.write |= kFlag; });
  }
};

}  // namespace

void follow_mappings() { present::observer = &immortal<Follower>(); }

bool is_transferring() { return transfers; }

void forget_mirrors(const char *address, size_t bytes) {
  std::lock_guard lock(mutex());
  mirrors().each_meeting(address, bytes, [](Mirror &mirror) { mirrors().remove(mirror); });
}

}  // namespace cufc::sanitize
