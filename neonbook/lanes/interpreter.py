"""Run a kernel text as Python, with its C names bound to the recorder."""

import ast
import builtins
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from neonbook.lanes.c_library import MODULES, converter
from neonbook.lanes.c_types import by_value
from neonbook_ext import kernels

KERNELS = Path(kernels.__file__).parent


def _call(function: str, argument: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(function, ast.Load()), [argument], []), argument)


class _Conversions(ast.NodeTransformer):
    """Spell out what C does unasked: convert to a declared type, and copy a struct."""

    def __init__(self, text_name: str) -> None:
        self._prefix = f"_{text_name}_type_"
        self._count = 0
        self._definitions: list[ast.stmt] = []
        self._returns: ast.expr | None = None

    def _converted(self, annotation: ast.expr, value: ast.expr) -> ast.expr:
        # The annotation is evaluated once, ahead of its function.
        self._count += 1
        name = f"{self._prefix}{self._count}"
        definition = ast.Assign([ast.Name(name, ast.Store())], _call("_converter", annotation))
        self._definitions.append(ast.copy_location(definition, annotation))
        return _call(name, value)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> list[ast.stmt]:
        self._definitions, self._returns = [], node.returns
        self.generic_visit(node)
        for parameter in node.args.args:
            if parameter.annotation:
                given = ast.copy_location(ast.Name(parameter.arg, ast.Load()), parameter)
                value = self._converted(parameter.annotation, given)
                assignment = ast.Assign([ast.Name(parameter.arg, ast.Store())], value)
                node.body.insert(0, ast.copy_location(assignment, parameter))
        return [*self._definitions, node]

    def visit_ClassDef(self, node: ast.ClassDef) -> list[ast.stmt]:
        # A method cannot see what its class defines, so its conversions move ahead of the class.
        self.generic_visit(node)
        definitions: list[ast.stmt] = [s for s in node.body if isinstance(s, ast.Assign)]
        node.body = [s for s in node.body if s not in definitions]
        return [*definitions, node]

    def visit_Return(self, node: ast.Return) -> ast.stmt:
        self.generic_visit(node)
        if node.value and self._returns:
            node.value = self._converted(self._returns, node.value)
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        self.generic_visit(node)
        node.value = node.value and self._converted(node.annotation, node.value)
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.stmt:
        self.generic_visit(node)
        node.value = self._copied(node.value)
        return node

    def _copied(self, value: ast.expr) -> ast.expr:
        if isinstance(value, ast.Tuple):
            value.elts = [*map(self._copied, value.elts)]
        is_variable = isinstance(value, ast.Name | ast.Attribute | ast.Subscript | ast.IfExp)
        return _call("_by_value", value) if is_variable else value

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        match node:
            case ast.Call(ast.Attribute(attr="address"), [ast.Subscript(array, index)]):
                node.args = [array, index]
        return node


@cache
def interpret(name: str) -> ModuleType:
    """The kernel text `name`, as a module with the functions and constants of the compiled one."""
    return interpret_file(KERNELS / f"{name}.py")


def interpret_file(path: Path) -> ModuleType:
    module = ModuleType(path.stem)
    included: set[Path] = set()

    def include(text: Path) -> ModuleType:
        # As in the build, a text and the parts that it imports share one namespace.
        if text not in included:
            included.add(text)
            tree = _Conversions(text.stem).visit(ast.parse(text.read_text("utf-8"), text))
            exec(compile(ast.fix_missing_locations(tree), text, "exec"), vars(module))
        return module

    def import_(name: str, *args: Any) -> Any:
        if name.startswith(f"{kernels.__name__}."):
            return include(KERNELS / f"{name.rpartition('.')[2]}.py")
        return MODULES.get(name) or builtins.__import__(name, *args)

    helpers = {"__import__": import_, "_converter": converter, "_by_value": by_value}
    vars(module)["__builtins__"] = vars(builtins) | helpers
    return include(path)
