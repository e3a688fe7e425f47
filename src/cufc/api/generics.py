"""Generic procedures as Python callables."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cufc.api.arguments import Scalar
from cufc.api.dummies import Dummy
from cufc.api.elementals import Elemental
from cufc.api.kernels import Kernel
from cufc.api.pickling import Pickled
from cufc.api.procedures import Procedure
from cufc.api.signatures import Signature


class Generic(Pickled):
    """Of the specifics that take the arguments, calls the one whose kinds suit them best."""

    def __init__(self, name: str, specifics: list[Procedure | Kernel]) -> None:
        self.__name__ = name
        self.__doc__ = "\n\n".join(str(each.__doc__) for each in specifics)
        self._specifics = sorted(
            specifics, key=lambda s: (isinstance(s, Elemental), _preference(s))
        )

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._resolve(arguments, keywords)(*arguments, **keywords)

    def __getitem__(self, configuration: tuple[Any, ...]) -> Callable[..., None]:
        def launch(*arguments: Any, **keywords: Any) -> None:
            self._resolve(arguments, keywords)[configuration](*arguments, **keywords)

        return launch

    def forall(self, shape: Any, *, stream: object = None) -> Callable[..., None]:
        if not any(isinstance(each, Kernel) for each in self._specifics):
            raise TypeError(f"{self.__name__} is no kernel; call it without forall")

        def launch(*arguments: Any, **keywords: Any) -> None:
            self._resolve(arguments, keywords).forall(shape, stream=stream)(*arguments, **keywords)

        return launch

    def _resolve(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
        refusals: list[Exception] = []
        exact_kinds = {}
        for specific in self._specifics:
            try:
                values = specific._bind(arguments, keywords)
                specific._take(values)
            except (TypeError, ValueError) as refusal:
                refusals.append(refusal)
            else:
                pairs = zip(specific._dummies, values, strict=True)
                exact_kinds[specific] = sum(_has_kind_of(*pair) for pair in pairs)
        if exact_kinds:
            return max(exact_kinds, key=exact_kinds.__getitem__)
        error = ValueError if any(isinstance(each, ValueError) for each in refusals) else TypeError
        causes = "".join(f"\n  {refusal}" for refusal in refusals)
        raise error(f"no specific of {self.__name__} takes these arguments:{causes}")


def _has_kind_of(dummy: Dummy, value: Any) -> bool:
    return (
        isinstance(dummy, Scalar)
        and isinstance(value, np.generic | np.ndarray)
        and not value.ndim
        and value.dtype == dummy.dtype
    )


def _preference(specific: Signature) -> list[tuple[int, ...]]:
    """An int is a default integer, and a float is double. An int suits a real too, and on the CPU
    device a NumPy array suits device data too.
    """
    return [
        ("bifc".find(dummy.dtype.kind), dummy.dtype != "i4", -dummy.dtype.itemsize)
        if isinstance(dummy, Scalar)
        else (dummy.described.get("memory", "host") != "host",)
        for dummy in specific._dummies
    ]
