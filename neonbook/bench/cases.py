"""Cases, written as text such as `depthwise:56x56x128,3,1`, and the jobs that they stand for."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from neonbook.bench import batch_norm, depthwise, filters, permutes
from neonbook.bench.job import Job

OPERATORS: dict[str, Callable[..., Job]] = {
    "depthwise": depthwise.depthwise,
    "filter2d": filters.filter2d,
    "sep_filter2d": filters.sep_filter2d,
    "batch_norm": batch_norm.batch_norm,
    "transpose": permutes.transpose,
    "knc2nsck": permutes.knc2nsck,
    "reorder": permutes.reorder,
}


def operator_of(case: str) -> str:
    return case.partition(":")[0]


def _value(text: str) -> Any:
    if not re.fullmatch(r"\d+(x\d+)*", text):
        return text
    sides = tuple(map(int, text.split("x")))
    if 0 in sides:
        raise ValueError("every number must be at least 1")
    return sides if len(sides) > 1 else sides[0]


def prepare(case: str) -> Job:
    """Make the arrays of a case; the same text always gives the same ones.

    Examples
    --------
    >>> prepare("transpose:2x3,uint8").ours().shape
    (3, 2)
    """
    operator, _, arguments = case.partition(":")
    example = standard_cases(operator)[0]
    try:
        values = map(_value, arguments.split(","))
        return OPERATORS[operator](np.random.default_rng(list(case.encode())), *values)
    except (TypeError, ValueError, KeyError) as error:
        raise ValueError(f"cannot run {case!r} ({error}); write it like {example}") from error


def standard_cases(operator: str, quick: bool = False) -> list[str]:
    if operator not in OPERATORS:
        raise ValueError(f"there is no operator {operator!r}; pick from {', '.join(OPERATORS)}")
    table = Path(__file__).with_name("cases.txt").read_text(encoding="utf-8")
    rows = re.findall(rf"^({operator}:\S+)( \*)?", table, re.MULTILINE)
    return [case for case, starred in rows if starred or not quick]


def random_case(operator: str, rng: np.random.Generator) -> str:
    """Draw a case from the range that the standard ones span, so that none can be tuned for."""

    def pick(*choices: Any) -> Any:
        return choices[rng.integers(len(choices))]

    def size(low: int, high: int) -> int:
        return round(low * (high / low) ** rng.random())

    match operator:
        case "depthwise":
            side = size(7, 150)
            channels = 8 * size(1, min(144, 3000 // side))
            options = f"{pick(3, 5)},{pick(1, 2)},{pick('int8', 'uint8')}"
            return f"{operator}:{side}x{side}x{channels},{options}"
        case "filter2d" | "sep_filter2d":
            height, side = size(48, 2160), pick(3, 5, 7, 9)
            image = f"{height}x{size(height, 16 * height // 9)}{pick('', '', 'x3')}"
            taps = pick(*(filters.RANGES if operator == "filter2d" else filters.LINES))
            return f"{operator}:{image},{side}x{pick(side, pick(1, 3, 5, 7, 9))},{taps}"
        case "batch_norm":
            channels = size(3, 1024)
            side = size(7, int((2e7 / channels) ** 0.5))
            options = f"{pick('float16', 'float16', 'float32')},{pick('none', 'relu', 'relu6')}"
            return f"{operator}:1x{side}x{side}x{channels},{options}"
        case "transpose":
            rows = pick(size(64, 4096), 2 ** size(6, 12))
            dtype = pick("uint8", "float16", "float32", "float64")
            return f"{operator}:{rows}x{pick(rows, size(64, 4096))},{dtype}"
        case "knc2nsck":
            dtype = pick("uint8", "float16", "float32")
            return f"{operator}:{size(3, 512)}x{size(7, 150)}x{size(7, 150)},{dtype}"
        case _:
            side = pick(1, 3)
            shape = f"{size(16, 2048)}x{side}x{side}x{4 * size(4, 256)}"
            layout = pick("4,float32", "8,float32", "8,float16", "4,int8", "4i4,int8", "8i4,int8")
            return f"{operator}:{shape},OHWIo{layout}"
