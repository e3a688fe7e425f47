// What the kernels that a thread has launched may store, in the bits of ir/data_sorts.py.
#pragma once

namespace cufc::runs {

// Since the host last waited for that reason.
extern __thread unsigned pending_stores;

// Of a kernel in CUDA C, or of a user's graph.
inline void note_unknown_stores() { pending_stores = ~0u; }

}  // namespace cufc::runs
