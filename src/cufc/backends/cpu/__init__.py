"""Device code for the CPU, and the launchers of both devices, as C++ for g++."""
