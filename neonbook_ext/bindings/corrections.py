"""Exact intrinsics, for where the target has no instruction or SIMDe's imitation differs from Arm.

Each is given as a C expression for one lane, over the helpers of exact.h. In it, a, b and c are
the operands' lanes (doubles, if floating point), n is the immediate, BITS is the width of the
result's lanes, and SATURATE clamps to their range. One entry serves a family in all its forms.
"""

from neonbook_ext.bindings.table import INTRINSICS, Intrinsic, Type

_ROUNDINGS = {"": "trunc", "n": "exact_round_to_even", "a": "round", "m": "floor", "p": "ceil"}
_COMPARISONS = {"eq": "==", "gt": ">", "ge": ">=", "lt": "<", "le": "<="}

FLOATING = {
    "vadd vpadd vaddv": "a + b",
    "vsub": "a - b",
    "vmul": "a * b",
    "vdiv": "a / b",
    "vsqrt": "sqrt(a)",
    "vabd": "fabs(a - b)",
    "vabs": "fabs(a)",
    "vneg": "-a",
    "vfma": "exact_fma(a, b, c, BITS)",
    "vfms": "exact_fma(a, -b, c, BITS)",
    "vmax vpmax vmaxv": "exact_max(a, b)",
    "vmin vpmin vminv": "exact_min(a, b)",
    "vmaxnm": "exact_max_number(a, b)",
    "vminnm": "exact_min_number(a, b)",
    "vrecpe": "exact_reciprocal_estimate(a)",
    "vrsqrte": "exact_root_estimate(a)",
    "vrecps": "exact_newton_step(2, 1, a, b, BITS)",
    "vrsqrts": "exact_newton_step(3, 0.5, a, b, BITS)",
    "vcagt": "-(fabs(a) > fabs(b))",
    "vcage": "-(fabs(a) >= fabs(b))",
    **{f"vc{name}": f"-(a {sign} b)" for name, sign in _COMPARISONS.items()},
    **{f"vc{name}z": f"-(a {sign} 0)" for name, sign in _COMPARISONS.items()},
    **{f"vrnd{mode}": f"{function}(a)" for mode, function in _ROUNDINGS.items()},
    **{f"vcvt{mode}": f"SATURATE({function}(a))" for mode, function in _ROUNDINGS.items()},
}
INTEGER = {
    "vdot vusdot": "(int64_t)a + EXACT_DOT4(b, c)",
    "vmmla": "(int64_t)a + EXACT_DOT4(b, c) + EXACT_DOT4(b + 4, c + 4)",
    "vqdmulh": "SATURATE(((int64_t)a * b) >> (BITS - 1))",
    "vqrdmulh": "SATURATE(((int64_t)a * b + (1 << (BITS - 2))) >> (BITS - 1))",
    "vqdmull": "SATURATE((exact_wide)a * b * 2)",
    "vqdmlal": "SATURATE(a + EXACT_CLAMP((exact_wide)b * c * 2, INTBITS_MIN, INTBITS_MAX))",
    "vqshl": "SATURATE(exact_shift(a, b, 0))",
    "vqrshl": "SATURATE(exact_shift(a, b, 1))",
    "vsli": "(uint64_t)b << n | (a & ((1ull << n) - 1))",
    "vqrdmlah": "SATURATE(a + (((int64_t)b * c + (1 << (BITS - 2))) >> (BITS - 1)))",
}
# The families that SIMDe has right in float32 and float64.
_SOUND_IN_SIMDE = ("vadd", "vsub", "vmul", "vdiv", "vneg")
_FEATURE_MACROS = {
    "fp16": "__ARM_FEATURE_FP16_VECTOR_ARITHMETIC",
    "dotprod": "__ARM_FEATURE_DOTPROD",
    "rdm": "__ARM_FEATURE_QRDMX",
    "i8mm": "__ARM_FEATURE_MATMUL_INT8",
    "neon": "__aarch64__",
}


def _expression(intrinsic: Intrinsic) -> str | None:
    """How one lane of `intrinsic` is computed, if it needs correcting on any target."""
    if intrinsic.result is None or "a" not in intrinsic.parameters:
        return None
    source = [type_ for type_ in intrinsic.parameters.values() if type_.form != "immediate"][-1]
    floating = source.element[0] == "f"
    if intrinsic.family == "vcvt":
        if intrinsic.result.element[0] == "f":
            return "a" if "f16" in intrinsic.name else None
        return "SATURATE(a * exact_power_of_two(n))" if intrinsic.immediates else "SATURATE(a)"
    if floating and intrinsic.family in _SOUND_IN_SIMDE and source.bits > 16:
        return None
    if intrinsic.family == "vqshl" and intrinsic.immediates:
        return "SATURATE(exact_shift(a, n, 0))"
    return _EXPRESSIONS.get((floating, intrinsic.family))


_EXPRESSIONS = {
    (table is FLOATING, family): expression
    for table in (FLOATING, INTEGER)
    for families, expression in table.items()
    for family in families.split()
}


def _storage(type_: Type) -> str:
    return "uint16_t" if type_.element == "f16" else f"{type_.dtype}_t"


def _read(type_: Type, lane: str) -> str:
    return f"exact_from_{type_.element}({lane})" if type_.element in ("f16", "f32") else lane


def _write(expression: str, result: Type, floating: bool) -> str:
    """Statements that compute `expression` and store it as lane i of the result."""
    expression = expression.replace("BITS", str(result.bits))
    if expression.startswith("SATURATE"):
        high = f"{result.dtype.upper()}_MAX"
        low = "0" if result.element[0] == "u" else high.replace("MAX", "MIN")
        clamp = f"EXACT_TO_INTEGER(x, {_storage(result)}, " if floating else "EXACT_CLAMP(x, "
        return f"__auto_type x = {expression[8:]}; out[i] = {clamp}{low}, {high});"
    return f"out[i] = {'exact_to_f16' * (result.element == 'f16')}({expression});"


def _loop(intrinsic: Intrinsic, result: Type, operands: dict[str, Type], expression: str) -> str:
    """Statements that fill `out` from the operands' lanes, `in_a` and so on."""
    last = list(operands)[-1]
    write = _write(expression, result, operands[last].element[0] == "f")
    if intrinsic.rule == "pairs" or result.form == "scalar":
        # Pairwise operations make one pass over all the lanes; horizontal ones go on to one lane.
        lanes = sum(type_.lanes for type_ in operands.values())
        gather = "".join(
            f"memcpy(out + {index * type_.lanes}, in_{name}, sizeof in_{name}); "
            for index, (name, type_) in enumerate(operands.items())
        )
        pair = f"double a = {_read(result, 'out[2 * i]')}, b = {_read(result, 'out[2 * i + 1]')};"
        passes = f"for (int left = {lanes // 2}; left >= {result.lanes}; left /= 2)"
        return f"{gather}{passes} for (int i = 0; i < left; i++) {{ {pair} {write} }}"

    kept, first = "", 0
    if intrinsic.keeps_low_half:
        kept, first = "memcpy(out, in_a, sizeof in_a); ", result.lanes // 2
        operands = {name: type_ for name, type_ in operands.items() if name != "a"}
    reads = []
    for letter, (name, type_) in zip("abc", operands.items(), strict=False):
        index = f"i + {type_.lanes - result.lanes}" if type_.form == "vector" else "0"
        if name == last and "lane" in intrinsic.parameters:
            index = "lane"
        if intrinsic.rule == "lanewise" or name == "a":
            lane = _read(type_, f"in_{name}[{index}]")
        elif intrinsic.rule == "matrix":
            lane = f"in_{name} + 8 * (i {'/' if name == 'b' else '%'} 2)"
        else:
            lane = f"in_{name} + 4 * {'lane' if index == 'lane' else 'i'}"
        reads.append(f"__auto_type {letter} = {lane};")
    return f"{kept}for (int i = {first}; i < {result.lanes}; i++) {{ {' '.join(reads)} {write} }}"


def _correction(intrinsic: Intrinsic, result: Type, expression: str) -> str:
    name = intrinsic.name
    operands = {k: type_ for k, type_ in intrinsic.parameters.items() if type_.form != "immediate"}
    unpack = " ".join(
        f"{_storage(type_)} in_{k}[{type_.lanes}]; memcpy(in_{k}, &{k}, sizeof {k});"
        for k, type_ in operands.items()
    )
    return f"""\
#ifndef {_FEATURE_MACROS[intrinsic.feature]}
#undef {name}
#define {name} exact_{name}
EXACT {intrinsic.signature} {{
    {unpack}
    {_storage(result)} out[16];
    {_loop(intrinsic, result, operands, expression)}
    {result} result; memcpy(&result, out, sizeof result); return result;
}}
#endif"""


def corrections_header() -> str:
    """The text of corrections.h."""
    corrections = [
        _correction(intrinsic, intrinsic.result, expression)
        for intrinsic in INTRINSICS.values()
        if intrinsic.result and (expression := _expression(intrinsic))
    ]
    return "\n".join(['#include "exact.h"', *corrections])
