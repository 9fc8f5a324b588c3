"""Whether a function or class would mean the same at module level, its captured values aside."""

from __future__ import annotations

import ast

from ...project.sources import Source
from ...syntax import FunctionNode, is_private
from ..plans import Declined
from ..tree.calls import call_of
from ..tree.effects import is_immutable, is_store
from ..tree.imports import is_star_import, leading_imports, package_of
from ..tree.module import ParsedFile
from ..tree.scopes import Variable
from ..tree.syntax import Definition, defaults, end, evaluated, find, is_cached, is_literal, last_name, root_name, start
from ..tree.workspace import Cause

_SEE_THEIR_SCOPE = {"builtins.eval", "builtins.exec", "builtins.locals"}


def is_free_at_module_level(cause: Cause, variable: Variable) -> bool:
    module = cause.module
    around = set(module.ancestors(variable.scope))
    if any((scope, variable.name) in module.scopes.variables for scope in around) or variable.name in module.submodules:
        return False
    if variable.name.startswith("_"):
        return not variable.name.startswith("__")
    if variable.is_global:
        return True
    imports = [*find(module.tree, ast.ImportFrom), *cause.workspace.importers(module)]
    return not any(map(is_star_import, imports))


def require_header_available(cause: Cause, node: Definition | ast.Lambda, moving: list[ast.AST]) -> None:
    """Bases, annotations and the like are evaluated at once, so their names must be set above the new place."""
    module = cause.module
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
            if not (is_own or is_moving or (is_set_above(module, variable, node) and _is_steady(cause, name))):
                raise Declined(f"its definition needs `{name.id}`, which may be unset or different higher up")


def _is_steady(cause: Cause, read: ast.Name) -> bool:
    """Whether what is taken from a global here is there at import, and the same at any later time."""
    module, workspace = cause.module, cause.workspace
    whole: ast.expr = read
    while isinstance(parent := module.parent[whole], ast.Attribute):
        whole = parent
    bindings = module.variable(read).bindings
    if any(module.statement(one) is not module.top_statement(one) for one in bindings):  # It may be optional.
        return False
    if name := workspace.library_name(whole):
        return not name.startswith(("os.environ", "sys."))
    meaning = workspace.resolve(whole)
    if not isinstance(meaning, Variable):
        return False
    is_circular = whole is not read and module.path in workspace.imported_by(workspace.module_of(meaning.scope))
    is_only_named = isinstance(parent, Definition | ast.arg | ast.arguments | ast.Assign | ast.AnnAssign)
    is_fixed = is_only_named or workspace.definitions(whole) or is_immutable(workspace, meaning)
    return not is_circular and len(meaning.bindings) == 1 and bool(is_fixed) and not _is_set_unseen(cause, meaning)


def _is_set_unseen(cause: Cause, variable: Variable) -> bool:
    """By another file, or through `globals()`."""
    workspace, home = cause.workspace, cause.workspace.module_of(variable.scope)
    if workspace.stores_from_outside(variable):
        return True
    calls = (call_of(workspace, one) for one in home.named.get("globals", ()) if home.qualified(one))
    takers = (home.parent[call] for call in calls if call)
    is_data = not isinstance(variable.bindings[0], Definition)
    return is_data and any(is_store(one) or not isinstance(one, ast.Subscript) for one in takers)


def passed_defaults(module: ParsedFile, function: FunctionNode | ast.Lambda) -> dict[str, ast.expr]:
    """The default values that are worked out anew each time that the function is made."""

    def is_fixed(value: ast.expr) -> bool:
        return is_literal(value) or (
            isinstance(value, ast.Name) and is_set_above(module, module.variable(value), function)
        )

    return {name: value for name, value in defaults(function).items() if not is_fixed(value)}


def is_set_above(module: ParsedFile, variable: Variable, node: ast.AST) -> bool:
    top = module.top_statement(node)
    if not variable.is_global or any(map(module.is_lazy, variable.bindings)):
        return False
    return all(
        end(binding) < start(top) and module.scopes.scope_of[binding] is module.tree and not module.is_guarded(binding)
        for binding in variable.bindings
    )


def require_portable(module: ParsedFile, node: Definition | ast.Lambda) -> None:
    is_in_class = not isinstance(node, ast.ClassDef) and any(
        isinstance(one, ast.ClassDef) for one in module.ancestors(node)
    )
    for part in ast.walk(node):
        name = part.id if isinstance(part, ast.Name) else part.attr if isinstance(part, ast.Attribute) else ""
        if is_in_class and (is_private(name) or (isinstance(part, ast.Name) and name in ("super", "__class__"))):
            raise Declined(f"it uses `{name}`, which works only inside its class")
        if isinstance(part, ast.Name) and module.qualified(part) in _SEE_THEIR_SCOPE:
            raise Declined(f"it uses `{name}`, which depends on where it stands")
        if isinstance(part, ast.Name) and not isinstance(part.ctx, ast.Load):
            variable = module.variable(part)
            if not variable.is_global and not module.contains(node, variable.scope):
                raise Declined(f"it assigns to `{name}` in the function around it")


def is_collected_as_a_test(cause: Cause, node: Definition) -> bool:
    """If it stood at module level."""
    is_a_case = isinstance(node, ast.ClassDef) and any(last_name(base).endswith("TestCase") for base in node.bases)
    return is_a_case or (node.name.lower().startswith("test") and Source(cause.module.path, "").is_test)


def has_state(cause: Cause, node: Definition, is_made_once: bool) -> bool:
    """Whether anything is stored on the definition itself."""
    module = cause.module
    if isinstance(node, FunctionNode) and passed_defaults(module, node):
        return True
    stores = (part for part in find(module.top_statement(node), ast.Attribute) if not isinstance(part.ctx, ast.Load))
    owners = [store.value for store in stores]
    if any(root_name(owner) in module.variable(node).reads for owner in owners):
        return True
    if is_made_once:
        return False
    if any(isinstance(one, FunctionNode) and _has_a_memory(one) for one in (node, *node.body)):
        return True
    if isinstance(node, FunctionNode):
        return False
    if any(last_name(root_name(owner)) in ("cls", "type") or last_name(owner) == "__class__" for owner in owners):
        return True
    values = (one.value for one in node.body if isinstance(one, ast.Assign | ast.AnnAssign) and one.value)
    is_enum = any(cause.workspace.library_name(base).startswith("enum.") for base in node.bases)
    return not is_enum and not all(map(_is_stateless, values))


def _has_a_memory(function: FunctionNode) -> bool:
    """A cache, or a default value that calls may change."""
    return is_cached(function) or not all(map(_is_stateless, defaults(function).values()))


def _is_stateless(value: ast.expr) -> bool:
    is_a_field = isinstance(value, ast.Call) and last_name(value.func) in ("field", "property", "staticmethod")
    return is_literal(value) or isinstance(value, ast.Name | ast.Attribute) or is_a_field
