"""Every intrinsic gives the bits that the real instruction does, a computed NaN's payload aside.

The real thing is the compiler's own arm_neon.h, run under qemu or, on an Arm machine, natively.
"""

import os
import re
import shutil
import subprocess

import pytest
from support import c_programs
from support.operands import cases, computed, difference

import neonbook as nb
from neonbook_ext.bindings.table import INTRINSICS
from neonbook_ext.runtime import cpu_features

EVERY_FEATURE = "-march=armv8.2-a+dotprod+fp16+i8mm"
EFFORT = int(os.environ.get("NEONBOOK_EFFORT", 1))
NATIVE = c_programs.ON_ARM and not shutil.which("qemu-aarch64")


def emulator(cpu):
    return [] if NATIVE else [c_programs.tool("qemu-aarch64"), "-cpu", cpu]


def compiler(*flags):
    static = ["-static"] if c_programs.ON_ARM and not NATIVE else []
    return [*c_programs.aarch64_compiler(), *static, *flags]


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """For each intrinsic that can be run here: its cases, and AArch64's results."""
    features = {"neon", *cpu_features()}
    features |= {"rdm"} if "dotprod" in features else set()
    runnable = [it for it in INTRINSICS.values() if not NATIVE or it.feature in features]
    command, folder = emulator("max"), tmp_path_factory.mktemp("real")
    program = c_programs.build(folder, compiler("-O1", EVERY_FEATURE), "<arm_neon.h>", runnable)
    all_cases = [cases(intrinsic, EFFORT) for intrinsic in runnable]
    results = c_programs.run([*command, program], all_cases)
    return {it.name: pair for it, *pair in zip(runnable, all_cases, results, strict=True)}


def test_the_table_has_whole_families():
    assert sum(it.family != "vreinterpret" for it in INTRINSICS.values()) > 2000


@pytest.mark.parametrize("narrow", [name for name in nb.backends() if not name.startswith("avx")])
def test_the_compiled_entry_is_exact(real, narrow):
    with nb.use_backend(narrow):
        faults = [
            difference(INTRINSICS[name], *given, computed(INTRINSICS[name], *given), results)
            for name, (given, results) in real.items()
        ]
    assert not any(faults), "\n".join(filter(None, faults))


def test_the_stand_ins_are_exact_on_a_cpu_without_the_features(real, tmp_path):
    chosen = [INTRINSICS[name] for name in real if INTRINSICS[name].feature != "neon"]
    if not chosen:
        pytest.skip("this CPU has none of the instructions that the stand-ins stand in for")
    program = c_programs.build(tmp_path, compiler("-O1", "-march=armv8-a"), '"neon.h"', chosen)
    results = c_programs.run(
        [*emulator("cortex-a72"), program], [real[it.name][0] for it in chosen]
    )
    faults = [
        difference(it, *real[it.name][0], ours, real[it.name][1])
        for it, ours in zip(chosen, results, strict=True)
    ]
    assert not any(faults), "\n".join(filter(None, faults))


def spellings(intrinsic, mnemonic):
    """The mnemonics that a compiler may use for the instruction that the table names."""
    if mnemonic in ("mov", "fmov", "dup", "ins"):
        return {"mov", "fmov", "umov", "smov", "dup", "ins"}
    if mnemonic[:3] in ("uzp", "trn") and intrinsic.result.lanes == 2:
        return {mnemonic, f"zip{mnemonic[3]}"}  # On two lanes, all three permutes are the same.
    return {mnemonic, {"ld1": "ldr", "st1": "str", "mvn": "not", "cmlt": "sshr"}.get(mnemonic)}


def test_the_table_names_the_instructions_that_the_compiler_picks(tmp_path):
    lines = ["#include <arm_neon.h>"]
    for it in INTRINSICS.values():
        operands = {name: t for name, t in it.parameters.items() if t.form != "immediate"}
        middle = [str(it.immediates[len(it.immediates) // 2])] if it.immediates else []
        call = f"{it.name}({', '.join([*operands, *middle])})"
        parameters = ", ".join(f"{type_} {name}" for name, type_ in operands.items())
        lines.append(f"{it.result or 'void'} test_{it.name}({parameters}) {{ return {call}; }}")
    (tmp_path / "all.c").write_text("\n".join(lines))
    gcc = c_programs.tool("aarch64-linux-gnu-gcc")  # The spellings above are gcc's.
    command = [gcc, EVERY_FEATURE, "-O1", "-ffp-contract=off", "-S", tmp_path / "all.c", "-o", "-"]
    assembly = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    bodies = dict(re.findall(r"^test_(\w+):(.*?)\tret$", assembly, re.MULTILINE | re.DOTALL))

    faults = []
    for it in INTRINSICS.values():
        if it.group in ("Move", "Load and store") and re.search(r"^[^q]*_.64$", it.name):
            continue  # To move a register's only lane is to move the register, or to do nothing.
        found = set(re.findall(r"^\t([a-z]\w*)", bodies[it.name], re.MULTILINE))
        if not all(found & spellings(it, mnemonic) for mnemonic in it.instruction.split()):
            faults.append(f"{it.name}: the table says {it.instruction}, gcc {sorted(found)}")
    assert not faults, "\n".join(faults)
