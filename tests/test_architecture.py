"""Imports point one way, and each library keeps to its job."""

import ast
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

import pytest

import flake8_spawnsafe

PACKAGE = Path(flake8_spawnsafe.__file__).parent
# A part may import only those after it.
LAYERS = [
    "__main__",
    "plugin",
    "cli",
    "api",
    "server",
    "report",
    "fixes",
    "runtime",
    "checking",
    "analysis",
    "rules",
    "flow",
    "index",
    "project",
    "catalog",
    "findings",
    "noqa",
    "settings",
    "limits",
    "syntax",
    "__init__",
    "__version__",
]
# Each group under fixes/, and the others that it may import.
FIX_GROUPS = {
    "editing": [],
    "tree": [],
    "guard": ["tree"],
    "hoist": ["tree", "guard"],
    "holders": ["tree", "hoist"],
}
PARTS = sorted({path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")})


@cache
def imports_of(part):
    """Each absolute dotted name that the part imports, at any depth."""
    names = set()
    for path in [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]:
        package = ".".join(path.relative_to(PACKAGE.parent).parent.parts)
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                names.update(f"{module}.{alias.name}" for alias in node.names)
    return names


def imported_from(package, part):
    prefix = f"{package}."
    return {name.removeprefix(prefix).partition(".")[0] for name in imports_of(part) if name.startswith(prefix)}


@pytest.mark.parametrize("part", PARTS)
def test_imports_point_down(part):
    assert imported_from("flake8_spawnsafe", part) <= set(LAYERS[LAYERS.index(part) :])


def test_rules_see_only_the_interpreters_facts():
    assert imported_from("flake8_spawnsafe.flow", "rules") == {"facts"}


@pytest.mark.parametrize(("library", "user"), [("astroid", "project"), ("libcst", "fixes"), ("pygls", "server")])
def test_library_has_one_user(library, user):
    assert [part for part in PARTS if library in {name.partition(".")[0] for name in imports_of(part)}] == [user]


@pytest.mark.parametrize(("group", "allowed"), FIX_GROUPS.items())
def test_groups_of_rewrites_stay_apart(group, allowed):
    assert imported_from("flake8_spawnsafe.fixes", f"fixes/{group}") <= {group, "plans", *allowed}
