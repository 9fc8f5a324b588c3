"""Whether a function or class would mean the same at module level, its captured values aside."""

from __future__ import annotations

import ast

from ..guard.ordering import is_steady
from ..plans import Declined
from ..tree.effects import CACHES, changed_by, decorator_names, is_immutable
from ..tree.imports import is_star_import, leading_imports, package_of
from ..tree.module import ParsedFile
from ..tree.scopes import Variable
from ..tree.syntax import Definition, Function, defaults, end, evaluated, find, root_name, start
from ..tree.workspace import Cause

_SEE_THEIR_SCOPE = {"eval", "exec", "locals"}


def is_free_at_module_level(site: Cause, variable: Variable) -> bool:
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


def require_header_available(site: Cause, node: Definition | ast.Lambda, moving: list[ast.AST]) -> None:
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


def passed_defaults(module: ParsedFile, function: Function | ast.Lambda) -> dict[str, ast.expr]:
    """The default values that are worked out anew each time that the function is made."""

    def is_fixed(value: ast.expr) -> bool:
        return is_immutable(value) or (
            isinstance(value, ast.Name) and is_set_above(module, module.variable(value), function)
        )

    return {name: value for name, value in defaults(function).items() if not is_fixed(value)}


def is_set_above(module: ParsedFile, variable: Variable, node: ast.AST) -> bool:
    top = module.top_statement(node)
    return variable.is_global and all(
        end(binding) < start(top) and module.scopes.scope_of[binding] is module.tree and not module.is_guarded(binding)
        for binding in variable.bindings
    )


def require_portable(module: ParsedFile, node: Definition | ast.Lambda) -> None:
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


def has_state(module: ParsedFile, node: Definition, is_made_once: bool) -> bool:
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
