"""Measures what --sanitize costs on the CPU device's kernels, beside the normal build."""

import argparse
import resource
import statistics
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from measuring import CUFC, HERE, measure, require_agreement


def build(kind, program, *flags):
    sources = [HERE / "timing.cuf", HERE / "cpu" / "kernels.cuf"]
    flags = ["-O3", f"-DKIND={kind}", f"-I{HERE / 'cpu'}", *flags]
    subprocess.run([*CUFC, *flags, *sources, "-o", program], cwd=program.parent, check=True)
    return program


def measure_with_memory(program, threads):
    seconds, sums = measure([program], CUFC_DEVICE="cpu", CUFC_NUM_THREADS=str(threads))
    return seconds, sums, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss


def run(program, threads):
    """From a new process, whose only child is the program."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(measure_with_memory, program, threads).result()


def compare(kind, folder, threads, rounds):
    normal = build(kind, folder / "normal")
    checked = build(kind, folder / "checked", "--sanitize", "-DSAMPLES=3")
    runs = [[run(checked, 1), *(run(normal, count) for count in threads)] for _ in range(rounds)]
    (_, sums, memory), (_, right_sums, usual_memory), *_ = runs[0]
    print(f"real({kind}): {memory / usual_memory:.1f} times the memory\n")
    print(f"| Kernel | --sanitize, ms | {' | '.join(f'Over {n} threads' for n in threads)} |")
    print("|---|" + "--:|" * (1 + len(threads)))
    for work in sums:
        # A float sum in one scalar loses more than one in many vector lanes.
        require_agreement(work, right_sums[work], sums[work], "--sanitize", 1e-2)
        columns = zip(*runs, strict=True)
        ours, *others = (statistics.median(each[0][work] for each in column) for column in columns)
        print(f"| {work} | {1e3 * ours:.0f} | {' | '.join(f'{ours / t:.0f}' for t in others)} |")
    print(flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--kinds", type=int, nargs="+", choices=(4, 8), default=[4, 8])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    for kind in options.kinds:
        with tempfile.TemporaryDirectory() as folder:
            compare(kind, Path(folder), options.threads, options.rounds)


if __name__ == "__main__":
    main()
