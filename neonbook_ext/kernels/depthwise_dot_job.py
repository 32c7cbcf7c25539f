"""What the two passes of the dot-product depthwise kernel share."""

import cython
from cython.cimports.neon import *
from cython.cimports.width import VECTOR_BYTES

from neonbook_ext.kernels.depthwise_layer import *

CHUNK = VECTOR_BYTES  # outputs in a chunk
FIELD_BYTES = 4 * VECTOR_BYTES  # a 32-bit lane for each of them
LANES = VECTOR_BYTES // 4

# neonbook/operators/depthwise_dot.py fills this in, and describes each field.
Plan = cython.struct(
    slides=cython.bint,
    record_bytes=Size,
    groups=Size,
    chunks=Size,
    pixel_lanes=Size,
    period_step=Size,
    plane_bytes=Size,
    row_bytes=Size,
    line_bytes=Size,
    rounding=cython.int,
    scales_down=cython.bint,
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
    layer=Layer, plan=Plan, records=Bytes, rows=cython.pointer[Size], starts=cython.pointer[Size]
)
