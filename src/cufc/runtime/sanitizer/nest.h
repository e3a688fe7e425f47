// The loops within one iteration of a region that the program declares independent.
//
// Each of their iterations is a new actor. Those count up, so an earlier access is a rival exactly
// if it was made after some open loop began, and before that loop's present iteration did.
#pragma once

#include <list>
#include <vector>

#include "regions.h"

namespace cufc::sanitize {

// A variable of the thread's own that the iterations of some loops share. It has cells meanwhile.
struct Loan {
  Region region;
  Loaned kind;
  unsigned long depths;  // a bit for each of those loops. The region's own loops are at depth 0
};

class Nest {
 public:
  Nest() = default;
  Nest(const Nest &) = delete;
  ~Nest();

  // Gives the site of the loop at a depth from 1 on, whose text is its index.
  int site_at(int depth) const { return loops_[depth - 1].site; }
  int depth() const { return loops_.size(); }
  // The first actor of the innermost loop, or 0.
  Stamp first() const { return loops_.empty() ? 0 : loops_.back().first; }

  void enter(int site);
  void begin_iteration(long index);
  void leave();

  // The depth of the loop in an earlier iteration of which the stamp was made, or 0.
  int carrier(Stamp stamp) const;
  // The value of that loop's index in the iteration that made the stamp.
  long index_at(int depth, Stamp stamp) const;

  // To the innermost loop.
  void lend(char *address, size_t bytes, Loaned kind);
  Loan *loan_at(const void *address);

 private:
  struct Loop {
    int site;
    Stamp first, actor_before;
    std::vector<std::pair<Stamp, long>> iterations;  // the first actor of each, and its index
  };
  void end_loans(unsigned long depths);

  std::vector<Loop> loops_;
  std::list<Loan> loans_;
};

// Every access to a loan that is not the actor's own goes to the full check.
inline constexpr Limits kLimitsOfLoans{kActor, ~0ul, 0, 0};

}  // namespace cufc::sanitize
