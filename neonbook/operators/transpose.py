"""Transposes."""

from neonbook.operators.arrays import delivered, readable, writable
from neonbook.operators.backends import compiled
from neonbook.operators.checks import as_array, whole_number


def transpose(a, *, block=None, out=None):
    a = readable(as_array("a", a), 1)
    block = 16 if block is None else whole_number("block", block, 1, 2**31)
    target = writable(out, a.shape[::-1], a.dtype, 1, a)
    if a.size:
        compiled("transpose_classic").transpose(a, target, block)
    return delivered(target, out)
