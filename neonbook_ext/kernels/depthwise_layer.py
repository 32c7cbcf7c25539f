"""What both depthwise algorithms know of one call: the two images, the window and the tiles."""

import cython
from cython.cimports.neon import *
from cython.cimports.neonbook_ext.runtime import side_of, step_of

Bytes = cython.typedef(cython.pointer[uint8_t])
Size = cython.typedef(cython.Py_ssize_t)

# Pixels are contiguous within a row; steps count bytes.
Image = cython.struct(
    pixels=Bytes, count=Size, rows=Size, cols=Size, channels=Size, image_step=Size, row_step=Size
)
# One direction of the window. `padding` is the cells before the image.
Axis = cython.struct(taps=Size, stride=Size, dilation=Size, padding=Size, tile=Size)
Layer = cython.struct(x=Image, y=Image, down=Axis, across=Axis)
# The outputs of one tile, and the input cell, perhaps in the padding, where its windows begin.
Tile = cython.struct(rows=Size, cols=Size, output=Bytes, image=Bytes, top=Size, left=Size)


@cython.cfunc
def image_of(pixels: cython.p_void, array: object) -> Image:
    return Image(
        pixels=cython.cast(Bytes, pixels),
        count=side_of(array, -4),
        rows=side_of(array, -3),
        cols=side_of(array, -2),
        channels=side_of(array, -1),
        image_step=step_of(array, -4),
        row_step=step_of(array, -3),
    )


@cython.cfunc
def axis_of(axis: tuple) -> Axis:
    return Axis(taps=axis[0], stride=axis[1], dilation=axis[2], padding=axis[3], tile=axis[4])


@cython.cfunc
@cython.inline
@cython.nogil
def reach(axis: Axis, outputs: Size) -> Size:
    """How many input cells lie under the windows of so many outputs."""
    return (outputs - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1


@cython.cfunc
@cython.inline
@cython.nogil
def ceil_div(a: Size, b: Size) -> Size:
    return (a + b - 1) // b


@cython.cfunc
@cython.inline
@cython.nogil
def count_tiles(layer: cython.pointer[Layer]) -> Size:
    y = layer.y
    return y.count * ceil_div(y.rows, layer.down.tile) * ceil_div(y.cols, layer.across.tile)


@cython.cfunc
@cython.inline
@cython.nogil
def tile_at(layer: cython.pointer[Layer], index: Size) -> Tile:
    x, y = layer.x, layer.y
    tiles_down, tiles_across = (
        ceil_div(y.rows, layer.down.tile),
        ceil_div(y.cols, layer.across.tile),
    )
    image = index // tiles_across // tiles_down
    row = index // tiles_across % tiles_down * layer.down.tile
    col = index % tiles_across * layer.across.tile
    return Tile(
        rows=min(layer.down.tile, y.rows - row),
        cols=min(layer.across.tile, y.cols - col),
        output=y.pixels + image * y.image_step + row * y.row_step + col * y.channels,
        image=x.pixels + image * x.image_step,
        top=row * layer.down.stride - layer.down.padding,
        left=col * layer.across.stride - layer.across.padding,
    )
