"""Times the Python interface beside CuPy, in one run on the GPU."""

import operator
import statistics
import subprocess
import sys
import time

import cupy
import numpy as np
import torch
from measuring import HERE

import cufc

FORTRAN = """
module kernels
contains
  attributes(global) subroutine add(a, b, c)
    real :: a(:), b(:), c(:)
    a(threadIdx%x) = b(threadIdx%x) + c(threadIdx%x)
  end subroutine
end module
"""
CXX = """
extern "C" __global__ void add(float *a, float *b, float *c) {
  a[threadIdx.x] = b[threadIdx.x] + c[threadIdx.x];
}
"""
LOADING = """
import sys, time, cufc
load = cufc.load
start = time.perf_counter()
load(sys.argv[1]).heat.step
print(time.perf_counter() - start)
"""


def compare(title, batch, unit, rounds, **contenders):
    """They take turns, and each ratio is to CuPy in the same turn. The first only warms up."""
    seconds = {name: [] for name in contenders}
    for _ in range(1 + rounds):
        for name, work in contenders.items():
            start = time.perf_counter()
            for _ in range(batch):
                work()
            cufc.synchronize()
            seconds[name].append((time.perf_counter() - start) / batch)
    scale = {"µs": 1e6, "ms": 1e3}[unit]
    print(f"{title}:")
    for name, own in seconds.items():
        ratio = statistics.median(map(operator.truediv, own[1:], seconds["CuPy"][1:]))
        typical = scale * statistics.median(own[1:])
        print(f"  {name.replace('_', ' '):26}{typical:7.2f} {unit}{ratio:7.2f}", flush=True)


def launches():
    kernels, raw = cufc.compile(FORTRAN).kernels, cupy.RawKernel(CXX, "add")
    values = np.ones(32, "f4")
    a, b, c = (cufc.to_device(values) for _ in range(3))
    theirs = tuple(cupy.asarray(values) for _ in range(3))
    tensors = tuple(torch.ones(32, device="cuda") for _ in range(3))
    compare(
        "a launch with three arrays", 1000, "µs", 25,
        cufc=lambda: kernels.add[1, 32](a, b, c),
        CuPy=lambda: raw((1,), (32,), theirs),
        cufc_with_CuPy_arrays=lambda: kernels.add[1, 32](*theirs),
        cufc_with_PyTorch_tensors=lambda: kernels.add[1, 32](*tensors),
    )  # fmt: skip
    assert a[0] == theirs[0][0].item() == tensors[0][0].item() == 2


def uploads():
    values = np.random.default_rng(0).random((8192, 8192))
    pinned, target = cufc.to_device(values, memory="pinned"), cufc.empty(values.shape)
    compare(
        "512 MiB to the device", 1, "ms", 9,
        cufc=lambda: cufc.to_device(values.T),
        cufc_from_C_order=lambda: cufc.to_device(values),
        CuPy=lambda: cupy.asarray(values),
        pinned=lambda: target.assign(pinned),
    )  # fmt: skip
    assert np.array_equal(cufc.to_device(values).to_host(), values)


def loading():
    command = [sys.executable, "-c", LOADING, HERE.parent / "examples" / "heat.cuf"]
    seconds = [float(subprocess.check_output(command)) for _ in range(6)]
    print(f"loading a cached library in a new process: {statistics.median(seconds[1:]):.3f} s")


if __name__ == "__main__":
    if cufc.device() != "gpu":
        sys.exit("The benchmark needs an NVIDIA GPU.")
    launches()
    uploads()
    loading()
