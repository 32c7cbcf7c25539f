"""The one compiled entry through which Python calls every intrinsic."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.string cimport memcpy, memset


cdef extern from "neon.h":
    pass

cdef extern from "calls.h":
    ctypedef union slot:
        pass

    void (*calls[])(const slot *, int, slot *) noexcept
    const int CALL_COUNT


def compute(int index, operands, int immediate, size_t size):
    """Run the table's `index`th intrinsic on the bytes of its operands; give `size` bytes back.

    The operand of a load is the memory that it reads, and the result of a store is the memory that
    it writes, so no intrinsic touches anything but these slots.
    """
    cdef slot[3] slots
    cdef slot result
    cdef bytes operand
    cdef int position = 0
    if not 0 <= index < CALL_COUNT or size > sizeof(slot):
        raise ValueError(f"intrinsic {index} does not exist, or has no {size} bytes to give")
    memset(slots, 0, sizeof(slots))
    memset(&result, 0, sizeof(result))
    for operand in operands:
        if position == 3 or <size_t>len(operand) > sizeof(slot):
            raise ValueError("an intrinsic takes at most three operands, of 64 bytes each")
        memcpy(&slots[position], <char *>operand, len(operand))
        position += 1
    calls[index](slots, immediate, &result)
    return PyBytes_FromStringAndSize(<char *>&result, size)
