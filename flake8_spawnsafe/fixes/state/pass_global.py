"""Each worker is given the parent's value, and sets it first. In a fork that sets what was there already."""

from __future__ import annotations

import ast
import textwrap

from ...findings import Finding
from ...rules.lost_state import INTO_THE_GUARD
from ..plans import AddKeywords, Declined, Edit, Insert, Plan, Replace, kept
from ..tree.calls import bound_to, entry_of, gives_tasks
from ..tree.effects import sole_value
from ..tree.imports import AddedImports
from ..tree.syntax import argument, find, sole_target
from ..tree.uses import same_attributes
from ..tree.workspace import Cause, Workspace
from .shared_values import SharedValue, shared_values


def plan(cause: Cause) -> Plan:
    try:
        return _plan(cause)
    except Declined as obstacle:
        raise Declined(f"{obstacle}; pass it to the workers yourself") from None


def _plan(cause: Cause) -> Plan:
    """A pool has one initializer, so this deals with all that its workers miss."""
    workspace = cause.workspace
    start = _start_of(workspace, cause.finding)
    if start is None:
        raise Declined("it is not clear where the workers are made")
    module = workspace.module_of(start)
    others = (one for one in cause.others if one.code == cause.finding.code and not one.hint.startswith(INTO_THE_GUARD))
    alike = (one for one in others if _start_of(workspace, one) is start)
    found = (value for finding in (cause.finding, *alike) for value in shared_values(workspace, finding, start))
    values = list({value.code: value for value in found}.values())
    name = module.unused_name(
        f"_set_{values[0].code.rpartition('.')[2].lower().strip('_')}" if len(values) == 1 else "_set_up_worker"
    )
    imports = AddedImports(module)
    edits = _giving(workspace, start, name, values, imports)
    summary = f"gave each worker the parent's {', '.join(value.code for value in values)}, through {name}()"
    return Plan(summary, [*imports.edits(), *edits], path=module.path, newly_sent=tuple(one.code for one in values))


def _start_of(workspace: Workspace, finding: Finding) -> ast.Call | None:
    """The call that makes the pool, loader or process to which the work is handed."""
    for step in (step for step in finding.route if step.location.path.endswith(".py")):
        node = workspace.module(step.location.path).node_at(step.location)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and not entry_of(workspace, node):
            pool = node.args[0] if node.func.attr == "run_in_executor" and node.args else node.func.value
            made = sole_value(workspace, pool) or _opened_around(workspace, pool) or _made_above(workspace, pool)
            node = made or pool
        if isinstance(node, ast.Call) and (entry := entry_of(workspace, node)) and entry.workers:
            return node
    return None


def _opened_around(workspace: Workspace, pool: ast.expr) -> ast.expr | None:
    """By the nearest `with` of that name, if the variable is only ever bound in that way."""
    module = workspace.module_of(pool)
    bindings = module.variable(pool).bindings if isinstance(pool, ast.Name) else []
    items = [item for binding in bindings if isinstance(item := module.parent[binding], ast.withitem)]
    around = (item for above in module.ancestors(pool) for item in items if module.parent[item] is above)
    return next((item.context_expr for item in around), None) if len(items) == len(bindings) else None


def _made_above(workspace: Workspace, pool: ast.expr) -> ast.expr | None:
    """By the nearest assignment in the same block, or by the only one to an attribute."""
    module = workspace.module_of(pool)
    if isinstance(pool, ast.Attribute):
        stores = [one for one in same_attributes(workspace, pool) if not isinstance(one.ctx, ast.Load)]
        return next(bound_to(workspace, stores[0]), None) if len(stores) == 1 else None
    bindings = module.variable(pool).bindings if isinstance(pool, ast.Name) else []
    if any(module.scopes.scope_of[one] is not module.scopes.scope_of[pool] for one in bindings):
        return None
    block = module.block(statement := module.statement(pool))
    for above in reversed(block[: block.index(statement)]):
        if any(module.contains(above, one) for one in bindings):
            return above.value if isinstance(above, ast.Assign) and sole_target(above) in bindings else None
    return None


def _giving(
    workspace: Workspace, start: ast.Call, name: str, values: list[SharedValue], imports: AddedImports
) -> list[Edit]:
    module, entry = workspace.module_of(start), entry_of(workspace, start)
    assert entry is not None
    signature = ast.parse(f"lambda {entry.parameters}: 0", mode="eval")
    parameters = [one.arg for one in find(signature, ast.arg)]
    slot = next((one for one in ("initializer", "worker_init_fn", "target", "fn") if one in parameters), None)
    is_spelled_out = not any(isinstance(one, ast.Starred) for one in start.args) and all(
        one.arg for one in start.keywords
    )
    if slot is None or not is_spelled_out or (gives_tasks(workspace, start) and any(one.is_changed for one in values)):
        raise Declined(f"{workspace.cite(start)} has no known place for it")
    old = argument(start, parameters.index(slot), slot)
    given = [value.code for value in values]
    own = [value.parameter for value in values]
    variables = ", ".join(value.code for value in values if value.is_variable)
    body = [f"global {variables}"] if variables else []
    body += (value.setter for value in values)
    edit: Edit
    if old is not None:
        if not workspace.definitions(old):
            raise Declined(f"{workspace.cite(old)} would have to be wrapped, and may be no function")
        own += ["function", "/", "*arguments", "**keywords"]
        body.append("return function(*arguments, **keywords)")
        edit = Replace(old, f"{imports.spell('functools.partial')}({', '.join([name, *given, kept(old)])})")
    elif slot == "initializer":
        edit = _with_keywords(start, f"initializer={name}", f"initargs=({', '.join(given)}{',' * (len(given) == 1)})")
    elif slot == "worker_init_fn":
        own.append("worker_id")
        edit = _with_keywords(start, f"{slot}={imports.spell('functools.partial')}({', '.join([name, *given])})")
    else:
        raise Declined(f"{workspace.cite(start)} has no known place for it")
    code = f"def {name}({', '.join(own)}):\n" + textwrap.indent("\n".join(body), "    ")
    if len(set(own)) < len(own):
        raise Declined("two of the values have one name")
    return [Insert(module.top_statement(start), code), edit]


def _with_keywords(call: ast.Call, *keywords: str) -> Edit:
    if call.lineno != call.end_lineno or (call.end_col_offset or 0) + len(", ".join(keywords)) < 100:
        return AddKeywords(call, keywords)
    given = [*map(kept, call.args), *(f"{one.arg}={kept(one.value)}" for one in call.keywords), *keywords]
    return Replace(call, "\n".join([f"{kept(call.func)}(", *(f"    {one}," for one in given), ")"]))
