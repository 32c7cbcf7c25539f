"""The `neonbook` command. Each module of `neonbook.commands` is a subcommand."""

import argparse
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module

from neonbook import commands

_INTERRUPTED = 130  # as a shell reports it


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("neonbook", description=import_module("neonbook").__doc__)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for found in pkgutil.iter_modules(commands.__path__):
        module = import_module(f"{commands.__name__}.{found.name}")
        subparser = subparsers.add_parser(
            found.name, help=module.__doc__, description=module.__doc__
        )
        subparser.set_defaults(run=module.run)
        module.configure(subparser)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    args, unknown = parser.parse_known_args((sys.argv[1:] if argv is None else argv) or ["--help"])
    if "forwarded" in args:  # a command that hands the rest to another program
        args.forwarded = unknown
    elif unknown:
        parser.error(f"unrecognised arguments: {' '.join(unknown)}")
    try:
        return args.run(args)
    except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
        print(f"neonbook: {str(error) or type(error).__name__}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
