// Findings about loops that a directive declares independent.
#pragma once

#include "nest.h"

namespace cufc::sanitize {

// The access conflicts with an `earlier` one of the same launch.
[[noreturn]] void report_dependence(const Access &access, Stamp earlier, const std::string &memory);

// Whether two sites with these traits are parts of a reduction that needs no clause.
bool is_allowed_update(int one, int other);

// Checks an access to a loan against the other iterations that share it, and records it.
void check_loan(const Access &access, Loan &loan);

}  // namespace cufc::sanitize
