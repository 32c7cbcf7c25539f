"""The explorers of the batch norm lesson."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from neonbook import neon
from neonbook.operators.arrays import Array
from neonbook.operators.batch_norm import batch_norm
from neonbook.pictures import palette, panels
from neonbook.pictures.batch_norm import bit_fields, channel_row
from neonbook.pictures.plots import Plot
from neonbook.reference.batch_norm import error_in_ulps, original
from neonbook.widgets.explorer import Explorer, control

_EPSILONS = (0, 1e-8, 1e-5, 1e-3, 0.1, 1)
_STAGES = ("estimate", "one step", "two steps")
# x, mean, var, epsilon, beta
_FAULTS = {
    "last bit": (3, 0, 10, 1e-5, 0),
    "large variance": (600, 0, 90000, 1e-5, 0),
    "small epsilon": (1, 0, 0, 1e-8, 0),
    "constant channel": (1000, 1000, 0, 1e-8, 0.25),
    "large difference": (40000, -40000, 40000, 1e-5, 0),
}


def curve_explorer() -> Explorer:
    """Plot one channel's output against its input, for any statistics and activation."""
    x = np.linspace(-8, 8, 257, dtype=np.float16)
    plot = Plot("y against x", (620, 260), xlim=(-8, 8), ylim=(-8, 8), xlabel="x", ylabel="y")

    def draw(
        mean: int, var: float, activation: str | None, low: int, high: int, **options: Any
    ) -> Iterator[Any]:
        bounds = (low, high) if activation == "bounds" else activation
        plain = batch_norm(x, mean, var, **options)
        y = batch_norm(x, mean, var, activation=bounds, **options)
        with plot.redraw() as axes:
            axes.plot(x, plain, "--", color=palette.ACCUMULATOR, label="normalised")
            axes.plot(x, y, "-", color=palette.OUTPUT, linewidth=2, label="activated")
            axes.legend(loc="upper left")
        yield plot.picture
        with np.errstate(all="ignore"):
            slope = options["gamma"] / np.sqrt(var + options["epsilon"])
        yield (
            f"The slope, gamma / √(var + epsilon), is {slope:.9g}. "
            f"activation={bounds!r} changes {np.sum(abs(y) != abs(plain), where=y == y)} "
            f"of {x.size} values; {np.isnan(y).sum()} are NaN."
        )

    return Explorer(
        "one channel",
        draw,
        mean=control("mean", range(-4, 5), 1),
        var=control("var", (0, 0.001, 0.1, 0.5, 1, 4, 16), 4),
        epsilon=control("epsilon", _EPSILONS, 1e-5),
        gamma=control("gamma", (-2, -1, 0, 0.5, 1, 2, 4), 2),
        beta=control("beta", range(-4, 5), 0),
        activation={"(low, high)": "bounds", "relu": "relu", "relu6": "relu6", "none": None},
        low=control("low", range(-6, 7), -2),
        high=control("high", range(-6, 7), 4),
    )


def bits_explorer() -> Explorer:
    """Build a float16 from its three fields."""

    def draw(sign: int, exponent: int, fraction: int) -> Any:
        return bit_fields(np.uint16(sign << 15 | exponent << 10 | fraction).view(np.float16))

    return Explorer(
        "float16",
        draw,
        sign=[0, 1],
        exponent=control("exponent", range(32), 15),
        fraction=control("fraction", range(1024), 512),
    )


def _roots(values: Array) -> Array:
    """Run the estimate and each Newton step on eight lanes at a time: `[3, len(values)]`."""
    stages = np.empty((len(_STAGES), len(values)), np.float16)
    for at in range(0, len(values), 8):
        v = neon.vld1q_f16(values[at:])
        root = neon.vrsqrteq_f16(v)
        for stage in stages:
            neon.vst1q_f16(stage[at:], root)
            root = neon.vmulq_f16(neon.vrsqrtsq_f16(neon.vmulq_f16(v, root), root), root)
    return stages


def _ulps_off(roots: Array, values: Array) -> Array:
    exact = 1 / np.sqrt(values.astype(np.float64))
    return (roots - exact) / np.spacing(exact.astype(np.float16))


def root_explorer() -> Explorer:
    """Watch the reciprocal square root converge, for one variance and for all from 1 to 4."""
    values = np.arange(0x3C00, 0x4400, dtype=np.uint16).view(np.float16)  # every one in [1, 4)
    errors = _ulps_off(_roots(values), values)
    plot = Plot("the root's error", xlim=(1, 4), ylim=(-6, 6), xlabel="var", ylabel="error (ulps)")

    def draw(var: float, steps: int) -> Any:
        lanes = np.full(8, var, np.float16)
        roots = _roots(lanes)[:, 0]
        off = _ulps_off(roots, lanes[:1])
        with plot.redraw() as axes:
            axes.plot(values, errors[steps], ".", color=palette.ACCUMULATOR, markersize=2)
            axes.plot(var, off[steps], "o", color=palette.INPUT, markersize=9, clip_on=False)
        rows = [
            [stage, f"{root:.7f}", f"{root.view(np.uint16):016b}", f"{error:+.2f}"]
            for stage, root, error in zip(_STAGES, roots, off, strict=True)
        ]
        caption = f"1 / √{var} is {var**-0.5:.7f}"
        table = panels.table(["after", "root", "bits", "ulps"], rows, caption, marked=[steps])
        worst = abs(errors[steps]).max()
        return [plot.picture, table], f"The worst error from 1 to 4 is {worst:.2f} ulps."

    variances = tuple(n / 8 for n in range(8, 32))
    return Explorer("the root", draw, var=control("var", variances, 3), steps=[0, 1, 2])


def error_explorer() -> Explorer:
    """Plot each precision's error, and that of folding the mean into beta."""
    spread = np.linspace(-3, 3, 240)
    ticks = [0, 0.5, 1, 10, 100, 1000]
    plot = Plot(
        "error in ulps",
        (520, 280),
        xlim=(-3, 3),
        xlabel="(x − mean) / √var",
        ylabel="error (ulps)",
    )

    def draw(mean: float, var: float, beta: float) -> Any:
        x = (mean + spread * var**0.5).astype(np.float16)
        scale = (var + 1e-5) ** -0.5
        with np.errstate(all="ignore"):
            results = {
                "folded": x * np.float16(scale) + np.float16(beta - mean * scale),
                "half": batch_norm(x, mean, var, beta=beta, precision="half"),
                "single": batch_norm(x, mean, var, beta=beta),
            }
        errors = {name: error_in_ulps(y, x, mean, var, beta=beta) for name, y in results.items()}
        with plot.redraw() as axes:
            axes.set_yscale("symlog", linthresh=1)
            axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
            axes.set_ylim(0, ticks[-1])
            for (name, error), mark in zip(errors.items(), "x+.", strict=True):
                axes.plot(spread, error, marker=mark, linestyle="", markersize=4, label=name)
            axes.legend(loc="upper right")
        rows = [[name, f"{np.median(e):.2f}", f"{e.max():.2f}"] for name, e in errors.items()]
        return [[plot.picture, panels.table(["method", "median", "worst"], rows, "Error in ulps")]]

    return Explorer(
        "the error",
        draw,
        mean=control("mean", (0, 0.5, 3, 20, 100, 1000), 20),
        var=control("var", (0.001, 0.1, 1, 10, 1000, 60000, 90000), 10),
        beta=control("beta", (-2, 0, 0.25, 5), 0),
    )


def fault_explorer() -> Explorer:
    """Give every channel the same numbers, and compare the original's lanes with its tail."""

    def draw(case: tuple[float, ...], channels: int) -> Iterator[Any]:
        value, mean, var, epsilon, beta = case
        x = np.full(channels, value, np.float16)
        options: dict[str, Any] = {"epsilon": epsilon, "beta": beta}
        right = batch_norm(x, mean, var, **options)
        half = batch_norm(x, mean, var, precision="half", **options)
        lanes = channels // 8 * 8
        yield f"Each channel: x {value}, mean {mean}, var {var}, epsilon {epsilon}, beta {beta}."
        caption = f"The original: {lanes} in lanes, {channels - lanes} in the tail"
        yield channel_row(original(x, mean, var, **options), right, caption, lanes)
        yield channel_row(half, right, 'precision="half"', channels)
        yield channel_row(right, right, 'precision="single"', channels)

    return Explorer(
        "the original's faults", draw, case=_FAULTS, channels=control("channels", range(1, 17), 11)
    )
