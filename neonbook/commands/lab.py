"""Open your copy of the course in JupyterLab, making the copy if need be."""

import os
import sys
import sysconfig
from argparse import ArgumentParser, Namespace
from pathlib import Path

from neonbook.commands.init import fill
from neonbook.course.notebooks import shipped_notebooks, unchanged_copies

_DEFAULT_FOLDER = Path("workbook")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        metavar="DIR",
        help=f"default: this folder if the course is in it, and otherwise ./{_DEFAULT_FOLDER}",
    )
    parser.add_argument("--ip", help="the address to listen on (default: JupyterLab's, loopback)")
    parser.add_argument("--port", type=int, help="default: the first free one from 8888")
    parser.epilog = "Other options go to JupyterLab; write them as --no-browser or --name=value."
    parser.allow_abbrev = False
    parser.set_defaults(forwarded=[])


def _trust(notebooks: list[Path]) -> None:
    """Sign our own notebooks, or JupyterLab hides their saved pictures until each is run."""
    import nbformat
    from nbformat.sign import NotebookNotary

    notary = NotebookNotary()
    for notebook in notebooks:
        notary.sign(nbformat.read(notebook, nbformat.NO_CONVERT))


def run(args: Namespace) -> int:
    if not 0 <= (args.port or 0) < 2**16:
        raise ValueError(f"--port must be from 0 to 65535, not {args.port}")
    names = [notebook.name for notebook in shipped_notebooks()]
    folder = args.folder or (Path() if any(map(os.path.exists, names)) else _DEFAULT_FOLDER)
    fill(folder)
    _trust(unchanged_copies(folder))
    options = [
        f"--ServerApp.root_dir={folder.resolve()}",
        f"--LabApp.default_url=/lab/tree/{names[0]}",
        *(
            f"--{name}={value}"
            for name in ("ip", "port")
            if (value := vars(args)[name]) is not None
        ),
        *args.forwarded,
    ]
    if os.geteuid() == 0:  # as in most containers, where JupyterLab would refuse to start
        print("You are root, and so is everything that a notebook runs.")
        options += {"--allow-root"} - {*options}
    # The environment need not be active, yet `!neonbook info` in a cell should find it.
    path = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    sys.stdout.flush()
    command = [sys.executable, "-P", "-m", "jupyterlab", *options]
    os.execve(sys.executable, command, os.environ | {"PATH": path})
