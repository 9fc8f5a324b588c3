"""What a function or class takes from its surroundings, and so needs at module level."""

from __future__ import annotations

import ast
import contextlib
from dataclasses import dataclass, field

from ...catalog.rewrites import is_known
from ...syntax import FunctionNode
from ..plans import Declined, Edit, Insert, Remove, kept
from ..tree.calls import call_given, run_by
from ..tree.effects import is_inert
from ..tree.module import ParsedFile
from ..tree.scopes import Variable
from ..tree.syntax import Definition, Loop, after_docstring, end, find, start
from ..tree.uses import uses
from ..tree.workspace import Cause
from .movable import (
    has_state,
    is_collected_as_a_test,
    is_free_at_module_level,
    passed_defaults,
    require_header_available,
    require_portable,
)


@dataclass
class Captures:
    values: list[Variable] = field(default_factory=list)
    """They have to be passed."""
    imports: list[ast.alias] = field(default_factory=list)
    """They are made again inside the function: one that is put off may be optional, slow or circular."""
    companions: list[ast.stmt] = field(default_factory=list)
    """Definitions that move along."""

    edits: list[Edit] = field(default_factory=list)
    """Inside the companions."""

    def importing(self, module: ParsedFile, node: Definition) -> list[Edit]:
        """Put each import into the function, or into the methods that use it."""
        edits = list(self.edits)
        for function in [node] if isinstance(node, FunctionNode) else node.body:
            variables = set(map(module.variable, find(function, ast.Name)))
            lines = [module.import_of(alias) for alias in self.imports if module.variable(alias) in variables]
            if lines and isinstance(function, FunctionNode):
                edits.append(Insert(after_docstring(function)[0], "\n".join(lines) + "\n\n"))
        return list(dict.fromkeys(edits))


def captures_of(cause: Cause, node: Definition | ast.Lambda, moving: tuple[ast.AST, ...] = ()) -> Captures:
    """Raises Declined where the code would mean something else at module level."""
    module = cause.module
    require_portable(module, node)
    _require_sent_by_name(cause, node)
    captures = Captures()
    for variable in _free_variables(cause, node):
        binding, *others = variable.bindings
        if not others and binding in (node, *moving):
            continue
        if not others and isinstance(binding, ast.alias):
            captures.imports.append(binding)
            continue
        if not others and isinstance(binding, Definition):
            with contextlib.suppress(Declined):
                own = captures_of(cause, binding, (node, *moving))
                if not own.values:
                    require_movable(cause, binding, own, (node, *moving))
                    captures.companions += [*own.companions, binding]
                    captures.edits += own.importing(module, binding)
                    continue
        captures.values.append(variable)
    return captures


def require_movable(cause: Cause, node: Definition, captures: Captures, moving: tuple[ast.AST, ...] = ()) -> None:
    """The definition must mean the same at module level, under its own name."""
    module = cause.module
    variable = module.variable(node)
    if len(variable.bindings) > 1 or not is_free_at_module_level(cause, variable):
        raise Declined(f"the name `{node.name}` also stands for something else; rename one of them")
    if isinstance(module.scopes.scope_of[node], ast.ClassDef):
        raise Declined("it is part of a class")
    if is_collected_as_a_test(cause, node):
        raise Declined(f"a test runner would take `{node.name}` for a test at module level; rename it")
    require_header_available(cause, node, [*captures.companions, *moving])
    is_listed = isinstance(node, ast.ClassDef) and node.bases and cause.workspace.attributes("__subclasses__")
    if is_listed or not is_inert(cause.workspace, node):
        raise Declined("defining it runs code, which would then run earlier; move it yourself if that is harmless")
    is_made_once = variable.is_global and not any(isinstance(above, Loop) for above in module.ancestors(node))
    if has_state(cause, node, is_made_once):
        raise Declined(f"`{node.name}` has state, which would then be shared")


def moving_edits(module: ParsedFile, node: ast.AST, companions: list[ast.stmt], code: str) -> list[Edit]:
    """Put `code` at module level, above the statement that holds `node`, and move the companions there."""
    top = module.top_statement(node)
    statements = sorted(set(companions), key=start)
    edits: list[Edit] = [Remove(statement) for statement in statements]
    for statement in statements:
        edits.append(Insert(top, code if statement is node else kept(statement)))
        if all(neighbour in statements for neighbour in module.block(statement)):
            raise Declined("its block would be left empty")
    return edits if node in statements else [*edits, Insert(top, code)]


def _require_sent_by_name(cause: Cause, node: Definition | ast.Lambda) -> None:
    """Some libraries send a nested function with the parent's globals, and a module-level one without them."""
    module, workspace = cause.module, cause.workspace
    variables = (one for one in map(module.variable, find(node, ast.Name)) if one.is_global)
    if all(isinstance(binding, Definition | ast.alias) for variable in variables for binding in variable.bindings):
        return
    for use in uses(workspace, [node] if isinstance(node, ast.Lambda) else module.variable(node).reads):
        if (call := call_given(workspace, use.node)) and is_known(workspace.library_name(call.func), "by_value"):
            raise Declined(f"{workspace.cite(call)} sends it with the parent's globals, and would no longer do so")


def _free_variables(cause: Cause, node: Definition | ast.Lambda) -> list[Variable]:
    module = cause.module
    parts = [node.body] if isinstance(node, ast.Lambda) else [node]
    passed = [] if isinstance(node, ast.ClassDef) else passed_defaults(module, node).values()
    in_defaults = {name for value in passed for name in ast.walk(value)}
    names = (name for part in parts for name in find(part, ast.Name) if name not in in_defaults)
    variables = dict.fromkeys(module.variable(name) for name in sorted(names, key=start))
    return [one for one in variables if not module.contains(node, one.scope) and _is_out_of_reach(cause, one, node)]


def _is_out_of_reach(cause: Cause, variable: Variable, node: ast.AST) -> bool:
    """Whether a worker would not find it by its name."""
    module = cause.module
    if not variable.is_global:
        return True
    if not any(map(module.is_guarded, variable.bindings)):
        return False
    if isinstance(holder := module.top_statement(node), Definition):
        return _is_set_before_use_of(cause, variable, node) and not holder.decorator_list
    return module.is_guarded(node)


def _is_set_before_use_of(cause: Cause, variable: Variable, node: ast.AST) -> bool:
    """Whether the global is set just once, by a statement of the main guard, before the node can run."""
    module = cause.module
    binding, *others = variable.bindings
    statement, guard = module.statement(binding), module.top_statement(binding)
    if others or module.parent[statement] is not guard or not isinstance(statement, ast.Assign):
        return False
    earlier = (one for one in (*module.tree.body, *module.block(statement)) if end(one) <= end(statement))
    return node not in run_by(cause.workspace, (one for one in earlier if one is not guard))
