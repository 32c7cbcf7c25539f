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
    fused=cython.bint,
    keeps_lines=cython.bint,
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

# The band in hand: a few output rows of one strip of one tile.
Band = cython.struct(
    strip=Strip,
    parts=Size,  # how many bands share the register, if the strip is narrow,
    part_rows=Size,  # and how far apart they are
    rows=Size,  # the one or two to sum next
    cols=Size,
    # Its input: the top row, the columns before, inside and after the image, and the first inside.
    top=Size,
    before=Size,
    inside=Size,
    after=Size,
    corner=Bytes,
    # The strip's record.
    biases=cython.pointer[int32_t],
    table=Bytes,
    weights=cython.pointer[int8_t],
    quarter_bytes=Size,
    # Scratch. In `sums`, each column has room for a chunk of two rows.
    padding=Bytes,
    lines=Bytes,
    gathered=Size[4],  # the row that each of the lines holds
    zipped=cython.pointer[int8_t],
    plane_bytes=Size,
    sums=cython.pointer[int32_t],
)
