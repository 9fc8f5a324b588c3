"""The handles that a constructor opens and keeps."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from ..plans import Declined
from ..tree.syntax import Loop, end, find, last_name, start
from .classes import Holder, members, own_attribute
from .handles import (
    NUMPY_LOAD,
    WITH_NAMED_PARTS,
    derived_from,
    opener_of,
    opening_call,
    require_no_position,
    require_read_only,
)

TIDYING_METHODS = ("close", "__del__", "__exit__")


@dataclass(frozen=True)
class Handle:
    attribute: str
    statement: ast.Assign | ast.AnnAssign
    value: ast.expr
    calls: list[ast.Call]
    """What opens it, then what opens the things that it is made from."""


class HeldHandles:
    def __init__(self, holder: Holder) -> None:
        self._holder = holder
        self._module = holder.module
        self.by_attribute: dict[str, Handle] = {}
        for attribute, statement in sorted(holder.assignments(), key=lambda pair: start(pair[1])):
            is_own = self._module.scopes.scope_of[statement] is holder.constructor
            if is_own and statement.value and (calls := self.origins(statement.value)):
                self.by_attribute[attribute] = Handle(attribute, statement, statement.value, calls)

    def origins(self, value: ast.expr | None) -> list[ast.Call]:
        """The opening calls behind a handle; none for any other value."""
        module = self._module
        if source := derived_from(value):
            calls = self.origins(source)
            is_data = isinstance(value, ast.Subscript) and not any(
                self.opener(one) in WITH_NAMED_PARTS for one in calls
            )
            return [] if is_data else calls
        if isinstance(value, ast.Call) and (opening := opening_call(module, value)):
            # Only the analysis can tell an archive from a plain array.
            if self.opener(value) != NUMPY_LOAD or opening is self._holder.site.node:
                return [value, *(call for one in value.args for call in self.origins(one))]
        if handle := self.by_attribute.get(own_attribute(value)):
            return handle.calls
        return self.origins(self.local_value(value)) if isinstance(value, ast.Name) else []

    def opener(self, call: ast.Call) -> str:
        return opener_of(self._module, opening_call(self._module, call))

    def local_value(self, name: ast.Name) -> ast.expr | None:
        """The one value of a variable of the constructor."""
        variable = self._module.variable(name)
        if variable.scope is self._holder.constructor and len(variable.bindings) == 1:
            match self._module.parent[variable.bindings[0]]:
                case ast.Assign(targets=[_], value=value) | ast.withitem(context_expr=value) if end(value) < start(
                    name
                ):
                    return value
        return None

    @property
    def are_closed(self) -> bool:
        """Whether the class or a relative may close one of them."""
        uses = (node for one in (self._holder.node, *self._holder.relatives()) for node in find(one, ast.Attribute))
        calls = [node.value for node in uses if node.attr == "close"]
        items = [item.context_expr for item in find(self._holder.node, ast.withitem)]
        is_closed_here = any(own_attribute(one) in self.by_attribute for one in (*calls, *items))
        is_closed_outside = any(self._holder.site.mentions(rf"\.{name}\.close\(") for name in self.by_attribute)
        return is_closed_here or is_closed_outside

    def require_reopenable(self, handle: Handle) -> None:
        holder, module, attribute = self._holder, self._module, handle.attribute
        openings = [opening_call(module, call) or call for call in handle.calls]
        for call in openings:
            require_read_only(holder, call)
        require_no_position(holder, attribute, openings[0])
        if module.shares_a_line(handle.statement) or any(
            isinstance(one, Loop) for one in module.ancestors(handle.statement)
        ):
            raise Declined("it is opened in a loop, or on a line with other statements")
        uses = holder.uses(attribute)
        if any(self._alters(use) for use in uses if module.statement(use) is not handle.statement):
            raise Declined(f"`self.{attribute}` is changed after it is opened, and opening it again would miss that")
        for relative in (holder.node, *holder.relatives()):
            stores = (
                one for one in find(relative, ast.Attribute) if one not in uses and isinstance(one.ctx, ast.Store)
            )
            is_probed = f"attr(self, '{attribute}'" in ast.unparse(relative)
            if attribute in members(relative) or attribute in map(own_attribute, stores) or is_probed:
                raise Declined(f"`{relative.name}` also sets or tests for `{attribute}`")

    def _alters(self, use: ast.Attribute) -> bool:
        parent, method = self._module.parent[use], self._holder.method_of(use)
        if isinstance(use.ctx, ast.Del):
            return True
        if isinstance(use.ctx, ast.Store):
            return getattr(method, "name", "") not in TIDYING_METHODS
        if isinstance(parent, ast.Attribute) and isinstance(parent.ctx, ast.Store):
            return True
        action = last_name(parent)
        is_set_up = action in ("close", "open_db") or action.startswith("set") or isinstance(parent, ast.withitem)
        return is_set_up and method is self._holder.constructor
