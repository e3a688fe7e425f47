"""Pickles a library and its members as the way to load them again, with no code and no data.

A reference is plain data: {"format": 1, "origin": ..., "path": [module, name]}. An origin has
"files" or "source" with "flags" and the origins in "uses", or else "package". Its "digest" covers
the text of the sources and of the files that they include.
"""

import importlib
import json
import pickle
from collections.abc import Sequence
from typing import Any, NoReturn

from cufc.diagnostics import CompileError

Origin = dict[str, Any]

_FORMAT = 1
_loaded: dict[str, Any] = {}  # libraries by their origins
_packages: dict[str, Any] = {}


class Pickled:
    """A library, a module or a procedure."""

    _library: Any = None
    _path: tuple[str, ...] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        if (origin := getattr(self._library, "_origin", None)) is None:
            raise pickle.PicklingError(f"{self!r} has no name in a library; pickle its owner")
        return _restored, ({"format": _FORMAT, "origin": origin, "path": list(self._path)},)


def note_origin(
    library: Any, origin: Origin, flags: Sequence[str] = (), uses: Sequence[Any] = ()
) -> None:
    origin |= {"flags": [*map(str, flags)], "uses": [each._origin for each in uses]}
    origin["digest"] = library._described["digest"]
    if "package" in origin:
        _packages[origin["package"]] = library
    vars(library)["_origin"] = origin
    _loaded[json.dumps(origin, sort_keys=True)] = library


def _restored(reference: dict[str, Any]) -> Any:
    """Users' pickles name this function, so it must keep its name, module and argument."""
    if reference["format"] != _FORMAT:
        raise pickle.UnpicklingError(f"only a later cufc reads format {reference['format']}")
    try:
        found = library_from(reference["origin"])
    except (pickle.UnpicklingError, CompileError, ImportError) as problem:
        return _Unusable(reference, problem)
    for name in reference["path"]:
        found = getattr(found, name)
    return found


def library_from(origin: Origin, may_have_changed: bool = False) -> Any:
    """The one that this process has, even if its sources have changed since."""
    from cufc.api import loading

    if (known := _loaded.get(json.dumps(origin, sort_keys=True))) is not None:
        return known
    if "package" in origin:
        importlib.import_module(origin["package"])
        library = _packages[origin["package"]]
    else:
        uses = [library_from(each, may_have_changed) for each in origin["uses"]]
        options = {"flags": origin["flags"], "uses": uses}
        if "source" in origin:
            library = loading.compile(origin["source"], **options)
        else:
            library = loading.load(*origin["files"], **options)
    if library._described["digest"] != origin["digest"] and not may_have_changed:
        sources = ", ".join(origin.get("files", [])) or origin.get("package", "a file it includes")
        raise pickle.UnpicklingError(f"the source has changed since this was pickled: {sources}")
    return library


class _Unusable:
    """Raises when it is used. A pool of processes would hang if one failed to read its task."""

    def __init__(self, reference: dict[str, Any], problem: Exception) -> None:
        vars(self).update(_reference=reference, _problem=str(problem))

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self._reference,)

    def __repr__(self) -> str:
        return f"<cufc could not unpickle this: {self._problem}>"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        self()

    def __call__(self, /, *arguments: Any, **keywords: Any) -> NoReturn:
        raise pickle.UnpicklingError(self._problem)

    __getitem__ = __setattr__ = __call__
