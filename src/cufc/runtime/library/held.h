// Memory that Python has views of. Its release waits for the last of them.
#pragma once

#include <cstddef>
#include <optional>

namespace cufc {

// The view of a pointer may start anywhere in an allocation.
void hold(void *address);
// Gives its allocation if that was released meanwhile, and nothing holds it any more.
void *let_go(void *address);
// If an allocation is held, these note that it was released. The second is for malloc's.
bool postpones_release(void *base, size_t bytes);
bool postpones_free(void *base);
// Whether this held address lies in an allocation that was released.
bool was_released(void *address);
// For malloc's too.
bool is_held(void *base);

// Memory that Python lends to a pointer or an allocatable. Until it is taken back, its release is
// only noted.
struct Loan {
  size_t bytes;
  int count;
  bool was_released;
};
void lend(void *address, size_t bytes);
std::optional<Loan> loan_of(void *address);
// Notes a release, if the memory is lent.
bool releases_loan(void *address);
void take_back(void *address);

}  // namespace cufc
