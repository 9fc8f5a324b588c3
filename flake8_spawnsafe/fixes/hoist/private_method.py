"""A private method loses one underscore, as pickle looks a method up by its name without the class's prefix."""

from __future__ import annotations

import ast
import multiprocessing

from ...syntax import FunctionNode, mangle
from ..plans import Declined, Edit, Plan, Redefine, Replace, kept
from ..tree.calls import class_around
from ..tree.effects import unknown_base
from ..tree.syntax import find, last_name
from ..tree.workspace import Cause
from .observers import observers


def plan(cause: Cause) -> Plan | None:
    module, workspace, method = cause.module, cause.workspace, cause.node
    owner = module.parent[method]
    if not isinstance(method, FunctionNode) or not isinstance(owner, ast.ClassDef):
        return None
    stored_as, name = mangle(method.name, owner.name), method.name[1:]
    if stored_as == method.name:
        return None
    family = workspace.family(owner)
    taken = {last_name(part) or getattr(part, "name", "") for one in family for part in ast.walk(one)}
    if name in taken or any(workspace.containing(stored_as)) or module.variable(method).reads:
        raise Declined(f"the name `{name}` is taken, or the method is also reached in another way; rename it")
    bases = (workspace.entry(base) for one in family for base in one.bases if not workspace.definitions(base))
    if any(unknown_base(workspace, one) for one in family) or (any(bases) and name in dir(multiprocessing.Process())):
        raise Declined(f"a library's base class may have its own `{name}`; rename the method")
    mentions = [one for one in find(owner, ast.Attribute) if one.attr == method.name]
    for observer in observers(workspace, mentions):
        raise Declined(f"{workspace.cite(observer)} may do more than call it, and its name would change")
    edits: list[Edit] = [
        Replace(one, f"{kept(one.value)}.{name}") for one in mentions if class_around(workspace, one) is owner
    ]
    return Plan(f"renamed {owner.name}.{method.name} to {name}", [Redefine(method, name), *edits])
