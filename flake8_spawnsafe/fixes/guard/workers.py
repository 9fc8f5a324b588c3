"""What a script's workers may run, and when they may start. Both err towards too much."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ...syntax import FunctionNode
from ..tree.calls import CONSTRUCTORS, call_of, entry_of, run_by
from ..tree.scopes import Variable
from ..tree.syntax import Definition, called_method, closure, find, last_name, root_name, walk
from .script import Script, TopStatement, globals_in, is_read

_CALLED_IN_THE_PARENT = ("callback", "error_callback", "key")
_LOOK_UP_NAMES = ("builtins.eval", "builtins.exec", "builtins.globals", "sys.modules")


def run_by_workers(script: Script) -> list[ast.AST]:
    """The nodes of any code that is not plainly called by the parent alone, and of all that it names."""
    workspace = script.workspace

    def named(code: ast.AST) -> Iterator[Definition]:
        return (one for node in ast.walk(code) if is_read(node) for one in workspace.definitions(node))

    return [node for code in closure(_handed_on(script), named) for node in walk(code)]


def _handed_on(script: Script) -> Iterator[ast.AST]:
    workspace, module = script.workspace, script.module
    looks_up_names = any(module.qualified(node) in _LOOK_UP_NAMES for node in module.nodes)
    for node in script.nodes:
        is_here = workspace.module_of(node) is module
        is_at_home = getattr(workspace.parent(node), "arg", "") in _CALLED_IN_THE_PARENT if is_here else False
        if isinstance(node, Definition) and is_here and (looks_up_names or _is_registered(node)):
            yield node
        elif isinstance(node, ast.Lambda) and not is_at_home:
            if is_here and module.scopes.scope_of[node] is module.tree:  # It will be given the globals that it reads.
                yield from (one for name in find(node, ast.Name) for one in workspace.definitions(name))
            else:
                yield node
        for definition in workspace.definitions(node) if is_read(node) and not is_at_home else ():
            call = call_of(workspace, node)
            if isinstance(definition, ast.ClassDef) and call:
                yield from _of_an_instance(script, definition)
            elif not call and not _is_given_to_super(script, node):
                yield definition


def _is_registered(node: Definition) -> bool:
    """A decorator may be a registry."""
    return bool(node.decorator_list) and node.col_offset == 0


def _is_given_to_super(script: Script, node: ast.AST) -> bool:
    return last_name(getattr(script.workspace.parent(node), "func", None)) == "super"


def _of_an_instance(script: Script, node: ast.ClassDef) -> Iterator[ast.AST]:
    """It may be sent, but unpickling does not call `__init__`."""
    for owner in script.workspace.ancestry(node):
        names = set(map(last_name, ast.walk(owner))) | {getattr(one, "name", "") for one in owner.body}
        makes_its_own = names & {"cls", "type", "__class__", "__reduce__", "__reduce_ex__", "__setstate__"}
        yield from (one for one in owner.body if makes_its_own or getattr(one, "name", "") not in CONSTRUCTORS)


def read_by_workers(script: Script, nodes: list[ast.AST]) -> list[Variable]:
    """The globals that they read, and the definitions that pickle looks up."""
    workspace, module = script.workspace, script.module
    sent = [node for node in nodes if isinstance(node, Definition)]
    classes = [node for node in script.nodes if isinstance(node, ast.ClassDef) and workspace.module_of(node) is module]
    updated = [node.target for node in nodes if isinstance(node, ast.AugAssign)]
    return list(dict.fromkeys(globals_in(workspace, [*filter(is_read, nodes), *updated, *sent, *classes])))


def starters(script: Script, culprits: list[TopStatement], worker_nodes: list[ast.AST]) -> list[TopStatement]:
    """The statements that may start workers: they make or use a pool or the like, or hand on a function."""
    workspace = script.workspace
    functions = {node for node in worker_nodes if isinstance(node, FunctionNode)}
    holders: set[Variable] = set()
    found = []
    for step in script.steps:
        makes = any(_has_workers(script, node) for node in step.nodes)
        names = (node for node in step.own_nodes if is_read(node) and not call_of(workspace, node))
        hands_on = not step.is_inert and any(functions.intersection(workspace.definitions(name)) for name in names)
        if step in culprits or makes or hands_on or (step.reads & holders and not step.is_inert):
            found.append(step)
        if step in found or step.reads & holders:
            holders.update(globals_in(workspace, _holders_set_by(script, step, holders)))
    return found


def _has_workers(script: Script, node: ast.AST) -> bool:
    entry = entry_of(script.workspace, node) if isinstance(node, ast.Call) else None
    return bool(entry and entry.workers)


def _holders_set_by(script: Script, step: TopStatement, holders: set[Variable]) -> Iterator[ast.AST]:
    """The names that may get something whose workers start later, as opposed to the results of their work."""
    workspace = script.workspace

    def is_holder(node: ast.AST) -> bool:
        if not isinstance(node, ast.Call):
            return is_read(node) and not holders.isdisjoint(globals_in(workspace, [node]))
        calls = (one for one in run_by(workspace, [node]) if isinstance(one, ast.Call))
        return any((entry := entry_of(workspace, one)) and entry.workers and entry.role for one in calls)

    for node in step.own_nodes:
        targets = node.targets if isinstance(node, ast.Assign) else [node] if called_method(node) == "append" else []
        if targets and any(map(is_holder, ast.walk(getattr(node, "value", node)))):
            parts = (part for target in targets for part in getattr(target, "elts", [target]))
            yield from filter(None, map(root_name, parts))
