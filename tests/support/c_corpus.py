"""C kernels that all have the form `void name(const uint8_t *in, uint8_t *out)`."""

import numpy as np

from neonbook_ext.bindings.table import INTRINSICS

SIZE = 256  # of both arrays
FLAGS = ["-fno-strict-aliasing"]

PRELUDE = """
#include <arm_neon.h>
#include <string.h>
#define IN(type) ((const type *)in)
#define OUT(type) ((type *)out)
#define FOR(i, n) for (int i = 0; i < (n); i++)
static const uint8_t ORDER[16] = {3, 0, 200, 17, 31, 8, 8, 1, 30, 2, 16, 15, 40, 5, 4, 9};
static __attribute__((noinline, unused)) int32x4_t halve(int32x4_t a, int32x4_t b) {
    return vhaddq_s32(a, b);
}
"""

KERNELS = {
    "transpose": "FOR(i, 8) FOR(j, 8) OUT(uint16_t)[j * 8 + i] = IN(uint16_t)[i * 8 + j];",
    "reverse": "FOR(i, 45) out[i] = in[44 - i];",
    "grey": "FOR(i, 19) out[i] = (77 * in[3 * i] + 150 * in[3 * i + 1] + 29 * in[3 * i + 2]) >> 8;",
    "blur": "FOR(i, 21) out[i] = (in[i] + 2 * in[i + 1] + in[i + 2]) / 3;",
    "total": "uint32_t sum = 0; FOR(i, 100) sum += in[i]; *OUT(uint32_t) = sum;",
    "mixed_dot": "int sum = 0; FOR(i, 64) sum += in[i] * IN(int8_t)[64 + i]; *OUT(int) = sum;",
    "prefix_sum": "uint16_t sum = 0; FOR(i, 12) OUT(uint16_t)[i] = sum += IN(int8_t)[i];",
    "widen": "FOR(i, 11) OUT(int64_t)[i] = IN(int16_t)[i] * IN(int32_t)[16 + i];",
    "to_float": "FOR(i, 13) OUT(float)[i] = in[i] * 0.25f - IN(int8_t)[40 + i];",
    "to_half": "FOR(i, 11) OUT(_Float16)[i] = (_Float16)in[i] * (_Float16)in[i + 20];",
    "swap_bytes": "FOR(i, 7) OUT(uint32_t)[i] = __builtin_bswap32(IN(uint32_t)[i]);",
    "bit_fields": "FOR(i, 5) OUT(uint32_t)[i] = (IN(uint32_t)[i] & ~0xFF0u) | in[99 + i] << 4;",
    "carry": "*OUT(__int128) = IN(__int128)[0] + IN(__int128)[2];",
    "pick": "FOR(i, 5) OUT(int)[i] = __builtin_elementwise_max(IN(int)[i], IN(int)[9 + i]);",
    "look_up": "FOR(i, 9) out[i] = in[128 + in[i] % 128];",
    "look_up_static": "FOR(i, 9) out[i] = ORDER[in[i] % 16];",
    "walk": "const uint8_t *p = in + in[0] % 64; FOR(i, 20) out[i] = *p++ + 1;",
    "shuffle": "vst1q_u8(out, vqtbl2q_u8(vld1q_u8_x2(in), vld1q_u8(ORDER)));",
    "local": "volatile int16_t t[9]; FOR(i, 9) t[i] = in[i]; FOR(i, 9) out[i] = t[8 - i];",
    "global": "static volatile uint8_t t[4]; FOR(i, 4) t[i] = in[i]; FOR(i, 4) out[i] = t[3 - i];",
    "in_place": "FOR(i, 9) out[i] = in[i]; FOR(i, 8) ((volatile uint8_t *)out)[i] += out[i + 1];",
    "call": "OUT(int32x4_t)[0] = halve(IN(int32x4_t)[1], IN(int32x4_t)[3]) + IN(int32x4_t)[5];",
    "library": """volatile size_t n = 37;
        memcpy(out, in + 3, n); memmove(out + 5, out, n); memmove(out, out + 2, n);
        memset(out + 50, in[200], n); memset(out + 100, 7, n);""",
    "half_register": """uint8x8_t low = vld1_u8(in);
        vst1q_u8(out, vextq_u8(vcombine_u8(low, vdup_n_u8(0)), vld1q_u8(in + 32), 5));""",
    "requantise": """int32x4_t a = vrshrq_n_s32(vqrdmulhq_n_s32(IN(int32x4_t)[0], 1 << 30), 23);
        int32x4_t b = vrshrq_n_s32(IN(int32x4_t)[2], 24);
        vst1_u8(out, vqmovun_s16(vqmovn_high_s32(vqmovn_s32(a), b)));""",
}


def whole_kernels():
    """The source of every one of `KERNELS`."""
    return PRELUDE + "".join(_function(name, body) for name, body in KERNELS.items())


def one_of_each_instruction():
    """An intrinsic for each instruction in each of its forms."""
    chosen = {
        (each.instruction, each.rule, each.immediates is None): each for each in INTRINSICS.values()
    }
    return list(chosen.values())


def wrapping(intrinsics):
    """For each intrinsic, a kernel `run_<name>` that applies it to bytes of `in`."""
    functions = []
    for intrinsic in intrinsics:
        arguments = []
        for number, kind in enumerate(intrinsic.parameters.values()):
            if kind.form == "immediate":
                arguments.append(str(intrinsic.immediates[len(intrinsic.immediates) * 2 // 3]))
            elif kind.form in ("source", "target"):
                arguments.append(f"({kind}){'in' if kind.form == 'source' else 'out'}")
            else:
                arguments.append(f"*(const {kind} *)(in + {64 * number})")
        store = f"*OUT({intrinsic.result}) = " if intrinsic.result else ""
        body = f"{store}{intrinsic.name}({', '.join(arguments)});"
        functions.append(_function(f"run_{intrinsic.name}", body))
    return PRELUDE + "".join(functions)


def run(kernel, data):
    out = np.zeros(SIZE, np.uint8)
    kernel(data, out)
    return out


def _function(name, body):
    return f"void {name}(const uint8_t *restrict in, uint8_t *restrict out) {{\n{body}\n}}\n"
