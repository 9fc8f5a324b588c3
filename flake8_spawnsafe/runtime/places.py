"""Finds the user's lines: on a stack, and in source files."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Iterable, Iterator
from types import FrameType, FunctionType
from typing import Any

Stack = list[tuple[FrameType, int]]
"""Frames and their lines, innermost first."""

_NOT_THE_PROGRAM = ("<", os.path.dirname(os.__file__) + os.sep, os.path.dirname(__file__) + os.sep)
_CALLERS_SHOWN = 3


@functools.cache
def is_installed(file: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(file.split(os.sep))


def is_users(file: str) -> bool:
    return bool(file) and not file.startswith(_NOT_THE_PROGRAM) and not is_installed(file)


def attributes(value: object) -> dict[str, Any]:
    """Like `vars`, but wakes no proxy or lazy module."""
    try:
        return dict(object.__getattribute__(value, "__dict__"))
    except AttributeError:
        return {}


def file_of(module_name: str) -> str:
    return str(attributes(sys.modules.get(module_name)).get("__file__") or "")


def name_of(frame: FrameType) -> str:
    return f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}"


def current_stack() -> Stack:
    """Without the caller, whose variables would else form a cycle that keeps the program's frames alive."""
    stack = []
    frame: FrameType | None = sys._getframe(2)
    while frame:
        stack.append((frame, frame.f_lineno))
        frame = frame.f_back
    return stack


def stack_of(error: BaseException) -> Stack:
    stack = []
    entry = error.__traceback__
    while entry:
        stack.append((entry.tb_frame, entry.tb_lineno))
        entry = entry.tb_next
    return stack[::-1]


def users_frames(stack: Stack) -> Stack:
    return [entry for entry in stack if is_users(entry[0].f_code.co_filename)]


def cite_stack(verb: str, stack: Stack) -> list[str]:
    """The user's innermost lines or, if the whole program is installed, those outside the standard library."""
    frames = users_frames(stack) or [entry for entry in stack if is_installed(entry[0].f_code.co_filename)]
    lines = dict.fromkeys(f"{frame.f_code.co_filename}:{line}" for frame, line in frames[:_CALLERS_SHOWN])
    return [f"{'called from' if depth else verb + ' at'} {line}" for depth, line in enumerate(lines)]


def cite_definition(value: FunctionType | type) -> list[str]:
    if isinstance(value, type):
        return cite_binding("defined", file_of(value.__module__), value.__qualname__)
    file = value.__code__.co_filename
    return [] if file.startswith("<") else [f"defined at {file}:{value.__code__.co_firstlineno}"]


def cite_member(verb: str, owner: type, name: str) -> list[str]:
    """Where a class or one of its bases defines `name`, or sets it on an instance."""
    found = (cite_binding(verb, file_of(base.__module__), f"{base.__qualname__}.{name}") for base in owner.__mro__)
    return next(filter(None, found), [])


def cite_binding(verb: str, file: str, qualified_name: str) -> list[str]:
    """The first line of a file that gives the name something other than None."""
    return [f"{verb} at {file}:{line}" for name, line in _bindings(file) if name == qualified_name][:1]


@functools.cache
def _bindings(file: str) -> list[tuple[str, int]]:
    import ast

    def visit(nodes: Iterable[ast.AST], scope: str, owner: str, shared: list[str]) -> Iterator[tuple[str, int]]:
        for node in nodes:
            match node:
                case ast.ClassDef(name=name):
                    yield scope + name, node.lineno
                    yield from visit(node.body, f"{scope}{name}.", f"{scope}{name}.", [])
                case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                    yield ("" if name in shared else scope) + name, node.lineno
                    yield from visit(node.body, f"{scope}{name}.<locals>.", owner, [])
                case ast.Global(names=names):
                    shared += names
                case ast.Assign(value=ast.Constant(value=None)) | ast.AnnAssign(value=None | ast.Constant(value=None)):
                    pass
                case ast.Name(id=name, ctx=ast.Store()) | ast.alias(asname=str(name)) | ast.alias(name=name):
                    yield ("" if name in shared else scope) + name, node.lineno
                case ast.Attribute(value=ast.Name(id=base), attr=name, ctx=ast.Store()):
                    yield (owner if base in ("self", "cls") else f"{base}.") + name, node.lineno
                case _:
                    yield from visit(ast.iter_child_nodes(node), scope, owner, shared)

    try:
        with open(file, "rb") as source:
            return list(visit(ast.parse(source.read()).body, "", "", []))
    except (OSError, SyntaxError, ValueError):  # An extension module, or no file at all.
        return []
