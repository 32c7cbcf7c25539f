"""Turn a kernel text into the Cython module that is compiled: `assemble.py NAME OUTDIR`.

A kernel text is plain Python. Cython's pure mode can neither inline a function from another file
nor declare a compile-time constant, so two kinds of line are rewritten here:

- `from neonbook_ext.kernels.x import ...` becomes the text of x. In the wide module, if
  `x86/x.h` exists, it becomes declarations of that header's functions and constants instead.
- `NAME = 4` becomes a C enumerator, which Python can read too.
"""

import ast
import re
import sys
from pathlib import Path

BINDINGS = Path(__file__).parent
KERNELS = BINDINGS.parent / "kernels"


def imported_text(node: ast.stmt) -> str | None:
    if isinstance(node, ast.ImportFrom) and str(node.module).startswith("neonbook_ext.kernels."):
        return str(node.module).rpartition(".")[2]
    return None


def constant_name(node: ast.stmt) -> str | None:
    if isinstance(node, ast.Assign) and (name := ast.unparse(node.targets[0])).isupper():
        return name
    return None


def c_type(annotation: ast.expr | None) -> str:
    text = ast.unparse(annotation).replace("cython.", "") if annotation else "void"
    while "pointer[" in text:
        text = re.sub(r"pointer\[([^][]*)\]", r"\1 *", text)
    return text


def declarations(name: str, tree: ast.Module) -> list[str]:
    """Declare what the x86 header of a text defines: all but the text's private helpers."""
    lines = [f'cdef extern from "x86/{name}.h" nogil:']
    for node in tree.body:
        if constant := constant_name(node):
            lines.append(f"    cpdef enum: {constant}")
        elif isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            parameters = ", ".join(f"{c_type(p.annotation)} {p.arg}" for p in node.args.args)
            lines.append(f"    {c_type(node.returns)} {node.name}({parameters})")
    return lines


def expand(name: str, wide: bool, included: set[str]) -> list[str]:
    if name in included:
        return []
    included.add(name)
    source = (KERNELS / f"{name}.py").read_text(encoding="utf-8")
    tree = ast.parse(source, f"{name}.py")
    replaced = wide and (BINDINGS / "x86" / f"{name}.h").exists()
    lines: list[str] = []
    done = 0
    for node in tree.body:
        text = source.splitlines()[done : node.end_lineno]
        done += len(text)
        if other := imported_text(node):
            lines += expand(other, wide, included)
        elif constant_name(node) and not replaced:
            lines.append(f"cpdef enum: {ast.unparse(node)}")
        elif isinstance(node, ast.Import | ast.ImportFrom) or not replaced:
            lines += text
    return lines + declarations(name, tree) if replaced else lines


if __name__ == "__main__":
    module, folder = sys.argv[1:]
    for width in ("narrow", "wide"):
        target = Path(folder, width, f"{module}.pyx")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text("\n".join(expand(module, width == "wide", set())) + "\n", "utf-8")
