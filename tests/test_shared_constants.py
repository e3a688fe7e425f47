"""Numbers that the compiler writes into a program, against those by which the runtime reads them.

Each side has its own copy. If they differed, both would still compile.
"""

import re

import pytest

from cufc.backends import batches
from cufc.backends.cpu.sanitizer import sites
from cufc.driver.tools.runtime import SOURCES
from cufc.ir import device, host, loans, lookups
from cufc.ir.types import DESCRIPTOR_CODES, Memory
from cufc.lowering import components
from cufc.lowering.host.directives import (
    clauses,
    data_routines,
    device_addresses,
    host_loops,
    queues,
)
from cufc.lowering.python import owned_parts
from cufc.semantics import formats
from cufc.semantics.directives import control, nodes
from cufc.transforms.fusion import batches as batch_members


def code_of(file):
    return re.sub(r"//.*|/\*.*?\*/", "", (SOURCES / file).read_text())


def plain(name):
    """The same for kCopiesIn, copies_in and COPIES_IN."""
    return re.sub("^k(?=[A-Z])|_", "", name).lower()


def enumerators(file, enum):
    (body,) = re.findall(rf"\benum (?:class )?{enum}\b[^{{;]*{{(.*?)}}", code_of(file), re.S)
    found, value = {}, -1
    for name, given in re.findall(r"(\w+)(?: = ([^,]+))?", body):
        found[plain(name)] = value = int(given) if given else value + 1
    return found


def constant(file, name):
    (value,) = re.findall(rf"\b{name} = (-?\d+)(?=[,;\n]| }})", code_of(file))
    return int(value)


# The compiler's class, the runtime's file and enum, and the members that only the compiler has.
ENUMS = [
    (clauses.Flags, "directives/present_table.h", "Flags", []),
    (components._Role, "directives/pointers.h", "Role", []),
    (control.DeviceAction, "directives/devices.h", "Action", []),
    (control.DeviceType, "directives/devices.h", "Type", ["FOREIGN"]),
    (device.Checks, "device/checks.h", "Trap", ["NONE", "BOUNDS", "POINTERS", "TRAPS", "ACCESSES"]),
    (formats.Code, "device/formats.h", "Code", []),
    (host.Spacing, "library/statements.cpp", "Spacing", []),
    (host_loops._Reason, "directives/host_loops.cpp", "Reason", ["NONE"]),
    (host_loops._Trait, "directives/host_loops.cpp", "Trait", []),
    (loans.Loan, "device/shadow.h", "Loaned", []),
    (lookups.Doubt, "directives/current_values.cpp", "Doubt", ["NONE"]),
    (lookups.Use, "directives/launches.cpp", "Use", ["NONE"]),
    (nodes.Use, "openmp/target_tasks.cpp", "Use", []),
    (owned_parts.Form, "python/owned_parts.cpp", "PartForm", []),
    (sites.Trait, "device/shadow.h", "Trait", ["NONE"]),
]
CONSTANTS = [
    (batch_members._MOST_WORDS, "runs/batch_launches.cpp", "kMostTaskArguments"),
    (batches._MOST_SLOTS, "runs/batch_launches.h", "kMostTasks"),
    (batches._MOST_THREADS, "runs/batch_launches.h", "kMostThreadsInChain"),
    (components._DEFERRED_LENGTH, "directives/pointers.h", "kDeferredLength"),
    (components._DYNAMIC_TYPE, "directives/pointers.h", "kDynamicType"),
    (data_routines._MOST_RANK, "include/cufc.h", "CUFC_MAX_RANK"),
    (DESCRIPTOR_CODES[""], "library/gfortran.h", "kNativeDerived"),
    (device_addresses._IS_ASSUMED_SIZE, "directives/device_addresses.cpp", "kIsAssumedSize"),
    (device_addresses._MAY_BE_ABSENT, "directives/device_addresses.cpp", "kMayBeAbsent"),
    (int(queues._DEFAULT), "directives/queues.h", "kDefault"),
    (int(queues._SYNCHRONOUS), "directives/queues.h", "kSynchronous"),
    (Memory.DEVICE.allocator, "include/cufc.h", "CUFC_DEVICE"),
    (Memory.MANAGED.allocator, "include/cufc.h", "CUFC_MANAGED"),
    (Memory.PINNED.allocator, "include/cufc.h", "CUFC_PINNED"),
    (Memory.UNIFIED.allocator, "include/cufc.h", "CUFC_UNIFIED"),
    (nodes.Wording.MANAGED_MEMORY, "directives/wording.h", "kManagedMemoryModel"),
    (sites._MOST_SITES.bit_length() - 1, "device/shadow.h", "kSiteBits"),
]


@pytest.mark.parametrize("ours, file, enum, unsent", ENUMS, ids=[f"{r[1]}-{r[2]}" for r in ENUMS])
def test_enum_is_the_runtimes(ours, file, enum, unsent):
    sent = {
        plain(name): each.value for name, each in ours.__members__.items() if name not in unsent
    }
    theirs = enumerators(file, enum)
    assert sent == {name: theirs.get(name) for name in sent}


@pytest.mark.parametrize("ours, file, name", CONSTANTS, ids=[row[2] for row in CONSTANTS])
def test_constant_is_the_runtimes(ours, file, name):
    assert ours == constant(file, name)


def test_openacc_module_has_the_runtimes_numbers():
    def of_fortran(name):
        return constant("fortran/cufc_openacc_control.f90", name)

    types = enumerators("directives/devices.h", "Type")
    for name in ("none", "default", "host", "not_host", "nvidia", "current"):
        assert of_fortran(f"acc_device_{name}") == types[plain(name)]
    actions = enumerators("directives/devices.h", "Action")
    for name in ("select", "start", "shut_down"):
        assert of_fortran(f"to_{name}") == actions[plain(name)]
    special = {"noval": "kDefault", "sync": "kSynchronous", "default": "kInitialDefault"}
    for name, theirs in special.items():
        assert of_fortran(f"acc_async_{name}") == constant("directives/queues.h", theirs)
