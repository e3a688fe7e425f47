"""Makes a library raise, even through the references to its members that Python already has."""

from typing import NoReturn

from cufc.api.generics import Generic
from cufc.api.kernels import Kernel
from cufc.api.modules import Library, Module
from cufc.api.procedures import Procedure
from cufc.api.turns import JointTurn


def refuse_all_use(library: Library, message: str) -> None:
    if isinstance(library._turn, JointTurn):  # which its objects' methods take too
        library._turn.refusal = message
    _withdraw(library, message)


def _withdraw(member: object, message: str) -> None:
    def refuse(_: object, key: object = None, /, *rest: object, **keywords: object) -> NoReturn:
        if isinstance(key, str) and key.startswith("_"):  # IPython looks for such names
            raise AttributeError(key)
        raise RuntimeError(message)

    if isinstance(member, Kernel):
        refused = ["__getitem__", "forall", "_bind"]
        # A launcher that was kept then takes the slowest way, which binds its arguments.
        member._is_simple = False
        if member._plan:
            member._plan.is_withdrawn = True
    elif isinstance(member, Procedure):
        refused = ["__call__"]
    elif isinstance(member, Generic):
        refused = ["__getitem__", "forall"]
        for specific in member._specifics:
            _withdraw(specific, message)
    elif isinstance(member, Module):
        refused = ["__getattr__", "__setattr__"]
        for inner in member._made.values():
            _withdraw(inner, message)
        for name in [name for name in vars(member) if not name.startswith("_")]:
            del vars(member)[name]
    else:
        return
    outdated = type(type(member).__name__, (type(member),), dict.fromkeys(refused, refuse))
    object.__setattr__(member, "__class__", outdated)
