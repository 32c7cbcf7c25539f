"""The result of a diagnosis, and its wording."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from neonbook import display
from neonbook.lanes.trace import Trace
from neonbook.mismatch import clusters
from neonbook.mismatch.regions import EVERYWHERE, Region
from neonbook.mismatch.search import Findings

_MOST_LISTED = 20


@dataclass(frozen=True)
class Cause:
    """One or two faults that together reproduce every value of someone's output.

    Attributes
    ----------
    description : str
    variants : tuple of str
        The short names of the faults.
    options : dict
        The arguments with which our own operator gives that output. Empty where there are none.
    """

    description: str
    variants: tuple[str, ...]
    options: dict[str, Any] = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self.description


def cause_of(
    findings: Findings, reproduces: Callable[[dict[str, Any]], bool], given: dict[str, str]
) -> Cause:
    """Word the findings, after the faults that were `given` before the search, by name."""
    variants = [variant for finding in findings for variant in finding.variants]
    options = {key: value for variant in variants for key, value in variant.options.items()}
    whole = all(f.region is EVERYWHERE for f in findings) and all(v.options for v in variants)
    return Cause(
        "; and ".join([*given.values(), *map(str, findings)]),
        (*given, *(variant.name for variant in variants)),
        options if whole and not given and reproduces(options) else {},
    )


@dataclass(frozen=True, repr=False, eq=False)
class Mismatch:
    """How two outputs differ, and why. In a notebook it shows an error map and the stepper.

    Attributes
    ----------
    ours, theirs : ndarray
        The two outputs, in our shape.
    causes : list of Cause
        The simplest explanations, each of which reproduces all of `theirs`. There are several
        where the data cannot tell them apart, and none where the outputs agree or nothing fits.
    """

    ours: np.ndarray
    theirs: np.ndarray
    causes: list[Cause]
    _shape: tuple[int, ...]  # the outputs' as [N, H, W, C]
    _regions: list[Region]
    _trace_at: Callable[[tuple[int, ...]], Trace]

    @property
    def difference(self) -> np.ndarray:
        """Theirs less ours, as ``[N, H, W, C]``."""
        return (self.theirs.astype(np.int64) - self.ours).reshape(self._shape)

    @property
    def count(self) -> int:
        """The number of values that differ."""
        return int(np.count_nonzero(self.ours != self.theirs))

    @property
    def first(self) -> tuple[int, ...] | None:
        """The index of the first value that differs, if one does."""
        if not self.count:
            return None
        flat = np.argmax(self.ours != self.theirs)
        return tuple(map(int, np.unravel_index(flat, self.ours.shape)))

    def trace(self) -> Trace:
        """Record our kernel on the tile of the first wrong value; it shows as the stepper."""
        if self.first is None:
            raise ValueError("no value differs, so there is none to step through")
        return self._trace_at(self.first)

    def __repr__(self) -> str:
        if (first := self.first) is None:
            agreement = f"All {self.ours.size:,} values agree"
            if not self.causes:
                return f"{agreement}."
            return f"{agreement}, once this is allowed for: {self.causes[0]}."
        difference = self.difference
        lines = [
            clusters.sizes(difference),
            f"The first is at {list(first)}: ours {self.ours[first]}, theirs {self.theirs[first]}.",
        ]
        return "\n".join(lines + (self._explained() if self.causes else self._unexplained()))

    def _explained(self) -> list[str]:
        claim = f"reproduces all {self.ours.size:,} values"
        if len(self.causes) == 1:
            lines = [f"Cause: {self.causes[0]}.", f"That {claim}."]
        else:
            lines = [f"Each of these {claim}; this input cannot tell them apart:"]
            lines += [f"  - {cause}" for cause in self.causes[:_MOST_LISTED]]
            if unlisted := len(self.causes[_MOST_LISTED:]):
                lines.append(
                    f"  - and {unlisted} more, in .causes; a larger input narrows them down"
                )
        return lines

    def _unexplained(self) -> list[str]:
        places = clusters.clusters(self.difference != 0, self._regions)
        return [
            "Found no cause: no known variant, nor any pair of them, gives this output.",
            *(places or ["The errors do not cluster by row, column or channel."]),
        ]

    def _repr_mimebundle_(self, **_: Any) -> Any:
        return display.widget_bundle("mismatch.mismatch_view", self)
