"""Finds the user's lines: on a stack, and in source files."""

from __future__ import annotations

import functools
import os
import sys
from types import FrameType, FunctionType
from typing import Any

Stack = list[tuple[FrameType, int]]
"""Frames and their lines, innermost first."""

_STANDARD = (os.path.dirname(os.__file__) + os.sep, os.path.join(sys.base_prefix, "DLLs", ""))
_CONSOLE_SCRIPTS = tuple(os.path.join(sys.prefix, name, "") for name in ("bin", "Scripts"))
_NOT_THE_PROGRAM = ("<", os.path.dirname(os.path.dirname(__file__)) + os.sep, *_STANDARD, *_CONSOLE_SCRIPTS)
_CALLERS_SHOWN = 3


@functools.cache
def is_installed(file: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(file.split(os.sep))


@functools.cache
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


def is_users_class(kind: type) -> bool:
    return is_users(file_of(kind.__module__))


def as_in_parent(module_name: str) -> str:
    return module_name.replace("__mp_main__", "__main__")


def unmangled(attribute: str) -> str:
    """A private name as its class spells it."""
    owner, dunder, name = attribute.partition("__")
    return dunder + name if owner[:1] == "_" and owner[1:2].isupper() and dunder else attribute


def current_test() -> str:
    return os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" (")[0]


def name_of(frame: FrameType) -> str:
    return f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}"


def current_stack() -> Stack:
    """Without the caller, whose variables would else form a cycle that keeps the program's frames alive."""
    return stack_from(sys._getframe(2))


def stack_from(frame: FrameType | None) -> Stack:
    stack = []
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
    from . import syntax  # Not at the top: a program that works should not get `ast`.

    return [f"{verb} at {file}:{line}" for name, line in syntax.bindings(file) if name == qualified_name][:1]
