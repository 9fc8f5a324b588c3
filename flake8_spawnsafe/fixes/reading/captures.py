"""What a function or class takes from its surroundings, and so needs at module level."""

from __future__ import annotations

import ast
import contextlib
import sys
from dataclasses import dataclass, field

from ..plans import Declined, Edit, Insert, Remove, kept
from .effects import CACHES, changed_by, decorator_names, is_immutable, is_inert
from .imports import is_star_import, joining_the_others, leading_imports, package_of
from .module import Module
from .ordering import is_steady
from .scopes import Variable
from .script import Script
from .syntax import Definition, Function, Import, Loop, defaults, end, evaluated, find, root_name, start
from .workspace import Site

_SEE_THEIR_SCOPE = {"eval", "exec", "locals"}


@dataclass
class Captures:
    values: list[Variable] = field(default_factory=list)
    """They have to be passed."""
    imports: list[ast.alias] = field(default_factory=list)
    """They have to be made again inside the function."""
    companions: list[ast.stmt] = field(default_factory=list)
    """Definitions and imports that move along."""


def captures_of(site: Site, node: Definition | ast.Lambda, moving: tuple[ast.AST, ...] = ()) -> Captures:
    """Raises Declined where the code would mean something else at module level."""
    module = site.module
    _require_portable(module, node)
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


def moving_with(site: Site, node: Definition, moving: tuple[ast.AST, ...] = ()) -> list[ast.stmt]:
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
    if _has_state(module, node, is_made_once):
        raise Declined(f"`{node.name}` has state, which would then be shared")
    require_header_available(site, node, [*captures.companions, *moving])
    return captures.companions


def is_free_at_module_level(site: Site, variable: Variable) -> bool:
    module = site.module
    around = set(module.ancestors(variable.scope))
    if any((scope, variable.name) in module.scopes.variables for scope in around):
        return False
    if variable.name.startswith("_"):
        return not variable.name.startswith("__")
    if variable.is_global:
        return True
    imports = [*find(module.tree, ast.ImportFrom), *(statement for _, statement in site.workspace.importers(module))]
    return not any(map(is_star_import, imports))


def require_header_available(site: Site, node: Definition | ast.Lambda, moving: list[ast.AST]) -> None:
    """Bases, annotations and the like are evaluated at once, so their names must be set above the new place."""
    module = site.module
    ignored: set[ast.AST] = set()
    if any(
        package_of(statement) == "__future__" and "annotations" in ast.unparse(statement)
        for statement in leading_imports(module)
    ):
        annotations = (getattr(part, field, None) for part in evaluated(node) for field in ("annotation", "returns"))
        ignored.update(name for annotation in annotations if annotation for name in ast.walk(annotation))
    if not isinstance(node, ast.ClassDef):  # The caller deals with those that are not constant.
        ignored.update(name for value in passed_defaults(module, node).values() for name in ast.walk(value))
    for name in evaluated(node):
        if isinstance(name, ast.Name) and name not in ignored:
            variable = module.variable(name)
            is_own = module.contains(node, variable.scope)
            is_moving = any(module.statement(binding) in moving for binding in variable.bindings)
            if not (is_own or is_moving or (is_set_above(module, variable, node) and is_steady(site, name))):
                raise Declined(f"its definition needs `{name.id}`, which may be unset or different higher up")


def passed_defaults(module: Module, function: Function | ast.Lambda) -> dict[str, ast.expr]:
    """The default values that are worked out anew each time that the function is made."""

    def is_fixed(value: ast.expr) -> bool:
        return is_immutable(value) or (
            isinstance(value, ast.Name) and is_set_above(module, module.variable(value), function)
        )

    return {name: value for name, value in defaults(function).items() if not is_fixed(value)}


def moving_edits(module: Module, node: ast.AST, companions: list[ast.stmt], code: str) -> list[Edit]:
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


def _free_variables(module: Module, node: Definition | ast.Lambda) -> list[Variable]:
    parts = [node.body] if isinstance(node, ast.Lambda) else [node]
    passed = [] if isinstance(node, ast.ClassDef) else passed_defaults(module, node).values()
    in_defaults = {name for value in passed for name in ast.walk(value)}
    names = (name for part in parts for name in find(part, ast.Name) if name not in in_defaults)
    variables = dict.fromkeys(module.variable(name) for name in sorted(names, key=start))
    return [one for one in variables if not module.contains(node, one.scope) and _is_out_of_reach(module, one, node)]


def _is_out_of_reach(module: Module, variable: Variable, node: ast.AST) -> bool:
    """Whether a worker would not find it by its name."""
    if not variable.is_global:
        return True
    if not any(map(module.is_guarded, variable.bindings)):
        return False
    if isinstance(holder := module.top_statement(node), Definition):
        return Script(module).is_set_before_use_of(variable, holder)
    return module.is_guarded(node)


def is_set_above(module: Module, variable: Variable, node: ast.AST) -> bool:
    top = module.top_statement(node)
    return variable.is_global and all(
        end(binding) < start(top) and module.scopes.scope_of[binding] is module.tree and not module.is_guarded(binding)
        for binding in variable.bindings
    )


def _import_can_move(site: Site, alias: ast.alias) -> bool:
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


def _require_portable(module: Module, node: Definition | ast.Lambda) -> None:
    is_in_class = not isinstance(node, ast.ClassDef) and any(
        isinstance(one, ast.ClassDef) for one in module.ancestors(node)
    )
    for part in ast.walk(node):
        name = part.id if isinstance(part, ast.Name) else part.attr if isinstance(part, ast.Attribute) else ""
        is_private = name.startswith("__") and not name.endswith("__")
        if is_in_class and (is_private or (isinstance(part, ast.Name) and name in ("super", "__class__"))):
            raise Declined(f"it uses `{name}`, which works only inside its class")
        if isinstance(part, ast.Name) and module.qualified(part) in _SEE_THEIR_SCOPE:
            raise Declined(f"it uses `{name}`, which depends on where it stands")
        if isinstance(part, ast.Name) and not isinstance(part.ctx, ast.Load):
            variable = module.variable(part)
            if not variable.is_global and not module.contains(node, variable.scope):
                raise Declined(f"it assigns to `{name}` in the function around it")


def _has_state(module: Module, node: Definition, is_made_once: bool) -> bool:
    """Whether anything is stored on the definition itself."""
    if isinstance(node, Function) and passed_defaults(module, node):
        return True
    stores = (part.value for part in find(module.tree, ast.Attribute) if changed_by(part))
    owners = [owner for owner in stores if module.contains(module.top_statement(node), owner)]
    if any(root_name(owner) in module.variable(node).reads for owner in owners):
        return True
    if is_made_once:
        return False
    if isinstance(node, Function):
        return bool(CACHES.intersection(decorator_names(node)))
    if any(ast.unparse(owner).startswith(("cls", "type(")) or "__class__" in ast.unparse(owner) for owner in owners):
        return True
    values = (one.value for one in node.body if isinstance(one, ast.Assign | ast.AnnAssign) and one.value)
    is_table = any(
        ast.unparse(base).endswith(("Enum", "Flag")) for base in node.bases
    ) or "dataclass" in decorator_names(node)
    return not is_table and not all(is_immutable(value) or isinstance(value, ast.Name) for value in values)
