! nvfortran's name for the random numbers of device code, in programs with directives.
module openacc_curand
  use curand_device
end module
