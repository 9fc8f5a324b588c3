"""Reads the cause out of an error that was raised as a worker started, or as a process unpickled a message."""

from __future__ import annotations

import contextlib
import re
import signal
import sys

from . import places
from .records import Problem

_UNPICKLERS = {"multiprocessing.spawn._main", "multiprocessing.queues.get", "multiprocessing.connection.recv"}
_MISSING_FROM_MODULE = (
    r"Can't get attribute '(?P<name>[\w.]+)' on <module '(?P<module>[\w.]+)'",
    r"module '(?P<module>[\w.]+)' has no attribute '(?P<name>\w+)'",
)
SET_IT_FIRST = "call it once, before any lock, queue, value or process is made, also by an import; or use `get_context`"
_REBUILD_HINT = "give its class a __reduce__ that returns the class and the arguments to make the value again"


def chain(error: BaseException | None) -> list[BaseException]:
    errors: list[BaseException] = []
    while error is not None and not any(error is earlier for earlier in errors):
        errors.append(error)
        error = error.__cause__ or error.__context__
    return errors


def start_method_clash(error: BaseException, hint: str = "") -> list[Problem]:
    stack = places.stack_of(error)
    if stack and places.name_of(stack[0][0]) == "multiprocessing.context.set_start_method":
        text = "set_start_method is called when the start method is already fixed"
        return [Problem("SPN103", text, places.cite_stack("called", stack), hint)]
    return []


def import_failure(error: BaseException) -> list[Problem]:
    """Why a new worker could not import the program's modules."""
    for link in chain(error):
        stack = places.stack_of(link)
        names = [places.name_of(frame) for frame, _ in stack]
        if "multiprocessing.spawn._check_not_importing_main" in names:
            is_loader = any(re.search(r"data_?loader", name) for name in names if not name.endswith("<module>"))
            text = "this is not under a main guard, so each worker starts workers of its own as it imports the program"
            return [Problem("SPN101" if is_loader else "SPN102", text, _cite_import(stack, "started"))]
        if problems := start_method_clash(link):
            return problems
    stack = places.stack_of(error)
    handlers = [getattr(signal.getsignal(number), "__code__", None) for number in signal.valid_signals()]
    was_signalled = isinstance(error, KeyboardInterrupt) or any(frame.f_code in handlers for frame, _ in stack)
    if was_signalled or not any(frame.f_code.co_name == "<module>" for frame, _ in stack):
        return []
    outcome = "exits" if isinstance(error, SystemExit) else f"raises {summary(error)}"
    text = f"each worker runs the program's top-level code again, and there it {outcome}"
    return [Problem("SPN104", text, _cite_import(stack, "raised"))]


def _cite_import(stack: places.Stack, verb: str) -> list[str]:
    """The top-level statement, which is what needs the guard, then the line that it leads to."""
    top_level = [entry for entry in stack if entry[0].f_code.co_name == "<module>"]
    statement = places.cite_stack("runs on import", top_level)[:1]
    innermost = places.cite_stack(verb, stack)[:1]
    is_same = statement and statement[0].partition(" at ")[2] == innermost[0].partition(" at ")[2]
    return statement if is_same else statement + innermost


def unpickling_failure(error: BaseException, files: dict[str, str]) -> list[Problem]:
    """`files` are those of the parent's modules."""
    stack = places.stack_of(error)
    if not any(places.name_of(frame) in _UNPICKLERS for frame, _ in stack):
        return []
    if trapped := [entry for entry in stack if entry[0].f_code.co_name == "__getattr__"]:
        code = trapped[-1][0].f_code
        name = getattr(code, "co_qualname", code.co_name)  # From Python 3.11.
        return [_trap(name, error, places.cite_stack("raised", trapped[-1:]))]
    if places.name_of(stack[0][0]) not in _UNPICKLERS:
        return []
    if isinstance(error, ModuleNotFoundError) and error.name:
        file = next((file for name, file in files.items() if f"{name}.".startswith(f"{error.name}.")), "")
        text = f"the worker cannot import {error.name}, the name under which the parent loaded a module"
        hint = "put its folder on sys.path, and import it under the name of its file"
        return [Problem("SPN205", text, [f"loaded from {file}:1"] if file else [], hint)]
    if isinstance(error, AttributeError):
        return _missing_name(error, files)
    if called := re.match(r"([\w.]+)\.(__new__|__init__)\(\) (missing|takes)", str(error)):
        text = f"pickle rebuilds a {called[1]} by calling its {called[2]}, but not with the arguments that it needs"
        cited = (places.cite_binding("defined", file, f"{called[1]}.{called[2]}") for file in files.values())
        return [Problem("SPN305", text, next(filter(None, cited), []), _REBUILD_HINT)]
    return [
        _trap(f"{kind.__qualname__}.__getattr__", error, places.cite_member("defined", kind, "__getattr__"))
        for kind in _classes_that_fail_with(error)
    ]


def _missing_name(error: AttributeError, files: dict[str, str]) -> list[Problem]:
    for pattern in _MISSING_FROM_MODULE:
        if found := re.match(pattern, str(error)):
            name, module = found["name"], places.as_in_parent(found["module"])
            file = files.get(module, "")
            text = f"the worker cannot find {name} in {module}, because only the parent ran its definition"
            hint = ""
            if file.endswith("__main__.py"):
                text += ": workers never run a package's __main__.py"
                hint = "move the definition into another module of the package, and import it from there"
            return [Problem("SPN204", text, places.cite_binding("defined", file, name), hint)]
    if sys.version_info < (3, 10) or not error.name:
        return []
    kind = error.obj if isinstance(error.obj, type) else type(error.obj)
    text = f"a method is sent by its own name, {error.name}, which {kind.__qualname__} does not store it under"
    hint = f"rename it to {error.name[1:]}, with one underscore" if error.name.startswith("__") else ""
    return [Problem("SPN205", text, places.cite_member("defined", kind, error.name), hint)]


def _trap(name: str, error: BaseException, cited: list[str]) -> Problem:
    outcome = "recurses" if isinstance(error, RecursionError) else f"causes {summary(error)}"
    return Problem("SPN304", f"{name} {outcome} when pickle asks the still empty object for __setstate__", cited)


def _classes_that_fail_with(error: BaseException) -> list[type]:
    """A `__getattr__` that is `dict.get`, or merely returns None, leaves no frame: put pickle's question again."""
    if not re.search(r"__setstate__|not callable", str(error)):
        return []
    modules = [module for name, module in sys.modules.copy().items() if places.is_users(places.file_of(name))]
    members = [member for module in modules for member in places.attributes(module).values()]
    failing = {}
    for kind in members:
        if issubclass(type(kind), type) and "__getattr__" in vars(kind) and not hasattr(kind, "__setstate__"):
            try:
                with contextlib.suppress(AttributeError):
                    kind.__new__(kind).__setstate__({})
            except Exception as again:
                failing[kind] = summary(again)
    return [kind for kind, outcome in failing.items() if outcome == summary(error)]


def other_start_failure(error: BaseException) -> list[Problem]:
    """Any other error between the imports and the worker's target."""
    stack = places.stack_of(error)
    names = [places.name_of(frame) for frame, _ in stack]
    is_parent_gone = isinstance(error, EOFError) or "truncated" in str(error)
    if is_parent_gone or not isinstance(error, Exception) or "multiprocessing.spawn.prepare" in names:
        return []
    if isinstance(error, FileNotFoundError) and names[0] == "multiprocessing.synchronize.__setstate__":
        text = "the parent ended, or dropped a lock, event or queue, before the worker could open that"
        return [Problem("", text, [], "join() the worker, and keep a reference to what it was sent until then")]
    text = f"the worker cannot rebuild a value that it was sent ({summary(error)})"
    return [Problem("SPN305", text, places.cite_stack("raised", stack), _REBUILD_HINT)]


def summary(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".strip().splitlines()[0]
