// NVTX's C functions, for the nvtx module and for programs with bindings of their own.
#define NVTX_EXPORT_API
#include <nvtx3/nvToolsExt.h>
