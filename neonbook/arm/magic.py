"""The `%%neon` cell magic, and `%neon_or_skip` for notebooks that are built on it."""

import shlex
import sys
from typing import Any

from neonbook.arm import compile_c, require_extra


def register(shell: Any) -> None:
    """Give an IPython shell the magics. The `arm` extra is not needed until a cell runs."""

    def neon(line: str, cell: str) -> None:
        """Compile this cell as C for AArch64, and define each function that is not static.

        Options for the compiler go on the first line: %%neon -O1 -DROWS=4
        """
        # The first line stays, as a comment, so that line numbers are those in the editor.
        module = compile_c(f"// %%neon {line}".rstrip(" \\") + f"\n{cell}", shlex.split(line))
        shell.user_ns.update({name: module[name] for name in module})
        if module.warnings:
            print(module.warnings, file=sys.stderr)
        if not list(module):
            print("This cell defines no function that is not static or inline.", file=sys.stderr)

    def neon_or_skip(_line: str) -> None:
        """Until the `arm` extra is installed, have later cells say so instead of running."""
        if advice := _missing_extra():
            print(f"The cells below will not run: {advice}")
            shell.input_transformers_cleanup.append(_skip_without_extra)

    shell.register_magic_function(neon, "cell")
    shell.register_magic_function(neon_or_skip, "line")


def _missing_extra() -> str:
    try:
        require_extra()
    except ModuleNotFoundError as error:
        return str(error)
    return ""


def _skip_without_extra(lines: list[str]) -> list[str]:
    advice = _missing_extra()
    if not advice or "".join(lines).startswith(("%pip", "!")):
        return lines
    return [f"print('Not run:', {advice!r})\n"]
