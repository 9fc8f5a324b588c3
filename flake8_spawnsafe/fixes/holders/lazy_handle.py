"""A handle that `__init__` opens for reading is opened on first use, and dropped in `__getstate__`."""

from __future__ import annotations

import ast
import textwrap
from collections.abc import Iterator

from ..plans import Declined, Edit, Plan, Remove, Replace
from ..tree.imports import AddedImports
from ..tree.module import ParsedFile
from ..tree.syntax import last_name
from ..tree.workspace import Cause
from .classes import Holder, own_attribute
from .handles import LMDB, cause_and_callers, opener_of
from .held_handles import Handle, HeldHandles
from .reopening import Reopening

# Opening later could then find no file, or raise where nothing catches it: `__init__` goes on opening it.
_TIMING_MATTERS = (
    r"\b(chdir|remove|unlink|rename|os\.replace|rmtree|move|\w*Temporary\w+)\("
    r"|\bexcept *:|\bexcept\b.*\b(Exception|OSError|IOError|FileNotFoundError|\w+\.\w*Error)\b"
)


def plan(site: Cause) -> Plan | None:
    for cause in cause_and_callers(site):
        if holder := Holder.around(site, cause):
            held = HeldHandles(holder)
            if any(cause in one.calls or cause is one.value for one in held.by_attribute.values()):
                return _for_all(holder, held)
    return None


def _for_all(holder: Holder, held: HeldHandles) -> Plan:
    """One `__getstate__` has to drop them all."""
    handles = held.by_attribute
    for handle in handles.values():
        held.require_reopenable(handle)
    holder.require_plain_pickling()
    imports = AddedImports(holder.module)
    reopening = Reopening(holder, held, imports)
    methods = []
    in_constructor: dict[ast.stmt, list[str]] = {}
    for name, handle in handles.items():
        body = textwrap.indent(reopening.statement(handle, "return"), "    ")
        methods.append(f"@{imports.spell('functools.cached_property')}\ndef {name}(self):\n{body}\n")
        lines = in_constructor[handle.statement] = list(reopening.stores[handle.statement])
        if holder.site.mentions(_TIMING_MATTERS) and not _is_used_at_once(holder.module, handle):
            lines.append(reopening.statement(handle, f"self.{name} ="))
    edits = [
        holder.adding("\n".join([*methods, holder.dropping(list(handles))])),
        *_constructor(holder.module, held, reopening, in_constructor),
    ]
    names = ", ".join(f"{holder.node.name}.{name}" for name in handles)
    return Plan(f"made {names} open on first use", [*imports.edits(), *reopening.edits, *edits])


def _is_used_at_once(module: ParsedFile, handle: Handle) -> bool:
    block = module.block(handle.statement)
    for statement in block[block.index(handle.statement) + 1 :]:
        head = statement.items[0] if isinstance(statement, ast.With) else getattr(statement, "test", statement)
        if not hasattr(head, "body") and handle.attribute in map(own_attribute, ast.walk(head)):
            return True
    return False


def _constructor(
    module: ParsedFile, held: HeldHandles, reopening: Reopening, new: dict[ast.stmt, list[str]]
) -> Iterator[Edit]:
    """`new` gives lines in place of statements. Variables that only led to a handle go too."""
    for value, local in {value: local for local, value in reopening.inlined.items()}.items():
        statement, reads = module.statement(value), module.variable(local).reads
        is_needed = not all(read in reopening.inlined for read in reads)
        if isinstance(statement, ast.With):
            if not is_needed and len(statement.items) == 1 and all(one in new for one in statement.body):
                new[statement] = [line for one in statement.body for line in new.pop(one)]
        elif not is_needed and not module.shares_a_line(statement):
            new[statement] = []
        elif any(held.opener(call) in LMDB for call in held.origins(value)):
            # The constructor goes on using its own variable, which has to be the same environment.
            can_share = reopening.lmdb_opener and "close" not in (last_name(module.parent[read]) for read in reads)
            if not (can_share and isinstance(value, ast.Call) and opener_of(module, value) in LMDB):
                raise Declined("the environment would be opened twice")
            yield Replace(value.func, reopening.lmdb_opener)
    for statement, lines in new.items():
        if not any(new.get(neighbour, True) for neighbour in module.block(statement)):
            lines.append("pass")
        yield Replace(statement, "\n".join(lines)) if lines else Remove(statement)
