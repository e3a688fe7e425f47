"""Host code, as Fortran for gfortran."""
