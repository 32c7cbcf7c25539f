"""The `%%neon` cell magic."""

import shlex
import sys
from typing import Any

from neonbook.arm import compile_c


def register(shell: Any) -> None:
    """Give an IPython shell `%%neon`. The `arm` extra is not needed until a cell runs."""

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

    shell.register_magic_function(neon, "cell")
