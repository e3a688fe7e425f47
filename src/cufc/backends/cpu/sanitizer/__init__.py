"""Kernels for --sanitize: CPU code in which each access and each barrier is checked."""
