"""The %%cufc cell magic. Each cell is a library, linked to those whose modules it uses."""

import re
import shlex
import sys
from typing import Any, NoReturn

from cufc.api import loading
from cufc.api.generics import Generic
from cufc.api.kernels import Kernel
from cufc.api.modules import Library, Module
from cufc.api.turns import JointTurn
from cufc.diagnostics import CompileError, Diagnostic, Location

# A USE that these miss is a compile error, since the cell is then given no such module.
_COMMENT_OR_CONTINUATION = re.compile(r"&\s*(?:!.*\s*)*&?|![^$@].*")
_USE = re.compile(r"\b(?:use\b\s*(?:,\s*non_intrinsic\s*)?:*|submodule\s*\()\s*(\w+)")
_MODULE = re.compile(r"(?:^|;)\s*module\s+(\w+)\s*(?:$|;)", re.M)
_SOURCE = re.compile(r"^/.*/source\.cuf(?=:)", re.M)


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext cufc` calls this."""
    notebook = _Notebook()

    def cufc(line: str, cell: str) -> None:
        """Compiles the cell with the flags on its first line, and defines its modules."""
        try:
            library = notebook.run(cell, shlex.split(line))
        except CompileError as error:
            error.args = (_SOURCE.sub("cell", str(error)),)
            raise
        shell.push(
            {name: getattr(library, name) for name in dir(library) if hasattr(library, name)}
        )

    shell.register_magic_function(cufc, "cell")


class _Notebook:
    def __init__(self) -> None:
        self._homes: dict[str, Library] = {}  # of each module or procedure, the last to define it
        self._working: set[Library] = set()  # earlier runs of a cell too
        self._retired: dict[Library, str] = {}  # with the module whose change did that

    def run(self, cell: str, flags: list[str]) -> Library:
        text = _COMMENT_OR_CONTINUATION.sub("", cell.lower())
        named = set(_USE.findall(text)) - set(_MODULE.findall(text))
        used = [self._usable_home_of(name) for name in sorted(named & self._homes.keys())]
        # The magic has the cell's first line.
        library = loading.compile("\n" + cell, flags=flags, uses=used)
        self._homes |= dict.fromkeys(dir(library), library)
        self._working.add(library)
        for other in list(self._working):
            if replaced := [name for each in other._uses for name in self._replaced_in(each)]:
                self._retire(other, replaced[0])
        return library

    def _replaced_in(self, library: Library) -> list[str]:
        return [name for name in library._described["modules"] if self._homes[name] is not library]

    def _usable_home_of(self, name: str) -> Library:
        home = self._homes[name]
        if cause := self._retired.get(home) or next(iter(self._replaced_in(home)), None):
            raise CompileError([Diagnostic(Location("cufc", 0), _out_of_date([name], cause))])
        return home

    def _retire(self, library: Library, replaced: str) -> None:
        """It would go on with the old module's code and variables, while Python sees the new."""
        names = dir(library)
        message = _out_of_date(names, replaced)
        if any(self._homes[name] is library for name in names):
            print(f"cufc: {message}", file=sys.stderr)
        self._working.remove(library)
        self._retired[library] = replaced
        loading.forget(library)
        assert isinstance(library._turn, JointTurn)
        library._turn.refusal = message
        _refuse_all_use(library, message)


def _out_of_date(names: list[str], replaced: str) -> str:
    return (
        f"the cell of {', '.join(names)} was compiled with an earlier version of {replaced}; "
        "run that cell again"
    )


def _refuse_all_use(member: object, message: str) -> None:
    """Even through the references that Python already has."""

    def refuse(_: object, key: object = None, *rest: object) -> NoReturn:
        if isinstance(key, str) and key.startswith("_"):  # IPython looks for such names
            raise AttributeError(key)
        raise RuntimeError(message)

    if isinstance(member, Kernel):
        refused = ["__getitem__", "forall", "_bind"]
        # A launcher that was kept then takes the slowest way, which binds its arguments.
        member._is_simple = False
        if member._plan:
            member._plan.is_withdrawn = True
    elif isinstance(member, Generic):
        refused = ["__getitem__"]
        for specific in member._specifics:
            _refuse_all_use(specific, message)
    elif isinstance(member, Module):
        refused = ["__getattr__", "__setattr__"]
        for inner in member._made.values():
            _refuse_all_use(inner, message)
        for name in [name for name in vars(member) if not name.startswith("_")]:
            del vars(member)[name]
    else:
        return
    outdated = type(type(member).__name__, (type(member),), dict.fromkeys(refused, refuse))
    object.__setattr__(member, "__class__", outdated)
