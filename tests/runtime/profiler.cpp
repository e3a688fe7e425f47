// A tool that NVTX loads as it would a profiler, and that prints the ranges it is told of.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <cstdio>

static int push(const char *text) { return std::printf("push %s.\n", text); }
static int push_event(const nvtxEventAttributes_t *event) { return push(event->message.ascii); }
static int pop() { return std::puts("pop"); }

extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t table_of) {
  const auto *callbacks =
      static_cast<const NvtxExportTableCallbacks *>(table_of(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable functions;
  unsigned size;
  callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &functions, &size);
  *functions[NVTX_CBID_CORE_RangePushA] = reinterpret_cast<NvtxFunctionPointer>(push);
  *functions[NVTX_CBID_CORE_RangePushEx] = reinterpret_cast<NvtxFunctionPointer>(push_event);
  *functions[NVTX_CBID_CORE_RangePop] = reinterpret_cast<NvtxFunctionPointer>(pop);
  return 1;
}
