"""Write the course as static pages, whose steppers work from disk with no kernel or network."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="made if it does not exist")
    parser.add_argument(
        "notebooks",
        nargs="*",
        type=Path,
        metavar="NOTEBOOK",
        help="your own lessons, in place of the course; each is run, as you, in its own folder",
    )


def run(args: Namespace) -> int:
    from neonbook.course.export import export
    from neonbook.course.pages import INDEX

    for name in export(args.folder, args.notebooks):
        print(f"Running {name}", flush=True)
    print(f"Open {(args.folder / INDEX).resolve().as_uri()}")
    return 0
