// Lets a run go on past the end of a procedure, if its caller takes part.
#include <cstdint>

#include "runs.h"

namespace cufc::runs {

namespace {

// A bit for each procedure that has been entered: whether launches were held then. One that is
// lost in deep recursion only ends a run early.
__thread uint64_t callers_holding;

}  // namespace

extern "C" {

void cufc_enter_procedure() { callers_holding = callers_holding << 1 | status.is_holding; }

void cufc_leave_procedure() {
  const bool goes_on = callers_holding & 1;
  callers_holding >>= 1;
  if (!goes_on) release();
}

}  // extern "C"
}  // namespace cufc::runs
