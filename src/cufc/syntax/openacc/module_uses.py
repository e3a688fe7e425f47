"""Makes every way to ask for OpenACC's routines a plain USE, in its place.

gfortran has an intrinsic module and a header of the same names, which are for its own runtime.
"""

import re

from cufc.syntax.classify import classify
from cufc.syntax.declarations import parse_use
from cufc.syntax.kinds import Kind
from cufc.syntax.statement import Statement
from cufc.syntax.structure import Construct, Node

_HEADER = "openacc_lib.h"
_NATURE = re.compile(r",\s*intrinsic\b", re.I)


def mend(nodes: list[Node]) -> None:
    for at, node in enumerate(nodes):
        if isinstance(node, Construct):
            for part in node.parts:
                mend(part.body)
        elif node.kind is Kind.USE and parse_use(node).module.name == "openacc":
            if node.location.file.endswith(_HEADER):
                nodes.insert(0, nodes.pop(at))
            elif _NATURE.search(node.text):
                text = _NATURE.sub(lambda found: " " * len(found[0]), node.text, 1)
                nodes[at] = plain = Statement(text, node.segments)
                classify(plain)
