// The routines of the openacc module that concern queues and devices, with the arguments of C.
#include "control_routines.h"

#include "cudafor.h"
#include "devices.h"
#include "errors.h"
#include "queues.h"

namespace cufc::control_routines {

// As in cufc_openacc_control.f90.
enum Property { kMemory = 1, kFreeMemory, kName, kVendor, kDriver, kSharesMemory };

// A failure ends the program, under the name of the routine.
template <class F>
auto answer(const char *routine, F ask) {
  decltype(ask()) result{};
  as_statement(routine, [&] { result = ask(); });
  return result;
}

}  // namespace cufc::control_routines

extern "C" {

int cufc_acc_get_num_devices(int type) {
  return cufc::control_routines::answer("acc_get_num_devices",
                                        [&] { return cufc::devices::count(type); });
}

int cufc_acc_get_device_type() { return cufc::devices::current_type(); }

int cufc_acc_get_device_num(int type) {
  return cufc::control_routines::answer("acc_get_device_num",
                                        [&] { return cufc::devices::current_number(type); });
}

size_t cufc_acc_get_property(int number, int type, int property) {
  using namespace cufc::control_routines;
  const auto found =
      answer("acc_get_property", [&] { return cufc::devices::properties_of(type, number); });
  if (property == kSharesMemory) return found.shares_memory;
  return property == kMemory ? found.memory : property == kFreeMemory ? found.free_memory : 0;
}

const char *cufc_acc_get_property_string(int number, int type, int property) {
  using namespace cufc::control_routines;
  thread_local std::string texts[kDriver + 1];
  if (property < kName || property > kDriver) return nullptr;
  const auto found =
      answer("acc_get_property_string", [&] { return cufc::devices::properties_of(type, number); });
  texts[property] = property == kName     ? found.name
                    : property == kVendor ? found.vendor
                                          : found.driver;
  return texts[property].empty() ? nullptr : texts[property].c_str();
}

void cufc_acc_copy_text(const char *text, char *field, size_t length) {
  cufc::cudafor::set_text(field, length, text ? text : "");
}

bool cufc_acc_is_idle(const long *queue, const long *device) {
  using namespace cufc;
  return control_routines::answer(
      "acc_async_test", [&] { return queues::is_idle(queue, devices::number_or_current(device)); });
}

int cufc_acc_wait_any(int count, const int *listed, const long *device) {
  using namespace cufc;
  return control_routines::answer("acc_wait_any", [&] {
    return queues::wait_for_any({listed, listed + std::max(count, 0)},
                                devices::number_or_current(device));
  });
}

int cufc_acc_get_default_async() { return cufc::queues::default_queue(); }

long cufc_acc_get_cuda_stream(long queue) {
  return cufc::control_routines::answer("acc_get_cuda_stream",
                                        [&] { return cufc::queues::shared_stream_of(queue); });
}

void cufc_acc_set_cuda_stream(long queue, long stream) {
  cufc::as_statement("acc_set_cuda_stream", [&] { cufc::queues::set_stream(queue, stream); });
}

}  // extern "C"
