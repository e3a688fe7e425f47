! The module that OpenACC programs use.
module openacc
  use cufc_openacc_control
end module
