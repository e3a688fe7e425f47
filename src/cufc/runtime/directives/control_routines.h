// What the openacc module and its C names call, for queues and devices. Null is an absent argument.
#pragma once

#include <cstddef>

extern "C" {

// Generated code calls these too.
void cufc_control_devices(long action, long type, const char *where, const long *number);
void cufc_set_default_queue(long queue, const char *where);
void cufc_wait_for_queue(long waiting, const char *where, const long *awaited, const long *device);

int cufc_acc_get_num_devices(int type);
int cufc_acc_get_device_type();
int cufc_acc_get_device_num(int type);
size_t cufc_acc_get_property(int number, int type, int property);
const char *cufc_acc_get_property_string(int number, int type, int property);
bool cufc_acc_is_idle(const long *queue, const long *device);
int cufc_acc_wait_any(int count, const int *listed, const long *device);  // counts from 0
int cufc_acc_get_default_async();
long cufc_acc_get_cuda_stream(long queue);
void cufc_acc_set_cuda_stream(long queue, long stream);

}  // extern "C"
