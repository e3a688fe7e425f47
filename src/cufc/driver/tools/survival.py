"""How a library for Python is built, so that its failures can become exceptions."""

import re

from cufc.driver.options import Options

# runtime/python/ stands in for these of libgfortran.
_OF_GFORTRAN = (
    "stop_string", "stop_numeric", "error_stop_string", "error_stop_numeric", "runtime_error",
    "runtime_error_at", "os_error_at", "exit_i4", "exit_i8", "abort", "random_seed_i4",
    "random_seed_i8", "st_read", "st_read_done", "st_write", "st_write_done", "st_open", "st_close",
    "st_inquire", "st_rewind", "st_backspace", "st_endfile", "st_flush", "st_wait_async",
    "transfer_derived", "st_set_nml_dtio_var", "generate_error",
)  # fmt: skip
# And runtime/optional/python_teams.cpp for these of libgomp.
_OF_OPENMP = (
    "parallel", "parallel_sections", "parallel_loop_maybe_nonmonotonic_runtime",
    *(f"parallel_loop_{order}{schedule}"
      for order in ("", "nonmonotonic_") for schedule in ("dynamic", "guided", "runtime")),
    "barrier", "loop_end", "sections_end",
)  # fmt: skip
# And runtime/optional/python_criticals.cpp for these.
_OF_CRITICAL = ("start", "end", "name_start", "name_end")
# With these, a thread that left its region could keep the others waiting, or leave work behind.
_NEEDS_WHOLE_TEAM = re.compile(
    rb"GOMP_(ordered|doacross|task\0|taskloop|cancel|single_copy)|omp_(set|test)_(nest_)?lock"
)


def prepare(options: Options) -> None:
    # An inlined MATMUL checks no shapes. The user's own flags come later, and so prevail.
    options.flags.insert(0, "-finline-matmul-limit=0")
    options.gpu.nvrtc_flags["python"] = "-DCUFC_FOR_PYTHON"
    options.is_for_python = True


def wrapped_for(objects: list[bytes]) -> list[str]:
    """The symbols that the link of these objects wraps."""
    wrapped = [f"_gfortran_{name}" for name in _OF_GFORTRAN]
    wrapped += [f"GOMP_critical_{name}" for name in _OF_CRITICAL]
    if any(map(_NEEDS_WHOLE_TEAM.search, objects)):
        return wrapped
    return wrapped + [f"GOMP_{name}" for name in _OF_OPENMP]
