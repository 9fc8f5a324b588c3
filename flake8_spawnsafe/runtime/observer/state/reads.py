"""Reports each difference that a worker reads before it has set the value itself."""

from __future__ import annotations

import ast
import itertools
import os
from collections.abc import Callable
from types import CodeType, FrameType, FunctionType
from typing import Any

from .. import places, syntax
from ..records import Problem
from . import accesses, causes, library_settings, tracing, values
from .accesses import Access, Hop, Use
from .differences import Comparison, Difference
from .tracing import Variable
from .values import ABSENT

_Report = Callable[[Problem, str], None]
_Withdraw = Callable[[str], None]


def watch(comparison: Comparison, changed_settings: list[str], report: _Report, withdraw: _Withdraw) -> bool:
    return tracing.start(_Reads(comparison, changed_settings, report, withdraw))


class _Reads:
    """A pool kills its workers, so a read is reported at once. It is withdrawn if it proves to be a cache's test.

    After `if _table is None: _table = build()`, what the worker has built is compared in its turn.
    """

    def __init__(self, comparison: Comparison, changed_settings: list[str], report: _Report, withdraw: _Withdraw):
        self._comparison = comparison
        self._changed_settings = changed_settings
        self._report = report
        self._withdraw = withdraw
        self._numbers = itertools.count()
        self._reported: dict[Difference, str] = {}
        self._accumulated: set[Difference] = set()
        self._refilled: dict[Difference, Hop] = {}

    def watches(self, frame: FrameType) -> bool:
        self._comparison.catch_up()
        code = frame.f_code
        if places.is_users(code.co_filename):
            return code.co_name != "<module>"
        patched = self._comparison.library_names.get(frame.f_globals.get("__name__", ""), ())
        return any(name in code.co_names for name in patched)

    def suspects(self, code: CodeType) -> bool:
        names = (*code.co_names, *(constant for constant in code.co_consts if type(constant) is str))
        return not self._comparison.names.isdisjoint(names)

    def look(self, frame: FrameType, variable: Variable) -> bool:
        self._comparison.catch_up()
        self._compare_refilled()
        if accesses.is_local(variable.name, frame) and not self._comparison.has_holders():
            return False
        if variable.is_stored:  # Also by `import` or `def`, which have no name in the tree.
            hop = accesses.hop_to_global(variable.name, frame)
            is_augmented = any(map(_is_augmented, _nodes(frame, variable)))
            return not is_augmented and self._store(hop, frame)
        before = len(self._reported)
        for node in _nodes(frame, variable):
            self._take(accesses.of_name(node, frame), frame)
        return len(self._reported) > before

    def _take(self, access: Access, frame: FrameType) -> None:
        use = access.use
        for hop in access.hops:
            if use is Use.STORE and hop.step[1] == access.hops[-1].step[1]:
                self._store(hop, frame)
            elif difference := self._standing(hop):
                self._use_value(difference, access, frame)
                if use is Use.READ_THEN_STORE and hop is access.hops[-1]:
                    self._store(hop)
        if self._changed_settings:
            self._use_settings(access, frame)
        if access.value is ABSENT:
            return
        if use is Use.RETURN:
            self._follow_result(access.value, frame)
        elif use not in (Use.PASS_ON, Use.HAND_OVER, Use.STORE, Use.READ_THEN_STORE):
            self._use_contents(access, frame)

    def _standing(self, hop: Hop) -> Difference | None:
        """The difference at this place, unless the worker has set the value by some means that we did not see."""
        difference = self._comparison.at_item(*hop)
        if not difference or difference in self._refilled:
            return None
        if difference.path[-1] != hop.step:
            return difference
        if difference in self._accumulated:
            return difference if self._comparison.still_differs(difference, hop.value) else None
        if difference in self._reported and hop.value is difference.ours:
            return difference
        if self._comparison.is_unchanged(difference, hop.value):
            return difference
        self._store(hop)
        return None

    def _use_value(self, difference: Difference, access: Access, frame: FrameType) -> None:
        kind = difference.our_label[0] if difference.our_label else ""
        if access.use is Use.HAND_OVER and kind == values.SHARED:
            self._settle(difference)
        elif access.use is Use.ACCUMULATE and kind != values.SHARED:
            self._accumulated.add(difference)
        elif access.use is Use.FILL and kind == values.WHOLE:
            self._settle(difference)
        elif difference.path[-1] == values.CACHED_RESULT and not kind:  # The call is about to make it.
            self._comparison.forget(difference)
            self._refilled[difference] = Hop(difference.owner, values.CACHED_RESULT, ABSENT)
        else:
            self._read(difference, access, frame)

    def _use_contents(self, access: Access, frame: FrameType) -> None:
        found = self._comparison.within(access.value)
        own = [difference for difference in found if difference.owner is access.value]
        if access.use is Use.ACCUMULATE:
            self._accumulated.update(own)
            for difference in own:  # `if not ITEMS: ITEMS.append(...)` may come to what the parent had.
                if key := self._reported.pop(difference, ""):
                    self._withdraw(key)
        elif access.use is Use.FILL:
            for difference in found:
                self._settle(difference)
        else:
            if access.use is Use.READ_KEYS:
                found = [one for one in own if one.theirs is None or one.ours is ABSENT or one.path[-1][0] == "len"]
            elif access.use is Use.READ_UNKNOWN_ITEM:  # It may be one of those that are the same.
                differing = sum(one.ours is not ABSENT and one.path[-1][0] != "len" for one in own)
                found = own if values.container_type(access.value) and differing >= len(access.value) else []
            for difference in sorted(found, key=lambda one: one.path[-1] == values.LENGTH):
                step = difference.path[-1]
                if self._standing(Hop(difference.owner, step, values.part(difference.owner, step))):
                    return self._read(difference, access, frame)
        return None

    def _follow_result(self, result: object, frame: FrameType) -> None:
        """In `get_settings().limit` no variable ever holds the object."""
        caller = frame.f_back
        if caller and self._comparison.within(result):
            for node in syntax.on_line(caller.f_code.co_filename, caller.f_lineno):
                if _leads_to(node, caller, frame.f_code):
                    self._take(accesses.of_result(node, result, caller), caller)

    def _use_settings(self, access: Access, frame: FrameType) -> None:
        for hop in access.hops:
            for setting in library_settings.lost(self._changed_settings, str(hop.step[1]), hop.value):
                self._changed_settings.remove(setting.title)
                read_at = places.cite_stack("read", [(frame, access.node.lineno)])
                if problem := causes.explain_set_up(setting.title, setting.setters, self._comparison, read_at):
                    self._report(problem, "")

    def _read(self, difference: Difference, access: Access, frame: FrameType) -> None:
        if difference in self._reported:
            return
        stack = places.stack_from(frame)
        is_import = any(caller.f_code.co_name == "<module>" for caller, _ in places.users_frames(stack))
        if is_import and difference.module not in self._comparison.files:
            return
        self._reported[difference] = key = f"{os.getpid()}-{next(self._numbers)}"
        read_at = places.cite_stack("read", [(frame, access.node.lineno), *stack[1:]])[:1]
        if problem := causes.explain(difference, self._comparison, access.node, read_at):
            self._report(problem, key)

    def _store(self, hop: Hop, frame: FrameType | None = None) -> bool:
        """The worker is about to set this place, or has done so."""
        difference = self._comparison.at_item(*hop)
        if not difference or difference in self._refilled:
            return False
        was_read = difference in self._reported
        if was_read and hop.step[0] != ".":  # It is a cache, so the worker will make whatever else it lacks.
            for other in self._comparison.within(hop.owner):
                if other is not difference and (other.ours is ABSENT or other.path[-1] == values.LENGTH):
                    self._settle(other)
        if length := self._comparison.at(hop.owner, values.LENGTH):
            self._settle(length)
        self._settle(difference)
        is_first_value = difference.is_remade and difference.ours is ABSENT
        if (was_read or is_first_value) and difference.path[-1] == hop.step:
            self._refilled[difference] = hop
            if frame:
                self._comparison.remade_at.add((frame.f_code.co_filename, frame.f_lineno))
        return True

    def _settle(self, difference: Difference) -> None:
        self._comparison.forget(difference)
        if key := self._reported.get(difference):
            self._withdraw(key)

    def _compare_refilled(self) -> None:
        for difference, hop in list(self._refilled.items()):
            value = values.part(hop.owner, hop.step)
            if value is not difference.ours and self._refilled.pop(difference, None) is hop:
                self._comparison.compare_again(difference, value)


def _leads_to(node: Any, frame: FrameType, code: CodeType) -> bool:
    """Whether the node is the call, or the property, that is running this code."""
    if not isinstance(node, ast.Call):
        return getattr(node, "attr", "") == code.co_name and getattr(node.parent, "func", None) is not node
    callee = accesses.peek(node.func, frame)
    if values.is_a(callee, type):
        return code.co_name in ("__new__", "__call__") and places.is_users_class(callee)
    return callee.__code__ is code if values.is_a(callee, FunctionType) else syntax.last_name(node.func) == code.co_name


def _is_augmented(node: Any) -> bool:
    return isinstance(node.parent, ast.AugAssign) and node.parent.target is node


def _nodes(frame: FrameType, variable: Variable) -> list[Any]:
    """Before Python 3.11 an instruction has no column, and stands for each use of its name on the line."""
    on_line = syntax.on_line(frame.f_code.co_filename, variable.line)
    named = [node for node in on_line if isinstance(node, ast.Name) and node.id == variable.name]
    return [node for node in named if node.col_offset == variable.column] or [
        node for node in named if variable.is_stored != isinstance(node.ctx, ast.Load) or _is_augmented(node)
    ]
