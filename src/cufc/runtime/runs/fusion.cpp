#include "fusion.h"

namespace cufc::runs {

size_t fuse(HeldLaunches &held, size_t, bool) { return held.size(); }

}  // namespace cufc::runs
