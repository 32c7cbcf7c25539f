"""Copy the notebooks into a folder of your own. Your edits are never overwritten."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from neonbook.course.notebooks import copy_notebooks, shipped_notebooks, unchanged_copies
from neonbook.words import counted


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="made if it does not exist")


def fill(folder: Path) -> None:
    """Copy what is missing, and say what was done."""
    if copied := copy_notebooks(folder):
        print(f"Copied {counted(len(copied), 'notebook')} to {folder}")
    unchanged = {copy.name for copy in unchanged_copies(folder)}
    if kept := [book.name for book in shipped_notebooks() if book.name not in unchanged]:
        print(
            f"Kept your own {', '.join(kept)}. For a fresh copy, rename yours and run this again."
        )


def run(args: Namespace) -> int:
    fill(args.folder)
    print(f"Open the course with: neonbook lab {shlex.quote(str(args.folder))}")
    return 0
