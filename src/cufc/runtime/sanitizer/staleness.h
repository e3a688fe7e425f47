// Checks the accesses of host and device to mirrored data. A read is stale if the other side wrote
// the element later, and has another value there.
#pragma once

#include <optional>

#include "host.h"
#include "mirrors.h"

namespace cufc::sanitize {

using Piece = Mirror::Piece;

// These stand for the place of a store that no check has seen.
constexpr Stamp kUnseen = 0, kBeforeMapping = 1;
void note_host_write(const Piece &piece, Stamp origin);

void check_on_host(Mirror &mirror, const HostAccess &access);

// Before the device uses a range of the host's addresses: notes what unchecked code has written.
void catch_up(Mirror &mirror, const char *address, size_t bytes);
// Whether the two sides have different values. The device's region must be open.
bool differs(const Mirror &mirror, const Piece &piece);

// What is wrong with an access of the device to a mirrored region. The `problem` follows ", but".
struct Verdict {
  std::string problem;
  Notes notes;
};
std::optional<Verdict> judge_on_device(Region &region, const char *address, size_t bytes,
                                       bool reads);
// For an address that lies beside every mirror of the region.
Verdict outside_mirrors(const Region &region);

}  // namespace cufc::sanitize
