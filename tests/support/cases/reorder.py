"""Random packings and their inverses, checked bit for bit against the reference."""

from functools import partial

from support.cases.transpose import SIDES, check_call, random_bits

import neonbook as nb
from neonbook.operators.weight_formats import FORMATS
from neonbook.reference import reorder as reference


def check_random_case(rng):
    if rng.random() < 0.5:
        format = str(rng.choice([*FORMATS, *["OHWIo4", "OHWIo8", "OHWIo4i4", "OHWIo8i4"] * 5]))
        kernel = rng.choice([0, 1, 1, 2, 3, 3, 7], rng.integers(3))
        plain = random_bits(rng, (rng.choice(SIDES[:28]), *kernel, rng.choice(SIDES)))
        packed = reference.reorder(plain, format)
        pack = partial(nb.reorder, format=format)
        unpack = partial(nb.unreorder, format=format, shape=plain.shape)
    else:
        plain = random_bits(rng, rng.choice(SIDES, 2))
        factors = {
            "interleave_by": rng.choice([1, 2, 3, 4, 5, 6, 8, 12, 16, 24, 100]),
            "block_by": rng.choice([1, 1, 1, 2, 3, 4, 8, 9, 50]),
        }
        transposed = rng.random() < 0.5
        packed = reference.interleave(plain, **factors, transposed=transposed)
        pack = partial(nb.interleave, **factors, transposed=transposed)
        unpack = partial(nb.deinterleave, shape=plain.shape, transposed=transposed)
    check_call(rng, pack, plain, packed)
    check_call(rng, unpack, packed, plain)
