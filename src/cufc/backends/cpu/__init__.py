"""Device code for the CPU, as C++ for g++."""
