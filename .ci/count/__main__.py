"""Count the AArch64 instructions of each public call, and estimate its hot loops' cycles.

Run `.ci/aarch64 build` first, and `.ci/aarch64 peers` to count the peers. A count covers the whole
call on one thread, Python included. Cycles are llvm-mca's estimates and not measurements.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

from loops import CORES, hot_loops, streams

HERE = Path(__file__).parent
# The fewest instructions for each output among Compute Library 20.08, the XNNPACK of 2022,
# OpenCV 4.6 and the original sources, counted in this way; and the share of that which is our aim.
BASELINES = {
    "depthwise:56x56x128,3,1": (7.03, 0.6),
    "depthwise:112x112x64,3,2": (7.63, 0.6),
    "depthwise:28x28x240,5,1": (15.66, 0.6),
    "filter2d:480x640,3x3,small": (8.63, 0.5),
    "filter2d:480x640,5x5,small": (24.57, 0.5),
    "filter2d:480x640,7x7,small": (42.66, 0.5),
    "filter2d:480x640,9x9,small": (64.74, 0.5),
    "sep_filter2d:480x640,7x7,asymmetric": (9.33, 0.5),  # sums that fit uint16
    "sep_filter2d:480x640,7x7,large": (13.24, 0.5),  # sums that need int32
    "transpose:512x512,float32": (1.72, 0.75),
    "transpose:512x512,float16": (0.93, 0.75),
    "batch_norm:1x56x56x64,float16,relu": (3.60, 0.5),
}


def record(folder: Path, cases: list[str], libraries: str, cpu: str) -> list[dict]:
    plugin = folder / "plugin.so"
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", HERE / "plugin.c", "-o", plugin], check=True)
    subprocess.run(
        [HERE.parent / "aarch64", "python", HERE / "guest.py", libraries, *cases],
        env=os.environ | {"QEMU_CPU": cpu, "QEMU_PLUGIN": str(plugin), "TRACE_FOLDER": str(folder)},
        check=True,
    )
    return [json.loads(line) for line in (folder / "recordings").read_text().splitlines()]


def report(folder: Path, recordings: list[dict], show_assembly: bool) -> None:
    for recording, (words, ran) in zip(recordings, streams(folder), strict=True):
        case, who, outputs = recording["case"], recording["who"], recording["outputs"]
        each, verdict = len(ran) / outputs, ""
        if who.startswith("neonbook"):
            print(f"\n{case}")
            if case in BASELINES:
                best, aim = BASELINES[case]
                verdict = f"; {each / best:.2f} of the baseline's {best} (aim {aim})"
        print(f"  {who}: {each:.2f} instructions an output{verdict}")
        for loop in hot_loops(words, ran, share=0.05):
            trips = loop.executed / len(loop.words) / outputs
            cycles = ", ".join(f"{core} {loop.cycles(core) * trips:.2f}" for core in CORES)
            share = loop.executed / len(ran)
            print(f"    {share:4.0%} in a loop of {len(loop.words)}; cycles an output: {cycles}")
            if show_assembly:
                print(loop.assembly())


def main() -> None:
    parser = argparse.ArgumentParser("python .ci/count", description=__doc__)
    parser.add_argument("cases", nargs="*", help="operators or cases, as `neonbook bench` takes")
    parser.add_argument("--peers", default="", help="such as 'OpenCV,LiteRT,ONNX Runtime,PyTorch'")
    parser.add_argument("--cpu", default="neoverse-n1", help="default: dot product but no i8mm")
    parser.add_argument("--assembly", action="store_true", help="print each hot loop")
    args = parser.parse_args()
    cases = [
        case
        for name in args.cases or [""]
        for case in [known for known in BASELINES if known.startswith(name)] or [name]
    ]
    with tempfile.TemporaryDirectory() as folder:
        report(Path(folder), record(Path(folder), cases, args.peers, args.cpu), args.assembly)


if __name__ == "__main__":
    main()
