"""The peers really compute what neonbook does, and one that does not is never compared."""

from dataclasses import replace

import numpy as np
import pytest

from neonbook.bench.cases import OPERATORS, prepare, random_case, standard_cases
from neonbook.bench.job import Way
from neonbook.bench.libraries import MODULES, load
from neonbook.bench.timing import Timing, measure

SMALL = [
    "depthwise:9x9x8,3,1",
    "depthwise:10x7x24,3,2,uint8",
    "depthwise:8x8x16,5,2",
    "filter2d:20x31x3,3x5,small",
    "filter2d:20x31,9x9,large",
    "filter2d:20x31,5x5,gaussian",
    "sep_filter2d:20x31,7x3,gaussian",
    "sep_filter2d:20x31x3,3x9,box",
    "sep_filter2d:20x31,5x7,asymmetric",
    "batch_norm:2x5x5x11,float16,relu6",
    "batch_norm:1x5x5x3,float32,none",
    "transpose:9x17,float16",
    "transpose:9x17,float64",
    "knc2nsck:5x6x7,uint8",
    "reorder:9x3x3x5,OHWIo4,float32",
    "reorder:17x1x1x8,OHWIo8i4,int8",
    "reorder:8x1x1x8,OHWIo4i4,float32",
]


@pytest.mark.parametrize("library", MODULES)
def test_every_way_of_every_peer_agrees(library):
    pytest.importorskip(MODULES[library])
    ways = 0
    for case in SMALL:
        job = prepare(case)
        ours = job.ours()
        assert len(np.unique(ours)) > 10, case
        if library in job.peers:
            for way in job.peers[library](load(library, 1), 1):
                assert job.agrees(way.read(way.call()), ours), (case, way.name)
                ways += 1
    assert ways


def test_wrong_and_failing_peers_are_left_out():
    job = prepare("filter2d:8x8,3x3,box")
    right = job.ours()

    def peer(module, threads):
        yield Way("rounds", lambda: right + 1)
        yield Way("errs", lambda: right + 2)
        raise RuntimeError("no such engine")

    timing = measure("case", replace(job, peers={"NumPy": peer}), ["NumPy"], 1, seconds=0)
    assert list(timing.peers) == ["NumPy rounds"]
    assert list(timing.excluded) == ["NumPy errs", "NumPy"]


@pytest.mark.parametrize(
    ("copy", "target"), [(1, 50), (48, 60), (90, 100)], ids=["half", "near the copy", "the peer"]
)
def test_the_target_yields_to_the_copy_but_never_to_the_peer(copy, target):
    timing = Timing("case", 1, aim=2, ours=25, copy=copy, peers={"slow": 300, "fast": 100})
    assert (timing.speed_up, timing.of_target) == (4, target / 25)


@pytest.mark.parametrize("operator", OPERATORS)
def test_listed_and_random_cases_run(operator):
    drawn = [random_case(operator, np.random.default_rng(seed)) for seed in (0, 1, 2, 2)]
    assert len(set(drawn)) == 3
    for case in standard_cases(operator, quick=True) + drawn[:3]:
        job = prepare(case)
        assert job.ours(out=job.out) is job.out
