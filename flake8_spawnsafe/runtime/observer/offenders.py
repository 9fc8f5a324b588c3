"""Finds every part of an object that cannot be pickled, by taking it apart as pickle does."""

from __future__ import annotations

import collections
import contextlib
import io
import pickle
import re
import sys
from collections.abc import Iterator, Mapping
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from . import places
from .records import Problem

_ATOMS = frozenset({type(None), bool, int, float, str, bytes, bytearray})
# These pickle well, but each time by lending out a descriptor or shared memory that nobody would collect.
_LENT = frozenset({"Connection", "PipeConnection", "socket", "TypedStorage", "UntypedStorage"})
# Types that hold what the user puts in them. The insides of any other library's are not the user's to mend.
_HOLDERS = re.compile(
    r"(builtins|collections|functools|itertools|operator|types|torch\.utils\.data)\.|argparse\.Namespace"
    r"|.*\.(Compose|Sequential|ModuleList|ModuleDict|AttributeDict|EasyDict|Munch)$"
)
_LIBRARY_HINT = "build it in the worker, on first use or with initializer=, and send only what is needed to build it"
_HINTS_BY_ERROR = {
    "created in a fork context": "make it with the same context as the process",
    "not the same object": "its name stands for something else, such as a decorator's result: give that another name",
}
_HANDLE_PACKAGES = frozenset(
    {"_csv", "_dbm", "_gdbm", "h5py", "mmap", "netCDF4", "psycopg2", "pysam", "rasterio", "sqlite3", "tables"}
)
_ALIKE_SHOWN = 10


class _Part(NamedTuple):
    value: Any
    step: str = ""
    parent: _Part | None = None

    def lineage(self) -> list[_Part]:
        parts = [self]
        while parent := parts[-1].parent:
            parts.append(parent)
        return parts[::-1]


def find(root: object, pickler: pickle.Pickler, names: Mapping[str, str]) -> list[Problem]:
    """`names` says how to spell the start of a path: the longest key that fits gives way to its value."""
    problems: dict[int, Problem] = {}
    alike: collections.Counter[tuple[str, ...]] = collections.Counter()
    failing = [(part, _as_the_user_knows_it(part), error) for part, error in _failing_parts(root, pickler)]
    wholes = {id(shown.value) for part, shown, _ in failing if shown is not part}
    for part, shown, error in failing:
        if id(shown.value) in problems or any(id(holder.value) in wholes for holder in shown.lineage()[:-1]):
            continue
        path = "".join(ancestor.step for ancestor in shown.lineage())
        start = max(filter(path.startswith, names), key=len)
        code, what = _classify(shown, part.value, error)
        is_whole = _is_installed(type(shown.value)) or (shown is not part and places.is_users_class(type(shown.value)))
        hint = _LIBRARY_HINT if code == "SPN303" and is_whole else ""
        hint = next((known for words, known in _HINTS_BY_ERROR.items() if words in str(error)), hint)
        problem = Problem(code, f"{names[start]}{path[len(start) :]} is {what}", _cite(shown), hint)
        kind = (re.sub(r"\[.*?\]", "[...]", problem.text), *problem.places)
        alike[kind] += 1
        if alike[kind] <= _ALIKE_SHOWN:
            problems[id(shown.value)] = problem
        elif alike[kind] == _ALIKE_SHOWN + 1:
            problems[id(shown.value)] = problem._replace(text=f"{kind[0]}, at further indexes too")
    return list(problems.values())


def _failing_parts(root: object, pickler: pickle.Pickler) -> Iterator[tuple[_Part, Exception]]:
    """Breadth first, so that a value that is held twice gets its shorter path."""
    seen = {id(root): root}
    pending = collections.deque([_Part(root)])
    while pending:
        part = pending.popleft()
        try:
            for step, value in _contents(part.value, pickler):
                if type(value) not in _ATOMS and id(value) not in seen:
                    seen[id(value)] = value
                    pending.append(_Part(value, step, part))
        except Exception as error:
            yield part, error


def _contents(value: Any, pickler: pickle.Pickler) -> Iterator[tuple[str, object]]:
    kind = type(value)
    if kind is dict:
        yield from _items(value.copy().items())
    elif kind in (list, tuple, set, frozenset):
        yield from ((f"[{index}]", item) for index, item in enumerate(value) if type(item) not in _ATOMS)
    elif kind in pickler.dispatch_table:
        if kind.__name__ not in _LENT:
            yield from _reduced_contents(value, pickler.dispatch_table[kind](value))
    elif issubclass(kind, (FunctionType, type)):
        pickle.dumps(value)
    else:
        yield from _reduced_contents(value, value.__reduce_ex__(pickle.DEFAULT_PROTOCOL))


def _items(items: Any) -> Iterator[tuple[str, object]]:
    for key, item in items:
        yield ".keys()", key
        yield f"[{key!r}]" if type(key) in _ATOMS else "[...]", item


def _reduced_contents(value: Any, reduced: Any) -> Iterator[tuple[str, object]]:
    if isinstance(reduced, str):
        pickle.dumps(value)
        return
    padded: list[Any] = [*reduced, None, None, None]
    rebuild, arguments, state, elements, items = padded[:5]
    steps = _steps_by_identity(value)
    for piece in (rebuild, *arguments):
        yield steps.get(id(piece), ""), piece
    for piece in state if type(state) is tuple else (state,):
        if type(piece) is dict and id(piece) not in steps and all(type(name) is str for name in piece):
            yield from ((f".{name}", attribute) for name, attribute in piece.copy().items())
        else:
            yield steps.get(id(piece), ""), piece
    yield from ((f"[{index}]", element) for index, element in enumerate(elements or ()))
    yield from _items(items or ())


def _steps_by_identity(value: Any) -> dict[int, str]:
    """Names for what `__reduce__` passes by position: the arguments of a partial, the fields of a named tuple."""
    steps = {id(held): f".{name}" for name, held in places.attributes(value).items() if str(name)[:2] != "__"}
    for base in type(value).__mro__:
        for name, descriptor in vars(base).items():
            # Only storage: a property would run the user's code.
            if type(descriptor).__name__ in ("member_descriptor", "_tuplegetter") and name != "__dict__":
                with contextlib.suppress(AttributeError):  # An empty slot.
                    steps.setdefault(id(descriptor.__get__(value)), f".{name}")
    return steps


def _as_the_user_knows_it(part: _Part) -> _Part:
    """`os.environ` rather than a function inside it, a Flask application rather than its locks."""
    if issubclass(type(part.value), (FunctionType, type)) and places.is_users(places.file_of(part.value.__module__)):
        return part
    shown = part
    for ancestor in reversed(part.lineage()):
        kind = type(ancestor.value)
        is_envelope = not ancestor.parent and (not _is_installed(kind) or hasattr(kind, "_bootstrap"))
        if places.is_users_class(kind):
            is_attribute = shown.parent is ancestor
            return ancestor if is_attribute and _is_stored_by_a_library(kind, shown.step) else shown
        if is_envelope:
            break
        if not _HOLDERS.match(f"{kind.__module__}.{kind.__name__}"):
            shown = ancestor
    return shown


def _is_stored_by_a_library(owner: type, step: str) -> bool:
    """Whether it is an attribute that a library's base class gives to an object of the user's."""
    if hasattr(owner, "_bootstrap"):  # A process holds only what it is given.
        return False
    stored = places.cite_member("stored", owner, places.unmangled(step[1:]))
    return bool(stored) and not places.is_users(stored[0].removeprefix("stored at "))


def _is_installed(kind: type) -> bool:
    return places.is_installed(places.file_of(kind.__module__))


def _package(kind: type) -> str:
    return kind.__module__.partition(".")[0]


def _classify(part: _Part, failing: object, error: Exception) -> tuple[str, str]:
    """The code and some words for a part that is, or holds, the `failing` value."""
    value, kind = part.value, type(part.value)
    if issubclass(kind, (FunctionType, type)):
        instance = "an instance of " if part.parent and type(part.parent.value) is value else ""
        if value.__name__ == "<lambda>":
            return "SPN201", "a lambda"
        if "<locals>" not in value.__qualname__:
            return "SPN205", f"{instance}{value.__qualname__}, which pickle does not find under that name"
        if kind is FunctionType:
            return "SPN202", f"the local function {value.__qualname__}"
        return "SPN203", f"{instance}the local class {value.__qualname__}"
    if kind is ModuleType:
        return "SPN303", f"the module {value.__name__}"
    name = kind.__qualname__ if _package(kind) in ("builtins", "__main__") else f"{kind.__module__}.{kind.__qualname__}"
    # lmdb's C types claim to be built in.
    lmdb_types = [getattr(sys.modules.get("lmdb"), member, None) for member in ("Environment", "Transaction", "Cursor")]
    if kind in lmdb_types:
        return "SPN301", f"an LMDB {kind.__name__.lower()}"
    if type(failing) in lmdb_types:
        return "SPN301", f"of type {name}, which holds an LMDB {type(failing).__name__.lower()}"
    if issubclass(type(failing), io.IOBase) or _package(type(failing)) in _HANDLE_PACKAGES:
        return "SPN302", f"a handle of type {name}"
    if value is not failing or re.match(r"cannot pickle '.*' \w+$", str(error)):
        return "SPN303", f"of type {name}"
    is_trap = any(frame.f_code.co_name == "__getattr__" for frame, _ in places.stack_of(error))
    return "SPN304" if is_trap else "SPN303", f"of type {name} ({type(error).__name__}: {error})"


def _cite(part: _Part) -> list[str]:
    value = part.value
    if issubclass(type(value), (FunctionType, type)):
        cited = places.cite_definition(value)
    elif type(value).__name__ == "generator":
        cited = [f"defined at {value.gi_code.co_filename}:{value.gi_code.co_firstlineno}"]
    else:
        cited = places.cite_definition(type(value)) if places.is_users_class(type(value)) else []
    if cited and places.is_users(cited[0].removeprefix("defined at ")):
        return cited
    # Otherwise the line to mend is where the nearest of the user's objects took it in.
    for held in reversed(part.lineage()):
        if held.parent and held.step.startswith("."):
            stored = places.cite_member("stored", type(held.parent.value), places.unmangled(held.step[1:]))
            if stored and places.is_users(stored[0].removeprefix("stored at ")):
                return cited + stored
    return cited
