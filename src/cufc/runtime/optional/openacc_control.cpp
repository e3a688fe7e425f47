// OpenACC's C routines for queues and devices, for programs with bindings of their own.
#include "control_routines.h"
#include "devices.h"
#include "queues.h"

namespace {

using cufc::devices::kSelect, cufc::devices::kShutDown, cufc::devices::kStart;
using cufc::queues::kSynchronous;

// An argument that may be absent, and lasts until the call ends.
struct Given {
  const long value;
  operator const long *() const { return &value; }
};

}  // namespace

extern "C" {

int acc_get_num_devices(int type) { return cufc_acc_get_num_devices(type); }
int acc_get_device_type() { return cufc_acc_get_device_type(); }
int acc_get_device_num(int type) { return cufc_acc_get_device_num(type); }
int acc_on_device(int type) { return type == cufc::devices::kHost; }
size_t acc_get_property(int number, int type, int property) {
  return cufc_acc_get_property(number, type, property);
}
const char *acc_get_property_string(int number, int type, int property) {
  return cufc_acc_get_property_string(number, type, property);
}

void acc_set_device_type(int type) { cufc_control_devices(kSelect, type, __func__, nullptr); }
void acc_set_device_num(int number, int type) {
  cufc_control_devices(kSelect, type, __func__, Given{number});
}
void acc_init(int type) { cufc_control_devices(kStart, type, __func__, nullptr); }
void acc_init_device(int number, int type) {
  cufc_control_devices(kStart, type, __func__, Given{number});
}
void acc_shutdown(int type) { cufc_control_devices(kShutDown, type, __func__, nullptr); }
void acc_shutdown_device(int number, int type) {
  cufc_control_devices(kShutDown, type, __func__, Given{number});
}

int acc_async_test(int queue) { return cufc_acc_is_idle(Given{queue}, nullptr); }
int acc_async_test_device(int queue, int device) {
  return cufc_acc_is_idle(Given{queue}, Given{device});
}
int acc_async_test_all() { return cufc_acc_is_idle(nullptr, nullptr); }
int acc_async_test_all_device(int device) { return cufc_acc_is_idle(nullptr, Given{device}); }

void acc_wait(int queue) { cufc_wait_for_queue(kSynchronous, __func__, Given{queue}, nullptr); }
void acc_wait_device(int queue, int device) {
  cufc_wait_for_queue(kSynchronous, __func__, Given{queue}, Given{device});
}
void acc_wait_async(int queue, int waiting) {
  cufc_wait_for_queue(waiting, __func__, Given{queue}, nullptr);
}
void acc_wait_device_async(int queue, int waiting, int device) {
  cufc_wait_for_queue(waiting, __func__, Given{queue}, Given{device});
}
void acc_wait_all() { cufc_wait_for_queue(kSynchronous, __func__, nullptr, nullptr); }
void acc_wait_all_device(int device) {
  cufc_wait_for_queue(kSynchronous, __func__, nullptr, Given{device});
}
void acc_wait_all_async(int waiting) { cufc_wait_for_queue(waiting, __func__, nullptr, nullptr); }
void acc_wait_all_device_async(int waiting, int device) {
  cufc_wait_for_queue(waiting, __func__, nullptr, Given{device});
}
int acc_wait_any(int count, int *queues) { return cufc_acc_wait_any(count, queues, nullptr); }
int acc_wait_any_device(int count, int *queues, int device) {
  return cufc_acc_wait_any(count, queues, Given{device});
}
void acc_async_wait(int queue) { acc_wait(queue); }
void acc_async_wait_all() { acc_wait_all(); }

int acc_get_default_async() { return cufc_acc_get_default_async(); }
void acc_set_default_async(int queue) { cufc_set_default_queue(queue, __func__); }
long acc_get_cuda_stream(int queue) { return cufc_acc_get_cuda_stream(queue); }
int acc_set_cuda_stream(int queue, long stream) {
  cufc_acc_set_cuda_stream(queue, stream);
  return 0;
}

}  // extern "C"
