! Lets cufc_runtime rename intrinsics, so that a user's variable called size or loc hides none.
module cufc_intrinsics
  intrinsic :: allocated, any, associated, cmplx, int, kind, lbound, loc, logical, present, real
  intrinsic :: is_contiguous, max, move_alloc, shape, size, sizeof, storage_size, transfer
  intrinsic :: findloc, maxloc, maxval, minloc, minval, spread, sqrt
  intrinsic :: iand, ieor, ior, min, modulo, reshape, same_type_as, trailz
end module
