"""Answers to the exercises, made from source as a notebook cell makes them."""

import linecache
from importlib.util import find_spec

import numpy as np
import pytest

import neonbook as nb
from neonbook.exercises.exercise import load

needs_c = pytest.mark.skipif(not find_spec("ziglang"), reason="needs the arm extra")


def python_answer(source, name):
    file = f"<cell {hash(source)}>"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    names = {"nb": nb, "neon": nb.neon, "np": np}
    exec(compile(source, file, "exec"), names)
    return names[name]


def from_source(name, source):
    return nb.compile_c(source)[name] if load(name).in_c else python_answer(source, name)


def with_body(name, body):
    lines = [f"def {name}({', '.join(load(name).parameters)}):", *body.splitlines()]
    return python_answer("\n    ".join(lines), name)


def with_c_body(name, body):
    return nb.compile_c(f"{load(name).c_prototype()} {{\n{body}\n}}")[name]
