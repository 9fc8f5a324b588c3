"""Whether a statement that each worker runs again is known to give what it gave the parent, and to do no more."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from ...catalog.rewrites import is_known, is_known_method
from ..tree.calls import call_given, callees
from ..tree.effects import given_to, is_store, sole_value, unknown_in
from ..tree.syntax import called_method, closure, find, last_name, walk
from ..tree.uses import is_tested, uses
from ..tree.workspace import Workspace, remembered
from .script import Script, TopStatement

_REPEATABLE = ("pure", "reading", "configuring", "setting", "tuning", "inherited", "seeding", "drawing")
_FOLDER = "the working folder"
_ONLY_SPELL = ("absolute", "abspath", "expanduser", "realpath", "resolve")
"""They complete a path, and do not read its file."""
_SETS = ("builtins.set", "builtins.frozenset")
_IGNORE_ORDER = {*_SETS, *(f"builtins.{name}" for name in ("all", "any", "bool", "len", "max", "min", "sorted"))}


def objection(script: Script, step: TopStatement, later: list[TopStatement]) -> str:
    """Empty if there is none. `later` are the statements that the parent runs before its last worker starts."""
    workspace = script.workspace
    if step.only_imports:
        return ""
    if unknown := unknown_in(workspace, step.nodes, *_REPEATABLE):
        return f"{workspace.cite(unknown)} is not known to give the same again, and do no more"
    for node in step.nodes:
        if last_name(node) == "__name__" and isinstance(node, ast.Name) and not call_given(workspace, node):
            return f"{workspace.cite(node)} is another in a worker"
        if _describes_a_truncation(node):
            return f"{workspace.cite(node)} may have its file emptied again"
        if _extends_the_environment(workspace, node):
            return f"{workspace.cite(node)} would add to what a worker inherits"
        if _is_set(script, node) and (use := _ordered_use(script, node)):
            return f"the order of the set in {workspace.cite(use)} differs from one process to the next"
    inputs = set(_inputs(script, step))
    if device := next((one for one in sorted(inputs) if one.startswith(("'/dev/", "'/proc/"))), None):
        return f"{device} is no ordinary file"
    for node in dict.fromkeys(node for other in later if inputs for node in other.nodes):
        if _may_alter(script, node, inputs):
            return f"what it reads may have been changed since, by {workspace.cite(node)}"
    return ""


def _describes_a_truncation(node: ast.AST) -> bool:
    """As a handler in a logging config may."""
    pairs = zip(node.keys, node.values, strict=True) if isinstance(node, ast.Dict) else ()
    return any([getattr(part, "value", None) for part in pair] == ["mode", "w"] for pair in pairs)


def _extends_the_environment(workspace: Workspace, node: ast.AST) -> bool:
    match node:
        case ast.AugAssign(target=ast.Subscript(value=table)):
            return workspace.library_name(table) == "os.environ"
        case ast.Assign(targets=[ast.Subscript(value=table)], value=ast.BinOp() | ast.JoinedStr() as value):
            is_read = any(workspace.library_name(one) in ("os.environ", "os.getenv") for one in find(value, ast.expr))
            return is_read and workspace.library_name(table) == "os.environ"
    return False


def _is_set(script: Script, node: ast.AST) -> bool:
    if isinstance(node, ast.BinOp):
        return any(called_method(side) in ("keys", "items") for side in (node.left, node.right))
    if isinstance(node, ast.Subscript) and isinstance(table := sole_value(script.workspace, node.value), ast.Call):
        is_loaded = isinstance(node.ctx, ast.Load)
        return is_loaded and any(script.workspace.library_name(factory) in _SETS for factory in table.args)
    is_made = isinstance(node, ast.Call) and script.workspace.library_name(node.func) in _SETS
    return is_made or isinstance(node, ast.Set | ast.SetComp)


def _ordered_use(script: Script, node: ast.AST) -> ast.AST | None:
    """Workers count too, as they would see another order than the parent."""
    workspace = script.workspace
    assert isinstance(node, ast.expr)
    for use in uses(workspace, [node]):
        parent, call = workspace.parent(use.node), call_given(workspace, use.node)
        if isinstance(parent, ast.BinOp):
            if found := _ordered_use(script, parent) if not use.keys and parent.lineno >= node.lineno else parent:
                return found
        elif not (
            isinstance(parent, ast.Compare)
            or is_tested(workspace, use.node)
            or last_name(parent) in ("add", "discard", "isdisjoint", "issubset", "update")
            or (call and not call.keywords and workspace.library_name(call.func) in _IGNORE_ORDER)
        ):
            return workspace.module_of(parent).statement(parent)
    return None


def _inputs(script: Script, step: TopStatement) -> Iterator[str]:
    """What stands for the settings and files that it reads."""
    workspace = script.workspace
    for node in step.nodes:
        name = workspace.library_name(node)
        if name in ("os.environ", "os.getenv", "sys.argv") or last_name(node) in ("parse_args", "parse_known_args"):
            yield "os.environ" if name.startswith("os.") else "sys.argv"
        elif isinstance(node, ast.Call) and (path := _path_read_by(script, node)):
            yield _FOLDER
            yield from () if last_name(node.func) in _ONLY_SPELL else _spellings(workspace, path)


def _path_read_by(script: Script, call: ast.Call) -> ast.expr | None:
    name = script.workspace.library_name(call.func)
    if isinstance(call.func, ast.Attribute) and is_known_method(call.func.attr, "reading"):
        return call.func.value
    if called_method(call) == "read" and call.args:  # As a `ConfigParser` is given its file.
        return call.args[0]
    return (call.args or [call])[0] if is_known(name, "reading") and "env" not in name else None


@remembered
def _spellings(workspace: Workspace, path: ast.expr) -> set[str]:
    """The strings and options from which a path is put together."""

    def parts(node: ast.expr) -> Iterable[ast.expr]:
        if isinstance(node, ast.Name):
            return given_to(workspace, node)
        if isinstance(node, ast.Call) and is_known(workspace.library_name(node.func), "immutable"):
            return node.args
        if isinstance(node, ast.Call):
            return [node.func.value] if isinstance(node.func, ast.Attribute) and node.func.attr in _ONLY_SPELL else ()
        is_joined = isinstance(node, ast.BinOp | ast.JoinedStr | ast.FormattedValue | ast.IfExp | ast.List | ast.Tuple)
        return (one for one in ast.iter_child_nodes(node) if is_joined and isinstance(one, ast.expr))

    return {ast.unparse(one) for one in closure([path], parts) if isinstance(one, ast.Constant | ast.Attribute)}


def _may_alter(script: Script, node: ast.AST, inputs: set[str]) -> bool:
    """Whether it sets what was read, moves to another folder, or does more than read with the same path."""
    workspace = script.workspace
    if is_store(node):
        return not inputs.isdisjoint(map(workspace.library_name, walk(node)))
    if not isinstance(node, ast.Call) or callees(workspace, node):
        return False
    name = workspace.library_name(node.func)
    if name == "builtins.print" or not unknown_in(workspace, [node, node.func], "pure", "reading"):
        return False
    receiver = [node.func.value] if isinstance(node.func, ast.Attribute) and not name else []
    spellings = (spelling for path in (*receiver, *node.args) for spelling in _spellings(workspace, path))
    return not inputs.isdisjoint([_FOLDER if name.endswith(".chdir") else name.rpartition(".")[0], *spellings])
