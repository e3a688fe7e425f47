"""Makes variables and targets whose names collide with none in the source."""

from dataclasses import replace

from cufc.ir import device as ir
from cufc.ir.types import Type


class Names:
    """One serves a whole function. Fortran's names are in lower case, so `_V` marks these."""

    mark = "_V"
    _count = 0

    def unique(self, name: str) -> str:
        self._count += 1
        return f"{name.partition('_V')[0]}{self.mark}{self._count}"

    def variable(self, name: str, type: Type) -> ir.Variable:
        return ir.Variable(self.unique(name), type)

    def twin(self, variable: ir.Variable) -> ir.Variable:
        return replace(variable, name=self.unique(variable.name))

    def target(self, name: str) -> ir.Target:
        return ir.Target(self.unique(name))
