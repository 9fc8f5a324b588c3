"""Tells whether a worker's error comes from a difference. One that the failing code merely reads is no evidence."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Iterable, Iterator
from types import FrameType, TracebackType
from typing import Any

from .. import places, syntax
from ..records import Problem
from . import accesses, causes, library_registries, values
from .accesses import Access
from .differences import Comparison, Difference
from .values import ABSENT

_ASSIGNMENTS_FOLLOWED = 2
_WAYS_OUT = (ast.Return, ast.Continue, ast.Break, ast.Raise)


def find(error: BaseException, comparison: Comparison, registry_sizes: dict[str, int]) -> list[Problem]:
    comparison.catch_up()
    for registry in library_registries.behind(error, registry_sizes):
        read_at = places.cite_stack("read", places.users_frames(places.stack_of(error)))[:1]
        if problem := causes.explain_set_up(registry.title, registry.setters, comparison, read_at):
            return [problem]
    failing = [(entry.tb_frame, _failing_nodes(entry)) for entry in _users_entries(error)]
    if not failing:
        return []
    frame, nodes = failing.pop()
    is_raised = any(isinstance(node, (ast.Raise, ast.Assert)) for node in nodes)
    operands = [operand for node in nodes for operand in _operands(node, error)]
    for source, access in _sources(operands, frame, failing, _ASSIGNMENTS_FOLLOWED):
        for difference in _differences(access, comparison):
            if _accounts_for(difference, error, is_raised):
                read_at = places.cite_stack("read", [(source, access.node.lineno)])
                if problem := causes.explain(difference, comparison, access.node, read_at):
                    return [problem]
    return []


def _users_entries(error: BaseException) -> Iterator[TracebackType]:
    entry = error.__traceback__
    while entry:
        if places.is_users(entry.tb_frame.f_code.co_filename):
            yield entry
        entry = entry.tb_next


def _failing_nodes(entry: TracebackType) -> list[Any]:
    """The one that was being evaluated or, before Python 3.11, all on its line."""
    code = entry.tb_frame.f_code
    on_line = syntax.on_line(code.co_filename, entry.tb_lineno)
    positions: Iterable[Any] = getattr(code, "co_positions", list)()
    _, end_line, column, end_column = next(itertools.islice(positions, entry.tb_lasti // 2, None), (None,) * 4)
    ending = [
        node
        for node in syntax.nodes_of(code.co_filename)
        if isinstance(node, (ast.expr, ast.stmt)) and (node.end_lineno, node.end_col_offset) == (end_line, end_column)
    ]
    exact = [node for node in ending if (node.lineno, node.col_offset) == (entry.tb_lineno, column)]
    return exact or on_line


def _operands(node: Any, error: BaseException) -> list[Any]:
    """The expressions whose values could have made `node` fail."""
    if isinstance(node, (ast.Raise, ast.Assert)):
        return [part for test in _tests_before(node) for part in ast.walk(test) if isinstance(part, ast.Name)]
    if isinstance(node, ast.Attribute):
        return [node] if isinstance(error, AttributeError) and f"'{node.attr}'" in str(error) else []
    if isinstance(node, ast.Name):
        return [node] if isinstance(error, NameError) and f"'{node.id}'" in str(error) else []
    if isinstance(node, ast.Subscript):
        return [node, node.slice] if isinstance(error, (LookupError, TypeError)) else []
    if isinstance(error, (AttributeError, NameError)) and "NoneType" not in str(error):
        return []
    if isinstance(node, ast.Call):
        receiver = [node.func.value] if isinstance(node.func, ast.Attribute) else [node.func]
        return [*receiver, *node.args, *(keyword.value for keyword in node.keywords)]
    fields = ("left", "right", "operand", "comparators", "iter", "context_expr")
    held = [getattr(part, name, []) for part in (node, *getattr(node, "items", ())) for name in fields]
    held += [generator.iter for generator in getattr(node, "generators", ())]
    if isinstance(node, (ast.AugAssign, ast.FormattedValue, ast.Starred)):
        held += [node.value, getattr(node, "target", [])]
    return [operand for one in held for operand in (one if isinstance(one, list) else [one])]


def _tests_before(statement: Any) -> list[Any]:
    """What decided that the program would raise: the `if` around it, or the search that came to nothing."""
    if isinstance(statement, ast.Assert):
        return [statement.test]
    block = statement.parent
    body = getattr(block, "body", [])
    previous = body[: body.index(statement)][-1:] if statement in body else []
    deciders = [block, *(node for node in previous if any(isinstance(part, _WAYS_OUT) for part in ast.walk(node)))]
    return [test for node in deciders for test in (getattr(node, "test", None), getattr(node, "iter", None)) if test]


def _sources(
    operands: list[Any], frame: FrameType, callers: list[tuple[FrameType, list[Any]]], depth: int
) -> Iterator[tuple[FrameType, Access]]:
    """The accesses that the operands' values came from, through local variables and parameters too."""
    for operand in operands:
        for name in _roots(operand):
            limit = None if name is operand or isinstance(operand, ast.Call) else operand
            if isinstance(name, ast.Call):
                yield from ((frame, access) for access in accesses.of_getter(name, frame, limit))
                continue
            yield frame, accesses.of_name(name, frame, limit)
            if depth and accesses.is_local(name.id, frame):
                yield from _sources(_assigned(name), frame, callers, depth - 1)
                if callers and frame.f_locals.get(name.id, ABSENT) is None and not _assigned(name):
                    caller, nodes = callers[-1]
                    calls = [node for node in nodes if isinstance(node, ast.Call)]
                    passed = [value for call in calls for value in _passed_as(name.id, call, frame)]
                    yield from _sources(passed, caller, callers[:-1], depth)


def _roots(node: Any) -> Iterator[ast.Name | ast.Call]:
    """The variables and getters that an expression takes a part of, or builds a path or a text from."""
    if isinstance(node, ast.Name):
        yield node
    elif isinstance(node, (ast.Attribute, ast.Subscript, ast.FormattedValue, ast.Starred)):
        yield from _roots(node.value)
    elif isinstance(node, ast.Compare):
        yield from _roots(node.comparators[0])
    elif isinstance(node, (ast.BinOp, ast.JoinedStr)):
        yield from (name for child in ast.iter_child_nodes(node) for name in _roots(child))
    elif isinstance(node, ast.Call) and syntax.last_name(node.func) in ("join", "Path", "str", "getattr", "len"):
        yield from (name for argument in node.args for name in _roots(argument))
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in ("get", "items"):
        yield from _roots(node.func.value)
    elif isinstance(node, ast.Call) and not node.args and not node.keywords:
        yield node


def _assigned(name: ast.Name) -> list[Any]:
    """What the function last assigned to it, further up."""
    function = syntax.enclosing(name, syntax.FUNCTIONS)
    stores = [
        node
        for node in (ast.walk(function) if function else ())
        if isinstance(node, ast.Name) and node.id == name.id and isinstance(node.ctx, ast.Store)
        if node.lineno < name.lineno
    ]
    last: Any = max(stores, key=lambda node: node.lineno, default=None)
    return [getattr(last.parent, "value", None)] if last else []


def _passed_as(parameter: str, call: ast.Call, callee: FrameType) -> list[Any]:
    parameters = callee.f_code.co_varnames[: callee.f_code.co_argcount]
    by_position = zip(parameters[1:] if parameters[:1] in (("self",), ("cls",)) else parameters, call.args)
    by_name = ((keyword.arg, keyword.value) for keyword in call.keywords)
    return [value for name, value in (*by_position, *by_name) if name == parameter]


def _differences(access: Access, comparison: Comparison) -> Iterator[Difference]:
    """Those that the worker has not overwritten."""
    found = [(comparison.at_item(*hop), hop.value) for hop in access.hops]
    if access.use is not accesses.Use.PASS_ON and (length := comparison.at(access.value, values.LENGTH)):
        found.append((length, len(access.value)))
    for difference, value in found:
        if difference and (value is ABSENT or comparison.is_unchanged(difference, value)):
            yield difference


def _accounts_for(difference: Difference, error: BaseException, is_raised: bool) -> bool:
    """Whether the error is what the worker's value would lead to."""
    ours = difference.ours
    if ours is ABSENT or difference.path[-1] == values.LENGTH:
        is_empty = ours is ABSENT or not ours
        return is_raised or isinstance(error, (NameError, AttributeError, LookupError, TypeError)) or is_empty
    if ours is None:
        return is_raised or "None" in str(error)
    if type(ours) in (bool, int, float) or (type(ours) is str and not ours):
        return not ours and (is_raised or isinstance(error, (ZeroDivisionError, OSError)))
    text = ours if type(ours) is str else str(ours) if type(ours).__module__.startswith("pathlib") else None
    text = text or (difference.our_label or ("", "", None))[2]
    shown = f"{error} {getattr(error, 'filename', '')}"
    return type(text) is str and re.search(rf"(?<!\w){re.escape(text)}(?!\w)", shown) is not None
