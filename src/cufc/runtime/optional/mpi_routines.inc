// The routines of MPI's Fortran bindings whose device buffers can go through host memory.
//
// Numbers are positions of arguments, from 0. in(buffer, count, type) is read and out(...) is
// written. Without a count and a type, the routine may reach anywhere in the buffer's allocation.
// clang-format off
BLOCKING(send, in(0, 1, 2))
BLOCKING(ssend, in(0, 1, 2))
BLOCKING(bsend, in(0, 1, 2))
BLOCKING(rsend, in(0, 1, 2))
BLOCKING(recv, out(0, 1, 2))
BLOCKING(sendrecv, in(0, 1, 2), out(5, 6, 7))
BLOCKING(sendrecv_replace, out(0, 1, 2))
BLOCKING(pack, in(0, 1, 2), out(3))
BLOCKING(unpack, in(0), out(3, 4, 5))
BLOCKING(file_write, in(1, 2, 3))
BLOCKING(file_write_all, in(1, 2, 3))
BLOCKING(file_write_at, in(2, 3, 4))
BLOCKING(file_write_at_all, in(2, 3, 4))
BLOCKING(file_read, out(1, 2, 3))
BLOCKING(file_read_all, out(1, 2, 3))
BLOCKING(file_read_at, out(2, 3, 4))
BLOCKING(file_read_at_all, out(2, 3, 4))

// The number after the name is the position of the request.
STARTING(isend, 6, in(0, 1, 2))
STARTING(issend, 6, in(0, 1, 2))
STARTING(ibsend, 6, in(0, 1, 2))
STARTING(irsend, 6, in(0, 1, 2))
STARTING(irecv, 6, out(0, 1, 2))

#define COLLECTIVE(name, request, ...) BLOCKING(name, __VA_ARGS__) STARTING(i##name, request, __VA_ARGS__)
COLLECTIVE(bcast, 5, out(0, 1, 2))
COLLECTIVE(reduce, 7, in(0, 2, 3), out(1, 2, 3))
COLLECTIVE(allreduce, 6, in(0, 2, 3), out(1, 2, 3))
COLLECTIVE(scan, 6, in(0, 2, 3), out(1, 2, 3))
COLLECTIVE(exscan, 6, in(0, 2, 3), out(1, 2, 3))
COLLECTIVE(reduce_scatter, 6, in(0), out(1))
COLLECTIVE(reduce_scatter_block, 6, in(0), out(1))
COLLECTIVE(gather, 8, in(0, 1, 2), out(3))
COLLECTIVE(gatherv, 9, in(0, 1, 2), out(3))
COLLECTIVE(scatter, 8, in(0), out(3, 4, 5))
COLLECTIVE(scatterv, 9, in(0), out(4, 5, 6))
COLLECTIVE(allgather, 7, in(0, 1, 2), out(3))
COLLECTIVE(allgatherv, 8, in(0, 1, 2), out(3))
COLLECTIVE(alltoall, 7, in(0), out(3))
COLLECTIVE(alltoallv, 9, in(0), out(4))
COLLECTIVE(alltoallw, 9, in(0), out(4))
COLLECTIVE(neighbor_alltoall, 7, in(0), out(3))
COLLECTIVE(neighbor_alltoallv, 9, in(0), out(4))
COLLECTIVE(neighbor_alltoallw, 9, in(0), out(4))
#undef COLLECTIVE

// Whether the routine takes a count and an array of requests, or one request.
COMPLETING(wait, false)
COMPLETING(test, false)
COMPLETING(waitall, true)
COMPLETING(testall, true)
COMPLETING(waitany, true)
COMPLETING(testany, true)
COMPLETING(waitsome, true)
COMPLETING(testsome, true)

// After these, a program may use a receive's data though its request was never completed.
ABANDONING(request_free)
ABANDONING(request_get_status)
// clang-format on
#undef BLOCKING
#undef STARTING
#undef COMPLETING
#undef ABANDONING
