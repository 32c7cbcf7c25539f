"""Filter taps pasted as text: from a paper, a spreadsheet, or Python, MATLAB or C source."""

import re
from decimal import Decimal

import numpy as np

from neonbook.words import counted

MAX_CHARACTERS = 10_000
_LIMITS = np.iinfo(np.int16)
# Every dash is a minus, every bracket is square, and quotes and invisible marks are dropped.
_PLAIN = str.maketrans("−–—‐‑‒﹣－＋，({)}", "--------+,[[]]", "\"'\ufeff\u200b\u200e\u200f")
# A comment or a Markdown fence; a spreadsheet's #DIV/0! is neither.
_COMMENT = re.compile(r"(#(?![A-Z])|//|^```\w*$).*")
# `kernel = np.array(..., dtype=np.int16)` or `int16_t k[3][3] = ...;`, without the taps.
_DECLARATION = re.compile(r"\A\s*[A-Za-z_][\w \[\]]*=")
_ARRAY_CALL = re.compile(
    r"\A[A-Za-z_][\w.]*\[(.*?)(?:,\s*(?:dtype\s*=\s*)?[A-Za-z][\w.]*)?\]\Z", re.S
)
_INNER_BRACKETS = re.compile(r"\[([^\[\]]*)\]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?[0-9]{1,3})?")


def parse_taps(text: str) -> np.ndarray:
    """Read a kernel from text, or say what stops it from being read.

    Spaces, tabs or commas separate taps. Lines, brackets or semicolons separate rows.

    Parameters
    ----------
    text : str
        Whole numbers from -32768 to 32767, in at most 10,000 characters.

    Returns
    -------
    ndarray of int16
        ``[rows, columns]``; a single line is one row.

    Examples
    --------
    >>> import neonbook as nb
    >>> nb.parse_taps("[−1 0 1; −2 0 2; −1 0 1]")
    array([[-1,  0,  1],
           [-2,  0,  2],
           [-1,  0,  1]], dtype=int16)
    """
    if not isinstance(text, str):
        raise TypeError(f"text must be a str such as '1 2 1', not {type(text).__name__}")
    if len(text) > MAX_CHARACTERS:
        raise ValueError(
            f"text has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}; "
            "paste only the taps"
        )
    if re.search(r"\A[^']*\](\.?'|\)?\.T\b)", text):
        raise ValueError("the taps are followed by a transpose; write a column as [1; 2; 1]")
    rows = [_read_row(row, number) for number, row in enumerate(_split_rows(_bare(text)), 1)]
    if not rows:
        raise ValueError("text holds no taps; write them as in '1 2 1; 2 4 2; 1 2 1'")
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise ValueError(
                f"row {number} has {counted(len(row), 'tap')} but row 1 has {len(rows[0])}; "
                "make every row the same length"
            )
    return np.array(rows, np.int16)


def _bare(text: str) -> str:
    """Strip the source code around the taps."""
    lines = (_COMMENT.sub("", line) for line in text.translate(_PLAIN).splitlines())
    bare = _DECLARATION.sub("", "\n".join(lines)).strip().removesuffix(";").strip()
    return _ARRAY_CALL.sub(r"\1", bare)


def _split_rows(text: str) -> list[str]:
    if "[" in text or "]" in text:
        groups = _bracketed(text)
        if len(groups) == 1:
            groups = [row for row in re.split(r"[;\n]", groups[0]) if row.strip()]
        return [row.strip().removesuffix(",").strip() for row in groups]
    rows = [line.strip().removesuffix(";") for line in text.splitlines() if line.strip(",; \t")]
    if len(rows) == 1 and ";" in rows[0]:
        if not re.search(r"[0-9.][\s,]+[-+0-9]", rows[0]):
            raise ValueError(
                f"{rows[0]!r} could be a row or a column; "
                "use spaces for a row, or a line for each tap of a column"
            )
        rows = rows[0].split(";")
    # Rows cut from an array in source code end in commas.
    return [row.strip().removesuffix(",").strip() for row in rows]


def _bracketed(text: str) -> list[str]:
    """Return the contents of each innermost pair of brackets."""
    depths = np.cumsum([1 if bracket == "[" else -1 for bracket in re.findall(r"[\[\]]", text)])
    if depths.min() < 0 or depths[-1] != 0:
        raise ValueError("the brackets do not match; close each one that opens")
    if depths.max() > 2:
        raise ValueError("the brackets nest more than two deep; a kernel has only rows and columns")
    if stray := re.sub(r"[\[\],;\s]+", " ", _INNER_BRACKETS.sub(" ", text)).strip():
        raise ValueError(
            f"{stray!r} stands outside the rows' brackets; paste only the taps, "
            "and give any divisor as the scale"
        )
    return _INNER_BRACKETS.findall(text)


def _read_row(row: str, number: int) -> list[int]:
    separators = re.findall(r"(?<=[0-9.])[\s,;]+(?=[-+0-9.])", row)
    # "0,5 1 0,5" must not pass for five taps.
    if "," in separators and any("," not in separator for separator in separators):
        raise ValueError(
            f"row {number}, {row!r}, mixes separators, so a comma may be a decimal mark; "
            "write whole numbers with one kind of separator"
        )
    words = re.split(r"\s*[,;]\s*|\s+", row)
    for word in words:
        # 1.000 among 2.000 and 3.000 is one; among 2 and 3 it may be a thousand.
        grouped = re.fullmatch(r"[+-]?[1-9][0-9]?\.[0-9]{3}", word) and not all(
            "." in other for other in words
        )
        if grouped or re.fullmatch(r"0[0-9][0-9]", word):
            raise ValueError(
                f"row {number} has {word!r}; write numbers with no thousands separator"
            )
    return [_read_tap(word, number) for word in words]


def _read_tap(word: str, row: int) -> int:
    if not word:
        raise ValueError(f"row {row} has an empty place; write 0 there, or remove the spare comma")
    if not _NUMBER.fullmatch(word) and not re.fullmatch(r"[+-]?[0-9]+/[0-9]+", word):
        raise ValueError(f"row {row} has {word!r}, which is not a number; paste only the taps")
    if "/" in word or (value := Decimal(word)) != value.to_integral_value():
        raise ValueError(
            f"row {row} has {word}, but taps are whole numbers; "
            "multiply them all up, and give the divisor as the scale"
        )
    if not _LIMITS.min <= value <= _LIMITS.max:
        raise ValueError(
            f"row {row} has {word}, but taps are int16; keep to {_LIMITS.min}..{_LIMITS.max}"
        )
    return int(value)
