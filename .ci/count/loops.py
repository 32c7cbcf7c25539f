"""From the plugin's files to instruction streams, their hot loops and llvm-mca's cycles."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

CORES = ("cortex-a55", "neoverse-n1", "neoverse-v2")
_INSTRUCTION = np.dtype([("address", "u8"), ("word", "u4"), ("block_length", "u4")])
_END = 0xFFFFFFFF
_LONGEST_LOOP = 4000  # instructions
_ITERATIONS = 50


@dataclass(frozen=True)
class Loop:
    words: NDArray[np.uint32]  # one trip, in the order in which it ran
    executed: int  # instructions, over all trips

    def assembly(self) -> str:
        code = " ".join(map(hex, self.words.tobytes()))
        return _llvm("mc", code, "--disassemble", "-mattr=+all").replace("\t.text\n", "")

    def cycles(self, core: str) -> float:
        """Estimate one trip, with every load in the first-level cache."""
        # llvm-mca charges 100 cycles for a call, whose body is already in the listing.
        listing = re.sub(r"(?m)^\s*blr?\s.*$", "", self.assembly())
        options = (f"-iterations={_ITERATIONS}", "-skip-unsupported-instructions=any")
        report = _llvm("mca", listing, f"-mcpu={core}", *options)
        return int(re.findall(r"Total Cycles: +(\d+)", report)[0]) / _ITERATIONS


def _llvm(tool: str, text: str, *options: str) -> str:
    command = [f"llvm-{tool}-19", "-triple=aarch64" if tool == "mc" else "-mtriple=aarch64"]
    return subprocess.run(
        [*command, *options], input=text, text=True, capture_output=True, check=True
    ).stdout


def streams(folder: Path) -> Iterator[tuple[NDArray[np.uint32], NDArray[np.uint32]]]:
    """Give each recording as its distinct instructions, and the index of each one that ran."""
    code = np.fromfile(folder / "code", _INSTRUCTION)
    # qemu's blocks overlap, so one instruction may have been translated several times.
    _, first, identity = np.unique(code["address"], return_index=True, return_inverse=True)
    trace = np.fromfile(folder / "trace", np.uint32)
    start = 0
    for end in np.flatnonzero(trace == _END):
        blocks, start = trace[start:end].astype(np.int64), end + 1
        lengths = code["block_length"][blocks].astype(np.int64)
        ran = np.repeat(blocks - (np.cumsum(lengths) - lengths), lengths)
        ran += np.arange(len(ran))
        yield code["word"][first], identity.astype(np.uint32)[ran]


def hot_loops(words: NDArray[np.uint32], ran: NDArray[np.uint32], share: float) -> Iterator[Loop]:
    """Find the loops that each make up at least `share` of the stream.

    A loop is the commonest path from an instruction back to itself. Starting from the
    instructions that ran most often finds inner loops before the loops around them.
    """
    counts = np.bincount(ran)
    for _ in range(12):
        visits = np.flatnonzero(ran == counts.argmax())
        gaps = np.diff(visits)
        if not len(gaps) or counts.sum() < share * len(ran):
            return
        length = np.bincount(gaps).argmax()
        typical = visits[:-1][gaps == length]
        body = ran[typical[len(typical) // 2] :][:length]
        executed = int(counts[np.unique(body)].sum())
        counts[body] = 0
        if executed >= share * len(ran) and length <= _LONGEST_LOOP:
            yield Loop(words[body], executed)
