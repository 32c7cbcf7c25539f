"""Say why a kernel's output for one of a model's depthwise layers differs from ours."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from neonbook.commands.layers import configure_for_one_layer, layer_and_input


def configure(parser: ArgumentParser) -> None:
    configure_for_one_layer(parser)
    parser.add_argument(
        "--output", required=True, type=Path, metavar="Y", help="your kernel's output: .npy or raw"
    )
    parser.add_argument("--map", type=Path, metavar="FILE", help="draw the error map: .png or .svg")
    parser.epilog = "The exit status is 0 if the outputs agree or a cause is found, and 3 if not."


def run(args: Namespace) -> int:
    from neonbook.inputs.dumps import layer_output, read_dump
    from neonbook.mismatch import explain_mismatch

    layer, x = layer_and_input(args)
    mismatch = explain_mismatch(layer, x, layer_output(read_dump(args.output), x))
    print(f"Ours has rounding {layer.rounding!r}, on an input of shape {x.shape}.\n{mismatch}")
    if args.map:
        from neonbook.pictures.mismatch import error_map

        error_map(mismatch.difference).on_paper().save(args.map)
    return 3 if mismatch.count and not mismatch.causes else 0
