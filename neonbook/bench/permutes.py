"""Transposes and weight reorders, for neonbook, OpenCV, PyTorch and NumPy."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from math import prod
from typing import Any

import numpy as np

import neonbook as nb
from neonbook.bench.job import Job, Peer, Shape, Way, random_array, zeros
from neonbook.operators.arrays import Array

# Only the width of an element matters, so peers get the type of that width that they like best.
_CARRIERS = {1: np.uint8, 2: np.int16, 4: np.float32, 8: np.float64}


def _copiers(out: Array, copies: list[tuple[Array, Array]]) -> dict[str, Peer]:
    """Peers that fill `out` by copying each strided view of the source to its view of `out`."""

    def way(name: str, calls: list[Callable[[], Any]]) -> Way:
        out.fill(0)  # or the last peer's result would pass for this one's
        whole = calls[0] if len(calls) == 1 else lambda: [call() for call in calls]
        return Way(name, whole, lambda _: out)

    def numpy(np: Any, threads: int) -> Iterator[Way]:
        yield way("copyto", [partial(np.copyto, *pair) for pair in copies])

    def pytorch(torch: Any, threads: int) -> Iterator[Way]:
        pairs = [map(torch.from_numpy, pair) for pair in copies]
        yield way("copy_", [partial(target.copy_, source) for target, source in pairs])

    return {"PyTorch": pytorch, "NumPy": numpy}


def _transposition(function: Callable[..., Array], a: Array) -> Job:
    """To a peer, knc2nsck is the plain transpose of a k by n·c matrix."""
    shape = (*a.shape[1:], len(a))
    out = zeros(shape, a.dtype)
    source = a.reshape(len(a), -1).view(_CARRIERS[a.itemsize])
    target = out.reshape(-1, len(a)).view(source.dtype)

    def opencv(cv2: Any, threads: int) -> Iterator[Way]:
        yield Way("transpose", partial(cv2.transpose, source, target), lambda _: out)

    peers = {"OpenCV": opencv, **_copiers(out, [(target, source.T)])}
    return Job(partial(function, a), a, zeros(shape, a.dtype), peers)


def transpose(rng: np.random.Generator, shape: Shape, dtype: str = "float32") -> Job:
    return _transposition(nb.transpose, random_array(rng, shape, dtype))


def knc2nsck(rng: np.random.Generator, shape: Shape, dtype: str = "float32") -> Job:
    return _transposition(nb.transpose_knc2nsck, random_array(rng, shape, dtype))


def reorder(rng: np.random.Generator, shape: Shape, format: str, dtype: str = "float32") -> Job:
    """A format such as OHWIo8i4 needs a whole number of input blocks here."""
    weights = random_array(rng, shape, dtype)
    result_shape = nb.reorder(weights[:1], format).shape[1:]
    block, inner = map(int, [*re.findall(r"\d+", format), 1][:2])
    if shape[-1] % inner:
        raise ValueError(f"for {format}, the last side must be a multiple of {inner}")
    whole, left = divmod(len(weights), block)
    out = zeros((whole + bool(left), *result_shape), dtype)

    # A peer moves each inner block as one element where some type is wide enough.
    width = inner * weights.itemsize
    carrier = np.dtype(_CARRIERS.get(width, _CARRIERS[weights.itemsize]))
    columns, cell = prod(shape[1:]) // inner, width // carrier.itemsize
    source = weights.reshape(-1).view(carrier).reshape(-1, columns, cell)
    target = out.reshape(-1).view(carrier).reshape(-1, columns, block, cell)
    body = source[: whole * block].reshape(whole, block, columns, cell)
    copies = [(target[:whole], body.swapaxes(1, 2))]
    if left:
        copies.append((target[whole, :, :left], source[-left:].swapaxes(0, 1)))
    ours = partial(nb.reorder, weights, format)
    return Job(ours, weights, zeros(out.shape, dtype), _copiers(out, copies))
