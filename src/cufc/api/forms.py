"""Chooses the class of a dummy or a result, by the form that the compiler gave it."""

import ctypes
from typing import Any

from cufc.api.arguments import Data, Scalar, Text
from cufc.api.dummies import Dummy
from cufc.api.objects.dummies import HeldObjectDummy, ObjectDummy, ObjectResult


def dummy_of(described: dict[str, Any], procedure: str, library: ctypes.CDLL) -> Dummy:
    match described["form"]:
        case "scalar":
            return Scalar(described, procedure)
        case "data":
            return Data(described, procedure)
        case "text":
            return Text(described, procedure)
        case "object":
            return ObjectDummy(described, procedure, library)
        case "held object":
            return HeldObjectDummy(described, procedure, library)
        case "object result":
            return ObjectResult(described, procedure, library)
    raise NotImplementedError(described["form"])
