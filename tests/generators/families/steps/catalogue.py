"""The family in each model, with the flags that it needs."""

from functools import partial

from generators.families.steps import spellings
from generators.families.steps.procedures import write

_MODELS = {
    "cuda": (spellings.CudaFortran, ()),
    "openacc": (spellings.OpenAccSteps, ("-acc",)),
    "managed": (spellings.ManagedOpenAccSteps, ("-acc", "-gpu=managed")),
    "multicore": (spellings.ManagedOpenAccSteps, ("-acc=multicore",)),
    "openmp": (spellings.OpenMpSteps, ("-mp=gpu",)),
    "concurrent": (spellings.DoConcurrent, ("-stdpar=gpu",)),
    "cuda_managed": (spellings.ManagedCudaFortran, ("-gpu=managed",)),
}
WRITERS_AND_FLAGS = {
    f"steps_{name}": (partial(write, spelling), ("-O2", *flags))
    for name, (spelling, flags) in _MODELS.items()
}
