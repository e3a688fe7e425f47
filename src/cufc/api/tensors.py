"""Notices when PyTorch frees the memory behind a view that outlasts a call.

`resize_` and `share_memory_` move a storage's memory, whoever holds the storage. PyTorch has no way
to forbid that on a GPU, so each use of such a view asks whether it has happened.
"""

import sys
from typing import Any


def is_tensor(given: object) -> bool:
    return isinstance(given, getattr(sys.modules.get("torch"), "Tensor", ()))


class Watch:
    """Where the memory of a tensor was when a view of it was made."""

    def __init__(self, tensor: Any) -> None:
        self._tensor, self._storage = tensor, tensor.untyped_storage()
        self._address, self._size = self._storage.data_ptr(), self._storage.nbytes()

    @property
    def has_moved(self) -> bool:
        is_there = self._storage.data_ptr() == self._address
        return bool(self._size) and not (is_there and self._storage.nbytes() >= self._size)

    def check(self, what: str = "this array") -> None:
        if self.has_moved:
            raise ValueError(
                f"PyTorch has freed the memory of {what}, as resize_ does when a tensor grows; "
                "give cufc the tensor again"
            )

    def pin(self) -> None:
        """NumPy asks nothing. Once it has seen a tensor, PyTorch refuses to grow that."""
        if self._tensor.is_cpu:
            self._tensor.numpy()
