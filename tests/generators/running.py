"""Builds and runs a program of many procedures, so that a bad one hides no other."""

import io
import os
import re
import subprocess
import time
from collections import Counter
from contextlib import chdir, nullcontext, redirect_stderr
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from cufc.backends.cpu import streaming
from cufc.diagnostics import CompileError
from cufc.driver.cli.build import build
from cufc.driver.errors import BuildError
from cufc.driver.options.command_line import parse
from cufc.driver.tools import cuda, toolchain
from generators.programs import Program

KINDS = {
    "default": (),
    "r8": ("-fdefault-real-8", "-fdefault-double-8"),
    "i8": ("-fdefault-integer-8",),
}
_SECONDS_TO_RUN = 30
_LEAST_STREAMED_BYTES = 8192  # so that small arrays meet the stores of very large ones
_ERROR = re.compile(
    r"^\S*batch\.\w+:(\d+):(?:\d+:)? (?:fatal |internal compiler )?error.*", re.I | re.M
)
_LEFT_ON_HOST = re.compile(r"^.*warning: this loop runs on the host.*", re.M)
_LAUNCHES = re.compile(r"^\S+ +(launch|fused launch|batched launch) +(\d+)$", re.M)
_REPORT = re.compile(r"^seed (\d+)\n((?:(?!end$).*\n)*)(end$)?", re.M)


@dataclass(frozen=True)
class Setting:
    kinds: str = "default"
    is_optimised: bool = False
    device: str = "cpu"
    on_fibers: bool = False
    more_flags: tuple[str, ...] = ()
    is_steppable: bool = False

    @property
    def joins_launches(self):
        return "-O2" in self.more_flags and not {"--as-written", "--sanitize"} & {*self.more_flags}

    @property
    def flags(self):
        """With debugging information g++ is quick. -Og keeps teams and the passes for the CPU."""
        quick = "-O0" if self.on_fibers or self.is_steppable else "-Og"
        level = ["-O3"] if self.is_optimised else [quick, "-g1"]
        level += ["-cpu=fibers"] if self.on_fibers else []
        level += self.more_flags
        return level + ([] if self.kinds == "default" else [f"-{self.kinds}"])


@dataclass
class Failure:
    kind: str
    detail: str


class Refusal(Exception):
    """The message is the compiler's."""


class Compiler:
    """Builds `./program` in a folder, and runs it there."""

    def __init__(self, setting, folder):
        self.setting, self.folder = setting, Path(folder)
        self.folder.mkdir()
        self.launches = Counter()  # of the loops, by how each went out

    def results(self, procedures, deadline):
        """By seed, the lines that a procedure printed or its Failure. At `deadline`, some lack."""
        if not procedures or time.time() > deadline:
            return {}
        program = Program.of(procedures)
        try:
            self.build(program)
        except Refusal as refusal:
            return self._after_refusal(procedures, program, str(refusal), deadline)
        found = {}
        while len(found) < len(procedures):
            found |= self._run_from(len(found), program.seeds)
            if time.time() > deadline:
                break
        return found | self._traced(program.seeds, found)

    def _traced(self, seeds, found):
        """Failures that only a run under the profiler shows."""
        return {}

    def _after_refusal(self, procedures, program, messages, deadline):
        """Drops the procedures that the messages name. If they name none, tries each half."""
        if len(procedures) == 1:
            return {seed: Failure("compile error", messages) for seed in procedures}
        blamed = {program.seed_at(int(m[1])): m[0] for m in [*_ERROR.finditer(messages)][::-1]}
        found = {
            seed: Failure("compile error", text)
            for seed, text in blamed.items()
            if seed is not None
        }
        rest = [seed for seed in procedures if seed not in found]
        for part in [rest] if found else [rest[::2], rest[1::2]]:
            found |= self.results({seed: procedures[seed] for seed in part}, deadline)
        return found

    def _run_from(self, place, seeds, **environment):
        """Gives results up to the first procedure that does not return."""
        settings = {"CUFC_DEVICE": self.setting.device, "CUFC_GUARD": "1", "CUFC_NUM_THREADS": "3"}
        try:
            done = subprocess.run(
                ["./program", str(place)],
                cwd=self.folder,
                env=os.environ | settings | environment,
                capture_output=True,
                timeout=_SECONDS_TO_RUN,
                check=False,
            )
            output, problem = done.stdout, f"status {done.returncode}\n{_text(done.stderr)}"
            for how, count in _LAUNCHES.findall(problem):
                self.launches[how] += int(count)
        except subprocess.TimeoutExpired as timeout:
            output, problem = timeout.stdout or b"", f"no end in {_SECONDS_TO_RUN} s"
        crash = Failure("crash", problem)
        reports = _REPORT.findall(_text(output))
        found = {int(seed): text.splitlines() if end else crash for seed, text, end in reports}
        return found or {seeds[place]: crash}


def _text(output):
    return output.decode(errors="replace")


class Gfortran(Compiler):
    def build(self, program):
        (self.folder / "batch.F90").write_text(program.plain_text)
        flags = ["-w", "-ffree-line-length-none", "-fdiagnostics-plain-output", "-fmax-errors=0"]
        arguments = [*flags, *KINDS[self.setting.kinds], "batch.F90", "-o", "program"]
        done = toolchain.run("gfortran", arguments, self.folder)
        if done.returncode:
            raise Refusal(done.stdout)


class Cufc(Compiler):
    def _traced(self, seeds, found):
        traced = self._run_from(0, seeds, CUFC_TRACE="1") if self.setting.joins_launches else {}
        return {
            seed: Failure("another result under the profiler", str(result))
            for seed, result in traced.items()
            if result != found.get(seed, result) and not isinstance(found[seed], Failure)
        }

    def build(self, program):
        (self.folder / "batch.cuf").write_text(program.text)
        on_cpu = self.setting.device == "cpu"
        flags = [*self.setting.flags, *(["-gpu=cc90"] if on_cpu else [])]
        # NVRTC would take most of the time, for code that a run on the CPU never loads.
        without_nvrtc = mock.patch.object(cuda, "images_for", return_value=[])
        streams_early = mock.patch.object(streaming, "LEAST_BYTES", _LEAST_STREAMED_BYTES)
        with streams_early, chdir(self.folder), redirect_stderr(io.StringIO()) as messages:
            try:
                with without_nvrtc if on_cpu else nullcontext():
                    build(parse([*flags, "-c", "batch.cuf"]))
                build(parse([*flags, "batch.o", "-o", "program"]))
            except (BuildError, CompileError) as problem:
                raise Refusal(messages.getvalue() + str(problem)) from None
        # Such a loop would agree with gfortran, and show nothing.
        if left_on_host := _LEFT_ON_HOST.findall(messages.getvalue()):
            raise Refusal("\n".join(left_on_host).replace("warning", "error"))
