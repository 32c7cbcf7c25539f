"""Write the files that follow from the table of intrinsics: `python generate.py OUTDIR`.

neon.pxd       every type and intrinsic, for Cython
corrections.h  exact versions of those that the target lacks or SIMDe gets wrong, for neon.h
calls.h        one table through which Python calls any of them
neon.pyi       type stubs for `neonbook.neon`
"""

import sys
from pathlib import Path

if not __package__:  # Run as a script, before the package is installed.
    sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from neonbook_ext.bindings.corrections import corrections_header
from neonbook_ext.bindings.table import INTRINSICS, SCALARS, VECTORS, Intrinsic, Type


def cython_declarations() -> str:
    """The text of neon.pxd."""
    integers = ", ".join(str(scalar) for scalar in SCALARS if scalar.element[0] != "f")
    lines = [
        f"from libc.stdint cimport {integers}",
        'cdef extern from "neon.h" nogil:',
        "    ctypedef float float32_t",
        "    ctypedef double float64_t",
        # Opaque, since not every C compiler has a 16-bit floating-point type.
        "    ctypedef struct float16_t:\n        pass",
    ]
    for vector in VECTORS:
        members = f"{vector._replace(registers=1)} val[{vector.registers}]"
        lines.append(f"    ctypedef struct {vector}:")
        lines.append(f"        {members if vector.registers > 1 else 'pass'}")
    lines += [f"    {intrinsic.signature}" for intrinsic in INTRINSICS.values()]
    return "\n".join(lines)


def _call(intrinsic: Intrinsic) -> str:
    """A C function that applies `intrinsic` to the slots `in`, and fills the slot `out`."""
    arguments = [
        {
            "source": f"({type_})&in[{index}]",
            "target": f"({type_})out",
            "immediate": "n",
        }.get(type_.form, f"in[{index}].as_{type_}")
        for index, type_ in enumerate(intrinsic.parameters.values())
    ]
    body = f"{intrinsic.name}({', '.join(arguments)})"
    if intrinsic.result:
        body = f"out->as_{intrinsic.result} = {body}"
    if intrinsic.immediates:
        cases = (
            f"case {n}: {body.replace(', n)', f', {n})')}; break;" for n in intrinsic.immediates
        )
        switch = f"switch (n) {{ {' '.join(cases)} }}"
        # An instruction needs a constant. SIMDe's shifts do not, which halves the build's time.
        is_shift = intrinsic.group == "Shift"
        body = f"\n#ifdef SIMDE_VERSION\n{body}\n#else\n{switch}\n#endif\n" if is_shift else switch
    return f"static void call_{intrinsic.name}(const slot *in, int n, slot *out) {{ {body}; }}"


def calls_header(intrinsics: list[Intrinsic]) -> str:
    """The text of calls.h, in which `calls[i]` runs `intrinsics[i]`."""
    used = {type_ for it in intrinsics for type_ in (*it.parameters.values(), it.result)}
    members = " ".join(f"{type_} as_{type_};" for type_ in [*SCALARS, *VECTORS] if type_ in used)
    return "\n".join(
        [
            f"typedef union {{ uint8x16_t largest[4]; {members} }} slot;",
            f"enum {{ CALL_COUNT = {len(intrinsics)} }};",
            *map(_call, intrinsics),
            "static void (*const calls[])(const slot *, int, slot *) = {",
            *(f"    call_{intrinsic.name}," for intrinsic in intrinsics),
            "};",
        ]
    )


def _annotation(type_: Type | None, given: bool) -> str:
    """The Python type of an argument (`given`) or a result."""
    if type_ is None:
        return "None"
    if type_.form == "vector":
        several = given and type_.registers > 1
        return f"{type_} | Sequence[{type_._replace(registers=1)}]" if several else str(type_)
    number = "float" if type_.element[0] == "f" else "int"
    array = f"NDArray[np.{type_.dtype}]"
    if type_.form in ("source", "target"):
        return f"{array} | Sequence[{number}]" if type_.form == "source" else array
    return {"float": "SupportsFloat", "int": "SupportsIndex"}[number] if given else number


def type_stubs() -> str:
    """The text of neon.pyi."""
    lines = [
        "from collections.abc import Sequence",
        "from typing import SupportsFloat, SupportsIndex",
        "import numpy as np",
        "from numpy.typing import NDArray",
        "from neonbook.lanes.vectors import Vector, Vectors",
    ]
    for vector in VECTORS:
        base = f"Vectors[{vector._replace(registers=1)}]" if vector.registers > 1 else "Vector"
        lines.append(f"class {vector}({base}): ...")
    for name, intrinsic in INTRINSICS.items():
        given = (
            f"{key}: {_annotation(type_, True)}" for key, type_ in intrinsic.parameters.items()
        )
        lines.append(f"def {name}({', '.join(given)}) -> {_annotation(intrinsic.result, False)}:")
        lines.append(f'    """{intrinsic.purpose}."""')
    return "\n".join(lines)


def generate(folder: Path) -> None:
    """Write every file into `folder`, leaving alone those that are up to date."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in {
        "neon.pxd": cython_declarations(),
        "neon.pyi": type_stubs(),
        "corrections.h": corrections_header(),
        "calls.h": calls_header(list(INTRINSICS.values())),
    }.items():
        path = folder / name
        if not path.exists() or path.read_text("utf-8") != text + "\n":
            path.write_text(text + "\n", "utf-8")


if __name__ == "__main__":
    generate(Path(sys.argv[1]))
