"""From taps to a plan for the filter kernel: list the exact routes, and pack the cheapest."""

from collections.abc import Iterator, Sequence
from math import gcd, inf, nextafter
from typing import Any, NamedTuple

import numpy as np

from neonbook.operators.arrays import Array
from neonbook.operators.filter_taps import factors, sum_range

Range = tuple[int, int]
_INT16, _UINT16, _INT32 = (-(2**15), 2**15 - 1), (0, 2**16 - 1), (1 - 2**31, 2**31 - 1)
_NANOSECONDS_PER_OPERATION = 0.2


class Stage(NamedTuple):
    """One pass over lines in scratch, as `Stage` in kernels/filter_tiles.py describes it."""

    kind: int
    terms: int
    leading: int
    places: Array
    taps: Array
    start: int = 0
    multiplier: int = 0
    shift: int = 0
    reciprocal: float = 0.0
    negative: bool = False
    result_bytes: int = 0


class Plan(NamedTuple):
    first: Stage
    last: Stage
    rows: int
    cols: int
    depth: int
    nanoseconds: float  # roughly, for each result


def division(
    scale: int, largest: int, dropped: int, multiplier_bits: int
) -> tuple[int, int] | None:
    """Find `multiplier, shift` with `n * multiplier >> dropped >> shift == n // scale`.

    It holds for each n up to `largest`; None means that the multiplier would need more bits.
    A power of two needs only the shift, and has the multiplier 0.

    Examples
    --------
    >>> division(9, 9 * 255, 16, 16), division(16, 16 * 255, 16, 16)
    ((7282, 0), (0, 4))
    """
    if scale & (scale - 1) == 0:
        return 0, scale.bit_length() - 1
    shift = 0
    while (multiplier := (1 << dropped + shift) // scale + 1) < 1 << multiplier_bits:
        # Rounding up adds n × excess / scale to the quotient, which must stay under 1 / scale.
        excess = multiplier * scale - (1 << dropped + shift)
        if largest * excess < 1 << dropped + shift:
            return multiplier, shift
        shift += 1
    return None


def _within(inner: Range, outer: Range) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


class Planner:
    """Plans for one binding of the kernel, `module`, and one type of result."""

    def __init__(self, module: Any, has_dot: bool, dtype: np.dtype[Any]) -> None:
        self.module, self.has_dot, self.dtype = module, has_dot, dtype

    def routes(self, kernel: Array, scale: int) -> list[Plan]:
        """List the plans that are exact for these taps, cheapest first."""
        return self._sorted(self._routes(kernel.astype(np.int64), factors(kernel), scale))

    def separable_routes(self, row: Array, col: Array, scale: int) -> list[Plan]:
        kernel = np.outer(col.astype(np.int64), row)
        return self._sorted(self._routes(kernel, (row.tolist(), col.tolist()), scale))

    def vertical_routes(self, col: Array, scale: int, source: np.dtype[Any]) -> list[Plan]:
        """List the plans for a column of taps over sums of type `source`; int32 always has one."""
        taps, one = col.reshape(-1, 1).astype(np.int64), np.ones((1, 1), np.int64)
        if source == np.int32:
            return [self._plan(self._absent(), self._exact(taps, scale), taps.shape)]
        limits = np.iinfo(source)
        offset = limits.min + 2**15  # the widening multiply is signed
        lowered = self._short(one)._replace(start=-offset, result_bytes=2)
        last = self._widening(taps)._replace(start=_wrapped(offset * int(taps.sum())))
        divided = self._dividing(last, sum_range(taps, (limits.min, limits.max)), scale)
        first = lowered if offset else self._absent()
        return [self._plan(first, divided, taps.shape)] if divided else []

    def _routes(
        self, kernel: Array, parts: tuple[Sequence[int], Sequence[int]] | None, scale: int
    ) -> Iterator[Plan]:
        common = gcd(scale, *kernel.ravel().tolist())
        taps, reduced = kernel // common, scale // common
        if _within((taps.min(), taps.max()), _INT16):
            stages = [self._short(taps), self._widening(taps), *self._dot(taps)]
            for stage in stages:
                if last := self._dividing(stage, sum_range(taps), reduced):
                    yield self._plan(self._absent(), last, taps.shape)
        if parts and kernel.any() and max(*parts[0], *parts[1]) <= _INT16[1]:
            row, col = np.array([parts[0]]), np.array([parts[1]]).T
            for vector in (row, col):
                common = gcd(scale, *vector.ravel().tolist())
                vector //= common
                scale //= common
            for first, last in self._passes(row, col, scale):
                if last:
                    yield self._plan(first, last, taps.shape)

    def _passes(self, row: Array, col: Array, scale: int) -> Iterator[tuple[Stage, Stage | None]]:
        """Give each pairing of a horizontal and a vertical pass, narrowest first."""
        low, high = sum_range(row)
        sums = sum_range(col, (low, high))
        short = self._short(row)._replace(result_bytes=2)
        yield short, self._dividing(self._short(col), sums, scale)
        if high - low < 2**16:
            # The widening multiply is signed, so the ring holds each sum less an offset.
            offset = 0 if _within((low, high), _INT16) else low + 2**15
            last = self._widening(col)._replace(start=_wrapped(offset * int(col.sum())))
            yield short._replace(start=-offset), self._dividing(last, sums, scale)
        long = self._widening(row)._replace(result_bytes=4)
        yield long, self._dividing(self._long(col), sums, scale)
        yield long, self._exact(col, scale)

    def _dividing(self, stage: Stage, sums: Range, scale: int) -> Stage | None:
        """Have `stage` divide and store results, or give None if it cannot do so exactly."""
        largest = max(-sums[0], sums[1])
        scale = min(scale, 1 << largest.bit_length())  # any larger one gives zeros too
        # Larger sums saturate, and would still do so with a multiplier that is a little high.
        largest = min(largest, (np.iinfo(self.dtype).max + 2) * scale)
        signed = self.dtype.kind == "i"
        negative = sums[0] < 0 and scale > 1
        if stage.kind == self.module.SHORT:
            # This tile divides unsigned lanes and narrows signed ones.
            unsigned = _within(sums, _UINT16) and (scale > 1 or self.dtype == np.uint16)
            fits = (unsigned or _within(sums, _INT16)) and not (negative and signed)
            found = division(scale, largest, 16, 16) if fits and self.dtype != np.int32 else None
        else:
            negative &= signed  # as uint8, a negative quotient is 0 however it is rounded
            fits = _within(sums, _INT32) and scale < 2**31 and self.dtype != np.uint16
            found = division(scale, largest, self.module.PRODUCT_SHIFT, 31) if fits else None
        if found is None:
            return None
        return stage._replace(
            multiplier=found[0], shift=found[1], negative=negative, result_bytes=self.dtype.itemsize
        )

    def _absent(self) -> Stage:
        return _stage(self.module.ABSENT, [])

    def _short(self, taps: Array) -> Stage:
        terms = sorted(_terms(taps), key=lambda term: term[2] != 1)
        words = [(i, j, np.int16([tap, tap, 0, 0])) for i, j, tap in terms]
        return _stage(self.module.SHORT, words, int((taps == 1).sum()))

    def _widening(self, taps: Array) -> Stage:
        words = [(i, j, np.int16([tap, 0, 0, tap])) for i, j, tap in _terms(taps)]
        return _stage(self.module.WIDENING, words)

    def _long(self, taps: Array) -> Stage:
        return _stage(self.module.LONG, [(i, j, np.int32([tap, 0])) for i, j, tap in _terms(taps)])

    def _exact(self, taps: Array, scale: int) -> Stage:
        # Rounded up, so that a multiple of the scale never truncates to the quotient below.
        return self._long(taps)._replace(
            kind=self.module.EXACT,
            reciprocal=nextafter(1 / scale, inf),
            result_bytes=self.dtype.itemsize,
        )

    def _dot(self, taps: Array) -> Iterator[Stage]:
        """Cut each column into fours, once for the upper output row and once for the lower."""
        half = 1 << self.module.DIGIT_BITS - 1
        high = (taps + half) >> self.module.DIGIT_BITS
        if not self.has_dot or not _within((high.min(), high.max()), (-half, half - 1)):
            return
        planes = []
        for digits in (high, taps - 2 * half * high):
            rows, cols = digits.shape
            both = np.zeros((2, rows // 4 * 4 + 4, cols), np.int8)
            both[0, :rows] = both[1, 1 : rows + 1] = digits
            # A line of the ring starts at every second image row, so fours are two lines apart.
            fours = both.reshape(2, -1, 4, cols).transpose(1, 3, 0, 2)
            planes.append([(2 * i, j, fours[i, j]) for i, j, _ in _terms(fours.any(axis=(2, 3)))])
        stage = _stage(self.module.DOT, planes[0] + planes[1], len(planes[0]))
        yield stage._replace(start=self.module.PIXEL_OFFSET * int(taps.sum()))

    def _plan(self, first: Stage, last: Stage, shape: tuple[int, ...]) -> Plan:
        rows, cols = shape
        depth = rows // 4 * 2 + 1 if last.kind == self.module.DOT else rows
        operations = self._operations(first) + self._operations(last)
        nanoseconds = operations * _NANOSECONDS_PER_OPERATION / self.module.SHORT_LANES / 2
        return Plan(first, last, rows, cols, depth, nanoseconds)

    def _operations(self, stage: Stage) -> int:
        """Estimate a stage's vector operations for each vector of pixels."""
        module = self.module
        each, fixed = {
            module.ABSENT: (0, 0),
            module.DOT: (module.DOT_COST, 14),
            module.SHORT: (4, 6 - 2 * stage.leading),
            module.WIDENING: (module.WIDENING_COST, 12),
            module.LONG: (module.LONG_COST, 8),
            module.EXACT: (module.LONG_COST + 12, 32),
        }[stage.kind]
        dividing = (4 if stage.kind == module.SHORT else 16) if stage.multiplier else 0
        return each * stage.terms + fixed + dividing

    @staticmethod
    def _sorted(plans: Iterator[Plan]) -> list[Plan]:
        return sorted(plans, key=lambda plan: plan.nanoseconds)


def _terms(taps: Array) -> list[tuple[int, int, int]]:
    """List the row, column and value of each tap that is not zero."""
    return [(i, j, tap) for i, row in enumerate(taps.tolist()) for j, tap in enumerate(row) if tap]


def _stage(kind: int, terms: Sequence[tuple[int, int, Array]], leading: int = 0) -> Stage:
    places = np.array([term[:2] for term in terms] or [(0, 0)], np.int32)
    taps = np.array([term[2] for term in terms] or [0])
    return Stage(kind, len(terms), leading, places, taps)


def _wrapped(number: int) -> int:
    return (number + 2**31) % 2**32 - 2**31
