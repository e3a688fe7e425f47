"""Smooths a signal, on the GPU if there is one."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

import cufc
from smoothing._fortran import filters

__all__ = ["filters", "smooth"]


def smooth(signal: ArrayLike, passes: int = 1) -> NDArray[np.float64]:
    a = cufc.to_device(signal, "f8")
    b = cufc.empty_like(a)
    for _ in range(passes):
        filters.average.forall(len(a))(a, b)
        a, b = b, a
    return a.to_host()
