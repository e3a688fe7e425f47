"""Device code for the GPU, as CUDA C++ for NVRTC."""
