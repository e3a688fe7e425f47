"""Tells the runtime where runs of launches begin and end, and the kernels what may follow them."""
