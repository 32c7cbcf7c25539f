"""Offsets past 2 GiB, rows of any width, large jobs, and limits that refuse before they cost."""

import mmap
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

import neonbook as nb

QUANT = nb.Quant(0.5, 3)
TAPS = np.random.default_rng(0).integers(-99, 99, (9, 9))
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc/self")


def layer(kernel):
    weights = TAPS.reshape(-1)[:72].reshape(3, 3, 8)
    quants = {"input_quant": QUANT, "output_quant": QUANT}
    return nb.DepthwiseConv2D(weights, weight_scales=0.002, kernel=kernel, **quants)


# Each takes [rows, columns, 8] of this type.
OPERATORS = {
    "dot": (layer("dot"), np.uint8),
    "widening": (layer("widening"), np.int8),
    "filter2d": (partial(nb.filter2d, kernel=TAPS), np.uint8),
    "sep_filter2d": (partial(nb.sep_filter2d, row=TAPS[0], col=TAPS[1]), np.uint8),
    "horizontal_pass": (partial(nb.horizontal_pass, row=TAPS[0]), np.uint8),
    "vertical_pass": (partial(nb.vertical_pass, col=TAPS[1]), np.int16),
    "batch_norm": (partial(nb.batch_norm, mean=np.arange(8), var=3), np.float16),
    "transpose": (lambda a, out=None: nb.transpose(a.reshape(len(a), -1), out=out), np.float32),
    "knc2nsck": (nb.transpose_knc2nsck, np.uint16),
    "reorder": (partial(nb.reorder, format="OHWIo4"), np.float32),
    "reorder in blocks": (partial(nb.reorder, format="OHWIo8i4"), np.int8),
}


def image(rows, columns, dtype):
    return np.random.default_rng(0).integers(0, 128, (rows, columns, 8), np.uint8).astype(dtype)


def spread_out(array):
    """A copy whose rows span over 4 GiB. Only the pages that they touch take any memory."""
    stride = 2**32 // (len(array) - 1) // 64 * 64 + 2**16
    memory = mmap.mmap(-1, stride * (len(array) - 1) + array[0].nbytes)
    copy = np.ndarray(array.shape, array.dtype, memory, strides=(stride, *array.strides[1:]))
    copy[...] = array
    return copy


@pytest.mark.parametrize("name", OPERATORS)
@pytest.mark.parametrize("step", [1, -1])
def test_offsets_past_two_and_four_gib(backend, name, step):
    call, dtype = OPERATORS[name]
    x = image(35, 37, dtype)
    expected = call(x[::step].copy())
    out = spread_out(np.zeros_like(expected))[::step]
    np.testing.assert_array_equal(call(spread_out(x)[::step], out=out), expected)


@pytest.mark.parametrize("name", OPERATORS)
def test_a_very_wide_row_on_a_small_stack(name, threads):
    call, dtype = OPERATORS[name]
    x = image(5, 140_001, dtype)  # over a million elements a row
    with nb.use_backend(nb.backends()[-1]):
        expected = call(x)
    threads(1)
    before = threading.stack_size(512 << 10)  # what macOS gives a thread
    try:
        with ThreadPoolExecutor(1) as pool:
            np.testing.assert_array_equal(pool.submit(call, x).result(), expected)
    finally:
        threading.stack_size(before)


def in_a_new_process(code):
    prelude = """
import re, resource, numpy as np, neonbook as nb
def status(name):
    return 1024 * int(re.search(rf"{name}:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
    return subprocess.check_output([sys.executable, "-c", prelude + code], text=True).splitlines()


@linux_only
@pytest.mark.parametrize(
    "case",
    [
        "depthwise:560x560x128,3,1",
        "filter2d:4320x7680,9x9,small",
        "sep_filter2d:4320x7680,7x7,large",
        "batch_norm:10x224x224x64,float16,relu",
        "transpose:4096x4001,float32",
        "knc2nsck:640x150x150,float32",
        "reorder:5120x3x3x256,OHWIo8,float32",
    ],
)
def test_ten_times_the_usual_size_takes_no_copy(case):
    [share] = in_a_new_process(f"""
from neonbook.bench.cases import prepare
job = prepare({case!r})
before = status("VmRSS")
job.ours(out=job.out)
print((status("VmHWM") - before) / job.source.nbytes)
""")
    assert float(share) < 0.25


@linux_only
def test_limits_refuse_within_half_a_gigabyte():
    messages = in_a_new_process("""
quants = {"input_quant": nb.Quant(1), "output_quant": nb.Quant(1)}
image, vast = np.zeros((2000, 2000), np.uint8), np.broadcast_to(1.0, (50_000, 50_000))
nb.set_num_threads(1)
resource.setrlimit(resource.RLIMIT_AS, (status("VmSize") + 2**29,) * 2)
for call in [
    lambda: nb.trace(nb.filter2d, image, np.eye(3)),
    lambda: nb.filter2d(image, vast),
    lambda: nb.sep_filter2d(image, np.broadcast_to(1.0, 2**32), [1]),
    lambda: nb.DepthwiseConv2D(vast[..., None], weight_scales=1, **quants),
    lambda: nb.quantise_depthwise(vast[None, None], layout="pytorch", **quants),
]:
    try:
        call()
    except ValueError as error:
        print(repr(error))
""")
    words = ["50,000 steps", "kernel", "row", "65536 taps", "65536 taps"]
    for word, message in zip(words, messages, strict=True):
        assert word in message
