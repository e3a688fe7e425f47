// How a kernel on a GPU tells a waiting host that its results are ready.
#pragma once

namespace cufc {

// The start of a host thread's pinned memory for results.
struct alignas(16) Postbox {
  unsigned long is_filled;  // the host clears it before the launch, and then polls it

  char *values() { return reinterpret_cast<char *>(this + 1); }
};

// A parameter of each kernel that reduces.
struct Reply {
  static constexpr unsigned kBytes = 56;

  // What the first results hold at the launch. To read them there would take a trip over PCIe.
  alignas(16) char first_values[kBytes];
  Postbox *box;  // null unless the host waits

#ifdef __CUDA_ARCH__
  template <class T>
  __device__ T value_at(const T *result) const {
    const unsigned long at = reinterpret_cast<const char *>(result) - box->values();
    const bool is_here = box && at < kBytes && at + sizeof(T) <= kBytes;
    return is_here ? *reinterpret_cast<const T *>(first_values + at) : *result;
  }

  // By the last block. The host then also sees what the others, and earlier kernels, have stored.
  __device__ void send() const {
    if (box && !(threadIdx.x | threadIdx.y | threadIdx.z))
      asm volatile("st.release.sys.global.u64 [%0], 1;" ::"l"(&box->is_filled) : "memory");
  }
#endif
};

}  // namespace cufc
