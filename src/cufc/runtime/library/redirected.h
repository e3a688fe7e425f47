// What the functions that stand in for gfortran's know of this thread.
#pragma once

namespace cufc {

// gfortran's code has called free or realloc. Only kept up where an embedder needs it.
inline thread_local bool is_within_free;

// Whether it is a section's copy for the next call.
// Of the last two since forget_packed, which is as many buffers as a routine of MPI has.
bool was_packed(const void *address);
void forget_packed();

}  // namespace cufc
