"""The package's declarations agree with its code."""

import ast
import pkgutil
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import neonbook as nb
from neonbook import commands

ROOT = Path(__file__).parents[1]


def nodes(path):
    return ast.walk(ast.parse(path.read_text("utf-8")))


def test_the_reference_lists_every_public_name_and_command():
    page = (ROOT / "docs/api.md").read_text("utf-8")
    assert set(re.findall(r"\bnb\.([a-zA-Z]\w+)", page)) - {"NAME"} == set(nb.__all__)
    names = {module.name for module in pkgutil.iter_modules(commands.__path__)}
    assert set(re.findall(r"`neonbook ([a-z]+)", page)) == names


def test_type_checkers_see_every_public_name():
    aliases = [node for node in nodes(ROOT / "neonbook/__init__.py") if isinstance(node, ast.alias)]
    assert {alias.asname for alias in aliases} - {None} == set(nb.__all__)


def test_every_imported_library_is_a_dependency():
    def normal(requirement):
        return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    declared = {normal(requirement) for group in groups for requirement in group}
    imported = {
        (getattr(node, "module", None) or alias.name).partition(".")[0]
        for path in ROOT.glob("neonbook/**/*.py")
        for node in nodes(path)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    } - {"neonbook", "neonbook_ext", *sys.stdlib_module_names}
    sources = packages_distributions()
    assert not [name for name in imported if not declared & {*map(normal, sources.get(name, []))}]
