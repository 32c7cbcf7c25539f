"""The search for the variants of a reference that reproduce someone's output.

Every candidate is tried on a few hundred values, and only one that passes is run on them all.
Values that refute a candidate there join a second sample, which spares the next one a full run.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from itertools import combinations, combinations_with_replacement, permutations, product
from typing import NamedTuple

import numpy as np

from neonbook.mismatch.regions import EVERYWHERE, Region
from neonbook.reference.variant import Index, Runner, Variant, Variants

EVIDENCE = 4  # wrong values that it takes before a number is read off them
_SAMPLE = 48  # values taken of each kind: wrong ones, any at all, and those of each region


class Finding(NamedTuple):
    """One fault: a variant that acts inside a region or outside it, or a rounding for each."""

    region: Region
    inside: Variant | None
    outside: Variant | None = None

    @property
    def variants(self) -> Variants:
        return tuple(variant for variant in (self.inside, self.outside) if variant)

    @property
    def sides(self) -> list[tuple[bool, Variant | None]]:
        """For inside the region and outside it, what acts there."""
        sides = [(True, self.inside), (False, self.outside)]
        return sides[:1] if self.region is EVERYWHERE else sides

    def __str__(self) -> str:
        if self.inside and self.outside:
            return (
                f"{self.outside.description} in {self.region.rest}, "
                f"but {self.inside.description} in {self.region.name}"
            )
        (variant,) = self.variants
        if self.region is EVERYWHERE:
            return variant.description
        place = self.region.name if self.inside else self.region.rest
        return f"{variant.description}, only in {place}"


Findings = tuple[Finding, ...]


class Search:
    """Looks for what turns the reference's output into `theirs`.

    `runner(at)` gives the function from variants to the output: all of it, or that `at` an index.
    `wrong` marks the values that most need explaining.
    """

    def __init__(
        self,
        runner: Callable[[Index | None], Runner],
        variants: list[Variant],
        regions: list[Region],
        theirs: np.ndarray,
        wrong: np.ndarray,
    ) -> None:
        self._runner, self._theirs = runner, theirs
        self._variants, self._regions = variants, regions
        self._order = {variant: number for number, variant in enumerate(variants)}
        self._run_in_full = lru_cache(8)(runner(None))
        self._rng = np.random.default_rng(0)
        self._refuting = np.empty(0, np.intp)
        places = [wrong, *(region.mask for region in (EVERYWHERE, *regions))]
        sample = self._index(np.concatenate([self._draw(place) for place in places]))
        run, wanted = runner(sample), theirs[sample]
        # On the sample, a set of values is an integer with a bit for each.
        self._bits_in = cache(lambda region, inside: _bits(self._within(region, sample) == inside))
        self._bits_wrong = cache(lambda *acting: _bits(run(self._in_order(acting)) != wanted))

    def find(self, count: int) -> list[Findings]:
        """Return the sets of `count` findings, at most two, that reproduce every value."""
        if count == 0:
            candidates: list[Findings] = [] if self._bits_wrong(None) else [()]
        elif count == 1:
            candidates = [(finding,) for finding in self._findings() if not self._misses(finding)]
        else:
            candidates = list(self._pairs())
        found: list[Findings] = []
        for candidate in sorted(candidates, key=_complexity):
            if not any(_subsumes(known, candidate) for known in found) and self._fits(candidate):
                found.append(candidate)
        return found

    def _findings(self) -> Iterator[Finding]:
        yield from (Finding(EVERYWHERE, variant) for variant in self._variants)
        roundings = [variant for variant in self._variants if variant.step == "rounding"]
        for region in self._regions:
            for variant in self._variants:
                yield Finding(region, variant)
                yield Finding(region, None, variant)
            if region.is_tail:
                yield from (Finding(region, *pair) for pair in permutations(roundings, 2))

    def _parts(self, finding: Finding) -> list[tuple[int, Variant | None]]:
        """Split the sample into the finding's two sides, each with the variant that acts there."""
        return [(self._bits_in(finding.region, side), acts) for side, acts in finding.sides]

    def _misses(self, finding: Finding) -> int:
        return sum(bits & self._bits_wrong(variant) for bits, variant in self._parts(finding))

    def _pairs(self) -> Iterator[Findings]:
        """Yield the pairs that fit the sample. Each must get right what the other cannot reach."""
        by_reach = defaultdict(list)
        for finding in self._findings():
            parts = self._parts(finding)
            reach = sum(bits for bits, variant in parts if variant)
            by_reach[reach].append(
                (self._misses(finding), finding, finding.variants[0].step, parts)
            )
        for reach, other in combinations_with_replacement(by_reach, 2):
            firsts = [entry for entry in by_reach[reach] if not entry[0] & ~other]
            seconds = [entry for entry in by_reach[other] if not entry[0] & ~reach]
            pairs = combinations(firsts, 2) if reach == other else product(firsts, seconds)
            for (_, first, step, parts), (_, second, other_step, other_parts) in pairs:
                if step != other_step and not any(
                    (zone := here & there) and zone & self._bits_wrong(a, b)
                    for (here, a), (there, b) in product(parts, other_parts)
                ):
                    yield first, second

    def _fits(self, findings: Findings) -> bool:
        if self._refuting.size and self._wrong(findings, self._index(self._refuting)).any():
            return False
        wrong = self._wrong(findings, None)
        if wrong.any():
            self._refuting = np.append(self._refuting, self._draw(wrong))
        return not wrong.any()

    def _wrong(self, findings: Findings, at: Index | None) -> np.ndarray:
        theirs = self._theirs if at is None else self._theirs[at]
        run = self._run_in_full if at is None else self._runner(at)
        wrong = np.zeros(theirs.shape, bool)
        for sides in product(*(finding.sides for finding in findings)):
            zone = np.array(True)
            for finding, (inside, _) in zip(findings, sides, strict=True):
                zone = zone & (self._within(finding.region, at) == inside)
            if zone.any():
                wrong |= zone & (run(self._in_order(acts for _, acts in sides)) != theirs)
        return wrong

    def _in_order(self, acting: Iterable[Variant | None]) -> Variants:
        return tuple(sorted(filter(None, acting), key=self._order.__getitem__))

    def _within(self, region: Region, at: Index | None) -> np.ndarray:
        return region.mask if at is None else np.broadcast_to(region.mask, self._theirs.shape)[at]

    def _draw(self, mask: np.ndarray) -> np.ndarray:
        places = np.flatnonzero(np.broadcast_to(mask, self._theirs.shape))
        return self._rng.choice(places, min(_SAMPLE, places.size), replace=False)

    def _index(self, flat: np.ndarray) -> Index:
        return np.unravel_index(flat, self._theirs.shape)


def _bits(flags: np.ndarray) -> int:
    return int.from_bytes(np.packbits(flags).tobytes())


def _variants_of(findings: Findings) -> set[Variant]:
    return {variant for finding in findings for variant in finding.variants}


def _complexity(findings: Findings) -> tuple[bool, int, int]:
    variants = _variants_of(findings)
    confined = sum(finding.region is not EVERYWHERE for finding in findings)
    return any(variant.fitted for variant in variants), confined, len(variants)


def _subsumes(known: Findings, candidate: Findings) -> bool:
    """Say whether `candidate` only adds to `known` what the data give no evidence for."""
    if _complexity(candidate)[0] and not _complexity(known)[0]:
        return True
    simpler = _complexity(known) < _complexity(candidate)
    return simpler and _variants_of(known) <= _variants_of(candidate)
