"""A local or guarded class that captures nothing moves to module level."""

from __future__ import annotations

import ast

from ..plans import Declined, Plan, kept
from ..tree.syntax import find
from ..tree.workspace import Cause
from .captures import moving_edits, moving_with
from .movable import is_free_at_module_level, is_set_above
from .move_function import require_a_better_place

_CLASS_MAKERS = {"collections.namedtuple", "typing.NamedTuple", "enum.Enum", "enum.IntEnum"}


def plan(site: Cause) -> Plan | None:
    node = site.node
    if not isinstance(node, ast.ClassDef):
        return _made_by_a_call(site)
    require_a_better_place(site)
    edits = moving_edits(site.module, node, [*moving_with(site, node), node], kept(node))
    return Plan(f"moved {node.name} to module level", edits)


def _made_by_a_call(site: Cause) -> Plan | None:
    """As in `Point = namedtuple("Point", "x y")`."""
    module = site.module
    match statement := module.statement(site.node):
        case ast.Assign(
            targets=[ast.Name() as target], value=ast.Call(func=maker, args=[ast.Constant(value=name), *_])
        ):
            if module.qualified(maker) not in _CLASS_MAKERS or name != target.id or module.shares_a_line(statement):
                return None
            require_a_better_place(site)
            variable = module.variable(target)
            if len(variable.bindings) > 1 or not is_free_at_module_level(site, variable):
                raise Declined(f"the name `{target.id}` also stands for something else")
            for read in find(statement.value, ast.Name):
                if not module.qualified(read) or not is_set_above(module, module.variable(read), statement):
                    raise Declined(f"it uses `{read.id}`, which may be something else at module level")
            return Plan(
                f"moved {target.id} to module level", moving_edits(module, statement, [statement], kept(statement))
            )
    return None
