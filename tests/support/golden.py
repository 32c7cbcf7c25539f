"""Seeded inputs, and what the Arm Compute Library and MegEngine made of them as real AArch64.

Depthwise and convolution come from Compute Library 20.08, and the rest from the original sources
compiled unchanged; all ran under qemu-aarch64 7.2. A case's `quirks` name the faults of the
original that it shows.
"""

import json
from pathlib import Path

import numpy as np

import neonbook as nb


def golden_cases(name):
    """Each case as one dict of its parameters and arrays; an array hides a parameter's name."""
    cases = {}
    with np.load(Path(__file__).parents[1] / "golden" / f"{name}.npz") as file:
        for key in sorted(file, key=lambda key: not key.endswith("/params")):
            case, field = key.split("/")
            if field == "params":
                cases[case] = json.loads(str(file[key]))
            else:
                cases[case][field] = file[key]
    return list(cases.values())


def golden_layer(case, **options):
    """The layer of one of `golden_cases("depthwise")`."""
    return nb.DepthwiseConv2D(
        case["w"],
        case.get("bias"),
        input_quant=nb.Quant(case["x_scale"], case["x_zero"]),
        weight_scales=case["w_scale"],
        output_quant=nb.Quant(case["y_scale"], case["y_zero"]),
        stride=case["stride"],
        padding=case["pad"],
        activation=None if case["activation"] == "none" else case["activation"],
        **options,
    )
