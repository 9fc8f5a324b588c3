"""Which of a script's statements can go up past its work without either noticing."""

from __future__ import annotations

import ast
import sys

from ..tree.effects import is_immutable
from ..tree.imports import is_star_import, package_of
from ..tree.syntax import Definition, Import, last_name
from ..tree.workspace import Cause
from .script import Script, TopStatement


def rising(
    site: Cause, script: Script, steps: list[TopStatement], work: set[TopStatement]
) -> tuple[list[TopStatement], list[TopStatement]]:
    """Those that go above the first guard, and the rest."""
    risen: list[TopStatement] = []
    rest: list[TopStatement] = []
    for step in steps:
        can_rise = step not in work and not any(_interfere(step, passed) for passed in rest)
        if all(isinstance(statement, Import) for statement in step.statements):
            can_rise = can_rise and _loads_nothing_new(site, script, step, steps[0])
        else:
            fresh = {name for one in risen for name in one.binds}
            can_rise = can_rise and step.is_inert and _gives_the_same_at_any_time(site, step, fresh)
        (risen if can_rise else rest).append(step)
    return risen, rest


def _interfere(step: TopStatement, earlier: TopStatement) -> bool:
    is_opaque = is_star_import(step.first) or is_star_import(earlier.first)
    return is_opaque or bool(step.binds & (earlier.reads | earlier.may_change) or step.reads & earlier.binds)


def _loads_nothing_new(site: Cause, script: Script, step: TopStatement, first: TopStatement) -> bool:
    """Importing anything else may depend on what the work has set, written or installed."""
    above = (one.first for one in script.steps[: first.index] if isinstance(one.first, Import))
    loaded = {*sys.stdlib_module_names, *map(package_of, above)}
    packages = [package_of(statement) for statement in step.statements if isinstance(statement, Import)]
    return all(package in loaded and not site.workspace.is_own(package or ".", site.module) for package in packages)


def _gives_the_same_at_any_time(site: Cause, step: TopStatement, fresh: set[str]) -> bool:
    """`fresh` are names that the work has never seen."""
    for node in step.nodes():
        variable = site.module.scopes.variable_of.get(node)
        if variable and variable.is_global:
            if len(variable.bindings) > 1 and not all(isinstance(one, ast.alias) for one in variable.bindings):
                return False
            if (
                isinstance(node, ast.Name)
                and node in variable.reads
                and node.id not in fresh
                and not is_steady(site, node)
            ):
                return False
    return True


def is_steady(site: Cause, read: ast.Name) -> bool:
    """Whether what is taken from a global here is the same at any time. Any object may change through an alias."""
    module = site.module
    variable = module.variable(read)
    subject: ast.expr = read
    while isinstance(parent := module.parent[subject], ast.Attribute) and _is_class_name(parent.attr):
        subject = parent
    if not variable.bindings or isinstance(parent, Definition | ast.arg | ast.arguments | ast.Assign | ast.AnnAssign):
        return True  # It is only named.
    binding = variable.bindings[0]
    if isinstance(binding, ast.alias) and not site.workspace.is_own(origin := module.imported_name(binding), module):
        return not f"{origin}.{last_name(parent)}".startswith(("os.environ", "sys."))
    if isinstance(binding, ast.alias | Definition):
        return not isinstance(parent, ast.Attribute) and (
            _is_class_name(last_name(subject)) or isinstance(binding, Definition)
        )
    statement = module.parent[binding]
    return len(variable.bindings) == 1 and isinstance(statement, ast.Assign) and is_immutable(statement.value)


def _is_class_name(name: str) -> bool:
    return name[:1].isupper() and not name.isupper()
