#include "devices.h"

#include "backend.h"

namespace cufc::devices {

bool is_host_current() { return false; }

void prepare() {}

int number_or_current(const long *) { return backend().current_device(); }

}  // namespace cufc::devices
