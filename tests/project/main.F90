program main
  use kernels
#ifdef WITH_MPI
  use mpi
#endif
  integer :: seen(3), ignored
  call start()
#ifdef WITH_MPI
  call MPI_Init(ignored)
  call MPI_Bcast(values, 3, MPI_INTEGER, 0, MPI_COMM_WORLD, ignored)
  call MPI_Finalize(ignored)
#endif
  seen = values
  deallocate(values)
  print '(3i2)', seen
end program
