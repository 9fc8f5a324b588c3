"""Guesses at whether the workers are forked."""

from __future__ import annotations

import ast

from ...index import idioms
from ...index.questions import per_node
from ...project.sources import Source
from ...syntax import dotted, find
from ..state.alternatives import varies_by_platform
from ..state.frames import Frame
from ..state.values import Const, Function, Library, PlatformChoice, Value, Values


def is_test_for_fork(bound: tuple[object, ...], frame: Frame) -> bool:
    """A comparison with Python 3.14, under a test of the platform, asks whether fork is the default."""
    return bound == (3, 14) and varies_by_platform(frame.open_tests)


def is_chosen_by_platform(value: object, frame: Frame) -> bool:
    """The name of a start method that is written after a test of the platform depends on that test."""
    return frame.platform_tested and value in idioms.START_METHODS


def is_explicit_fork(method: Value) -> bool:
    """Fork is meant for every platform unless a test of the platform chose it."""
    return isinstance(method, Const) and method.value == "fork" and method.type is not PlatformChoice


def prefer_explicit_fork(owners: Values) -> Values:
    """Of several contexts, one that may be an explicit fork speaks for all."""
    forked = tuple(o for o in owners if isinstance(o, Library) and any(map(is_explicit_fork, o.context)))
    return forked or owners


def is_for_a_missing_fork(caught: frozenset[str], tried: list[ast.stmt]) -> bool:
    """An `except ValueError` whose `try` begins by asking for fork is there for Windows, which has none."""
    calls = find(tried[0], ast.Call) if "ValueError" in caught else ()
    return any("fork" in idioms.strings_in(call.args) for call in calls)


def is_left_to_fork(function: Function) -> bool:
    """In a file that tests the start method, a function that it calls, but was not seen to, runs only under fork."""
    source, name = function.site.source, function.qualname.rpartition(".")[2]
    if not (function.module.is_main and source.tree and "get_start_method" in source.outline.word_counts):
        return False
    return not _calls_beside_a_test_of_the_start_method(source, source.tree).isdisjoint((name, f"self.{name}"))


@per_node
def _calls_beside_a_test_of_the_start_method(_source: Source, tree: ast.Module) -> set[str]:
    """All the file's callees. Empty if it sets the method: its test then only asks whether that has been done."""
    callees = {dotted(call.func) for call in find(tree, ast.Call)}
    compared = idioms.strings_in(operand for test in find(tree, ast.Compare) for operand in find(test, ast.Constant))
    sets_it = any(callee.endswith("set_start_method") for callee in callees)
    return set() if sets_it or idioms.START_METHODS.isdisjoint(compared) else callees
