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
# And runtime/optional/python_*.cpp for these of libgomp. The first begin regions and tasks.
_OF_REGIONS = (
    "parallel", "parallel_sections", "parallel_loop_maybe_nonmonotonic_runtime",
    *(f"parallel_loop_{order}{schedule}"
      for order in ("", "nonmonotonic_") for schedule in ("dynamic", "guided", "runtime")),
    "teams_reg", "target_ext", "task", "taskloop",
)  # fmt: skip
_OF_WAITS = (
    *(name + way for name in ("barrier", "loop_end", "sections_end") for way in ("", "_cancel")),
    *(f"critical_{name}{side}" for name in ("", "name_") for side in ("start", "end")),
    *(f"loop_ordered_{schedule}_{step}"
      for schedule in ("static", "dynamic", "guided", "runtime") for step in ("start", "next")),
    "atomic_start", "atomic_end", "single_copy_start", "single_copy_end",
    "taskwait", "taskwait_depend", "taskgroup_start", "taskgroup_end",
)  # fmt: skip
_OF_LOCKS = tuple(
    f"omp_{verb}_{lock}_" for verb in ("set", "unset", "test") for lock in ("lock", "nest_lock")
)
# With these, a thread that left its region could keep the others waiting: loops with dependences,
# reductions over tasks, detached tasks, and forms of ORDERED and locks that only C or rare clauses
# lead to.
_NEEDS_WHOLE_TEAM = re.compile(
    rb"GOMP_(doacross|task_reduction|taskgroup_reduction|parallel_reductions|workshare_task"
    rb"|taskloop_ull|loop_ordered_start|loop_ull_ordered)"
    rb"|omp_fulfill_event|omp_(set|test)_(nest_)?lock\0"
)


def prepare(options: Options) -> None:
    # An inlined MATMUL checks no shapes. The user's own flags come later, and so prevail.
    options.flags.insert(0, "-finline-matmul-limit=0")
    options.gpu.nvrtc_flags["python"] = "-DCUFC_FOR_PYTHON"
    options.is_for_python = True


def wrapped_for(objects: list[bytes]) -> list[str]:
    """The symbols that the link of these objects wraps."""
    wrapped = [f"_gfortran_{name}" for name in _OF_GFORTRAN]
    wrapped += [*(f"GOMP_{name}" for name in _OF_WAITS), *_OF_LOCKS]
    if any(map(_NEEDS_WHOLE_TEAM.search, objects)):
        return wrapped
    return wrapped + [f"GOMP_{name}" for name in _OF_REGIONS]
