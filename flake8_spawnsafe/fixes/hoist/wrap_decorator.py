"""A decorator's wrapper gets the name under which it is stored."""

from __future__ import annotations

import ast

from ...syntax import FunctionNode, is_private
from ..plans import Declined, Decorate, Insert, Plan
from ..tree.calls import callers
from ..tree.imports import AddedImports
from ..tree.syntax import last_name, positional_parameters, sole_target
from ..tree.uses import decorated_by
from ..tree.workspace import Cause, Workspace
from .observers import observers


def plan(cause: Cause) -> Plan | None:
    module, wrapper = cause.module, cause.node
    decorator = module.scopes.scope_of[wrapper]
    if not isinstance(wrapper, FunctionNode) or not isinstance(decorator, FunctionNode) or wrapper.decorator_list:
        return None
    wrapped = next((name for name in positional_parameters(decorator) if name not in ("self", "cls")), None)
    if wrapped is None:
        return None
    variable = module.scopes.variables[decorator, wrapped]
    is_returned = any(isinstance(module.parent[read], ast.Return) for read in module.variable(wrapper).reads)
    uses = (module.parent[read] for read in variable.reads if module.contains(wrapper, read))
    is_wrapped = len(variable.bindings) == 1 and any(isinstance(use, ast.Call | ast.keyword) for use in uses)
    if not (is_returned and is_wrapped and _takes_over_a_name(cause, decorator)):
        return None
    if observers(cause.workspace, module.variable(wrapper).reads):
        # `wraps` would change the signature too.
        code = "\n".join(f"{wrapper.name}.{name} = {wrapped}.{name}" for name in _needed_by_pickle(cause, decorator))
        return Plan(f"gave {wrapper.name}() the name that pickle needs", [Insert(wrapper, code, after=True)])
    imports = AddedImports(module)
    decoration = Decorate(wrapper, f"{imports.spell('functools.wraps')}({wrapped})")
    return Plan(f"added functools.wraps to {wrapper.name}()", [*imports.edits(), decoration])


def _needed_by_pickle(cause: Cause, decorator: FunctionNode) -> tuple[str, ...]:
    """A bound method is sent by `__name__`."""
    workspace = cause.workspace
    methods = [one for one in decorated_by(workspace, decorator) if isinstance(workspace.parent(one), ast.ClassDef)]
    if not methods:
        return "__module__", "__qualname__"
    for name in (one.name for one in methods if is_private(one.name)):
        raise Declined(f"pickle cannot find a private method; first rename `{name}` to `{name[1:]}`")
    for read in workspace.attributes("__name__"):
        if not workspace.module_of(read).contains(decorator, read) and not _is_no_function(workspace, read.value):
            raise Declined(f"a method needs its own `__name__`, and {workspace.cite(read)} may read the wrapper's")
    return "__module__", "__name__", "__qualname__"


def _is_no_function(workspace: Workspace, node: ast.expr) -> bool:
    return bool(workspace.library_name(node)) or last_name(getattr(node, "func", node)) in ("type", "__class__", "cls")


def _takes_over_a_name(cause: Cause, decorator: FunctionNode) -> bool:
    """As `@retry`, `@retry(3)` and `work = retry(work)` do. What else it is given may have no name to take."""
    workspace = cause.workspace
    calls, decorated = callers(workspace, decorator), decorated_by(workspace, decorator)
    is_named = all(call.args and workspace.definitions(call.args[0]) for call in calls)
    decorators = (one for definition in decorated for one in definition.decorator_list)
    makers = (maker for one in decorators for maker in workspace.definitions(getattr(one, "func", one)))
    is_named = is_named and not any(isinstance(maker, ast.ClassDef) for maker in makers)
    in_place = [
        one for one in calls if is_named and last_name(sole_target(workspace.parent(one))) == last_name(one.args[0])
    ]
    # Under a main guard, a worker would find the bare function by that name.
    is_guarded = any(workspace.module_of(call).is_guarded(call) for call in in_place)
    return is_named and bool(decorated or in_place) and not is_guarded
