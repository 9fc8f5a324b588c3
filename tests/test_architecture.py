"""Imports point one way, and each library keeps to its job."""

import ast
from collections import defaultdict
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
    "hoist": ["tree"],
    "state": ["tree"],
    "holders": ["tree", "hoist"],
}
PARTS = sorted({path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")})
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted(PACKAGE.rglob("*.py"))
}
# The groups under flow/ that decide what matters and what to run.
POLICIES = {"pickle", "spawn", "driver"}


@cache
def imports_in(path):
    """Each absolute dotted name that the file imports, also inside a function or for type checking."""
    names = set()
    package = ".".join(path.relative_to(PACKAGE.parent).parent.parts)
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names.update(f"{module}.{alias.name}" for alias in node.names)
    return names


def imports_of(part):
    paths = [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]
    return {name for path in paths for name in imports_in(path)}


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


@pytest.mark.parametrize("group", ["python", "imports", "libraries", "assumptions"])
def test_semantics_know_nothing_of_pickle_spawn_or_what_to_run(group):
    used = imported_from("flake8_spawnsafe.flow", f"flow/{group}")
    assert "state" in used
    assert used.isdisjoint(POLICIES)


def test_state_imports_only_logic_and_that_no_other_group():
    assert imported_from("flake8_spawnsafe.flow", "flow/state") == {"facts", "logic", "state"}
    assert imported_from("flake8_spawnsafe.flow", "flow/logic") == {"logic"}


def test_import_circles_are_small_and_hold_no_policy():
    modules = {name: {nearest_module(imported) for imported in imports_in(path)} for name, path in MODULES.items()}
    reached = {name: reachable(name, modules) for name in modules}
    circles = [{other for other in reached[name] if name in reached[other]} for name in modules]
    largest = max(circles, key=len)
    assert "flake8_spawnsafe.flow.python.calls" in largest
    assert len(largest) <= 28, sorted(largest)
    assert not [name for name in largest if name.split(".")[2] in POLICIES]


def test_each_class_has_a_name_of_its_own():
    """`runtime/` is a program of its own, which shares no class with the analysis."""
    homes = defaultdict(list)
    for module, path in MODULES.items():
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name, module.startswith("flake8_spawnsafe.runtime")].append(module)
    assert {name: modules for name, modules in homes.items() if len(modules) > 1} == {}


def nearest_module(name):
    """The package's module that is, or defines, the dotted name. Empty for a name of another package."""
    while name and name not in MODULES:
        name = name.rpartition(".")[0]
    return name


def reachable(start, edges):
    found = [start]
    for module in found:
        found += sorted(edges[module] - {"", *found})
    return set(found)
