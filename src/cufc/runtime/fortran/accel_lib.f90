! nvfortran keeps this older name of the module.
module accel_lib
  use cufc_openacc_control
  use cufc_openacc_data
end module
