"""Quantised depthwise convolution: the layer that users build and call."""

import inspect
import math
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from neonbook import display
from neonbook.operators import depthwise_checks as checks
from neonbook.operators import depthwise_dot, depthwise_widening
from neonbook.operators.activations import Activation, activation_bounds
from neonbook.operators.arrays import Array, delivered, readable, writable
from neonbook.operators.backends import compiled
from neonbook.operators.checks import as_array, checked_index, one_of, whole_number, whole_numbers
from neonbook.operators.depthwise_packing import Packed
from neonbook.operators.integers import fits
from neonbook.operators.quantisation import (
    CODE_TYPES,
    ROUNDINGS,
    Quant,
    clamp_codes,
    code_type,
    split_multiplier,
)
from neonbook.operators.window import Padding, Pair, Placement, checked_padding, pair, place, reach

KERNELS = {"dot": depthwise_dot.pack, "widening": depthwise_widening.pack}
MAX_TILE = (64, 4096)
_REMEMBERED_CALLS = 64


class _Call(NamedTuple):
    """What a call needs that depends on the input's shape and dtype alone."""

    shape: tuple[int, ...]
    repeats: int
    run: Callable[[Array, Array], None]


class DepthwiseConv2D:
    """A quantised depthwise convolution: checked and packed once, then called like a function.

    Each argument is also a read-only attribute. `replace` makes a changed copy.

    Parameters
    ----------
    weights : int8 or uint8, [KH, KW, C*m] or [1, KH, KW, C*m]
    bias : int32, [C*m], optional
    input_quant, output_quant : Quant
    weight_scales : float, [C*m] or one for all
    weight_zero_point : int, or [C*m]
        Older models have one, with uint8 weights; ONNX may have one for each channel.
    stride, dilation : int or (rows, cols)
    padding : "same", "valid" or (top, left, bottom, right)
        Padded cells hold the input zero point. The odd cell of "same" goes bottom and right.
    depth_multiplier : int
        m, the output channels made from each input channel.
    activation : None, "relu", "relu6" or (low, high), in real units
    rounding : "double", "double_up", "single" or "float"
    rescale : (multipliers, shifts), optional
        Q31 multipliers and right shifts, in place of those that the scales give.
    kernel : "dot" or "widening", optional
    tile : (rows, cols), optional
        The algorithm and its output tile. Neither changes the result; None picks the fastest.
    name, input_shape, dtype : optional
        What a model file says of the layer and its input.

    Attributes
    ----------
    multipliers, shifts : int32, [C*m]
        The Q31 multipliers and right shifts of the integer roundings.
    float_multipliers : float32, [C*m]
        The multipliers of the "float" rounding.

    Examples
    --------
    >>> layer = DepthwiseConv2D(
    ...     np.ones((3, 3, 1), np.int8), stride=2,
    ...     input_quant=Quant(1.0, 0), weight_scales=1.0, output_quant=Quant(1.0, 0),
    ... )
    >>> layer(np.arange(1, 17, dtype=np.uint8).reshape(4, 4, 1))[..., 0]
    array([[54, 45],
           [72, 54]], dtype=uint8)
    """

    def __init__(
        self,
        weights: ArrayLike,
        bias: ArrayLike | None = None,
        *,
        input_quant: Quant,
        weight_scales: ArrayLike,
        output_quant: Quant,
        weight_zero_point: ArrayLike = 0,
        stride: int | Pair = 1,
        padding: Padding = "same",
        dilation: int | Pair = 1,
        depth_multiplier: int = 1,
        activation: Activation = None,
        rounding: str = "double",
        rescale: tuple[ArrayLike, ArrayLike] | None = None,
        kernel: str | None = None,
        tile: Pair | None = None,
        name: str | None = None,
        input_shape: tuple[int | None, ...] | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        self.weights, self.weight_zero_point = checks.checked_weights(weights, weight_zero_point)
        self.kernel_size: Pair = self.weights.shape[:2]
        self.channels: int = self.weights.shape[2]
        bias = whole_numbers("bias", np.zeros(self.channels) if bias is None else bias, np.int32)
        self.bias = checks.per_channel("bias", bias, self.channels, or_one=self.channels == 1)
        self.input_quant = checks.checked_quant("input_quant", input_quant)
        self.output_quant = checks.checked_quant("output_quant", output_quant)
        self.weight_scales = checks.checked_scales(weight_scales, self.channels)
        self.stride, self.dilation = pair("stride", stride), pair("dilation", dilation)
        self.padding = checked_padding(padding)
        self.depth_multiplier = whole_number("depth_multiplier", depth_multiplier, 1, 2**31)
        if self.channels % self.depth_multiplier:
            raise ValueError(
                f"depth_multiplier must divide the weights' {self.channels} channels, "
                f"and {self.depth_multiplier} does not; weights are [KH, KW, C*m]"
            )
        bounds = activation_bounds(activation)
        self.activation = activation if isinstance(activation, str | None) else bounds
        self.rounding = one_of("rounding", rounding, ROUNDINGS)
        self.rescale = None if rescale is None else checks.checked_rescale(rescale, self.channels)
        self.multipliers, self.shifts, self.float_multipliers = map(checks.frozen, self._scaling())
        self.kernel = one_of("kernel", kernel, (*KERNELS, None))
        if kernel == "widening" and np.ndim(self.weight_zero_point):
            raise ValueError('kernel "widening" takes one weight_zero_point for all; use "dot"')
        self.tile = None if tile is None else pair("tile", tile, MAX_TILE)
        self.name, self.input_shape = checks.checked_labels(name, input_shape)
        self.dtype = None if dtype is None else code_type("dtype", dtype)
        self._warn_if_it_can_wrap()
        self._text = f"depthwise_{self.kernel or 'dot'}"
        self._packed: dict[tuple[Any, ...], Packed] = {}
        self._calls: dict[tuple[Any, ...], _Call] = {}

    def __call__(self, x: ArrayLike, out: Array | None = None) -> Array:
        """Convolve `x`, which is uint8 or int8, NHWC or HWC. The result has its dtype."""
        x = x if type(x) is np.ndarray else self._as_codes(x)
        dtype = x.dtype
        key = compiled(self._text), dtype, x.shape
        shape, repeats, run = self._calls.get(key) or self._plan_call(*key)
        x = readable(np.repeat(x, repeats, -1) if repeats > 1 else x, 2)
        y = writable(out, shape, dtype, 2, x)
        run(x, y)
        return delivered(y, out)

    def replace(self, **changes: Any) -> Self:
        """Make a layer like this one but for the given arguments."""
        if unknown := changes.keys() - set(_ARGUMENTS):
            raise TypeError(f"a layer has no {min(unknown)!r}; replace any of {_ARGUMENTS}")
        return type(self)(**(self.__getstate__() | changes))

    def placement(self, rows: int, cols: int) -> Placement:
        """Give the padding and the output's size for an image of this size."""
        return place((rows, cols), self.kernel_size, self.stride, self.dilation, self.padding)

    def clamp(self, dtype: DTypeLike) -> tuple[int, int]:
        """Give the lowest and highest output codes, for an `x` of this dtype."""
        return clamp_codes(self.activation, self.output_quant, dtype, self.rounding)

    def centred_weights(self) -> NDArray[np.int64]:
        """Give the weights less their zero point."""
        return self.weights.astype(np.int64) - self.weight_zero_point

    def accumulator_range(self, dtype: DTypeLike) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Give each channel's least and greatest sum, over all inputs of this dtype."""
        limits = np.iinfo(code_type("dtype", dtype))
        extremes = np.array([limits.min, limits.max], np.int64) - self.input_quant.zero_point
        products = np.multiply.outer(extremes, self.centred_weights())
        return self.bias + products.min(0).sum((0, 1)), self.bias + products.max(0).sum((0, 1))

    def packed_parameters(self) -> NDArray[np.uint8]:
        """Give the Compute Library's packed buffer for this layer, byte for byte.

        For each 8 channels it holds the biases, the multipliers, the negated shifts and then the
        weights; then comes one such record for each leftover channel.
        """
        return depthwise_widening.records(self, self.multipliers, self.shifts)

    def crop(self, at: Any, x: ArrayLike) -> tuple[Self, tuple[Array], dict[str, Any]]:
        """Give the small call that computes just the tile holding output element `at`.

        That is the layer's tile (2×2 at most by default), for the element's group of channels.
        """
        x = self._as_codes(x)
        shape = self._output_shape(x.dtype, x.shape)
        *image, row, col, channel = checked_index(at, shape)
        before = self.placement(*x.shape[-3:-1]).padding[:2]
        tile = self.tile or (2, 2)
        cells, padding = [], []
        for axis, position in enumerate((row, col)):
            first = position - position % tile[axis]
            outputs = min(tile[axis], shape[axis - 3] - first)
            count = reach(self.kernel_size[axis], self.stride[axis], self.dilation[axis], outputs)
            start = first * self.stride[axis] - before[axis]
            inside = range(x.shape[axis - 3])[max(start, 0) : max(start + count, 0)]
            cells.append(slice(inside.start, inside.stop))
            lead = min(max(-start, 0), count)
            padding.append((lead, count - lead - len(inside)))

        group = 8 if self.kernel == "widening" else 16
        m = self.depth_multiplier
        inputs_each = max(group // m, 1)
        first = channel // m - channel // m % inputs_each
        kept = slice(first * m, (first + inputs_each) * m)
        small = self.replace(
            weights=self.weights[..., kept],
            bias=self.bias[kept],
            weight_scales=self.weight_scales[kept],
            weight_zero_point=np.broadcast_to(self.weight_zero_point, self.channels)[kept],
            rescale=self.rescale and (self.multipliers[kept], self.shifts[kept]),
            padding=(padding[0][0], padding[1][0], padding[0][1], padding[1][1]),
            input_shape=None,
        )
        part: tuple[int | slice, ...] = (*image, *cells, slice(first, first + inputs_each))
        return small, (x[part].copy(),), {}

    def _scaling(self) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float32]]:
        if self.rescale:
            multipliers, shifts = self.rescale
            return multipliers, shifts, np.ldexp(multipliers, -31 - shifts).astype(np.float32)
        scale_in, scale_out = (
            np.float32(self.input_quant.scale),
            np.float32(self.output_quant.scale),
        )
        real = float(scale_in) * self.weight_scales.astype(np.float64) / float(scale_out)
        if real.max() >= 2**30:
            raise ValueError(
                "input_quant.scale * weight_scales / output_quant.scale must be below 2**30, "
                f"but is {real.max():.3g} for channel {real.argmax()}; check the scales"
            )
        with np.errstate(over="ignore"):
            narrow = scale_in * self.weight_scales / scale_out
        # The product of two huge scales can pass float32, though M itself is small.
        return *split_multiplier(real), np.where(np.isinf(narrow), real.astype(np.float32), narrow)

    def _code_types(self) -> tuple[np.dtype[Any], ...]:
        candidates = CODE_TYPES if self.dtype is None else (self.dtype,)
        return checks.code_types_for(self.input_quant, self.output_quant, candidates)

    def _as_codes(self, x: ArrayLike) -> Array:
        """A list has no type of its own, so give it the only one that suits it and the layer."""
        array = as_array("x", x)
        if isinstance(x, list | tuple) and array.dtype == np.int64:
            ends = array.min(initial=0), array.max(initial=0)
            suitable = [dtype for dtype in self._code_types() if fits(dtype, *ends)]
            if len(suitable) == 1:
                return array.astype(suitable[0])
        return array

    def _warn_if_it_can_wrap(self) -> None:
        wraps = np.zeros(self.channels, bool)
        for dtype in self._code_types():
            least, greatest = self.accumulator_range(dtype)
            wraps |= (least < -(2**31)) | (greatest >= 2**31)
        if wraps.any():
            owner = f" of {self.name!r}" if self.name else ""
            warnings.warn(
                f"the int32 accumulator{owner} can wrap round in channels "
                f"{np.flatnonzero(wraps).tolist()}"
                ": the bias is too near the limit, as happens when a weight scale is tiny",
                RuntimeWarning,
                stacklevel=3,
            )

    def _output_shape(self, dtype: np.dtype[Any], shape: tuple[int, ...]) -> tuple[int, ...]:
        if dtype not in CODE_TYPES:
            advice = (
                "say which, with np.uint8(x) or np.int8(x), as the result saturates to that type"
                if dtype.kind in "iu"
                else f"layer.input_quant.quantise(x, np.{self._code_types()[0]}) makes them "
                "from real numbers"
            )
            raise TypeError(f"x must be uint8 or int8 codes, not {dtype}; {advice}")
        checks.code_types_for(self.input_quant, self.output_quant, (dtype,))
        channels = self.channels // self.depth_multiplier
        if len(shape) not in (3, 4) or shape[-1] != channels:
            raise ValueError(
                f"x must be [N, H, W, {channels}] or [H, W, {channels}], channels last, not {shape}"
            )
        return (*shape[:-3], *self.placement(*shape[-3:-1])[1:], self.channels)

    def _plan_call(self, module: Any, dtype: np.dtype[Any], shape: tuple[int, ...]) -> _Call:
        result = self._output_shape(dtype, shape)
        if (module, dtype) not in self._packed:
            self._packed[module, dtype] = KERNELS[self.kernel or "dot"](self, module, dtype)
        packed = self._packed[module, dtype]
        before = self.placement(*shape[-3:-1]).padding[:2]
        down, across = zip(
            self.kernel_size, self.stride, self.dilation, before, packed.tile, strict=True
        )
        if len(self._calls) >= _REMEMBERED_CALLS:
            self._calls.clear()
        run = module.Call(down, across, packed, math.prod(result)).run
        call = self._calls[module, dtype, shape] = _Call(result, packed.repeats, run)
        return call

    def __setattr__(self, name: str, value: Any) -> None:
        if "_calls" in self.__dict__:  # the last that `__init__` sets
            raise AttributeError(f"a layer never changes; use layer.replace({name}=...)")
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _ARGUMENTS}

    def __setstate__(self, state: dict[str, Any]) -> None:
        DepthwiseConv2D.__init__(self, **state)

    def __repr__(self) -> str:
        name = "" if self.name is None else f" {self.name!r}"
        return (
            f"<DepthwiseConv2D{name}: {self.kernel_size[0]}×{self.kernel_size[1]}, "
            f"{self.channels} channels, stride {self.stride}, rounding {self.rounding!r}>"
        )

    def _repr_html_(self) -> str:
        return display.draw("tables.layer_table", self)


_ARGUMENTS = list(inspect.signature(DepthwiseConv2D).parameters)
