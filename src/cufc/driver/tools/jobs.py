"""Runs the compilers of device code side by side, on the processors that are free for them.

A build tool may be running other commands, and few tell how many. So, like `make -l`, cufc starts
further jobs only while the machine has idle processors. No output depends on their number.
"""

import os
import re
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from cufc.driver.errors import BuildError

_WHATEVER_THE_LOAD = 2  # one for each device
_KILOBYTES_OF_A_JOB = 500_000
_SECONDS_BETWEEN_LOOKS = 0.2

_changed = threading.Condition()
_running = 0


def most() -> int:
    if given := os.environ.get("CUFC_JOBS"):
        if not re.fullmatch(r"[1-9]\d{0,3}", given, re.ASCII):
            raise BuildError(f"CUFC_JOBS is '{given}', which is not a number from 1 to 9999")
        return int(given)
    limits = [len(os.sched_getaffinity(0))]
    if of_make := re.search(r"(?:^| )-j([1-9]\d{0,3})\b", os.environ.get("MAKEFLAGS", "")):
        limits.append(max(int(of_make[1]), _WHATEVER_THE_LOAD))
    with suppress(OSError, ValueError):  # a container's share, unless that is "max"
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        limits.append(-(-quota // period))
    with suppress(OSError, ValueError):  # and of memory, which /proc does not tell
        kilobytes = int(Path("/sys/fs/cgroup/memory.max").read_text()) // 1000
        limits.append(max(kilobytes // _KILOBYTES_OF_A_JOB, _WHATEVER_THE_LOAD))
    return min(limits)


@contextmanager
def pool() -> Iterator[ThreadPoolExecutor]:
    """After a failure, work that has not started is dropped."""
    threads = ThreadPoolExecutor(most())
    try:
        yield threads
    finally:
        threads.shutdown(cancel_futures=True)


@contextmanager
def turn() -> Iterator[None]:
    """Around the work of one compiler."""
    global _running
    limit = most()
    with _changed:
        while _running >= limit or (_running >= _WHATEVER_THE_LOAD and _is_machine_full()):
            _changed.wait(_SECONDS_BETWEEN_LOOKS)
        _running += 1
    try:
        yield
    finally:
        with _changed:
            _running -= 1
            _changed.notify()


def _is_machine_full() -> bool:
    with suppress(OSError, ValueError, IndexError):
        runnable = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[0])
        free = int(Path("/proc/meminfo").read_text().partition("MemAvailable:")[2].split()[0])
        # This thread is among the runnable, and the running jobs may have yet to grow.
        return runnable > (os.cpu_count() or 1) or free < (_running + 1) * _KILOBYTES_OF_A_JOB
    return False
