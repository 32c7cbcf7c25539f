"""Hold the operators against their references on seeded random cases.

A case's number and the seed fix its operator, back end, thread count and data, so any failure can
be run again alone.
"""

import argparse
import ctypes
import faulthandler
import multiprocessing
import sys
import time
from importlib import import_module
from multiprocessing.connection import wait
from pathlib import Path

import numpy as np

import neonbook as nb
from neonbook.operators.threads import usable_cores
from neonbook_ext import runtime

TESTS = Path(__file__).resolve().parents[1] / "tests"
OPERATORS = sorted(path.stem for path in TESTS.glob("support/cases/[a-z]*.py"))
THREAD_COUNTS = (1, 1, 2, 2, 3, 4, 7, 16)


def check(numbers: range, seed: int, operators: list[str], current: ctypes.c_int64) -> None:
    faulthandler.enable()
    sys.path.insert(0, str(TESTS))
    backends = nb.backends()
    for number in numbers:
        current.value = number  # shared, so that it outlives a crash
        turn, index = divmod(number, len(OPERATORS))
        if OPERATORS[index] in operators:
            rng = np.random.default_rng([seed, number])
            nb.set_num_threads(rng.choice(THREAD_COUNTS))
            with nb.use_backend(backends[turn % len(backends)]):
                import_module(f"support.cases.{OPERATORS[index]}").check_random_case(rng)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=3000, help="among all the operators")
    parser.add_argument("--first", type=int, default=0, help="the number of the first case")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=OPERATORS, default=OPERATORS)
    parser.add_argument("--jobs", type=int, default=usable_cores())
    args = parser.parse_args()
    print(f"{', '.join(args.only)} on {', '.join(nb.backends())}, with {runtime.__file__}")

    start, numbers = time.monotonic(), range(args.first, args.first + args.cases)
    context = multiprocessing.get_context("fork")
    share = -(-args.cases // args.jobs)
    workers = {}
    for first in range(0, args.cases, share):
        current = context.RawValue(ctypes.c_int64)
        task = (numbers[first : first + share], args.seed, args.only, current)
        process = context.Process(target=check, args=task, daemon=True)
        process.start()
        workers[process.sentinel] = process, current
    while workers:
        for process, current in map(workers.pop, wait(workers)):
            process.join()
            if process.exitcode:
                print(f"FAILED: run it with --seed {args.seed} --first {current.value} --cases 1")
                return 1
    ran = sum(OPERATORS[number % len(OPERATORS)] in args.only for number in numbers)
    print(f"{ran:,} cases passed in {time.monotonic() - start:.0f} s")
    return 0


if __name__ == "__main__":
    sys.exit(main())
