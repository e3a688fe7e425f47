"""Writes a .pyi stub of a library for Python, from its description."""
