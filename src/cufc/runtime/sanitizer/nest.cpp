#include "nest.h"

#include <algorithm>

namespace cufc::sanitize {
namespace {

constexpr int kDeepestLoan = 63;

size_t cell_count(const Loan &loan) { return loan.region.bytes / kCellBytes + 2; }

void forget_views() { std::fill_n(now.known, kKnownViews, KnownView{}); }

}  // namespace

Nest::~Nest() { end_loans(~0ul); }

void Nest::enter(int site) { loops_.push_back({site, order().latest() + kActor, now.actor, {}}); }

void Nest::begin_iteration(long index) {
  now.actor = order().take_actors(1);
  loops_.back().iterations.emplace_back(now.actor, index);
}

void Nest::leave() {
  if (depth() <= kDeepestLoan) end_loans(1ul << depth());
  now.actor = loops_.back().actor_before;
  loops_.pop_back();
}

int Nest::carrier(Stamp given) const {
  const Stamp stamp = given & ~kFlag;
  for (int at = depth(); at > 0; --at) {
    const Loop &loop = loops_[at - 1];
    if (stamp >= loop.first)
      return !loop.iterations.empty() && stamp < loop.iterations.back().first ? at : 0;
  }
  return 0;
}

long Nest::index_at(int depth, Stamp stamp) const {
  const auto &all = loops_[depth - 1].iterations;
  return std::prev(std::upper_bound(all.begin(), all.end(), std::pair(stamp, __LONG_MAX__)))
      ->second;
}

void Nest::lend(char *address, size_t bytes, Loaned kind) {
  if (depth() > kDeepestLoan || !bytes) return;
  Loan *loan = loan_at(address);
  if (!loan) {
    loan = &loans_.emplace_back(Loan{{address, bytes, nullptr}, kind, 0});
    loan->region.cells = new_cells(cell_count(*loan));
    forget_views();
  }
  loan->depths |= 1ul << depth();
}

Loan *Nest::loan_at(const void *address) {
  for (Loan &loan : loans_)
    if (loan.region.holds(static_cast<const char *>(address), 1)) return &loan;
  return nullptr;
}

void Nest::end_loans(unsigned long depths) {
  loans_.remove_if([&](Loan &loan) {
    if (loan.depths &= ~depths) return false;
    delete_cells(loan.region.cells, cell_count(loan));
    delete_cells(loan.region.byte_cells, loan.region.bytes + kCellBytes);
    forget_views();
    return true;
  });
}

}  // namespace cufc::sanitize
