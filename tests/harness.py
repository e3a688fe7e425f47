"""Runs the compiler and its programs as a user would."""

import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from warm_compiler import SECONDS

from cufc.driver.tools import cuda

TESTS = Path(__file__).parent


@cache
def has_gpu():
    return bool(cuda.gpus())


def architecture_flags():
    """Without a GPU, its code is still compiled, but for one architecture only."""
    return [] if has_gpu() else ["-gpu=cc90"]


def thorough(*values, id=None):
    """A case of a test that only `make thorough` runs."""
    return pytest.param(*values, id=id, marks=pytest.mark.thorough)


def compiler_wrapper(folder):
    """A program that runs this checkout's cufc, for tools that take a compiler's name."""
    path = folder.path / "cufc"
    path.write_text(f'#!/bin/sh\nexec {shlex.join(folder.compiler.command)} "$@"\n')
    path.chmod(0o755)
    return str(path)


@dataclass
class Folder:
    """A place to build in."""

    path: Path
    compiler = None  # a WarmCompiler, while pytest runs

    def write(self, name, text):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    def call(self, *command, **environment):
        return subprocess.run(
            command,
            cwd=self.path,
            env=os.environ | {name: str(value) for name, value in environment.items()},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=SECONDS,
            check=False,
        )

    def cufc(self, *arguments, **environment):
        """In most environments of its own, the command starts as it would from a shell."""
        if self.compiler and self.compiler.can_serve(environment):
            done = self.compiler.run(arguments, self.path, environment)
        else:
            done = self.call(sys.executable, "-m", "cufc", *arguments, **environment)
        assert "Traceback" not in done.stderr and "failed inside" not in done.stderr, done.stderr
        return done

    def build(self, *arguments, output="program"):
        done = self.cufc(*architecture_flags(), *arguments, "-o", output)
        assert done.returncode == 0, done.stderr
        return self.path / output

    def run(self, program, device, **environment):
        """Device memory is guarded, so a missed rewrite faults on the CPU too."""
        return self.call(program, **{"CUFC_DEVICE": device, "CUFC_GUARD": 1} | environment)

    def output_of(self, program, device, **environment):
        done = self.run(program, device, **environment)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


# The cache keeps a build for each working folder. A Python that starts here finds pytest's builds.
HERE = Folder(Path.cwd())
