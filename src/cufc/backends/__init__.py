"""From IR to the languages that other compilers take: Fortran, CUDA C++ and C++."""
