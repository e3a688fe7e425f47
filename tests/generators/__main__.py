"""Compares many random procedures under cufc and gfortran: PYTHONPATH=tests python -m generators

A family and a seed decide a procedure. To try one again, give --families, --seed and --count 1.
"""

import argparse
import gc
import itertools
import math
import os
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

from generators.batches import Batch, are_often_joined, shares_of
from generators.families import FAMILIES
from generators.running import KINDS, Setting


def _arguments():
    parser = argparse.ArgumentParser(prog="python -m generators", description=__doc__)
    add = parser.add_argument
    add("--count", type=int, default=2000, help="procedures in all")
    add("--seed", type=int, default=0, help="of the first; the others count up from it")
    add("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES), metavar="NAME")
    add("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    add("--flags", type=str.split, default=[], help="for cufc, as in --flags=--sanitize")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    add("--batch", type=int, help="procedures in one executable; by default 20 to 200")
    add("--gpu-share", type=float, default=0, help="of the batches, that run on the GPU")
    add("--optimised-share", type=float, default=0.05, help="of the batches, built with -O3")
    add("--seconds", type=float, default=math.inf, help="after which no build starts")
    add("--out", type=Path, default=Path("build/random"), help="the folder for reproducers")
    return parser.parse_args()


def _is_due(number, share):
    """True for that share of all numbers, evenly spaced, and for 0 if it is for any."""
    return math.ceil((number + 1) * share) > math.ceil(number * share)


def _plan(arguments):
    """Families take turns, and each spreads its batches evenly over the settings."""
    turns = [name for name in arguments.families for _ in range(FAMILIES[name].weight)]
    end = arguments.seed + arguments.count
    batches_of = Counter()
    size = arguments.batch or min(max(arguments.count // len(turns), 20), 200)  # so all get a turn
    for first, name in zip(range(arguments.seed, end, size), itertools.cycle(turns)):
        number = batches_of[name]
        batches_of[name] += 1
        staggered = number + arguments.families.index(name)  # so a short run has each setting
        is_optimised = _is_due(staggered - 2, arguments.optimised_share)
        setting = Setting(
            arguments.kinds[staggered % len(arguments.kinds)],
            is_optimised,
            "gpu" if _is_due(number, arguments.gpu_share) else "cpu",
            # The passes that turn threads into loops are slow on code for one thread.
            on_fibers=FAMILIES[name].is_for_one_thread and not is_optimised,
            more_flags=(*FAMILIES[name].flags, *arguments.flags),
            is_steppable=number % 4 == 3,
        )
        yield Batch(name, range(first, min(first + size, end)), setting)


def _check(batch, deadline):
    """In a worker. Also gives the processor's time, with that of the tools."""
    if time.time() > deadline:
        return batch, 0, [], 0
    gc.disable()  # nearly all that a compiler makes lives until it is done
    before = sum(os.times()[:4])
    agreeing, findings = batch.check(deadline)
    gc.collect()
    return batch, agreeing, findings, sum(os.times()[:4]) - before


def _print_table(tallies):
    columns = ["tried", "agree", "fail", "cpu", "gpu", "-O3", *KINDS]
    print(f"\n{'family':20}" + "".join(f"{name:>9}" for name in [*columns, "ms each"]))
    for name, tally in [*sorted(tallies.items()), ("all", sum(tallies.values(), Counter()))]:
        cost = 1000 * tally["seconds"] / max(tally["tried"], 1)
        print(f"{name:20}" + "".join(f"{tally[column]:9}" for column in columns) + f"{cost:9.0f}")


def main():
    arguments, start = _arguments(), time.time()
    arguments.out.mkdir(parents=True, exist_ok=True)
    tallies, launches, tried, failed = defaultdict(Counter), Counter(), 0, 0
    with ProcessPoolExecutor(arguments.jobs) as pool:
        jobs = [pool.submit(_check, batch, start + arguments.seconds) for batch in _plan(arguments)]
        for job in as_completed(jobs):
            batch, agreeing, findings, seconds = job.result()
            launches.update(batch.launches if batch.family.startswith("steps") else ())
            for finding in findings:
                path = arguments.out / f"{finding.family}-{finding.seed}.cuf"
                path.write_text(finding.reproducer)
                print(f"{finding.title}: {path}")
            if count := agreeing + len(findings):
                setting, tally = batch.setting, tallies[batch.family]
                tally.update(dict.fromkeys(["tried", setting.device, setting.kinds], count))
                tally.update(agree=agreeing, fail=len(findings), seconds=seconds)
                tally["-O3"] += count if setting.is_optimised else 0
                tried, failed = tried + count, failed + len(findings)
                print(f"{time.time() - start:5.0f} s: {tried} tried, {failed} fail", flush=True)
    _print_table(tallies)
    if launches:
        shares = ", ".join(f"{share:.0%} {how}" for how, share in shares_of(launches).items())
        print(f"Of {launches.total()} launches in steps: {shares}.")
        failed += not are_often_joined(launches)
    if tried < arguments.count:
        print(f"The time ran out with {arguments.count - tried} procedures not tried.")
    return 1 if failed or tried < arguments.count else 0


if __name__ == "__main__":
    sys.exit(main())
