"""Fuzzes one target with atheris: python -m fuzz TARGET MINUTES FOLDER

It goes on after a fault, and keeps the shortest input for each in FOLDER/TARGET/faults.
"""

import random
import resource
import signal
import sys
import tempfile
import traceback
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["cufc"]):
    from builtin_modules import load_builtin_modules_once
    from fuzz.targets import TARGETS

SECONDS_OF_A_HANG = 30  # of the processor; instrumented code is several times slower
MEMORY_BYTES = 2 << 30
FRAMES = 5000  # inputs are short, so only endless recursion goes deeper


class Hang(BaseException):
    pass


def hang(*_):
    raise Hang


def record(problem, data, faults):
    frames = traceback.extract_tb(problem.__traceback__)
    ours = [frame for frame in frames if "/cufc/" in frame.filename] or frames
    name = f"{type(problem).__name__}-{Path(ours[-1].filename).stem}-{ours[-1].lineno}"
    if not (faults / name).exists() or len(data) < (faults / name).stat().st_size:
        (faults / name).write_bytes(data)
        report = "".join(traceback.format_exception(problem, limit=-12))
        (faults / f"{name}.txt").write_text(report, errors="replace")


def fuzz(name, minutes, folder):
    corpus, faults = (Path(folder, name, part) for part in ("corpus", "faults"))
    for made in (corpus, faults):
        made.mkdir(parents=True, exist_ok=True)
    load_builtin_modules_once()
    target = TARGETS[name](Path(tempfile.mkdtemp(prefix="scratch-", dir=corpus.parent)))
    for earlier in faults.iterdir():  # tried again, and recorded again unless it is mended
        earlier.unlink() if earlier.suffix else earlier.rename(corpus / earlier.name)
    for number, seed in enumerate(target.seeds):
        (corpus / f"seed-{number}").write_bytes(seed)

    def test(data):
        signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS_OF_A_HANG)
        try:
            target.is_accepted(data)
        except (Exception, Hang) as problem:
            record(problem, data, faults)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    def mutate(data, size, seed):
        return target.mutated(data, random.Random(seed))[:size]

    sys.setrecursionlimit(FRAMES)
    signal.signal(signal.SIGVTALRM, hang)
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    flags = [f"-max_total_time={int(60 * float(minutes))}", "-max_len=60000", "-verbosity=0"]
    flags += ["-print_final_stats=1", f"-artifact_prefix={faults}/"]
    atheris.Setup([name, *flags, str(corpus)], test, custom_mutator=mutate)
    atheris.Fuzz()


fuzz(*sys.argv[1:])
