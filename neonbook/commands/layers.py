"""List a model's depthwise layers."""

import sys
import warnings
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a quantised .tflite or .onnx")
    parser.add_argument(
        "--rounding", help="double, double_up, single or float (default: the format's reference)"
    )


def configure_for_one_layer(parser: ArgumentParser) -> None:
    """Add the options of the commands that take a layer and its input."""
    configure(parser)
    parser.add_argument(
        "--layer", required=True, metavar="N", help="its number or name in `neonbook layers MODEL`"
    )
    parser.add_argument(
        "--input", required=True, type=Path, metavar="X", help="the layer's input: .npy or raw NHWC"
    )
    parser.add_argument(
        "--size",
        type=int,
        nargs=2,
        metavar=("H", "W"),
        help="of a raw input (default: the model's)",
    )


def load(args: Namespace) -> Any:
    from neonbook.models import load_depthwise_layers

    # The table lists the layers that were skipped.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        layers = load_depthwise_layers(args.model, rounding=args.rounding, skip_unsupported=True)
    return layers if layers else load_depthwise_layers(args.model)  # which says why there are none


def layer_and_input(args: Namespace) -> tuple[Any, Any]:
    from neonbook.inputs.dumps import layer_input, read_dump

    if args.size and min(args.size) < 1:
        raise ValueError(f"--size must be a height and a width of 1 or more, not {args.size}")
    layers = load(args)
    layer = layers.pick(args.layer)
    for note in layers.notes():
        print(note, file=sys.stderr)
    return layer, layer_input(read_dump(args.input), layer, args.size)


def run(args: Namespace) -> int:
    print(load(args))
    return 0
