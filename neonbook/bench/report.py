"""A benchmark's results as a table and as JSON."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from neonbook.bench.cases import operator_of
from neonbook.bench.timing import Timing
from neonbook.words import counted

_LONG_JOB_SECONDS = 1e-3


@dataclass
class Report:
    machine: dict[str, str]
    notes: list[str] = field(default_factory=list)
    timings: list[Timing] = field(default_factory=list)
    # For each operator, tiny_call_seconds and extra_memory_share.
    overheads: dict[str, dict[str, float]] = field(default_factory=dict)
    import_seconds: float | None = None

    def compared(self) -> dict[tuple[int, str], list[Timing]]:
        """Group the timings that have a peer by thread count and operator."""
        groups = defaultdict(list)
        for timing in self.timings:
            if timing.peers:
                groups[timing.threads, operator_of(timing.case)].append(timing)
        return dict(sorted(groups.items(), key=lambda group: group[0][0]))

    def summary(self) -> list[dict[str, Any]]:
        return [
            {
                "threads": threads,
                "operator": operator,
                "cases": len(timings),
                "speed_up": geometric_mean(timing.speed_up for timing in timings),
                "of_target": geometric_mean(timing.of_target for timing in timings),
                "worst": (worst := min(timings, key=lambda timing: timing.speed_up)).speed_up,
                "worst_case": worst.case,
            }
            for (threads, operator), timings in self.compared().items()
        ]

    def table(self) -> str:
        parts = (self._preamble(), self._cases(), self._summary(), self._overheads())
        return "\n\n".join(filter(None, map("\n".join, parts)))

    def _preamble(self) -> Iterator[str]:
        yield from (f"{name}: {value}" for name, value in self.machine.items())
        yield from self.notes
        for timing in self.timings:
            for peer, reason in timing.excluded.items():
                threads = counted(timing.threads, "thread")
                yield f"Left out of {timing.case} on {threads}: {peer}: {reason}"

    def _cases(self) -> Iterator[str]:
        row = "{:42} {:>7} {:>9} {:>9} {:>9} {:>8} {:>9}  {}".format
        yield row(
            "case", "threads", "ours µs", "copy µs", "peer µs", "speed-up", "of target", "peer"
        )
        for timing in sorted(self.timings, key=lambda timing: timing.threads):
            rival = ["-", "-", "-", "none"]
            if timing.peers:
                ratios = f"{timing.speed_up:.2f}", f"{timing.of_target:.2f}"
                rival = [_micro(min(timing.peers.values())), *ratios, timing.fastest_peer]
            yield row(timing.case, timing.threads, _micro(timing.ours), _micro(timing.copy), *rival)

    def _summary(self) -> Iterator[str]:
        yield "Geometric means against the fastest peer on each case. The target is met from 1.00."
        yield "operator     threads cases speed-up of target  worst speed-up"
        row = (
            "{operator:12} {threads:7} {cases:5} {speed_up:8.2f} {of_target:9.2f}  {worst:.2f} on "
        )
        yield from (row.format(**line) + line["worst_case"] for line in self.summary())
        alone = {timing.case: timing.ours for timing in self.timings if timing.threads == 1}
        gains = defaultdict(list)
        for timing in self.timings:
            if timing.threads > 1 and (one := alone.get(timing.case)):
                gains[timing.threads, one > _LONG_JOB_SECONDS].append(one / timing.ours)
        for (threads, long), ratios in sorted(gains.items()):
            yield (
                f"{threads} threads against one, on jobs {'over' if long else 'under'} 1 ms: "
                f"{geometric_mean(ratios):.2f} (from {min(ratios):.2f} to {max(ratios):.2f})"
            )

    def _overheads(self) -> Iterator[str]:
        if self.import_seconds is not None:
            yield f"Importing every operator adds {self.import_seconds * 1e3:.1f} ms (limit 50)."
            yield "operator     tiny call µs (limit 8)  extra memory (limit 10%)"
        for operator, costs in self.overheads.items():
            tiny, memory = _micro(costs["tiny_call_seconds"]), costs["extra_memory_share"]
            yield f"{operator:12} {tiny:>22} {memory:25.1%}"

    def write_json(self, path: Path) -> None:
        text = json.dumps(asdict(self) | {"summary": self.summary()}, indent=1)
        path.write_text(text + "\n", encoding="utf-8")


def _micro(seconds: float) -> str:
    return f"{seconds * 1e6:,.1f}"
