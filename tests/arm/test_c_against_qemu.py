"""The emulated core, our i8mm instructions included, equals gcc's code under qemu."""

import shutil
import subprocess

import numpy as np
import pytest
from support import c_corpus

from neonbook.arm import compile_c
from neonbook_ext.bindings.table import INTRINSICS, Type

pytestmark = pytest.mark.skipif(
    not (shutil.which("qemu-aarch64") and shutil.which("aarch64-linux-gnu-gcc")),
    reason="needs qemu-aarch64 and aarch64-linux-gnu-gcc",
)

MAIN = """
#include <stdio.h>
void (*const kernels[])(const uint8_t *, uint8_t *) = {%s};
int main(void) {
    _Alignas(16) uint8_t in[256], out[256];
    while (fread(in, 256, 1, stdin))
        FOR(k, sizeof kernels / sizeof *kernels) {
            memset(out, 0, 256);
            kernels[k](in, out);
            fwrite(out, 256, 1, stdout);
        }
}
"""


def i8mm_intrinsics():
    """All of them, whether or not Python offers them."""
    blank = INTRINSICS["vaddq_s32"]
    for name, a, b in [("usdot", "u8", "s8"), ("sudot", "s8", "u8")]:
        for q, lanes in [("", 8), ("q", 16)]:
            for form, last in [("", lanes), ("_lane", 8), ("_laneq", 16)][name == "sudot" :]:
                total = Type("vector", "s32", lanes // 4)
                kinds = {"r": total, "a": Type("vector", a, lanes), "b": Type("vector", b, last)}
                if form:
                    kinds["lane"] = Type("immediate", "s32")
                yield blank._replace(
                    name=f"v{name}{q}{form}_s32",
                    parameters=kinds,
                    result=total,
                    immediates=range(last // 4),
                )
    for name, r, a, b in [
        ("vmmlaq_s32", "s32", "s8", "s8"),
        ("vmmlaq_u32", "u32", "u8", "u8"),
        ("vusmmlaq_s32", "s32", "u8", "s8"),
    ]:
        kinds = {"r": Type("vector", r, 4), "a": Type("vector", a, 16), "b": Type("vector", b, 16)}
        yield blank._replace(name=name, parameters=kinds, result=kinds["r"])


def differences(intrinsics, folder, count):
    source = c_corpus.wrapping(intrinsics)
    module = compile_c(source, c_corpus.FLAGS)
    (folder / "main.c").write_text(source + MAIN % ", ".join(module))
    options = ["-O1", "-static", "-ffp-contract=off", "-march=armv8.2-a+fp16+dotprod+i8mm"]
    command = ["aarch64-linux-gnu-gcc", *options, *c_corpus.FLAGS, "main.c", "-o", "main"]
    subprocess.run(command, cwd=folder, check=True)

    rng = np.random.default_rng(2)
    inputs = rng.integers(0, 256, (count, c_corpus.SIZE), np.uint8)
    inputs[::2] = rng.choice([0, 1, 127, 128, 255], inputs[::2].shape)
    command = ["qemu-aarch64", "-cpu", "max", folder / "main"]
    printed = subprocess.run(command, input=inputs.tobytes(), capture_output=True, check=True)
    expected = np.frombuffer(printed.stdout, np.uint8).reshape(count, -1, c_corpus.SIZE)

    wrong = set()
    for data, rows in zip(inputs, expected, strict=True):
        for intrinsic, row in zip(intrinsics, rows, strict=True):
            ours = c_corpus.run(module[f"run_{intrinsic.name}"], data)
            lanes = intrinsic.result.dtype if intrinsic.result else np.uint8
            ours, row = ours.view(lanes), row.view(lanes)
            # The compilers order operands differently, which picks between NaN payloads.
            computed = ~(np.isnan(ours) & np.isnan(row))
            if ours[computed].tobytes() != row[computed].tobytes():
                wrong.add(intrinsic.name)
    return wrong


def test_i8mm(tmp_path):
    assert not differences(list(i8mm_intrinsics()), tmp_path, 16)


def test_one_intrinsic_for_each_instruction(tmp_path):
    assert not differences(c_corpus.one_of_each_instruction(), tmp_path, 2)
