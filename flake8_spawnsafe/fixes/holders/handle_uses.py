"""Whether a handle that is opened anew will do for all that the project does with the old one."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from ...catalog.rewrites import Opener, is_known
from ..plans import Declined
from ..tree.calls import call_given, call_of, may_repeat
from ..tree.changes import changes
from ..tree.effects import sole_value
from ..tree.syntax import closure, is_literal, last_name, start
from ..tree.uses import is_tested, reads_of, uses
from ..tree.workspace import Workspace
from .classes import Holder, Store

_QUERY = re.compile(r"\s*select\b", re.IGNORECASE)


def is_done_with(holder: Holder, store: Store) -> bool:
    """Whether the method that opens it closes it, and nothing else uses it."""
    workspace = holder.workspace
    block = holder.module.block(store.statement)
    reads = sorted(reads_of(workspace, store.target), key=start)
    is_local = all(any(read in ast.walk(statement) for statement in block) for read in reads)
    closing = workspace.parent(reads[-1]) if reads and is_local else None
    return (
        last_name(closing) == "close"
        and holder.module.statement(reads[-1]) in block
        and not any(holder.other_stores(store))
    )


def require_only_read(holder: Holder, opening: ast.Call, kind: Opener) -> None:
    workspace = holder.workspace

    def parts(node: ast.expr) -> Iterator[ast.expr]:
        """`with` gives the handle itself, and some methods give another."""
        parent = workspace.parent(node)
        call = call_of(workspace, parent) if last_name(parent) in (*kind.parts, *kind.seeks) else None
        names = (
            reads_of(workspace, parent.optional_vars)
            if isinstance(parent, ast.withitem) and parent.optional_vars
            else []
        )
        return (use.node for use in uses(workspace, [call] if call and last_name(parent) != "fileno" else names))

    places = closure((use.node for use in uses(workspace, [opening])), parts)
    streaming = []
    for node in places:
        action = _action(workspace, node, kind)
        if action is None:
            place = workspace.cite(workspace.module_of(node).statement(node))
            raise Declined(f"{place} may change the handle, and a new one would miss that; set it up in `__setstate__`")
        streaming += [node] if action == "stream" else []
    readers = {workspace.module_of(node).scopes.scope_of[node] for node in streaming}
    if not _is_one_run(workspace, readers) or any(map(_is_a_seek, map(workspace.parent, places))):
        for node in streaming:
            is_at_opening = workspace.module_of(node).scopes.scope_of[node] is holder.constructor
            if not is_at_opening and not _follows_a_seek(workspace, node, places, kind):
                place = workspace.cite(workspace.parent(node))
                raise Declined(f"{place} reads from where the handle last stood, and a new one starts at the beginning")


def require_unchanged_if_data(holder: Holder, store: Store) -> None:
    """The part of a part, such as a table's column, may be an array that was read and not a handle."""
    workspace = holder.workspace
    if isinstance(store.value, ast.Subscript) and isinstance(store.value.value, ast.Subscript):
        for node in changes(workspace, reads_of(workspace, store.target)):
            raise Declined(f"{workspace.cite(workspace.parent(node))} may change it, and a worker would read it anew")


def _is_one_run(workspace: Workspace, readers: set[ast.AST]) -> bool:
    """A process runs once, and nothing has read before it, unless the project has other uses for a `run`."""
    if [getattr(reader, "name", "") for reader in readers] != ["run"]:
        return False
    mentions = [one for one in workspace.attributes("run") if not workspace.library_name(one)]
    return len(mentions) <= 1 and not any(call_of(workspace, one) or may_repeat(workspace, one) for one in mentions)


def _action(workspace: Workspace, node: ast.expr, kind: Opener) -> str | None:
    """`read` if it works on any handle, `stream` if it goes on from the handle's place, and None if it is unknown."""
    parent = workspace.parent(node)
    if isinstance(parent, ast.Attribute | ast.Subscript) and not isinstance(parent.ctx, ast.Load):
        return None
    if isinstance(parent, ast.Attribute):
        call = call_of(workspace, parent)
        writes = call and any(one.arg == "write" and ast.unparse(one.value) != "False" for one in call.keywords)
        if writes or (kind.takes_queries and parent.attr in kind.seeks and not _is_a_query(workspace, call)):
            return None
        is_read = parent.attr in (*kind.reads, *kind.parts, *kind.seeks)
        return "read" if is_read else "stream" if parent.attr in kind.streams else None
    call = call_given(workspace, node)
    name = workspace.library_name(call.func) if call else ""
    is_neutral = isinstance(parent, ast.Subscript | ast.Compare | ast.withitem) or is_tested(workspace, node)
    if is_neutral or name in ("builtins.len", "builtins.isinstance"):
        return "read"
    is_consumed = isinstance(parent, ast.For | ast.comprehension) or bool(name and not name.endswith("attr"))
    if kind.may_be_data and call and not is_known(name, "pure", "iterating", "showing"):
        return None
    if not is_consumed or (kind.takes_queries and call and not name.startswith("builtins.")):
        return None
    return "stream" if kind.streams else "read"


def _is_a_query(workspace: Workspace, call: ast.Call | None) -> bool:
    text = (sole_value(workspace, call.args[0]) or call.args[0]) if call and call.args else None
    text = text.values[0] if isinstance(text, ast.JoinedStr) and text.values else text
    return isinstance(text, ast.Constant) and bool(_QUERY.match(str(text.value)))


def _is_a_seek(node: ast.AST) -> bool:
    return last_name(node) == "seek"


def _follows_a_seek(workspace: Workspace, node: ast.expr, places: list[ast.expr], kind: Opener) -> bool:
    """Whether each way to it, within its function, sets the place from the beginning of the file."""
    module = workspace.module_of(node)
    calls = (
        call_of(workspace, workspace.parent(one)) for one in places if last_name(workspace.parent(one)) in kind.seeks
    )
    for call in (one for one in calls if one and workspace.module_of(one) is module):
        is_absolute = kind.takes_queries or all(is_literal(one) and ast.unparse(one) == "0" for one in call.args[1:])
        statement = module.statement(call)
        later = module.block(statement)[module.block(statement).index(statement) :]
        is_before = start(call) <= start(node) and any(module.contains(one, node) for one in later)
        is_absolute = is_absolute and not any(one in places for given in call.args for one in ast.walk(given))
        if is_absolute and not call.keywords and is_before and module.scopes.scope_of[call] in module.ancestors(node):
            return True
    return False
