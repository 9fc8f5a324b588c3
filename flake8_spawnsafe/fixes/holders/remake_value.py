"""A thread lock, cache, module or standard stream is dropped in `__getstate__` and made anew in `__setstate__`.

A forked worker has a lock and a cache of its own too, so it loses nothing but what the cache held.
"""

from __future__ import annotations

import ast

from ..plans import Declined, Plan, kept
from ..tree.effects import CACHES, is_immutable
from ..tree.syntax import find
from ..tree.workspace import Cause
from .classes import Holder, own_attribute

_LOCKS = ("threading.Lock", "threading.RLock")
_STREAMS = ("sys.stdout", "sys.stderr")


def plan(site: Cause) -> Plan | None:
    module = site.module
    holder = Holder.around(site, site.node)
    if not holder or not holder.constructor:
        return None
    values = {
        attribute: statement.value
        for attribute, statement in holder.assignments()
        if module.parent[statement] is holder.constructor
        and statement.value
        and _can_be_made_again(holder, statement.value)
    }
    if not any(module.contains(value, site.node) for value in values.values()):
        return None
    holder.require_plain_pickling()
    for attribute in values:
        stores = (node for one in (holder.node, *holder.relatives()) for node in find(one, ast.Attribute))
        if sum(own_attribute(node) == attribute and not isinstance(node.ctx, ast.Load) for node in stores) > 1:
            raise Declined(f"`self.{attribute}` is also set elsewhere")
    if holder.has_foreign_state():
        raise Declined("a base class from a library may have its own `__setstate__`")

    variables = dict.fromkeys(module.variable(name) for value in values.values() for name in find(value, ast.Name))
    local = (binding for variable in variables if not variable.is_global for binding in variable.bindings)
    imports = [f"{module.import_of(binding)}\n" for binding in local if isinstance(binding, ast.alias)]
    lines = [
        *imports,
        "self.__dict__.update(state)",
        *(f"self.{name} = {kept(value)}" for name, value in values.items()),
    ]
    code = (
        holder.dropping(list(values))
        + "\ndef __setstate__(self, state):\n"
        + "".join(f"    {line}\n" for line in lines)
    )
    names = ", ".join(f"{holder.node.name}.{name}" for name in values)
    return Plan(f"made each worker create its own {names}", [holder.adding(code)])


def _can_be_made_again(holder: Holder, value: ast.expr) -> bool:
    module = holder.module
    match value:
        case ast.Call(func=callee, args=[], keywords=[]):
            return module.qualified(callee) in _LOCKS
        case ast.Call(func=decorator, args=[method], keywords=[]):
            options = (
                [*decorator.args, *(one.value for one in decorator.keywords)] if isinstance(decorator, ast.Call) else []
            )
            cache = module.qualified(decorator.func if isinstance(decorator, ast.Call) else decorator)
            is_cache = cache.startswith("functools.") and cache.rpartition(".")[2] in CACHES
            is_method = own_attribute(method) in {getattr(one, "name", None) for one in holder.node.body}
            return is_cache and is_method and all(is_immutable(one) or own_attribute(one) for one in options)
        case ast.Name():
            bindings = module.variable(value).bindings
            return len(bindings) == 1 and isinstance(module.parent[bindings[0]], ast.Import)
    return module.qualified(value) in _STREAMS
