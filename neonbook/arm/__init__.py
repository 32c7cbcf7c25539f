"""Real C intrinsics, compiled to AArch64 and run on an emulated core, on any machine."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from neonbook.arm.errors import CompileError, OutOfBoundsError, RunError
from neonbook.arm.printing import to_c
from neonbook.extras import require

if TYPE_CHECKING:
    from neonbook.arm.function import CModule

__all__ = ["CompileError", "OutOfBoundsError", "RunError", "compile_c", "to_c"]


def compile_c(source: str, flags: Sequence[str] = ()) -> "CModule":
    """Compile C for AArch64, and return its functions, ready to call and to trace.

    `arm_neon.h` is already included, with fp16, dot product and i8mm. Needs the `arm` extra.

    Parameters
    ----------
    source : str
        The C text.
    flags : sequence of str, optional
        Options for clang that begin with -O, -D, -U, -W, -f, -std= or -mtune=. They follow
        the defaults, which include -O2.

    Returns
    -------
    CModule
        Each function that is not static, under its own name.

    Raises
    ------
    CompileError
        With the compiler's message; its `line` is that of the first error.

    Examples
    --------
    >>> import numpy as np
    >>> c = compile_c("void twice(int32_t *x) { vst1q_s32(x, vshlq_n_s32(vld1q_s32(x), 1)); }")
    >>> x = np.arange(4, dtype=np.int32)
    >>> c.twice(x)
    >>> x
    array([0, 2, 4, 6], dtype=int32)
    """
    if not isinstance(source, str):
        raise TypeError(
            f"source must be C text, not {type(source).__name__}; for a file, pass its read_text()"
        )
    _check_flags(flags)
    require_extra()
    from neonbook.arm.function import CModule
    from neonbook.arm.program import Program
    from neonbook.arm.toolchain import build

    source = source.replace("\r\n", "\n").replace("\r", "\n")
    linked, warnings = build(source, flags)
    return CModule(Program(source, tuple(flags), linked), warnings)


def require_extra() -> None:
    """Raise an error that names the install command, unless the `arm` extra is installed."""
    for module in ("ziglang", "unicorn", "capstone", "elftools"):
        require(module, "arm")


def _check_flags(flags: Sequence[str]) -> None:
    if not isinstance(flags, list | tuple) or not all(isinstance(flag, str) for flag in flags):
        raise TypeError(f'flags must be a list of strings, such as ["-O1"], not {flags!r}')
    allowed = ("-O", "-D", "-U", "-W", "-f", "-std=", "-mtune=")
    for flag in flags:
        if not flag.startswith(allowed) or flag in allowed[1:]:
            raise ValueError(
                f"flags begin with one of {' '.join(allowed)} and hold their value, as in -O1 or "
                f"-DROWS=4; {flag!r} does not"
            )
