"""A dictionary view, or a generator over a container, is replaced by a copy of what it holds."""

from __future__ import annotations

import ast

from ...catalog.rewrites import is_known
from ..plans import Declined, Plan, Replace, kept
from ..tree.calls import call_given, call_of, hands_over
from ..tree.changes import changes, may_add_a_default
from ..tree.effects import is_immutable, is_inert, origins, sole_value
from ..tree.scopes import Variable
from ..tree.syntax import Loop, called_method, find, last_name, start
from ..tree.uses import is_tested, reads_of, uses
from ..tree.workspace import Cause, Workspace

_VIEWS = ("keys", "values", "items")
_CONTAINERS = ast.List | ast.Tuple | ast.Dict | ast.ListComp | ast.DictComp | ast.Constant
_LONGEST_RANGE = 100_000


def plan(cause: Cause) -> Plan | None:
    match node := cause.node:
        case ast.Call(func=ast.Attribute(value=dictionary, attr=method), args=[]) if method in _VIEWS:
            for use in uses(cause.workspace, [node]):
                if not use.keys and not _suits_a_list(cause.workspace, use.node):
                    place = cause.workspace.cite(cause.workspace.parent(use.node))
                    raise Declined(
                        f"{place} may print the view or use it as a set, and a list would behave differently"
                    )
            _require_unchanged(cause, dictionary)
            return Plan(f"put list() around {method}()", [Replace(node, f"list({kept(node)})")])
        case ast.GeneratorExp(generators=[loop]) if _is_short(cause.workspace, loop.iter) and _cannot_fail(cause, node):
            _require_unchanged(cause, loop.iter)
            # Still an iterator: `next()` works on it, and a second pass finds it empty, as before.
            return Plan("read the generator into a list", [Replace(node, f"iter(list({kept(node)}))")])
    return None


def _suits_a_list(workspace: Workspace, node: ast.expr) -> bool:
    match parent := workspace.parent(node):
        case ast.Compare(ops=[ast.In() | ast.NotIn()]) | ast.For() | ast.comprehension() | ast.Starred():
            return True
    if call := call_given(workspace, node):
        is_iterated = is_known(workspace.library_name(call.func), "iterating") or called_method(call) == "join"
        return is_iterated or hands_over(workspace, call)
    # What is called is a method that has the attribute's name, as in `self.keys = table.keys()`.
    return is_tested(workspace, node) or isinstance(parent, ast.Assign) or bool(call_of(workspace, node))


def _is_short(workspace: Workspace, node: ast.expr) -> bool:
    match value := sole_value(workspace, node) or node:
        case ast.Call(func=callee, args=[*_, ast.Constant(value=int(stop))]) if len(value.args) < 3:
            return workspace.library_name(callee) == "builtins.range" and stop <= _LONGEST_RANGE
    return isinstance(value, _CONTAINERS)


def _cannot_fail(cause: Cause, node: ast.GeneratorExp) -> bool:
    """Items that nobody asked for are now worked out too, and all of them earlier."""
    workspace = cause.workspace
    parts = [node.elt, *node.generators[0].ifs]
    risks = ast.Call | ast.Subscript | ast.Attribute | ast.Div | ast.FloorDiv | ast.Mod
    variables = {workspace.variable(name) for part in parts for name in find(part, ast.Name)}
    is_settled = all(
        one.scope is node or (len(one.bindings) == 1 and is_immutable(workspace, one)) for one in variables
    )
    is_plain = not any(isinstance(one, risks) for part in parts for one in ast.walk(part))
    return is_settled and is_plain and is_inert(workspace, node)


def _require_unchanged(cause: Cause, container: ast.expr) -> None:
    """A view follows its dictionary, and a copy does not."""
    module, workspace = cause.module, cause.workspace
    names = [name for value in origins(workspace, container) for name in _holders(value)]
    starts = [read for name in names if _is_a_place(workspace, name) for read in reads_of(workspace, name)]
    for node in (*changes(workspace, starts), *(read for read in starts if may_add_a_default(workspace, read))):
        is_here = (
            workspace.module_of(node) is module and module.scopes.scope_of[node] is module.scopes.scope_of[container]
        )
        loops = (one for one in module.ancestors(container) if isinstance(one, Loop))
        if not is_here or start(node) > start(container) or any(module.contains(loop, node) for loop in loops):
            place = workspace.cite(workspace.parent(node))
            raise Declined(f"{place} may change its source afterwards, and a copy would not follow; copy it later")


def _holders(value: ast.expr) -> list[ast.expr]:
    """The variable or attribute that the value is, or is an item of."""
    while isinstance(value, ast.Subscript):
        value = value.value
    return [value] if last_name(value) else []


def _is_a_place(workspace: Workspace, node: ast.expr) -> bool:
    return isinstance(node, ast.Attribute) or isinstance(workspace.resolve(node), Variable)
