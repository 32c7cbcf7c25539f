"""Each intrinsic of the wide x86 binding equals the NEON one on every 128-bit block."""

import re
import subprocess

import numpy as np
import pytest
from support import c_programs
from support.operands import SLOT, cases, computed, difference

import neonbook as nb
from neonbook_ext.bindings.table import INTRINSICS

WIDE_HEADER = c_programs.BINDINGS / "x86" / "neon.h"
# Where the binding promises less than NEON: an operand, and what keeps its bytes in range.
DOMAINS = {"vqtbl1q_u8": (1, lambda indices: indices & 0x8F)}


def build_flags(backend):
    rules = (c_programs.BINDINGS.parent / "CMakeLists.txt").read_text()
    return re.search(rf"set\(FLAGS_{backend} (.*)\)", rules)[1].split()


def defined(compiler):
    command = [*compiler, f"-I{c_programs.BINDINGS}", "-E", "-dD", WIDE_HEADER]
    text = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    names = set(re.findall(r"(?:_t|void|^#define) (v\w+)\(", text, re.MULTILINE))
    return [intrinsic for name, intrinsic in INTRINSICS.items() if name in names]


def in_blocks(intrinsic, blocks):
    """Immediates `[n]`, and other operands for each block: `[blocks, n, 3, SLOT]`."""
    immediates, operands = cases(intrinsic)
    if intrinsic.name in DOMAINS:
        position, restrict = DOMAINS[intrinsic.name]
        operands[:, position] = restrict(operands[:, position])
    each = np.stack([np.roll(operands, block, axis=0) for block in range(blocks)])
    for position, type_ in enumerate(intrinsic.parameters.values()):
        if type_.form == "scalar" or intrinsic.rule == "load_dup":
            each[:, :, position] = operands[:, position]  # One number serves every block.
    return immediates, each


@pytest.mark.parametrize(("wide", "blocks"), [("avx2", 2), ("avx512", 4)])
def test_a_wide_intrinsic_is_neon_on_each_block(wide, blocks, tmp_path):
    if wide not in nb.backends():
        pytest.skip(f"this CPU has no {wide}")
    compiler = [c_programs.tool("cc"), "-O2", "-fno-strict-aliasing", *build_flags(wide)]
    intrinsics = defined(compiler)
    assert len(intrinsics) > 100
    program = c_programs.build(tmp_path, compiler, f'"{WIDE_HEADER}"', intrinsics)
    narrow = [in_blocks(intrinsic, blocks) for intrinsic in intrinsics]
    # A slot holds four registers, each of them its blocks side by side.
    side_by_side = [
        (immediates, np.moveaxis(each.reshape(blocks, -1, 3, 4, 16), 0, 3))
        for immediates, each in narrow
    ]
    results = c_programs.run([program], side_by_side, blocks * SLOT)

    faults = []
    for intrinsic, (immediates, each), result in zip(intrinsics, narrow, results, strict=True):
        for block, operands in enumerate(each):
            ours = result.reshape(-1, 4, blocks, 16)[:, :, block].reshape(-1, SLOT)
            right = computed(intrinsic, immediates, operands)
            if fault := difference(intrinsic, immediates, operands, ours, right):
                faults.append(f"{wide}, block {block}: {fault}")
    assert not faults, "\n".join(faults)
