"""Chooses the class of a dummy or a result, by the form that the compiler gave it."""

import ctypes
from typing import Any

from cufc.api.addresses import Address
from cufc.api.arguments import AnyRank, Data, KernelHolder, Scalar
from cufc.api.callbacks import Callback
from cufc.api.dummies import Dummy
from cufc.api.holders import Holder
from cufc.api.objects.dummies import KernelObject, ObjectDummy
from cufc.api.objects.holders import HeldObjectDummy, ObjectResult
from cufc.api.objects.received import ReceivedObject
from cufc.api.received import ReceivedArray
from cufc.api.results import ArrayResult
from cufc.api.strings import Strings, Text


def dummy_of(described: dict[str, Any], procedure: str, library: ctypes.CDLL) -> Dummy:
    match described["form"]:
        case "scalar":
            return Scalar(described, procedure)
        case "data":
            return Data(described, procedure)
        case "any rank":
            return AnyRank(described, procedure)
        case "address":
            return Address(described, procedure)
        case "text":
            return Text(described, procedure, library)
        case "object":
            return ObjectDummy(described, procedure, library)
        case "object of kernel":
            return KernelObject(described, procedure, library)
        case "held object":
            return HeldObjectDummy(described, procedure, library)
        case "object result":
            return ObjectResult(described, procedure, library)
        case "strings":
            return Strings(described, procedure, library)
        case "holder":
            return Holder(described, procedure, library)
        case "kernel holder":
            return KernelHolder(described, procedure)
        case "array result":
            return ArrayResult(described, procedure, library)
        case "procedure":
            return Callback(described, procedure, library, _received_by_python)
    raise NotImplementedError(described["form"])


def _received_by_python(described: dict[str, Any], procedure: str, library: ctypes.CDLL) -> Dummy:
    if described["form"] in ("data", "any rank"):
        return ReceivedArray(described, procedure, library)
    if described["form"] in ("object", "object result"):
        return ReceivedObject(described, procedure, library)
    return dummy_of(described, procedure, library)
