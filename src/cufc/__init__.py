"""An open CUDA Fortran compiler."""

__version__ = "0.1.0"
