// Which device a host thread's directives go to.
#pragma once

namespace cufc::devices {

// Whether that is the host. Its memory is the program's own, so every mapping is the identity.
bool is_host_current();

// Call it before a directive or a routine first uses the backend: it applies ACC_DEVICE_NUM.
void prepare();

// Fails if there is no such device.
int number_or_current(const long *number);

}  // namespace cufc::devices
