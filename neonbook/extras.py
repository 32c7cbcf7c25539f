"""Imports of the libraries that only an optional extra installs."""

from importlib import import_module
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which extra brings it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this needs {module}, which comes with neonbook's {extra!r} extra. "
            f'In your clone of neonbook, run: pip install ".[{extra}]"',
            name=module,
        ) from error
