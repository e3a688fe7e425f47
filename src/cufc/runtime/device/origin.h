// What the user wrote that became a kernel.
#pragma once

namespace cufc::profile {

// In whose words a statement is written.
enum class Model { cuda_fortran, openacc, openmp, concurrent };

// A service is the runtime's own, such as for SUM. A foreign kernel is one of nvcc's.
enum class Form { none, subroutine, loop, array_statement, region, service, foreign, graph };

struct Origin {
  const char *name = "";
  Form form = Form::none;
  Model model = Model::cuda_fortran;
  bool is_serial = false;  // one thread runs its loops
  // Of a kernel that does the work of several launches: "file:line" of each, with line ends
  // between.
  const char *parts = "";
  bool is_batch = false;  // or else they are fused
};

}  // namespace cufc::profile
