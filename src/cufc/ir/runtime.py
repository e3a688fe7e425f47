"""Every routine of the runtime that generated host code calls, declared once.

runtime/fortran/interfaces/ holds their interfaces. A routine that takes a `HOLDER` or `STORAGE` has
none there: it gets the variable's own descriptor or address, so the back end declares it for each
type.
"""

from dataclasses import dataclass
from enum import Enum


class Takes(Enum):
    """What the argument of a parameter is, in words that fit the verifier's message."""

    VALUE = "an expression"  # of the very type that the interface has
    INTEGER = "an integer expression"  # of any kind
    FLAG = "a truth value"
    TEXT = "text"  # becomes a C string
    DATA = "data"
    HOLDER = "an allocatable or pointer of known type"
    STORAGE = "a contiguous variable of known type"


@dataclass(frozen=True, repr=False)
class Parameter:
    name: str
    takes: Takes
    is_optional: bool = False


@dataclass(frozen=True, repr=False)
class Routine:
    name: str
    parameters: tuple[Parameter, ...]
    is_function: bool

    @property
    def is_declared_at_call(self) -> bool:
        return any(each.takes in (Takes.HOLDER, Takes.STORAGE) for each in self.parameters)

    @property
    def for_objects(self) -> "Routine":
        """Its twin for types with procedures, which gfortran cannot pass as type(*)."""
        return ROUTINES[f"{self.name}_objects"]


ROUTINES: dict[str, Routine] = {}
_VALUE, _INTEGER, _FLAG, _TEXT, _DATA, _HOLDER, _STORAGE = Takes


def _declare(name: str, is_function: bool, optional: str, parameters: dict[str, Takes]) -> Routine:
    listed = (
        Parameter(key.rstrip("_"), takes, key in optional.split())
        for key, takes in parameters.items()
    )
    ROUTINES[name] = Routine(name, tuple(listed), is_function)
    return ROUTINES[name]


def _subroutine(name: str, /, optional: str = "", **parameters: Takes) -> Routine:
    return _declare(name, False, optional, parameters)


def _function(name: str, /, optional: str = "", **parameters: Takes) -> Routine:
    return _declare(name, True, optional, parameters)


def _with_twin(routine: Routine) -> Routine:
    name = f"{routine.name}_objects"
    ROUTINES[name] = Routine(name, routine.parameters, routine.is_function)
    return routine


# fmt: off
# Order
WAIT = _subroutine("cufc_wait")
WAIT_FOR = _subroutine("cufc_wait_for", stream=_INTEGER)
WAIT_FOR_DEVICE = _subroutine("cufc_wait_for_device")
WAITS = (WAIT, WAIT_FOR, WAIT_FOR_DEVICE)
AWAIT_STORES = _subroutine("cufc_await_stores", sorts=_INTEGER)  # as data_sorts.py has them
AT_LINE = _subroutine("cufc_at_line", where=_TEXT)  # for the profiler
REFRESH_CONSTANT = _subroutine("cufc_refresh_constant", address=_VALUE)
BEFORE_MPI = _subroutine("cufc_before_mpi_call", name=_TEXT, has_constant=_FLAG, where=_TEXT)

# Runs of launches
HOLD = _subroutine("cufc_hold")
RELEASE_RUN = _subroutine("cufc_release_run")
ENTER_PROCEDURE = _subroutine("cufc_enter_procedure")
LEAVE_PROCEDURE = _subroutine("cufc_leave_procedure")  # releases, unless it was entered holding
# Between these two, a launch that gives the host results may wait for a partner to fuse with.
DEFER_RESULTS = _subroutine("cufc_defer_results")
COLLECT_RESULTS = _subroutine("cufc_collect_results")
BEFORE_HOST_ACCESS = _subroutine("cufc_before_host_access")  # to data that may be managed
BEFORE_ACCESS_TO = _subroutine("cufc_before_access_to", address=_INTEGER)
NOTE_SHARED_MEMORY = _subroutine("cufc_note_shared_memory")  # such as behind deviceptr
# cudaDeviceSynchronize and cudaStreamSynchronize, where nothing reads their status
OWE_DEVICE_WAIT = _subroutine("cufc_owe_device_wait")
OWE_STREAM_WAIT = _subroutine("cufc_owe_stream_wait", stream=_INTEGER, optional="stream")

# The queues of directives
BEGIN_IN_QUEUE = _subroutine("cufc_begin_in_queue", queue=_INTEGER, stream=_VALUE, where=_TEXT)
END_IN_QUEUE = _subroutine("cufc_end_in_queue", queue=_INTEGER, stream=_VALUE, where=_TEXT)
WAIT_FOR_QUEUE = _subroutine(
    "cufc_wait_for_queue", waiting=_INTEGER, where=_TEXT, awaited=_INTEGER, device=_INTEGER,
    optional="awaited device",
)
CONTROL_DEVICES = _subroutine(
    "cufc_control_devices", action=_INTEGER, type=_INTEGER, where=_TEXT, number=_INTEGER,
    optional="number",
)
SET_DEFAULT_QUEUE = _subroutine("cufc_set_default_queue", queue=_INTEGER, where=_TEXT)
BEGIN_TASK = _subroutine(
    "cufc_begin_task", device=_VALUE, stream=_VALUE, holds=_VALUE, is_deferred=_FLAG,
    listed=_VALUE, count=_INTEGER, where=_TEXT, number=_INTEGER, optional="number",
)
RESUME_TASK = _subroutine("cufc_resume_task", device=_VALUE, stream=_VALUE, where=_TEXT)
END_TASK = _subroutine("cufc_end_task", where=_TEXT)
AWAIT_TASKS = _subroutine("cufc_await_tasks", listed=_VALUE, count=_INTEGER, where=_TEXT)

# The device's addresses of host data
MEND_DESCRIPTION = _subroutine("cufc_mend_description", array=_VALUE, flags=_INTEGER)
FIND_ON_DEVICE = _subroutine(
    "cufc_find_on_device", array=_VALUE, flags=_INTEGER, name=_TEXT, where=_TEXT, part=_VALUE,
    optional="part",
)
POINT_AT = _subroutine("cufc_point_at", pointer=_HOLDER, array=_VALUE, type=_INTEGER)

# The data clauses of directives
OPEN_SCOPE = _subroutine(
    "cufc_open_scope", scope=_VALUE, stream=_INTEGER, is_async=_FLAG, where=_TEXT
)
OPEN_SCOPE_IN_PURE = _subroutine(
    "cufc_open_scope_in_pure", scope=_VALUE, stream=_INTEGER, is_async=_FLAG, where=_TEXT
)
CHOOSE_WORDING = _subroutine("cufc_choose_wording", model=_INTEGER)
ADD_CLAUSE = _subroutine(
    "cufc_add_clause", scope=_VALUE, data=_VALUE, flags=_VALUE, name=_TEXT, pointers=_TEXT,
    parent=_VALUE, offset_and_bytes=_VALUE, optional="pointers parent offset_and_bytes",
)
DESCRIBE = _subroutine("cufc_describe", array=_VALUE, data=_DATA, lower=_VALUE, optional="lower")
MEND_SPACING = _with_twin(_subroutine(
    "cufc_mend_spacing", array=_VALUE, first=_VALUE, last=_VALUE, is_contiguous=_FLAG
))
TAKE_SECTION = _subroutine("cufc_take_section", array=_VALUE, triplets=_VALUE)
DESCRIPTION = _function("cufc_description", data=_DATA)
SECTION = _function(
    "cufc_section",
    optional="triplets kept",
    whole=_DATA,
    lower=_VALUE,
    is_contiguous=_FLAG,
    triplets=_VALUE,
    kept=_VALUE,
)
NOTE_TYPE = _subroutine("cufc_note_type", mold=_VALUE, fields=_TEXT)
USE_DYNAMIC_TYPE = _subroutine(
    "cufc_use_dynamic_type", scope=_VALUE, element=_VALUE, declared_bytes=_VALUE
)
FORGET_LOCAL = _subroutine("cufc_forget_local", start=_INTEGER, bytes=_INTEGER)
SET_ELEMENT_BYTES = _subroutine("cufc_set_element_bytes", array=_VALUE, bytes=_INTEGER)
ENTER_SCOPE = _subroutine("cufc_enter_scope", scope=_VALUE)
CLOSE_SCOPE = _subroutine("cufc_close_scope", scope=_VALUE)
ENTER_DATA = _subroutine("cufc_enter_data", scope=_VALUE)
EXIT_DATA = _subroutine("cufc_exit_data", scope=_VALUE)
UPDATE_DATA = _subroutine("cufc_update_data", scope=_VALUE)
UPDATE_OBJECTS = _subroutine("cufc_update_objects", scope=_VALUE)

# The data that directives among declarations map
DECLARE_DATA = _subroutine(
    "cufc_declare_data", first=_VALUE, last=_VALUE, flags=_VALUE, is_at_start=_FLAG, name=_TEXT,
    where=_TEXT,
)
FOLLOW_ALLOCATION = _subroutine(
    "cufc_follow_allocation", variable=_HOLDER, rank=_INTEGER, element_bytes=_INTEGER,
    lasts=_INTEGER, name=_TEXT, where=_TEXT,
)
BEGIN_DECLARATIONS = _subroutine("cufc_begin_declarations", scope=_VALUE, where=_TEXT)
END_DECLARATIONS = _subroutine("cufc_end_declarations", where=_TEXT)

# Memory
ALLOCATE = _subroutine(
    "cufc_allocate", new=_VALUE, is_allocated=_VALUE, allocator=_VALUE, element_bytes=_VALUE,
    rank=_VALUE, lower=_VALUE, upper=_VALUE, where=_TEXT, stream=_INTEGER, status=_VALUE,
    optional="stream status",
)
NOTE_LOCAL = _subroutine("cufc_note_local", new=_VALUE)
EXPLAIN = _subroutine("cufc_explain", message=_VALUE)
MIGRATE = _subroutine("cufc_rehome", array=_VALUE, allocator=_VALUE, where=_TEXT)
RESIZE_ELEMENTS = _subroutine("cufc_resize_elements", packed=_VALUE, total_bytes=_VALUE)
STATIC_ADDRESS = _function(
    "cufc_static_address", shadow=_VALUE, bytes=_VALUE, is_constant=_FLAG, is_initialized=_FLAG
)
ADDRESS_OF = _function("cufc_address_of", data=_DATA)

# What an exception to Python frees. The names of the dummies must hide no type of the user's.
NOTE_OWNED = _subroutine("cufc_note_owned", cufc_array=_STORAGE)
WATCH_ALLOCATABLE = _subroutine(
    "cufc_watch_allocatable", cufc_variable=_HOLDER, cufc_bytes=_INTEGER, cufc_plan=_TEXT
)
WATCH_OBJECTS = _subroutine(
    "cufc_watch_objects",
    cufc_variable=_STORAGE, cufc_count=_INTEGER, cufc_bytes=_INTEGER, cufc_plan=_TEXT,
)
WATCH_COPY = _subroutine("cufc_watch_copy")  # meanwhile, an object may share its components
UNWATCH = _subroutine("cufc_unwatch", count=_INTEGER)

# Descriptors
ADOPT = {
    what: _subroutine(f"cufc_adopt_{what}", variable=_HOLDER, other=_VALUE)
    for what in ("scalar", "integer", "real", "complex", "logical", "character", "type")
}
FORGET = _subroutine("cufc_forget", variable=_HOLDER)
RELEASE = _subroutine("cufc_release", variable=_HOLDER)
EXPOSE = _subroutine("cufc_expose", variable=_HOLDER, other=_VALUE)
LEND = _subroutine("cufc_lend", variable=_HOLDER, pointer=_HOLDER)
START_AT = _subroutine("cufc_start_at", pointer=_HOLDER, address=_INTEGER)
MALLOC_ARRAY = _function(
    "cufc_malloc_array", array=_HOLDER, count=_INTEGER, bytes=_INTEGER, allocator=_INTEGER
)
FREE_ARRAY = _function("cufc_free_array", array=_HOLDER)
CAPTURE = _with_twin(
    _subroutine("cufc_capture", captured=_VALUE, data=_DATA, lower=_VALUE, optional="lower")
)

# Copies
TRANSFER = _with_twin(_subroutine(
    "cufc_transfer", to=_VALUE, to_spacing=_VALUE, from_=_VALUE, from_spacing=_VALUE,
    where=_TEXT,
))
ASSIGN = _with_twin(_subroutine(
    "cufc_assign", new=_VALUE, from_=_VALUE, spacing=_VALUE, allocator=_VALUE, rank=_VALUE,
    where=_TEXT, lower=_VALUE, optional="lower",
))
COPY_BYTES = _subroutine("cufc_copy_bytes", to=_DATA, from_=_DATA)
SWAP_BYTES = _subroutine("cufc_swap_bytes", one=_DATA, other=_DATA)
ALLOCATE_BYTES = _subroutine("cufc_allocate_bytes", pointer=_HOLDER, bytes=_INTEGER)
SET_DEFAULTS = _subroutine("cufc_set_defaults", object=_DATA)
FREE_BYTES = _subroutine("cufc_free_bytes", object=_DATA)

# Launches and reductions
CONFIGURE = _subroutine(
    "cufc_configure", grid=_VALUE, block=_VALUE, shared_bytes=_INTEGER, stream=_INTEGER,
    where=_TEXT,
)
CHECK_LAUNCHED = _subroutine("cufc_check_launched", kernel=_TEXT, where=_TEXT)
GIVEN_STREAM = _function("cufc_given_stream", stream=_INTEGER)
EXTENTS = _function("cufc_extents", x=_VALUE)
TRIPS = _function("cufc_trips", start=_INTEGER, stop=_INTEGER, step=_INTEGER)
REDUCE = _function(
    "cufc_reduce", array=_DATA, reducer=_VALUE, where=_TEXT, stream=_INTEGER, optional="stream"
)
LOCATE = _function(
    "cufc_locate", array=_DATA, reducer=_VALUE, where=_TEXT, stream=_INTEGER, back=_VALUE,
    optional="stream back",
)

# Device data in host code
FETCH = _function("cufc_fetch", address=_VALUE, bytes=_INTEGER, where=_TEXT)
STORES_DISTURB = _function("cufc_stores_disturb", target=_DATA, operand=_DATA, is_in_step=_FLAG)
JOIN_STREAMS = _subroutine("cufc_join_streams", array=_DATA, is_after_kernel=_FLAG)
SHARE_OUT = _subroutine("cufc_share_out", iterations=_INTEGER, bytes=_INTEGER, sharing=_VALUE)

# Dummy arrays that are taken for managed
STAGE_ARRAY = _subroutine("cufc_stage_array", array=_VALUE, can_move=_FLAG)
BEGIN_STAGING = _subroutine("cufc_begin_staging", stream=_INTEGER, where=_TEXT, is_needed=_VALUE)
STAGED_ADDRESS = _function("cufc_staged_address", original=_INTEGER)
END_STAGING = _subroutine("cufc_end_staging")

# Mapped data in regions
FIND_COPIES = _function(
    "cufc_find_copies", captured=_VALUE, count=_INTEGER, uses=_VALUE, scope=_INTEGER
)
MAP_CAPTURES = _subroutine(
    "cufc_map_captures", captured=_VALUE, count=_INTEGER, uses=_VALUE, sections=_VALUE, texts=_TEXT,
    scope=_INTEGER, where=_TEXT,
)
CURRENT_VALUE = _function(
    "cufc_current_value", data=_DATA, bytes=_INTEGER, doubts=_INTEGER, stream=_INTEGER, where=_TEXT
)
REQUIRE_HOSTS_TARGET = _subroutine(
    "cufc_require_hosts_target", address=_INTEGER, bytes=_INTEGER, name=_TEXT, stream=_INTEGER,
    where=_TEXT,
)
DEVICE_ADDRESS = _function("cufc_device_address", address=_INTEGER, where=_TEXT)
IS_MAPPED = _function("cufc_is_mapped", data=_DATA)
DEFAULT_STREAM = _function("cufc_default_stream")

# Loops that the host may run in the device's place
NAME_LOOP_DATA = _subroutine(
    "cufc_name_loop_data", data=_VALUE, traits=_INTEGER, pointers=_TEXT, optional="pointers"
)
USE_UNNAMED_DATA = _subroutine("cufc_use_unnamed_data")
NOTE_UNMANAGED_DATA = _subroutine("cufc_note_unmanaged_data")
IS_OUT_OF_REACH = _function(
    "cufc_is_out_of_reach", data=_VALUE, must_be_managed=_FLAG, pointers=_TEXT
)
MAY_STAY = _subroutine("cufc_may_stay", line=_INTEGER, may_stay=_VALUE)
CHOOSE_HOST = _subroutine(
    "cufc_choose_host", reason=_INTEGER, line=_INTEGER, where=_TEXT, stays=_VALUE
)
END_ON_HOST = _subroutine("cufc_end_on_host", where=_TEXT)
IS_UNLINKED = _function("cufc_is_unlinked", where=_TEXT)

# Addresses
C_PTR = _function("cufc_c_ptr", address=_VALUE)
C_DEVPTR = _function("cufc_c_devptr", address=_VALUE)
BOXED = _function("cufc_boxed", address=_VALUE)

# Fortran's own, under names that the user's cannot hide
C_F_POINTER = _subroutine(
    "cufc_c_f_pointer", cptr=_VALUE, fptr=_DATA, shape=_VALUE, optional="shape"
)
MOVE_ALLOC = _subroutine("cufc_move_alloc", from_=_DATA, to=_DATA)

# For --sanitize
NAME_MEMORY = _subroutine(
    "cufc_name_memory", address=_VALUE, element_bytes=_VALUE, rank=_VALUE, bounds=_VALUE, name=_TEXT
)
NAME_OPERANDS = _subroutine("cufc_name_operands", destination=_TEXT, source=_TEXT)
NAME_DESTINATION = _subroutine("cufc_name_destination", array=_DATA, lower=_VALUE, name=_TEXT)
NAME_MAPPED = _subroutine("cufc_name_mapped", array=_DATA, lower=_VALUE, name=_TEXT)
BOUND_COPY = _function(
    "cufc_bound_copy", start=_INTEGER, first=_INTEGER, bytes=_INTEGER, is_contiguous=_VALUE,
    name=_TEXT,
)
WATCH_STATUS = _subroutine("cufc_watch_status", status=_VALUE)
CHECKED_OPERAND = _subroutine("cufc_checked_operand", array=_DATA, is_written=_FLAG)
# fmt: on
