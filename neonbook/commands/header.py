"""Print a layer's input, parameters and expected output as a C header."""

from argparse import ArgumentParser, Namespace

from neonbook.commands.layers import configure_for_one_layer, layer_and_input


def configure(parser: ArgumentParser) -> None:
    configure_for_one_layer(parser)
    parser.add_argument("--prefix", default="depthwise", help="the start of every C name")


def run(args: Namespace) -> int:
    from neonbook.models import export_c_header

    print(export_c_header(*layer_and_input(args), prefix=args.prefix), end="")
    return 0
