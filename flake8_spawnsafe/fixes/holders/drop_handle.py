"""A handle that is opened on first use already, or is closed and done with, is dropped in `__getstate__`."""

from __future__ import annotations

import ast
import re

from ..plans import Declined, Plan
from ..tree.syntax import find, last_name, sole_target, start
from ..tree.workspace import Cause
from .classes import Holder, own_attribute
from .handles import cause_and_callers, derived_from, opening_call, require_no_position, require_read_only
from .held_handles import TIDYING_METHODS


def plan(site: Cause) -> Plan | None:
    for statement in map(site.module.statement, cause_and_callers(site)):
        holder = Holder.around(site, statement)
        opened = _opened_in(holder, statement) if holder else {}
        if not holder or not opened:
            continue
        if holder.method_of(statement) is holder.constructor:
            if not all(_is_done_with(holder, attribute) for attribute in opened):
                continue
            code = holder.dropping(list(opened))
        else:
            for attribute, call in opened.items():
                require_read_only(holder, call)
                require_no_position(holder, attribute, call)
            code = _resetting(holder, statement, list(opened))
        holder.require_plain_pickling()
        names = ", ".join(f"{holder.node.name}.{attribute}" for attribute in opened)
        return Plan(f"dropped {names} in __getstate__", [holder.adding(code)])
    return None


def _opened_in(holder: Holder, statement: ast.stmt) -> dict[str, ast.Call]:
    """The attributes that the statement's block gives a handle, each with the call that opens it."""
    opened: dict[str, ast.Call] = {}
    for neighbour in holder.module.block(statement):
        if (target := sole_target(neighbour)) and isinstance(neighbour, ast.Assign | ast.AnnAssign):
            value = neighbour.value
            while source := derived_from(value):
                value = source
            if value and (call := opening_call(holder.module, value) or opened.get(ast.unparse(value))):
                opened[ast.unparse(target)] = call
    return {name.removeprefix("self."): call for name, call in opened.items() if re.fullmatch(r"self\.(?!__)\w+", name)}


def _is_done_with(holder: Holder, attribute: str) -> bool:
    uses = sorted(holder.uses(attribute), key=start)
    elsewhere = (node for relative in holder.relatives() for node in find(relative, ast.Attribute))
    return (
        all(holder.method_of(use) is holder.constructor for use in uses)
        and last_name(holder.module.parent[uses[-1]]) == "close"
        and attribute not in map(own_attribute, elsewhere)
    )


def _resetting(holder: Holder, opening: ast.stmt, attributes: list[str]) -> str:
    """A `__getstate__` that gives the attributes the state from which the class opens them by itself."""
    tests = [one for one in find(holder.node, ast.If) if _opens(holder, one, opening)]
    conditions = {ast.unparse(test.test) for test in tests}
    by_absence = conditions <= {f"not hasattr(self, '{name}')" for name in attributes}
    by_none = conditions <= {form for name in attributes for form in (f"self.{name} is None", f"not self.{name}")}
    if not tests or not (by_absence or by_none):
        raise Declined("it is opened outside `__init__`, and nothing would open it again in a worker")
    ready = {holder.method_of(test) for test in tests}
    ready |= {one for one in holder.node.body if _calls_any(one, ready)} | {holder.method_of(opening)}
    for use in (use for attribute in attributes for use in holder.uses(attribute)):
        method = holder.method_of(use)
        name = getattr(method, "name", "")
        if (
            method not in ready
            and name not in ("__init__", *TIDYING_METHODS)
            and not _is_helper_of(holder, method, ready)
        ):
            raise Declined(f"`{name}` uses `self.{use.attr}` without making sure that it is open")
    if by_absence:
        return holder.dropping(attributes)
    resets = "".join(f"    state[{holder.module.quoted(name)}] = None\n" for name in attributes)
    return f"def __getstate__(self):\n    state = self.__dict__.copy()\n{resets}    return state\n"


def _opens(holder: Holder, test: ast.If, opening: ast.stmt) -> bool:
    return opening in test.body or any(
        _calls_any(one, {holder.method_of(opening)}) for one in test.body if isinstance(one, ast.Expr)
    )


def _calls_any(node: ast.stmt, methods: set[ast.stmt]) -> bool:
    names = {getattr(method, "name", None) for method in methods}
    return any(own_attribute(attribute) in names for attribute in find(node, ast.Attribute))


def _is_helper_of(holder: Holder, method: ast.stmt, ready: set[ast.stmt]) -> bool:
    callers = [one for one in holder.node.body if _calls_any(one, {method})]
    return bool(callers) and ready.issuperset(callers)
