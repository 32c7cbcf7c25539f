"""Timing one case: neonbook, its peers and a plain copy take turns, and each keeps its best."""

import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

import neonbook as nb
from neonbook.bench.job import Job, zeros
from neonbook.bench.libraries import load

_TURN_SECONDS = 0.002
_FEWEST_ROUNDS = 3
_HOPELESS = 2.5  # a peer this many times slower than the fastest one gets no more turns
_OURS, _COPY = "neonbook", "copy"


@dataclass
class Timing:
    """The best time of each contender on one case, in seconds."""

    case: str
    threads: int
    aim: float
    ours: float
    copy: float  # one thread moving as many bytes as the operator reads and writes
    peers: dict[str, float]
    # Those left out of the comparison, with the reason.
    excluded: dict[str, str] = field(default_factory=dict)

    @property
    def fastest_peer(self) -> str:
        return min(self.peers, key=self.peers.__getitem__)

    @property
    def speed_up(self) -> float:
        return self.peers[self.fastest_peer] / self.ours

    @property
    def of_target(self) -> float:
        """Our speed over the target's: the aim, eased to 1.25 copies but never past the peer."""
        peer = self.peers[self.fastest_peer]
        return min(peer, max(peer / self.aim, 1.25 * self.copy)) / self.ours


def _settle() -> None:
    """Wait until the last contender's threads stop spinning, or they would slow the next."""
    for _ in range(100):
        before = time.process_time()
        time.sleep(0.005)
        if time.process_time() - before < 0.001:
            return


def take_turns(
    calls: dict[str, Callable[[], Any]], seconds: float, threaded: bool = False
) -> dict[str, float]:
    """Give the best time of each call, over rounds that go on for about `seconds`."""
    best = {name: timeit.timeit(call, number=1) for name, call in calls.items()}
    end, rounds = time.perf_counter() + seconds, 0
    while rounds < _FEWEST_ROUNDS or time.perf_counter() < end:
        peers = {name: best[name] for name in calls.keys() - {_OURS, _COPY}}
        for name, call in calls.items():
            if rounds > 1 and name in peers and peers[name] > _HOPELESS * min(peers.values()):
                continue
            if threaded:
                _settle()
            # The first batch of a turn refills the caches and wakes the threads.
            number = int(_TURN_SECONDS / best[name])
            batches = timeit.repeat(call, number=number or 1, repeat=2 if number else 1)
            best[name] = min(best[name], min(batches) / (number or 1))
        rounds += 1
    return best


def measure(
    case: str, job: Job, libraries: list[str], threads: int, seconds: float, allocate: bool = False
) -> Timing:
    """Time `job` beside each way of doing it that `libraries` have and that agrees with ours."""
    ours = job.ours if allocate else partial(job.ours, out=job.out)
    source, target = zeros((2, (job.source.nbytes + job.out.nbytes) // 2), np.uint8)
    calls: dict[str, Callable[[], Any]] = {_OURS: ours, _COPY: partial(np.copyto, target, source)}
    excluded = {}
    threads_before = nb.get_num_threads()
    nb.set_num_threads(threads)
    try:
        expected = ours()
        for library in filter(job.peers.__contains__, libraries):
            try:
                for way in job.peers[library](load(library, threads), threads):
                    name = f"{library} {way.name}"
                    if job.agrees(way.read(way.call()), expected):
                        calls[name] = way.call
                    else:
                        excluded[name] = "its result differs by more than its rounding"
            except Exception as error:  # each library has its own kinds, and the rest can go on
                excluded[library] = f"{type(error).__name__}: {error}".splitlines()[0]
        best = take_turns(calls, seconds, threaded=threads > 1)
    finally:
        nb.set_num_threads(threads_before)
    return Timing(case, threads, job.aim, best.pop(_OURS), best.pop(_COPY), best, excluded)
