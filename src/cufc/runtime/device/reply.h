// How a kernel on a GPU tells a waiting host that its results are ready.
#pragma once

namespace cufc {

// In a host thread's pinned memory for results, between the halves and the values.
struct alignas(16) Postbox {
  static constexpr int kHalves = 2;

  // The host clears it before the launch, and then polls it. It is 1, plus the number of halves.
  unsigned long is_filled;

  // Four bytes of a lone result in each. Bit 32 shows that they have come, so they need no fence.
  unsigned long *halves() { return reinterpret_cast<unsigned long *>(this) - kHalves; }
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
    if (box && !(threadIdx.x | threadIdx.y | threadIdx.z)) announce(0);
  }

  // By one thread of that block.
  __device__ void announce(unsigned long halves) const {
    asm volatile("st.release.sys.global.u64 [%0], %1;" ::"l"(&box->is_filled), "l"(1 + halves)
                 : "memory");
  }

  template <class T>
  __device__ bool takes_in_halves(const T *result) const {
    return (sizeof(T) == 4 || sizeof(T) == 8) && box &&
           reinterpret_cast<const char *>(result) == box->values();
  }

  template <class T>
  __device__ void send_halves(const T &value) const {
    if constexpr (sizeof(T) == 4 || sizeof(T) == 8) {
      unsigned parts[sizeof(T) / 4];
      memcpy(parts, &value, sizeof parts);
#pragma unroll
      for (unsigned at = 0; at < sizeof(T) / 4; ++at)
        asm volatile("st.relaxed.sys.global.u64 [%0], %1;" ::"l"(box->halves() + at),
                     "l"(1ul << 32 | parts[at]));
    }
  }
#endif
};

}  // namespace cufc
