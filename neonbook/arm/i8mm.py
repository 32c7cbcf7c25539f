"""The int8 matrix instructions that unicorn lacks: usdot, sudot and the mmla family."""

import numpy as np

from neonbook.arm.instructions import Instruction

# The types of the two byte operands.
OPERAND_TYPES = {
    "usdot": ("uint8", "int8"),
    "sudot": ("int8", "uint8"),
    "smmla": ("int8", "int8"),
    "ummla": ("uint8", "uint8"),
    "usmmla": ("uint8", "int8"),
}


def execute(instruction: Instruction, total: bytes, first: bytes, second: bytes) -> bytes:
    """The destination's new bytes, from all sixteen bytes of each operand."""
    first_type, second_type = OPERAND_TYPES[instruction.mnemonic]
    if element := instruction.reads[2].element:
        second = second[element.start : element.stop] * 4
    a = np.frombuffer(first, first_type).astype(np.int32)
    b = np.frombuffer(second, second_type).astype(np.int32)
    if instruction.mnemonic.endswith("dot"):
        products = (a * b).reshape(4, 4).sum(axis=1, dtype=np.int32)
    else:
        products = (a.reshape(2, 8) @ b.reshape(2, 8).T).ravel()
    return (np.frombuffer(total, np.int32) + products).tobytes()[: instruction.writes[0].size]
