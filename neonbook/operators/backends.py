"""Which binding of the kernels runs: the best that this CPU has, unless the user picks one."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import neonbook.operators.threads  # noqa: F401  (sets the default thread count)
from neonbook_ext.runtime import cpu_features

_AVX2 = {"avx2", "fma", "f16c"}
# Best first, with the features that each was compiled for.
_NEEDS = {
    "neon_dot": {"neon", "dotprod", "fp16"},
    "neon": {"neon"},
    "avx512": _AVX2 | {"avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512vnni"},
    "avx2": _AVX2,
    "simde": set(),
}

# While a trace is recorded, this gives the interpreted kernel texts in place of compiled ones.
interpreter: ContextVar[Callable[[str], Any] | None] = ContextVar("interpreter", default=None)
_chosen: ContextVar[str | None] = ContextVar("backend", default=None)


def backends() -> list[str]:
    """Name the back ends that this CPU can run, best first.

    Examples
    --------
    >>> backend() in backends()
    True
    """
    features = set(cpu_features())
    return [
        name
        for name, needs in _NEEDS.items()
        if needs <= features and find_spec(f"neonbook_ext.compiled.{name}")
    ]


def backend() -> str:
    """Name the back end that runs: the best one, or the one that `NEONBOOK_BACKEND` picks."""
    return _chosen.get() or _default()


@contextmanager
def use_backend(name: str) -> Iterator[None]:
    """Run the operators that this thread calls inside a `with` block on another back end.

    Examples
    --------
    >>> with use_backend(backends()[-1]):
    ...     backend() == backends()[-1]
    True
    """
    token = _chosen.set(_checked(name, "the back end's name"))
    try:
        yield
    finally:
        _chosen.reset(token)


def compiled(name: str) -> Any:
    """Get the module built from the kernel text `name`, for the back end that runs."""
    if (interpret := interpreter.get()) and name != "intrinsics":
        return interpret(name)
    # The cache finds one string much sooner than a pair.
    return _load(name, chosen) if (chosen := _chosen.get()) else _load(name)


@cache
def _load(name: str, chosen: str | None = None) -> Any:
    module = f"neonbook_ext.compiled.{chosen or _default()}.{name}"
    # A kernel that gains nothing from width is built for x86 only through SIMDe.
    return import_module(module if find_spec(module) else f"neonbook_ext.compiled.simde.{name}")


@cache
def _default() -> str:
    return _checked(os.environ.get("NEONBOOK_BACKEND") or backends()[0], "NEONBOOK_BACKEND")


def _checked(name: str, what: str) -> str:
    if not isinstance(name, str) or name not in backends():
        raise ValueError(f"{what} is {name!r}, which this CPU cannot run; pick from {backends()}")
    return name
