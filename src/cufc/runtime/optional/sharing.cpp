// cudafor: memory and events that processes share.
//
// On the CPU, a block moves into an anonymous file, which the other process opens through /proc.
// For that, a program that links this gives each block of device memory pages of its own.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>
#include <mutex>

#include "cpu_memory.h"
#include "cpu_streams.h"
#include "cudafor.h"
#include "registry.h"
#include "sanitizer.h"

using namespace cufc;
using namespace cufc::cudafor;

namespace {

// What the CPU keeps in a handle. An event's has only the process.
struct SharedFile {
  pid_t process;
  int descriptor;
  ino_t inode;
  size_t bytes;
};
static_assert(sizeof(SharedFile) <= CUDA_IPC_HANDLE_SIZE);

struct Shares {
  std::mutex mutex;
  std::map<const void *, SharedFile> given;
  std::map<void *, size_t> opened;
};

ino_t inode_of(int descriptor) {
  struct stat status;
  return fstat(descriptor, &status) == 0 ? status.st_ino : 0;
}

void *map_file(int descriptor, size_t bytes) {
  return mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
}

SharedFile move_into_file(const Owner &block) {
  check(backend().wait_for_device(0));
  const size_t bytes = std::max<size_t>(block.bytes, 1);
  const int descriptor = memfd_create("cufc", MFD_CLOEXEC);
  void *const copy = ftruncate(descriptor, bytes) == 0 ? map_file(descriptor, bytes) : MAP_FAILED;
  if (copy != MAP_FAILED) {
    backend().copy(plan_bytes(copy, block.base, block.bytes), 0);
    if (mremap(copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, block.base) != MAP_FAILED)
      return {getpid(), descriptor, inode_of(descriptor), bytes};
    munmap(copy, bytes);
  }
  close(descriptor);
  fail(cudaErrorOperatingSystem);
}

SharedFile give_on_cpu(const void *address) {
  const auto block = owner_of(address);
  if (!block || block->slot != CUFC_DEVICE) fail(cudaErrorInvalidValue);
  if (!cpu::blocks_own_pages() ||
      allocator_in(CUFC_DEVICE).context != (void *)intptr_t{CUFC_DEVICE})
    fail(cudaErrorNotSupported);
  std::unique_lock lock(immortal<Shares>().mutex);
  if (immortal<Shares>().given.count(block->base)) return immortal<Shares>().given[block->base];
  lock.unlock();
  const SharedFile file = move_into_file(*block);
  lock.lock();
  return immortal<Shares>().given[block->base] = file;
}

template <class T>
SharedFile from_other_process(const T &handle) {
  SharedFile file;
  std::memcpy(&file, &handle, sizeof file);
  if (file.process <= 0) fail(cudaErrorInvalidValue);
  if (file.process == getpid())
    fail(cudaErrorDeviceUninitialized, "this handle is the process's own");
  return file;
}

void *open_on_cpu(const SharedFile &file) {
  const std::string path =
      "/proc/" + std::to_string(file.process) + "/fd/" + std::to_string(file.descriptor);
  struct stat status;
  if (stat(path.c_str(), &status) != 0 || status.st_ino != file.inode)
    fail(cudaErrorInvalidResourceHandle);
  const int descriptor = open(path.c_str(), O_RDWR | O_CLOEXEC);
  void *const address = map_file(descriptor, file.bytes);
  close(descriptor);
  if (address == MAP_FAILED) fail(cudaErrorMapBufferObjectFailed);
  if (sanitizer()) sanitizer()->adopt(address, file.bytes, CUFC_DEVICE);
  std::lock_guard lock(immortal<Shares>().mutex);
  immortal<Shares>().opened[address] = file.bytes;
  return address;
}

void close_on_cpu(void *address) {
  std::unique_lock lock(immortal<Shares>().mutex);
  const auto entry = immortal<Shares>().opened.extract(address);
  lock.unlock();
  if (!entry) fail(cudaErrorInvalidValue);
  if (sanitizer()) sanitizer()->forget(address);
  munmap(address, entry.mapped());
}

template <class T>
void put(T *handle, const SharedFile &file) {
  *handle = {};
  std::memcpy(handle, &file, sizeof file);
}

}  // namespace

extern "C" {

void cufc_stop_sharing(const void *address) {
  std::lock_guard lock(immortal<Shares>().mutex);
  if (const auto entry = immortal<Shares>().given.extract(address))
    close(entry.mapped().descriptor);
}

// The other process may still have it mapped when this one frees it, so it is not used again.
int cufc_ipc_get_mem_handle(cudaIpcMemHandle_t *handle, Argument data) {
  return status_of([&] {
    char *const address = start_of(data).address;
    keep_out_of_pool(address);
    on_gpu() ? check(cudaIpcGetMemHandle(handle, address)) : put(handle, give_on_cpu(address));
  });
}

int cufc_ipc_open_mem_handle(Argument pointer, const cudaIpcMemHandle_t *handle, int flags) {
  return on_either(
      [&] {
        gpu::use_current_device();
        return cudaIpcOpenMemHandle(holder_of(pointer), *handle, flags);
      },
      [&] { *holder_of(pointer) = open_on_cpu(from_other_process(*handle)); });
}

int cufc_ipc_close_mem_handle(Argument data) {
  return on_either([&] { return cudaIpcCloseMemHandle(start_of(data).address); },
                   [&] { close_on_cpu(start_of(data).address); });
}

int cufc_ipc_get_event_handle(cudaIpcEventHandle_t *handle, const Handle *event) {
  return on_either([&] { return cudaIpcGetEventHandle(handle, cudaEvent_t(*event)); },
                   [&] {
                     if (cpu::events()[*event].is_timed) fail(cudaErrorInvalidValue);
                     put(handle, {getpid(), 0, 0, 0});
                   });
}

// On the CPU an event is complete as soon as it is recorded, so a new one serves as well.
int cufc_ipc_open_event_handle(Handle *event, const cudaIpcEventHandle_t *handle) {
  return on_either([&] { return cudaIpcOpenEventHandle(as<cudaEvent_t>(event), *handle); },
                   [&] { from_other_process(*handle), *event = cpu::events().add({false}); });
}

}  // extern "C"
