// Makes streams wait for each other, in one call from Python.
#pragma once

#include "backend.h"

// The later work of one stream waits for the work now in the other. It gives a status.
extern "C" int cufc_python_follow(cufc::Stream later, cufc::Stream earlier);

namespace cufc::python {

// Python's default stream is the legacy one, but cudaforSetDefaultStream may give Fortran another.
// So one waits for the other wherever control passes between the two languages. Both may throw.
void order_fortran_after_python();
void order_python_after_fortran();

}  // namespace cufc::python
