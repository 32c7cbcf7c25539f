"""What the source says about a call: its line, and the names of its arguments and its result."""

import ast
import linecache
import re
from collections import Counter
from functools import lru_cache
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, NamedTuple


class Label(NamedTuple):
    """An expression in the source, such as `rows[i + 1]`."""

    text: str = ""
    is_name: bool = False  # whether it names a value, as against computing one
    variable: str = ""  # the name that it starts with: `rows`
    subscript: CodeType | None = None  # its last one, where that is safe to evaluate again

    def name(self, frame: FrameType) -> str:
        """What to call its value as `frame` now stands: `rows[3]`."""
        if not self.is_name:
            return ""
        if self.subscript and self.subscript.co_names:
            variables, names = frame.f_locals, self.subscript.co_names
            values = {name: variables.get(name, frame.f_globals.get(name)) for name in names}
            if all(isinstance(value, int) for value in values.values()):
                return f"{self.text[: self.text.rindex('[')]}[{eval(self.subscript, values)}]"
        return self.text


class Site(NamedTuple):
    """One call in the source. Without the source, only its file and line are known."""

    file: str
    line: int
    arguments: tuple[Label, ...] = ()
    targets: tuple[Label, ...] = ()
    forwards: bool = False  # whether its function only passes its parameters on to this call

    def argument(self, position: int) -> Label:
        return self.arguments[position] if position < len(self.arguments) else Label()

    def result_names(self, frame: FrameType, count: int) -> list[str]:
        names = [target.name(frame) for target in self.targets]
        if len(names) == count:
            return names
        return [f"{names[0]}.val[{i}]" if len(names) == 1 else "" for i in range(count)]


def _label(node: ast.expr) -> Label:
    root = node
    while isinstance(root, ast.Subscript | ast.Attribute):
        root = root.value
    if not isinstance(root, ast.Name):
        return Label(ast.unparse(node))
    subscript = None
    if isinstance(node, ast.Subscript) and all(map(_is_arithmetic, ast.walk(node.slice))):
        subscript = compile(ast.Expression(node.slice), "<subscript>", "eval")
    return Label(ast.unparse(node), True, root.id, subscript)


def _is_arithmetic(node: ast.AST) -> bool:
    parts = ast.Name | ast.Constant | ast.BinOp | ast.UnaryOp | ast.operator | ast.unaryop
    return isinstance(node, parts | ast.Load)


def _assignments(target: ast.expr, value: ast.expr) -> dict[ast.expr, list[ast.expr]]:
    """Match each call on the right of an assignment with the names that take its result."""
    if not isinstance(target, ast.Tuple):
        return {value: [target]}
    if isinstance(value, ast.Tuple):
        return {call: [name] for name, call in zip(target.elts, value.elts, strict=False)}
    unpacks_val = isinstance(value, ast.Attribute) and value.attr == "val"
    return {value.value if unpacks_val else value: target.elts}  # type: ignore[attr-defined]


def _forwarded(node: ast.AST) -> ast.Call | None:
    """The call in `def f(a, b): return g(a, b)`."""
    match node:
        case ast.FunctionDef(body=[*_, ast.Return(ast.Call() as call)]):
            alone = len(node.body) == 1 + bool(ast.get_docstring(node))
            if alone and [*map(ast.unparse, call.args)] == [p.arg for p in node.args.args]:
                return call
    return None


@lru_cache(maxsize=64)
def _calls(source: str) -> dict[tuple[Any, ...], tuple[Any, ...]]:
    """The last three fields of the `Site` of every call in `source`, by where the call ends."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return {}
    targets: dict[ast.expr, list[ast.expr]] = {}
    for node in nodes:
        if isinstance(node, ast.Assign):
            targets |= _assignments(node.targets[0], node.value)
        elif isinstance(node, ast.AnnAssign | ast.NamedExpr) and node.value:
            targets |= _assignments(node.target, node.value)
    forwarded = set(map(_forwarded, nodes))
    return {
        (node.end_lineno, node.end_col_offset): (
            ()
            if any(isinstance(a, ast.Starred) for a in node.args)
            else (*map(_label, node.args),),
            tuple(map(_label, targets.get(node, ()))),
            node in forwarded,
        )
        for node in nodes
        if isinstance(node, ast.Call)
    }


def _short_name(path: str) -> str:
    # A cell's path holds a process number, which would make every run's trace differ.
    return "cell" if re.search(r"^<(ipython|doctest)|ipykernel_\d+", path) else Path(path).name


class Sites:
    """Finds the calls of one trace in their source, and collects that source in `texts`."""

    def __init__(self, texts: dict[str, str]) -> None:
        self._texts = texts
        self._files: dict[str, str] = {}
        self._names = Counter[str]()
        self._positions: dict[int, tuple[CodeType, list[Any]]] = {}
        self._sites: dict[tuple[int, int], Site] = {}

    def of(self, frame: FrameType) -> Site:
        """The call that `frame` is in the middle of."""
        key = (id(frame.f_code), frame.f_lasti)
        return self._sites.get(key) or self._sites.setdefault(key, self._find(frame))

    def _find(self, frame: FrameType) -> Site:
        code = frame.f_code
        if id(code) not in self._positions:  # Holding the code keeps its id from being reused.
            self._positions[id(code)] = (code, list(code.co_positions()))
        _, end_line, _, end_column = self._positions[id(code)][1][frame.f_lasti // 2]
        file = self._file(code.co_filename, frame.f_globals)
        labels = _calls(self._texts[file]).get((end_line, end_column), ())
        return Site(file, frame.f_lineno, *labels)

    def _file(self, path: str, variables: dict[str, Any]) -> str:
        if path not in self._files:
            linecache.checkcache(path)
            self._files[path] = name = numbered(_short_name(path), self._names)
            self._texts[name] = "".join(linecache.getlines(path, variables))
        return self._files[path]


def numbered(name: str, uses: Counter[str]) -> str:
    """`name` at its first use, and then "name 2", "name 3"..."""
    uses[name] += 1
    return name if uses[name] == 1 else f"{name} {uses[name]}"
