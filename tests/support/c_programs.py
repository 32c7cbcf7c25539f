"""Build intrinsics into a C program with a given compiler and binding, and run it on cases."""

import platform
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support.operands import SLOT

from neonbook_ext import bindings
from neonbook_ext.bindings.generate import calls_header, generate

BINDINGS = Path(bindings.__file__).parent
PROGRAM = Path(__file__).parents[1] / "bindings" / "run_calls.c"
ON_ARM = platform.machine() in ("aarch64", "arm64")


def tool(*names):
    """The first of these programs that is installed."""
    return next(filter(shutil.which, names), None) or pytest.skip(f"{names[0]} is not installed")


def aarch64_compiler():
    return [tool("cc")] if ON_ARM else [tool("aarch64-linux-gnu-gcc"), "-static"]


def build(folder, compiler, binding, intrinsics):
    """Compile a program that runs `intrinsics` as the header `binding` defines them."""
    generate(folder)
    (folder / "calls.h").write_text(calls_header(intrinsics))
    flags = ["-ffp-contract=off", f"-DBINDING={binding}", f"-I{folder}", f"-I{BINDINGS}"]
    subprocess.run([*compiler, *flags, PROGRAM, "-o", folder / "run", "-lm"], check=True)
    return folder / "run"


def run(command, all_cases, slot=SLOT):
    """The results `[n, slot]` of each of the program's intrinsics, given its `cases`."""
    requests = []
    for index, (immediates, operands) in enumerate(all_cases):
        headers = np.stack([np.full_like(immediates, index), immediates], axis=1)
        requests.append(np.hstack([headers.view(np.uint8), operands.reshape(len(headers), -1)]))
    given = np.concatenate(requests).tobytes()
    output = subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout
    results = np.frombuffer(output, np.uint8).reshape(-1, slot)
    return np.split(results, np.cumsum([len(request) for request in requests])[:-1])
