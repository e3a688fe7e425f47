! The module that OpenACC programs use.
module openacc
  use cufc_openacc_control
  use cufc_openacc_data
end module
