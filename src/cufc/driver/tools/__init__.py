"""Runs the programs that do the rest: gfortran, g++, binutils and NVRTC."""
