// Memory that Python has views of. Its release waits for the last of them.
#pragma once

namespace cufc {

void hold(void *address);
// True if it was released meanwhile, and nothing holds it any more.
bool let_go(void *address);
bool is_held(void *address);
// If it is held, notes that it was released.
bool postpones_release(void *address);

}  // namespace cufc
