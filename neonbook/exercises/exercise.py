"""One exercise: what a module of `ladder` defines, read into one record."""

import ast
import inspect
import re
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neonbook.arm import compile_c
from neonbook.exercises.ladder import NAMES
from neonbook.operators.checks import shown

Case = dict[str, Any]  # every argument but `out`, by name
Code = Callable[..., Any] | str  # a Python function, or C source


@dataclass(frozen=True, repr=False)
class Exercise:
    """The fields are a ladder module's names, in lower case. docs/exercises.md explains them."""

    name: str
    title: str
    task: str
    cases: Callable[[np.random.Generator], Iterable[Case]]
    spec: Callable[..., NDArray[Any]]
    stub: Code
    solution: Code
    hints: tuple[str, ...]
    takeaway: str
    par: int
    settings: tuple[str, ...] = ()
    tail: tuple[int, ...] = ()
    tolerance: float = 0
    uses: str = ""
    par_required: bool = False

    def __repr__(self) -> str:
        return f"<Exercise {self.name}>"

    @property
    def in_c(self) -> bool:
        return isinstance(self.solution, str)

    @property
    def parameters(self) -> list[str]:
        """An answer's parameters: the arrays and numbers of the spec, `out`, and then the sizes."""
        given, case = list(inspect.signature(self.spec).parameters), self.draw()[0]
        return [*given, "out", *(name for name in case if name not in given)]

    def draw(self, seed: int = 0) -> list[Case]:
        """The cases. The first is the example, which is drawn and scored."""
        return list(self.cases(np.random.default_rng([zlib.crc32(self.name.encode()), seed])))

    def data(self, case: Case) -> list[str]:
        """The arrays that only intrinsics may handle."""
        arrays = [name for name, value in case.items() if isinstance(value, np.ndarray)]
        return [name for name in arrays if name not in self.settings]

    def expected(self, case: Case) -> NDArray[Any]:
        given = {name: case[name] for name in inspect.signature(self.spec).parameters}
        return np.ascontiguousarray(self.spec(**given))

    def source(self, code: Code) -> str:
        """The stub or the solution as the reader sees it, named after the exercise."""
        if isinstance(code, str):
            return code.strip()
        return re.sub(r"def \w+", f"def {self.name}", inspect.getsource(code), count=1).strip()

    def function(self, code: Code) -> Callable[..., Any]:
        return _compiled(code)[self.name] if isinstance(code, str) else code

    def is_stub(self, answer: Any) -> bool:
        """Whether an answer is still the stub, comments and layout aside."""
        if isinstance(self.stub, str):
            return is_c(answer) and _c_tokens(answer.source) == _c_tokens(self.stub)
        try:
            return _python_body(answer) == _python_body(self.stub)
        except (OSError, TypeError, SyntaxError):  # It has no source, so it is not the cell's stub.
            return False

    def c_prototype(self) -> str:
        case = self.draw()[0]
        values = case | {"out": self.expected(case)}
        declared = ", ".join(_c_declaration(name, values[name]) for name in self.parameters)
        return f"void {self.name}({declared})"


def is_c(answer: Any) -> bool:
    return hasattr(answer, "__neonbook_trace__")


def load(name: str) -> Exercise:
    if not isinstance(name, str):
        raise TypeError(f'name must be an exercise\'s, such as "add_vectors", not {shown(name)}')
    if name not in NAMES:
        near = get_close_matches(name, NAMES, 1) or NAMES[:1]
        raise ValueError(
            f"no exercise has the name {shown(name)}. Keep the name that the stub has, or say "
            f'which exercise you mean: check(answer, "{near[0]}"). exercises.LESSONS lists them'
        )
    return _read(name)


@cache
def _read(name: str) -> Exercise:
    module = import_module(f"neonbook.exercises.ladder.{name}")
    title, _, task = (module.__doc__ or "").strip().partition("\n\n")
    defined = {key.lower(): value for key, value in vars(module).items()}
    fields = {key: defined[key] for key in Exercise.__annotations__ if key in defined}
    # Unwrapped, or a line that happens to begin "1." would start a Markdown list.
    return Exercise(name, title.rstrip("."), re.sub(r"(?<=.)\n(?=\S)", " ", task), **fields)


_compiled = cache(compile_c)


def _python_body(function: Any) -> list[str]:
    # Putting it in a block makes any indentation parse.
    block: Any = ast.parse("if 1:\n " + inspect.getsource(function).replace("\n", "\n ")).body[0]
    return [ast.dump(statement) for statement in getattr(block.body[0], "body", [])]


def _c_tokens(source: str) -> str:
    return re.sub(r"(?s)//[^\n]*|/\*.*?\*/|\s", "", source)


def _c_declaration(name: str, value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"{'const ' * (name != 'out')}{value.dtype}_t *{name}"
    return f"{'float' if isinstance(value, float) else 'int'} {name}"
