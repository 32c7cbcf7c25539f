"""The operators under many threads, and after fork and spawn."""

import multiprocessing
import operator
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import neonbook as nb
from neonbook.bench.cases import prepare

# Each is large enough to be shared among the pool's threads.
CASES = [
    "depthwise:112x112x72,3,1",
    "filter2d:600x801,5x5,small",
    "sep_filter2d:600x801,7x7,large",
    "batch_norm:2x112x112x48,float16,relu",
    "transpose:700x901,float32",
    "knc2nsck:96x75x75,float32",
    "reorder:501x3x3x128,OHWIo8,float32",
]
PATIENCE = 120  # seconds, after which a child is taken to be stuck
fork_beside_threads = pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")


@pytest.fixture
def work(threads):
    """Each operator's call, with what it gives on one thread. The pool is then set to four."""
    threads(1)
    pairs = [(job.ours, job.ours()) for job in map(prepare, CASES)]
    threads(4)
    return pairs


def check(work):
    for call, expected in work:
        np.testing.assert_array_equal(call(), expected)


def test_every_operator_serves_many_threads_at_once(work):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(check, [work[turn % 7 :] for turn in range(32)]))


def test_one_new_layer_serves_many_threads_shapes_and_back_ends(threads):
    threads(3)
    rng = np.random.default_rng(0)
    layer = prepare(CASES[0]).ours.func
    inputs = [rng.integers(-128, 128, (side, side + 3, 72), np.int8) for side in range(1, 90, 11)]
    expected = [layer(x) for x in inputs]
    shared, start = layer.replace(), threading.Barrier(len(inputs))

    def serve(index):
        with nb.use_backend(nb.backends()[index % len(nb.backends())]):
            start.wait()  # the first calls race to pack the weights
            return all(np.array_equal(shared(inputs[index]), expected[index]) for _ in range(20))

    with ThreadPoolExecutor(len(inputs)) as pool:
        assert all(pool.map(serve, range(len(inputs))))


def check_in_fork(target, *args):
    child = multiprocessing.get_context("fork").Process(target=target, args=args)
    child.start()
    child.join(PATIENCE)
    child.kill()
    assert child.exitcode == 0


def check_on_a_pool_of_its_own(work):
    check(work)
    if (tasks := Path("/proc/self/task")).exists():
        assert len(list(tasks.iterdir())) > 1


@fork_beside_threads
def test_a_fork_starts_its_own_pool(work):
    check(work)
    check_in_fork(check_on_a_pool_of_its_own, work)
    check(work)


@fork_beside_threads
def test_a_fork_while_the_pool_is_busy(work):
    stop = threading.Event()

    def keep_busy():
        call, _ = work[2]
        while not stop.is_set():
            call()

    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(keep_busy)
        try:
            for _ in range(8):
                check_in_fork(check_on_a_pool_of_its_own, work)
        finally:
            stop.set()
        busy.result()


def test_calls_and_layers_travel_to_a_spawned_process(work):
    calls, expected = zip(*work, strict=True)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        results = list(pool.map(operator.call, calls, timeout=PATIENCE))
    np.testing.assert_equal(results, list(expected))
