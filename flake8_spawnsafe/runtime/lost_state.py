"""Tells whether a worker's error comes from a global that is not what it was in the parent."""

from __future__ import annotations

import itertools
import re
import sys
from collections.abc import Iterator
from types import FrameType, ModuleType
from typing import Any

from . import places
from .records import Problem

Outline = dict[tuple[str, ...], object]
"""A global's plain parts by their steps, such as `("CONFIG", "['model']", ".depth")`."""
Snapshot = dict[str, tuple[str, dict[str, Outline]]]
"""For each of the user's modules, its file and the outline of each global."""

# Outlines are made at each start of a worker, so they must be cheap.
_DEPTH = 2
_WIDTH = 100
_TEXT_LENGTH = 500
_SOMETHING = ...
_PLAIN_CLASSES = ("Namespace", "SimpleNamespace", "TemporaryDirectory", "_TemporaryFileWrapper")


def snapshot() -> Snapshot:
    modules = {}
    for module_name, module in sys.modules.copy().items():
        if module_name != "__mp_main__" and places.is_users(file := places.file_of(module_name)):
            members = places.attributes(module).items()
            modules[module_name] = file, {name: _outline(name, value) for name, value in members if name[:2] != "__"}
    return modules


def _outline(name: str, value: object) -> Outline:
    return dict(_plain_parts((name,), value))


def _plain_parts(steps: tuple[str, ...], value: Any) -> Iterator[tuple[tuple[str, ...], object]]:
    """Runs none of the user's code."""
    kind = type(value)
    if value is None or kind in (bool, int, float):
        yield steps, value
    elif kind is str or kind.__module__ in ("pathlib", "pathlib._local"):
        yield steps, str(value)[:_TEXT_LENGTH]
    elif kind in (list, tuple, set):
        yield steps, len(value)
    else:
        yield steps, _SOMETHING
        if len(steps) > _DEPTH or issubclass(kind, ModuleType):
            return
        parts = {}
        if issubclass(kind, dict):
            items = list(itertools.islice(dict.items(value), _WIDTH))
            parts = {f"[{key!r}]": item for key, item in items if type(key) in (str, int)}
        owner = value if issubclass(kind, type) else kind
        if owner.__name__ in _PLAIN_CLASSES or places.is_users(places.file_of(owner.__module__)):
            members = itertools.islice(places.attributes(value).items(), _WIDTH)
            parts |= {f".{name}": member for name, member in members if name[:2] != "__"}
        for step, part in parts.items():
            yield from _plain_parts((*steps, step), part)


def find(error: BaseException, in_parent: Snapshot, at_start: Snapshot) -> list[Problem]:
    """A difference is blamed only if the worker's failing code reads it and the error points at it."""
    import linecache

    stack = places.users_frames(places.stack_of(error))
    for frame, line in stack:
        file, is_innermost = frame.f_code.co_filename, frame is stack[0][0]
        # The line before holds the test that a `raise` belongs to.
        failing_code = linecache.getline(file, line - 1) + linecache.getline(file, line) if is_innermost else ""
        for module_name, namespace, name in _globals_read(frame):
            module_file, outlines = in_parent.get(module_name, ("", {}))
            now = _outline(name, namespace[name]) if name in namespace else {}
            before = at_start[module_name][1].get(name, {}) if module_name in at_start else now
            for steps, theirs in outlines.get(name, {}).items():
                ours = now.get(steps)
                is_read = all(step[1:] in frame.f_code.co_names for step in steps if step[0] == ".")
                is_lost = theirs not in (None, ours) and ours == before.get(steps)
                if is_lost and is_read and _points_at(str(error), failing_code, steps, ours):
                    cited = places.cite_stack("read", [(frame, line)])
                    return [_problem(steps, theirs, ours, cited, module_file)]
    return []


def _globals_read(frame: FrameType) -> Iterator[tuple[str, dict[str, Any], str]]:
    """Those that the function may read: its module's, those of modules that it names, and its own class."""
    names = frame.f_code.co_names
    own_class = frame.f_code.co_qualname.partition(".")[0]
    modules = [value for name in names if type(value := frame.f_globals.get(name)) is ModuleType]
    modules += [value for value in frame.f_locals.values() if type(value) is ModuleType]
    for namespace in (frame.f_globals, *map(vars, modules)):
        for name in (*names, own_class):
            yield namespace.get("__name__", "").replace("__mp_main__", "__main__"), namespace, name


def _points_at(message: str, failing_code: str, steps: tuple[str, ...], ours: object) -> bool:
    if ours:
        return isinstance(ours, str) and re.search(rf"(?<!\w){re.escape(ours)}(?!\w)", message) is not None
    last = steps[-1].strip(".[]'")
    if f"'{last}'" in message or (ours is None and "NoneType" in message):
        return True
    name = next(step for step in reversed(steps) if step[0] != "[").lstrip(".")
    return name in re.findall(r"\w+", failing_code)


def _problem(steps: tuple[str, ...], theirs: object, ours: object, cited: list[str], file: str) -> Problem:
    path = "".join(steps)
    # Random and time-stamped names have a fixed width.
    if isinstance(theirs, str) and isinstance(ours, str) and len(theirs) == len(ours):
        made = places.cite_binding("made", file, path)
        return Problem("SPN402", f"{path} differs from the parent's: each process makes its own", cited + made)
    bound = places.cite_binding("set", file, path) if ours is None else []
    return Problem("SPN401", f"{path} was set in the parent only, so the worker does not see it", cited + bound)
