"""What a call costs beyond its arithmetic: its checks, the import, and memory."""

import multiprocessing
import resource
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor

from neonbook.bench.cases import prepare
from neonbook.bench.timing import take_turns

# For each operator, a tiny case and a large one.
_CASES = {
    "depthwise": ("4x4x8,3,1", "600x600x128,3,1"),
    "filter2d": ("8x8,3x3,small", "4320x7680,9x9,small"),
    "sep_filter2d": ("8x8,3x3,asymmetric", "4320x7680,9x9,large"),
    "batch_norm": ("1x2x2x8,float16,relu", "32x112x112x64,float16,relu"),
    "transpose": ("8x8,float32", "4096x4096,float32"),
    "knc2nsck": ("4x4x4,float32", "256x256x256,float32"),
    "reorder": ("8x1x1x8,OHWIo4,float32", "4096x4096,OHWIo8,float32"),
}
_IMPORT = """
import time, numpy
start = time.perf_counter()
import neonbook as nb
nb.DepthwiseConv2D, nb.filter2d, nb.batch_norm, nb.transpose, nb.reorder
print(time.perf_counter() - start)
"""
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def tiny_call_seconds(operator: str) -> float:
    """Time a call on a few elements, with its checks and the allocation of its result."""
    job = prepare(f"{operator}:{_CASES[operator][0]}")
    return take_turns({operator: job.ours}, seconds=0.1)[operator]


def import_seconds() -> float:
    """Time importing neonbook and all five operators, in a process that has NumPy already."""
    command = [sys.executable, "-P", "-c", _IMPORT]
    return min(float(subprocess.check_output(command)) for _ in range(3))


def extra_memory_share(operator: str) -> float:
    """Give the growth in peak memory over a large call, as a share of its input and output."""
    # A process's peak never falls, and only a fork server's children do not inherit ours.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
        return process.submit(_peak_growth, f"{operator}:{_CASES[operator][1]}").result()


def _peak_growth(case: str) -> float:
    job = prepare(case)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    job.ours(out=job.out)
    growth = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return growth * _RSS_UNIT / (job.source.nbytes + job.out.nbytes)
