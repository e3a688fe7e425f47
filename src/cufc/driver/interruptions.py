"""Keeps track of a build's tools and temporary files, so that a signal leaves none behind.

The handler cleans up and exits by itself. An exception could arrive between the making of a thing
and the `try` that removes it, and would have to wait for NVRTC, which nothing can interrupt.
"""

import os
import shutil
import signal
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from cufc.driver.errors import BuildError, naming_a_full_disk

_changing = threading.Lock()  # the two sets below
_tools: set[int] = set()
_temporaries: set[Path] = set()
_handled: list[int] = []
_received: list[int] = []


def handle_signals() -> None:
    """For cufc's own processes. One that nohup has started stays deaf to a hangup."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: end(received))
            _handled.append(number)


def end(number: int) -> None:
    """Exits as for that signal: now, or as soon as the change under way is complete."""
    _received.append(number)
    _end_if_told()


def _end_if_told() -> None:
    if not (_received and _changing.acquire(blocking=False)):
        return
    for tool in _tools:
        with suppress(OSError):
            os.killpg(tool, signal.SIGKILL)
            os.waitid(os.P_PID, tool, os.WEXITED | os.WNOWAIT)
    for path in _temporaries:
        with suppress(OSError):  # under another name, no thread can add to it
            remove(path.rename(f"{path}-ended"))
    os._exit(128 + _received[0])


@contextmanager
def postponed() -> Iterator[None]:
    try:
        with _changing:
            yield
    finally:
        _end_if_told()


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def unique(prefix: Path) -> Path:
    """A process's number would not do, since containers and machines share folders."""
    return Path(f"{prefix}{os.urandom(6).hex()}")


def abandon_at_a_signal(path: Path) -> None:
    with postponed():
        _temporaries.add(path)


@contextmanager
def temporary(path: Path) -> Iterator[Path]:
    """Whatever has this name at the end is removed."""
    abandon_at_a_signal(path)
    try:
        yield path
    finally:
        with postponed(), suppress(OSError):
            _temporaries.remove(path)
            remove(path)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    from tempfile import gettempdir  # a cached run does without it

    with postponed():  # it tries the folder with a file
        parent = Path(gettempdir())
    advice = "free some space, or set TMPDIR to another folder"
    with (
        naming_a_full_disk(f"cannot write temporary files in '{parent}'", advice),
        temporary(unique(parent / "cufc-")) as folder,
    ):
        with postponed():
            folder.mkdir(0o700)
        yield folder


def run_tool(command: Sequence[str | Path], **settings: Any) -> subprocess.CompletedProcess[str]:
    """A compiler starts programs and makes files of its own, so it gets a group and a folder."""
    with scratch_folder() as scratch:
        with postponed():
            tool = subprocess.Popen(
                command,
                env=settings.pop("env", os.environ) | {"TMPDIR": str(scratch)},
                process_group=0 if _handled else None,
                restore_signals=False,  # so a limit on file size is an error, and not a crash
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                **settings,
            )
            _tools.add(tool.pid)
        try:
            printed, _ = tool.communicate()
        finally:
            tool.kill()  # if a KeyboardInterrupt has left it running
            with postponed():
                _tools.remove(tool.pid)
    if tool.returncode < 0:
        reason = signal.strsignal(-tool.returncode)
        raise BuildError(f"{Path(command[0]).name} was ended by a signal: {reason}")
    return subprocess.CompletedProcess(command, tool.returncode, os.fsdecode(printed))
