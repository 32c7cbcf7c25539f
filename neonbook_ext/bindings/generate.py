"""Write the files that follow from the table of intrinsics: `python generate.py OUTDIR`.

neon.pxd       every type and intrinsic, for Cython
corrections.h  exact versions of those that the target lacks or SIMDe gets wrong, for neon.h
calls.h        one table through which Python calls any of them
"""

import sys
from pathlib import Path

if not __package__:  # Run as a script, before the package is installed.
    sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from neonbook_ext.bindings.corrections import corrections_header
from neonbook_ext.bindings.table import INTRINSICS, SCALARS, VECTORS, Intrinsic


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
    members = " ".join(f"{type_} as_{type_};" for type_ in [*SCALARS, *VECTORS])
    return "\n".join(
        [
            f"typedef union {{ {members} }} slot;",
            f"enum {{ CALL_COUNT = {len(intrinsics)} }};",
            *map(_call, intrinsics),
            "static void (*const calls[])(const slot *, int, slot *) = {",
            *(f"    call_{intrinsic.name}," for intrinsic in intrinsics),
            "};",
        ]
    )


def generate(folder: Path) -> None:
    """Write every file into `folder`, leaving alone those that are up to date."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in {
        "neon.pxd": cython_declarations(),
        "corrections.h": corrections_header(),
        "calls.h": calls_header(list(INTRINSICS.values())),
    }.items():
        path = folder / name
        if not path.exists() or path.read_text("utf-8") != text + "\n":
            path.write_text(text + "\n", "utf-8")


if __name__ == "__main__":
    generate(Path(sys.argv[1]))
