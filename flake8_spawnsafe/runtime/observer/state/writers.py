"""Searches the parent's source files for the statement that set a value. The parent itself is never traced."""

from __future__ import annotations

import ast
import functools
import sys
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from .. import places, syntax
from . import accesses, values
from .differences import Comparison, Difference
from .values import ABSENT, Step

_ANY = "*"
_PATCHERS = ("setattr", "delattr", "setitem", "delitem", "patch", "object", "dict", "multiple")
# How well a statement fits a difference.
_MAYBE, _SURELY = 1, 2


class Writer(NamedTuple):
    file: str
    node: Any
    is_sure: bool
    """Whether it names the value's owner too, and not only something with the same last name."""
    was_running: bool
    """Whether its function had got past it as the worker started, as one of many tests that set a variable has."""


class Writers(NamedTuple):
    """Of each kind, those that fit best."""

    on_import: list[Writer]
    parent_only: list[Writer]


class _Write(NamedTuple):
    words: tuple[str, ...]
    """The names and literal keys in what is written. `_ANY` stands for an unknown part."""
    node: Any
    at_most: int = _SURELY


def of_difference(difference: Difference, comparison: Comparison) -> Writers:
    words = [difference.module.rpartition(".")[2]]
    words += [_word(step) for step in difference.path if step != values.CACHED_RESULT]
    if difference.our_label and difference.our_label[0] == values.WHOLE:
        words.append(_ANY)
    root = values.part(sys.modules[difference.module], difference.path[0])
    found = Writers([], [])
    for module, file in _files_with(words, comparison, difference.module):
        # After `from channels import queue`, the line to show is the one in channels.py.
        is_home = root is not ABSENT and values.part(sys.modules.get(module), difference.path[0]) is root
        for write in _writes(file):
            is_import = module in sys.modules and _runs_on_import(write.node)
            if fit := min(_fit(write, words, module == difference.module or (is_home and is_import)), write.at_most):
                is_sure = fit == _SURELY and not (is_import and isinstance(write.node, ast.alias))
                writer = Writer(file, write.node, is_sure, _was_running(write.node, file, comparison.callers))
                (found.on_import if is_import else found.parent_only).append(writer)
    # The lines that make a singleton ran in the worker too, so any other is the likelier cause.
    shared = comparison.remade_at if difference.is_remade else set()
    others = [writer for writer in found.parent_only if (writer.file, syntax.line_of(writer.node)) not in shared]
    return Writers(_best(found.on_import), _best(others or found.parent_only))


def of_set_up(setters: tuple[str, ...], comparison: Comparison) -> list[Writer]:
    """Those that only the parent runs, and that call or assign one of these names."""
    return _best(
        [
            Writer(file, node, True, _was_running(node, file, comparison.callers))
            for _, file in _files_with(setters, comparison)
            for node in syntax.nodes_of(file)
            if syntax.last_name(node) in setters and not _runs_on_import(node)
            if getattr(node.parent, "func", None) is node or isinstance(node.ctx, ast.Store)
        ]
    )


def _files_with(words: Iterable[str], comparison: Comparison, home: str = "") -> Iterator[tuple[str, str]]:
    """Spares the parsing of the others."""
    for module, file in comparison.files.items():
        if module == home or any(word.encode(errors="replace") in syntax.content_of(file) for word in words):
            yield module, file


def _best(writers: list[Writer]) -> list[Writer]:
    top = max(((writer.is_sure, writer.was_running) for writer in writers), default=None)
    return [writer for writer in writers if (writer.is_sure, writer.was_running) == top]


def _word(step: Step) -> str:
    how, key = step
    return _ANY if how in ("named", "len") else places.unmangled(str(key))


def _fit(write: _Write, words: list[str], is_same_module: bool) -> int:
    """0 if it cannot be the one. The two may start differently, since an object has many names."""
    written = write.words
    while len(written) > 2 and written[-2:] == (_ANY, _ANY):
        written = written[:-1]
    if len(written) == 1:
        return _SURELY if is_same_module and written[0] == words[1] else 0
    if written == (_ANY, _ANY):  # Through `globals()`.
        return _MAYBE if is_same_module else 0
    fits = [0]
    known = written[:-1] if written[-1] == _ANY or (words[-1] == _ANY and written[-2] == words[-2]) else written
    for end in range(1, len(words) + 1):
        if known[-1] == words[end - 1] and (end > 1 or known != written):
            before = known[-2] if len(known) > 1 else None
            is_same_owner = before in (None, words[end - 2], "cls", "self") if end > 1 else True
            fits.append(_SURELY if is_same_owner else _MAYBE)
    if written in (("self", _ANY), ("cls", _ANY)) and is_same_module and len(words) > 2:
        fits.append(_MAYBE)
    return max(fits)


def _runs_on_import(node: Any) -> bool:
    """An object's first values count as that, wherever it is made."""
    if function := syntax.enclosing(node, syntax.FUNCTIONS):
        return function.name == "__init__" and syntax.last_name(getattr(node, "value", node)) == "self"
    while node := syntax.enclosing(node, ast.If):
        if any(syntax.last_name(part) == "__name__" for part in ast.walk(node.test)):
            return False
    return True


def _was_running(node: Any, file: str, callers: list[tuple[str, int]]) -> bool:
    scope = syntax.enclosing(node, syntax.FUNCTIONS)
    last = scope.end_lineno if scope else sys.maxsize
    return any(file == caller and syntax.line_of(node) <= line <= last for caller, line in callers)


@functools.cache
def _writes(file: str) -> list[_Write]:
    return [write for node in syntax.nodes_of(file) for write in _writes_by(node)]


def _writes_by(node: Any) -> Iterator[_Write]:
    if name := syntax.bound_name(node):
        scope = syntax.enclosing(node, (ast.ClassDef, ast.Lambda, *syntax.FUNCTIONS))
        if isinstance(scope, ast.ClassDef):
            yield _Write((scope.name, name), node)
        elif not scope or any(name in part.names for part in ast.walk(scope) if isinstance(part, ast.Global)):
            yield _Write((name,), node)
    elif isinstance(node, (ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load):
        words = _words(node)
        yield _Write(words, node)
        if len(words) > 2:  # A library's object differs as a whole, whichever part was set.
            yield from (_Write((*words[:end], _ANY), node, _MAYBE) for end in range(1, len(words) - 1))
    elif isinstance(node, ast.Call):
        yield from _writes_by_call(node)


def _writes_by_call(call: Any) -> Iterator[_Write]:
    name = syntax.last_name(call.func)
    if name in _PATCHERS and call.args:
        owner, member = call.args[0], next(iter(call.args[1:]), None)
        if isinstance(owner, ast.Constant):
            words = tuple(str(owner.value).split("."))
            yield _Write((*words, _ANY) if name in ("dict", "multiple") else words, call)
        elif name != "dict" or isinstance(call.func, ast.Attribute):
            yield _Write((*_words(owner), str(member.value) if isinstance(member, ast.Constant) else _ANY), call)
    elif isinstance(call.func, ast.Attribute) and accesses.is_setter(name):
        yield _Write((*_words(call.func.value), _ANY), call)
    for argument in (*call.args, *call.keywords):
        is_filled = getattr(argument, "arg", "") in ("namespace", "out")
        passed = argument.value if isinstance(argument, ast.keyword) else argument
        if isinstance(passed, (ast.Name, ast.Attribute)) and (is_filled or accesses.is_setter(name)):
            yield _Write((*_words(passed), _ANY), call, _SURELY if is_filled else _MAYBE)


def _words(node: Any) -> tuple[str, ...]:
    if isinstance(node, ast.Attribute):
        return _words(node.value) if node.attr == "__dict__" else (*_words(node.value), node.attr)
    if isinstance(node, ast.Subscript):
        return *_words(node.value), str(node.slice.value) if isinstance(node.slice, ast.Constant) else _ANY
    if isinstance(node, ast.Call) and syntax.last_name(node.func) != "globals":
        return _words(node.args[0] if syntax.last_name(node.func) == "vars" and node.args else node.func)
    return (str(node.value),) if isinstance(node, ast.Constant) else (getattr(node, "id", _ANY),)
