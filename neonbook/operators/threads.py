"""How many threads the kernels may use."""

import os

from neonbook.operators.checks import whole_number
from neonbook_ext import runtime


def set_num_threads(n: int) -> None:
    """Let each operator use up to `n` threads. Small jobs use fewer, and results never change.

    The default is the number of cores that the process may use.

    Examples
    --------
    >>> before = get_num_threads()
    >>> set_num_threads(1)
    >>> get_num_threads()
    1
    >>> set_num_threads(before)
    """
    runtime.set_thread_limit(whole_number("n", n, 1, runtime.MAX_THREADS))


def get_num_threads() -> int:
    """Give the most threads that an operator uses."""
    return runtime.get_thread_limit()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


runtime.set_thread_limit(usable_cores())
