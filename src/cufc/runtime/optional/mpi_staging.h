// Pinned memory for the host's copies of messages.
//
// The registry waits for the device before it takes a block back. In a program with runs, small
// blocks come from a pool of their own, which needs no wait even while the GPU still reads one.
#pragma once

#include <map>
#include <mutex>

#include "captures.h"
#include "errors.h"
#include "gpu_backend.h"
#include "gpu_replies.h"
#include "registry.h"
#include "runs.h"

namespace cufc::mpi {

class StagingPool {
 public:
  static constexpr size_t kLeastBytes = 4096, kMostBytesOfBlock = 4 << 20, kMostBytes = 64 << 20;

  // Null if the pool is full. `bytes` is a power of two.
  void *take(size_t bytes) {
    const std::lock_guard lock(mutex_);
    if (!free_.count(bytes) && being_read_.count(bytes)) reclaim(being_read_.count(bytes) > 8);
    if (const auto found = free_.extract(bytes)) return found.mapped();
    if (bytes_ + bytes > kMostBytes) return nullptr;
    void *const address = gpu_backend().allocate(CUFC_PINNED, bytes, nullptr);
    bytes_ += address ? bytes : 0;
    return address;
  }

  // `reader` is the GPU whose default stream may still copy from it, if any.
  void give_back(void *address, size_t bytes, int reader) {
    const std::lock_guard lock(mutex_);
    if (reader != gpu::kNoDevice) reader_ = reader;
    (reader == gpu::kNoDevice ? free_ : being_read_).emplace(bytes, address);
  }

 private:
  void reclaim(bool waits) {
    const gpu::OnDevice there(reader_);
    if (waits) check(gpu::wait_for_stream(0));
    if (waits || gpu::query_stream(0) == cudaSuccess) free_.merge(being_read_);
  }

  std::mutex mutex_;
  std::multimap<size_t, void *> free_, being_read_;
  size_t bytes_ = 0;
  int reader_ = 0;
};

class Pinned {
 public:
  explicit Pinned(size_t bytes) {
    const bool is_small = bytes <= StagingPool::kMostBytesOfBlock;
    if (is_small && runs::has_ever_held() && on_gpu() && !any_capture()) {
      while (pooled_bytes_ < bytes) pooled_bytes_ *= 2;
      address_ = immortal<StagingPool>().take(pooled_bytes_);
    }
    if (!address_) address_ = allocate(CUFC_PINNED, bytes, nullptr, "(MPI)"), pooled_bytes_ = 0;
  }
  Pinned(const Pinned &) = delete;
  ~Pinned() {
    if (pooled_bytes_)
      immortal<StagingPool>().give_back(address_, pooled_bytes_, reader_);
    else
      release(address_);
  }

  void *get() const { return address_; }

  // Whether its last use, a copy to the current GPU, may go without a wait. If so, it notes that.
  bool leave_to_device() {
    if (!pooled_bytes_ || !on_gpu()) return false;
    const int device = gpu::use_current_device();
    if (gpu::uses_several_devices() || !gpu::orders_all_work(0)) return false;
    reader_ = device;
    return true;
  }

 private:
  void *address_ = nullptr;
  size_t pooled_bytes_ = StagingPool::kLeastBytes;
  int reader_ = gpu::kNoDevice;
};

}  // namespace cufc::mpi
