"""Name the back end, the CPU and its features."""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    """There are no options."""


def run(args: Namespace) -> int:
    from importlib.metadata import version

    from neonbook.machine import describe_machine

    for name, value in {"neonbook": version("neonbook"), **describe_machine()}.items():
        print(f"{name + ':':11}{value}")
    return 0
