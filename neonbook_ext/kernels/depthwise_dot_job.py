"""What the passes of the dot-product depthwise kernel share."""

import cython
from cython.cimports.neon import *
from cython.cimports.width import VECTOR_BYTES

from neonbook_ext.kernels.depthwise_layer import *

CHUNK = VECTOR_BYTES  # the outputs that fill a register
LANES = VECTOR_BYTES // 4  # the sums that fill one: a quarter of a chunk
FIELD_BYTES = 4 * VECTOR_BYTES  # a 32-bit lane for each output of a chunk

# neonbook/operators/depthwise_dot.py fills these in, and describes each field.
Strip = cython.struct(channel=Size, width=Size, source=Size, span=Size, scales_down=Size)
Plan = cython.struct(
    strips=Size,
    record_bytes=Size,
    band_rows=Size,
    groups=Size,
    plane_bytes=Size,
    rounding=cython.int,
    input_flip=uint8_t,
    padding_byte=uint8_t,
    padding_lane=uint32_t,
    output_flip=int8_t,
    zero_point=int16_t,
    clamps=cython.bint,
    low=int8_t,
    high=int8_t,
)
Job = cython.struct(
    layer=Layer, plan=Plan, strips=cython.pointer[Size], records=Bytes, rows=cython.pointer[Size]
)
