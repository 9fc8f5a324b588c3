"""What a function or class takes from its surroundings, and so needs at module level."""

from __future__ import annotations

import ast
import contextlib
import sys
from dataclasses import dataclass, field

from ..guard.script import Script
from ..plans import Declined, Edit, Insert, Remove, kept
from ..tree.effects import is_inert
from ..tree.imports import joining_the_others, leading_imports, package_of
from ..tree.module import ParsedFile
from ..tree.scopes import Variable
from ..tree.syntax import Definition, Function, Import, Loop, find, start
from ..tree.workspace import Cause
from .movable import has_state, is_free_at_module_level, passed_defaults, require_header_available, require_portable


@dataclass
class Captures:
    values: list[Variable] = field(default_factory=list)
    """They have to be passed."""
    imports: list[ast.alias] = field(default_factory=list)
    """They have to be made again inside the function."""
    companions: list[ast.stmt] = field(default_factory=list)
    """Definitions and imports that move along."""


def captures_of(site: Cause, node: Definition | ast.Lambda, moving: tuple[ast.AST, ...] = ()) -> Captures:
    """Raises Declined where the code would mean something else at module level."""
    module = site.module
    require_portable(module, node)
    captures = Captures()
    for variable in _free_variables(module, node):
        binding, *others = variable.bindings
        if not others and binding in (node, *moving):
            continue
        if not others and isinstance(binding, ast.alias):
            if _import_can_move(site, binding):
                captures.companions.append(module.statement(binding))
            else:
                captures.imports.append(binding)
            continue
        if not others and isinstance(binding, Definition):
            with contextlib.suppress(Declined):
                captures.companions += [*moving_with(site, binding, (node, *moving)), binding]
                continue
        captures.values.append(variable)
    return captures


def moving_with(site: Cause, node: Definition, moving: tuple[ast.AST, ...] = ()) -> list[ast.stmt]:
    """The companions of a definition that goes to module level just as it is. Raises Declined."""
    module = site.module
    variable = module.variable(node)
    captures = captures_of(site, node, moving)
    if needed := [module.variable(alias) for alias in captures.imports] + captures.values:
        raise Declined(f"it uses `{needed[0].name}`, which does not exist at module level")
    if len(variable.bindings) > 1 or not is_free_at_module_level(site, variable):
        raise Declined(f"the name `{node.name}` also stands for something else")
    if isinstance(module.scopes.scope_of[node], ast.ClassDef):
        raise Declined("it is part of a class")
    if not is_inert(module, node):
        raise Declined("defining it runs code, which would then run earlier")
    is_made_once = variable.is_global and not any(isinstance(above, Loop) for above in module.ancestors(node))
    if has_state(module, node, is_made_once):
        raise Declined(f"`{node.name}` has state, which would then be shared")
    require_header_available(site, node, [*captures.companions, *moving])
    return captures.companions


def moving_edits(module: ParsedFile, node: ast.AST, companions: list[ast.stmt], code: str) -> list[Edit]:
    """Put `code` at module level, above the statement that holds `node`, and move the companions there."""
    top = module.top_statement(node)
    statements = sorted(set(companions), key=start)
    edits: list[Edit] = [Remove(statement) for statement in statements]
    for statement in statements:
        if isinstance(statement, Import):
            edits.insert(0, joining_the_others(module, statement))
        elif statement is not node:
            edits.append(Insert(top, kept(statement)))
        else:
            edits.append(Insert(top, code))
        if all(neighbour in statements for neighbour in module.block(statement)):
            raise Declined("its block would be left empty")
    return edits if node in statements else [*edits, Insert(top, code)]


def _free_variables(module: ParsedFile, node: Definition | ast.Lambda) -> list[Variable]:
    parts = [node.body] if isinstance(node, ast.Lambda) else [node]
    passed = [] if isinstance(node, ast.ClassDef) else passed_defaults(module, node).values()
    in_defaults = {name for value in passed for name in ast.walk(value)}
    names = (name for part in parts for name in find(part, ast.Name) if name not in in_defaults)
    variables = dict.fromkeys(module.variable(name) for name in sorted(names, key=start))
    return [one for one in variables if not module.contains(node, one.scope) and _is_out_of_reach(module, one, node)]


def _is_out_of_reach(module: ParsedFile, variable: Variable, node: ast.AST) -> bool:
    """Whether a worker would not find it by its name."""
    if not variable.is_global:
        return True
    if not any(map(module.is_guarded, variable.bindings)):
        return False
    if isinstance(holder := module.top_statement(node), Definition):
        return Script(module).is_set_before_use_of(variable, holder)
    return module.is_guarded(node)


def _import_can_move(site: Cause, alias: ast.alias) -> bool:
    """An import that is put off may be optional, slow, or circular, unless its package is there anyway."""
    module = site.module
    statement = module.parent[alias]
    assert isinstance(statement, Import)
    holder = module.parent[statement]
    package = package_of(statement)
    loaded = {*sys.stdlib_module_names, *map(package_of, leading_imports(module))}
    return (
        package in loaded
        and not site.workspace.is_own(package or ".", module)
        and (isinstance(holder, Function) or holder is module.top_statement(statement))
        and not module.shares_a_line(statement)
        and all(is_free_at_module_level(site, module.variable(one)) for one in statement.names)
    )
