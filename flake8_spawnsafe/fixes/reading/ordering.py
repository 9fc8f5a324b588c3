"""Which of a script's statements can go up past its work without either noticing."""

from __future__ import annotations

import ast
import sys

from .effects import is_immutable
from .imports import is_star_import, package_of
from .module import Module
from .script import Script, Step
from .syntax import Definition, Import, root_name
from .workspace import Site


def rising(site: Site, script: Script, steps: list[Step], work: set[Step]) -> tuple[list[Step], list[Step]]:
    """Those that go above the first guard, and the rest."""
    risen: list[Step] = []
    rest: list[Step] = []
    for step in steps:
        can_rise = (
            step not in work
            and _is_quiet(site, script, step, rest)
            and all(_commute(script, step, one) for one in rest)
        )
        (risen if can_rise else rest).append(step)
    return risen, rest


def _is_quiet(site: Site, script: Script, step: Step, passed: list[Step]) -> bool:
    """Whether it makes no difference when the step runs, given that its names are set."""
    module = script.module
    if all(isinstance(statement, Import) and not is_star_import(statement) for statement in step.statements):
        # Importing anything else may depend on what the work has set, written or installed.
        above = (one.first for one in script.steps[: passed[0].index] if isinstance(one.first, Import))
        loaded = {*sys.stdlib_module_names, *map(package_of, above)}
        packages = (package_of(statement) for statement in step.statements if isinstance(statement, Import))
        return all(package in loaded and not site.workspace.is_own(package or ".", module) for package in packages)
    # The work may change another module's variables in ways that cannot be seen from here.
    origins = (module.qualified(node) for node in step.nodes() if isinstance(node, ast.Attribute) and root_name(node))
    is_variable = any(
        origin.startswith(("os.environ", "sys.")) or (origin and site.workspace.is_own(origin, module))
        for origin in origins
    )
    return step.is_inert and not is_variable


def _commute(script: Script, step: Step, earlier: Step) -> bool:
    module = script.module
    if (
        is_star_import(earlier.first)
        or step.binds & (earlier.reads | earlier.may_change)
        or step.reads & earlier.may_change
    ):
        return False
    # The work may change, in place, any value that it can reach.
    shared = (module.global_variable(name) for name in step.reads & earlier.reads)
    bindings = (binding for variable in shared if variable for binding in variable.bindings)
    return earlier.is_inert or all(
        isinstance(one, ast.alias | Definition) or _is_constant(module, one) for one in bindings
    )


def _is_constant(module: Module, binding: ast.AST) -> bool:
    statement = module.parent[binding]
    return isinstance(statement, ast.Assign) and is_immutable(statement.value)
