// cudafor: cudaHostRegister. Runs allow for it from the start of any program that links it, since
// the moment of another thread's first call must not decide what is fused.
#include "cudafor.h"
#include "host_accesses.h"

using namespace cufc::cudafor;

namespace {

[[gnu::constructor]] void announce() { cufc::runs::expect_registered_memory(); }

}  // namespace

extern "C" int cufc_host_register(Argument data, Argument count, int flags) {
  return register_memory(data, count, flags);
}
