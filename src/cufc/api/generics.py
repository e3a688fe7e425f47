"""Generic procedures as Python callables."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from cufc.api.arguments import shown
from cufc.api.dummies import Dummy
from cufc.api.elementals import Elemental
from cufc.api.kernels import Kernel
from cufc.api.objects.dummies import stands_for_another_type
from cufc.api.pickling import Pickled
from cufc.api.procedures import Procedure
from cufc.api.signatures import fortran_name

_NUMBERS = "ifc"  # each suits those after it
# The memories of the dummies that suit an array, from the best.
_NEAREST = {
    "host": ("host", "pinned", "device"),
    "pinned": ("pinned", "host"),
    "device": ("device",),
    "managed": ("managed", "unified", "device"),
    "unified": ("unified", "managed", "device"),
}


class _Distance(NamedTuple):
    """Of a value from a dummy, with the weightiest part first."""

    type: int = 0
    memory: int = 0
    numpys_kind: int = 0
    pythons_kind: int = 0


class _Fit(NamedTuple):
    distance: tuple[int, ...]
    outputs: list[Dummy]  # that the call says nothing of
    specific: Any
    keywords: dict[str, Any]


class Generic(Pickled):
    """Of the specifics that take the arguments, calls the one whose types suit them best.

    An output is not passed, so its keyword takes an example or a type to choose by.
    """

    def __init__(self, name: str, specifics: list[Procedure | Kernel]) -> None:
        self.__name__ = name
        self.__doc__ = "\n\n".join(str(each.__doc__) for each in specifics)
        self._specifics = specifics

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        fit = self._resolve(arguments, keywords)
        return fit.specific(*arguments, **fit.keywords)

    def __getitem__(self, configuration: tuple[Any, ...]) -> Callable[..., None]:
        def launch(*arguments: Any, **keywords: Any) -> None:
            self._resolve(arguments, keywords).specific[configuration](*arguments, **keywords)

        return launch

    def forall(self, shape: Any, *, stream: object = None) -> Callable[..., None]:
        if not any(isinstance(each, Kernel) for each in self._specifics):
            raise TypeError(f"{self.__name__} is no kernel; call it without forall")

        def launch(*arguments: Any, **keywords: Any) -> None:
            kernel = self._resolve(arguments, keywords).specific
            kernel.forall(shape, stream=stream)(*arguments, **keywords)

        return launch

    def _resolve(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> _Fit:
        refusals: list[Exception] = []
        fits = []
        for specific in self._specifics:
            try:
                fits.append(_fit(specific, arguments, keywords))
            except (TypeError, ValueError) as refusal:
                refusals.append(refusal)
        if fits:
            least = min(fit.distance for fit in fits)
            return self._by_outputs([fit for fit in fits if fit.distance == least])
        error = ValueError if any(isinstance(each, ValueError) for each in refusals) else TypeError
        causes = "".join(f"\n  {refusal}" for refusal in refusals)
        raise error(f"no specific of {self.__name__} takes these arguments:{causes}")

    def _by_outputs(self, fits: list[_Fit]) -> _Fit:
        """Those that differ only in kind are chosen as for Python's numbers."""
        if len(fits) == 1:
            return fits[0]
        for outputs in zip(*(fit.outputs for fit in fits), strict=True):
            if len({(_category(each), each.described["rank"]) for each in outputs}) > 1:
                raise TypeError(
                    f"the specifics of {self.__name__} differ in what they return; choose by an "
                    f"example or a type, as in {outputs[0].name}=float or {outputs[0].name}=[0]"
                )
        return min(fits, key=lambda f: sum(_from_python(each, f.specific) for each in f.outputs))


def _fit(specific: Any, arguments: Sequence[Any], keywords: dict[str, Any]) -> _Fit:
    outputs = {each.name: each for each in specific._dummies if each not in specific._offered}
    distances, others = [_Distance()], {}
    for keyword, value in keywords.items():
        if output := outputs.pop(fortran_name(keyword, outputs), None):
            distances.append(_from_example(output, value, specific))
        else:
            others[keyword] = value
    values = specific._bind(arguments, others)
    for dummy, value, taken in zip(specific._dummies, values, specific._take(values), strict=True):
        if value is not None:
            distances.append(_distance(dummy, value, taken, specific))
        elif dummy.may_be_given:
            outputs[dummy.name] = dummy
    unsaid = [each for each in outputs.values() if not each.is_optional]
    total = (*map(sum, zip(*distances, strict=True)), len(unsaid), isinstance(specific, Elemental))
    return _Fit(total, unsaid, specific, others)


def _category(dummy: Dummy) -> str:
    """NumPy's letter for an intrinsic type, or else what tells it from others."""
    described = dummy.described
    if described["form"] == "address":
        return "address"
    if not isinstance(type := described.get("type"), str):
        return str(described.get("class") or type)
    return "b" if described["is_logical"] else np.dtype(type).kind


def _from_python(dummy: Dummy, specific: Any) -> int:
    """An int is a default integer, and a float is double. Otherwise the widest is best."""
    type = dummy.described.get("type")
    if not isinstance(type, str) or type == specific._compiled[0]["default_integer"]:
        return 0
    return {"i": 16, "f": 8, "c": 16}.get(type[0], int(type[1:])) - int(type[1:])


def _distance(dummy: Dummy, value: Any, taken: Any, specific: Any) -> _Distance:
    described, wanted = dummy.described, _category(dummy)
    if wanted == "address":
        return _Distance(type=len(_NUMBERS))
    nearest = _NEAREST.get(getattr(getattr(taken, "array", taken), "memory", ""), ())
    memory = (*nearest, described.get("memory")).index(described.get("memory"))
    if not isinstance(described.get("type"), str):
        return _Distance(stands_for_another_type(value, dummy), memory)
    if isinstance(value, str | bytes):
        return _Distance(type=described["rank"] > 0)
    if isinstance(value, int | float | complex) and not isinstance(value, np.generic):
        given = "b" if isinstance(value, bool) else "i" if isinstance(value, int) else "f"
        given = "c" if isinstance(value, complex) else given
        return _Distance(_conversions(given, wanted), pythons_kind=_from_python(dummy, specific))
    if not isinstance(value, np.generic | np.ndarray):  # so its dtype is that of the dummy
        return _Distance(type=wanted == "b", memory=memory)
    is_other = value.dtype != described["type"] and wanted != "S"
    kinds = is_other, is_other * _from_python(dummy, specific)
    return _Distance(_conversions(value.dtype.kind, wanted), memory, *kinds)


def _conversions(given: str, wanted: str) -> int:
    given = {"u": "i", "U": "S"}.get(given, given)
    if given in _NUMBERS and wanted in _NUMBERS:
        return _NUMBERS.index(wanted) - _NUMBERS.index(given)
    return len(_NUMBERS) * (given != wanted)


def _from_example(output: Dummy, example: Any, specific: Any) -> _Distance:
    if derived := getattr(output, "type", None):
        if not issubclass(example if isinstance(example, type) else type(example), derived.cls):
            raise TypeError(f"{output.title} is not like {shown(example)}")
        return _Distance()
    example = example() if isinstance(example, type) else example
    like: Any = example if hasattr(example, "dtype") else np.asarray(example)
    wanted, rank = _category(output), output.described["rank"]
    if like.ndim != rank or _conversions(like.dtype.kind, "i" if wanted == "address" else wanted):
        raise TypeError(f"{output.title} is not like {shown(example)}")
    is_on_device = getattr(like, "memory", "host") != "host"
    return _Distance(
        memory=is_on_device != (output.described["memory"] != "host"),
        numpys_kind=like is example and like.dtype != output.described["type"] and wanted != "S",
        pythons_kind=_from_python(output, specific),
    )
