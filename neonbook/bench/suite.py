"""A whole run of the benchmark."""

from collections.abc import Sequence

import neonbook as nb
from neonbook.bench import overheads
from neonbook.bench.cases import operator_of, prepare
from neonbook.bench.libraries import MODULES, NO_AVX2_SWITCH, load
from neonbook.bench.report import Report
from neonbook.bench.timing import measure
from neonbook.extras import require
from neonbook.machine import describe_machine

_AIM_ON_MANY_THREADS = 1.5
_AIM_ON_AVX2 = 1


def run_suite(
    cases: Sequence[str],
    thread_counts: Sequence[int],
    seconds: float,
    *,
    allocate: bool = False,
    held_to_avx2: bool = False,
    with_overheads: bool = False,
) -> Report:
    """Time each case on each thread count, for about `seconds` each."""
    progress = require("tqdm", "bench").tqdm(cases, unit="case", leave=False, disable=None)
    report = Report(describe_machine())
    available: dict[str, bool] = {}
    for case in progress:
        progress.set_description(f"{case:42}")
        job = prepare(case)
        for library in job.peers:
            if library not in available:
                available[library] = _enrol(library, report, held_to_avx2)
        libraries = [library for library in MODULES if available.get(library)]
        for threads in thread_counts:
            timing = measure(case, job, libraries, threads, seconds, allocate)
            if threads > 1:
                timing.aim = _AIM_ON_MANY_THREADS
            if nb.backend() == "avx2":
                timing.aim = _AIM_ON_AVX2
            report.timings.append(timing)
    if with_overheads:
        report.import_seconds = overheads.import_seconds()
        for operator in dict.fromkeys(map(operator_of, cases)):
            report.overheads[operator] = {
                "tiny_call_seconds": overheads.tiny_call_seconds(operator),
                "extra_memory_share": overheads.extra_memory_share(operator),
            }
    return report


def _enrol(library: str, report: Report, held_to_avx2: bool) -> bool:
    """Say whether a peer takes part, and put its version or the reason in the report."""
    if held_to_avx2 and library in NO_AVX2_SWITCH and "avx512f" in report.machine["features"]:
        report.notes.append(f"{library} was left out: it has no switch that holds it to AVX2.")
        return False
    try:
        report.machine[library] = load(library, threads=1).__version__
    except ImportError as error:
        report.notes.append(f"{library} was missing: {error}")
        return False
    return True
