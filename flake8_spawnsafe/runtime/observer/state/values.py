"""Describes a live value so that another process can tell whether it has the same. Runs none of the user's code."""

from __future__ import annotations

import builtins
import collections
import contextlib
import functools
import itertools
import re
import sys
from collections.abc import Iterator
from types import FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

from .. import places

Step = tuple[str, Any]
"""From a value to one of its parts: `(".", "name")`, `("[", key)`, or `LENGTH`."""
Label = tuple[str, str, Any]
"""One of the kinds below, the name of the type, and whatever tells two values of that type apart."""

PLAIN = "plain"
HOLDER = "holder"
"""A container, or a function, class or object of the user's. It is compared part by part."""
SHARED = "shared"
"""A lock, queue or block of memory that processes are meant to have in common."""
WHOLE = "whole"
"""An array, or a library's object. It is compared as one value."""

LENGTH: Step = ("len", None)
CACHED_RESULT: Step = ("()", None)
ABSENT: Any = object()

MAPPINGS = (dict, getattr(builtins, "frozendict", dict))
CONTAINERS = (*MAPPINGS, list, tuple, set, frozenset, collections.deque)
_KEYS = (type(None), bool, int, float, str, bytes)
_TOLD_BY_REPR = (range, getattr(builtins, "sentinel", range))
_PLAIN_MODULES = ("datetime", "decimal", "fractions", "pathlib", "re", "uuid")
_NAMESPACES = ("Namespace", "SimpleNamespace", "UserDict", "UserList", "ChainMap", "partial", "_lru_cache_wrapper")
_SHARED_MODULES = ("synchronize", "queues", "sharedctypes", "shared_memory", "connection", "managers")
_TEMPORARY = ("TemporaryDirectory", "_TemporaryFileWrapper")
_LONGEST_TEXT = 500
_BYTES_DIGESTED = 1 << 16
_PARTS_DIGESTED = 5_000


def is_a(value: object, kinds: type | tuple[type, ...]) -> bool:
    """Unlike `isinstance`, it wakes no proxy."""
    return issubclass(type(value), kinds)


def label(value: Any, is_thorough: bool) -> Label:
    """Only a thorough label looks into arrays and libraries' objects."""
    kind = type(value)
    name = f"{places.as_in_parent(str(kind.__module__))}.{kind.__qualname__}"
    if (plain := _plain(value)) is not ABSENT:
        return PLAIN, name, plain
    if is_a(value, (FunctionType, MethodType, type, ModuleType)):
        return HOLDER if is_users_definition(value) else PLAIN, "definition", _definition(value)
    if _is_shared(value):
        return SHARED, name, None
    if is_a(value, CONTAINERS) or kind.__name__ in _NAMESPACES or places.is_users_class(kind):
        return HOLDER, name, None
    if kind.__module__ == "logging":  # Any logger is as good as another: `log_setup` follows where records go.
        return PLAIN, "logger", None
    return WHOLE, name, _digests(value) if is_thorough else (0, 0)


def _plain(value: Any) -> object:
    kind: Any = type(value)
    if kind is str:
        text = places.as_in_parent(value) if len(value) <= _LONGEST_TEXT else value
        return text if len(text) <= _LONGEST_TEXT else (len(text), _digest(text.encode(errors="replace")))
    if kind in (bytes, bytearray):
        return len(value), _digest(value)
    if kind is float and value != value:
        return "nan"
    if kind in (*_KEYS, complex):
        return value
    if is_a(kind, sys.modules["enum"].EnumMeta):
        return places.attributes(value).get("_name_")
    if kind is re.Pattern:  # Often joined from a set, whose order differs from one process to the next.
        return _digest(ascii((value.flags, sorted(re.findall(r"\w+|\W", str(value.pattern))))).encode())
    if kind in _TOLD_BY_REPR or str(kind.__module__).partition(".")[0] in _PLAIN_MODULES:
        return repr(value) if kind.__repr__ is not object.__repr__ else None
    return places.attributes(value).get("name") if kind.__name__ in _TEMPORARY else ABSENT


def _definition(value: Any) -> str:
    if is_a(value, MethodType):
        return _definition(value.__func__) if is_a(value.__func__, FunctionType) else ""
    if is_a(value, ModuleType):
        return places.as_in_parent(places.attributes(value).get("__name__", ""))
    # By its code, since `functools.wraps` gives a wrapper the name of what it wraps.
    where = f"{value.__code__.co_name}:{value.__code__.co_firstlineno}" if is_a(value, FunctionType) else ""
    return f"{places.as_in_parent(str(value.__module__))}.{value.__qualname__} {where}"


def is_users_definition(value: Any) -> bool:
    if is_a(value, type):
        return places.is_users_class(value)
    return is_a(value, FunctionType) and places.is_users(value.__code__.co_filename)


def is_patch(value: Any) -> bool:
    """Whether it is the user's code, or a mock, where a library's would be expected."""
    if is_a(value, FunctionType):
        return is_users_definition(value) or "mock" in value.__dict__
    return type(value).__module__ == "unittest.mock" or (is_a(value, type) and places.is_users_class(value))


def _is_shared(value: Any) -> bool:
    for base in type(value).__mro__:
        package, _, module = str(base.__module__).partition(".")
        if package == "multiprocessing" and module in _SHARED_MODULES and "Manager" not in base.__name__:
            return True
        if package == "_ctypes":
            return "_wrapper" in places.attributes(value)
    if _is_of(value, "numpy", "ndarray"):
        return value.base is not None and _is_shared(value.base.obj if is_a(value.base, memoryview) else value.base)
    return _is_of(value, "torch", "Tensor") and value.device.type == "cpu" and value.is_shared()


def _is_of(value: object, module_name: str, class_name: str) -> bool:
    kind = places.attributes(sys.modules[module_name]).get(class_name) if module_name in sys.modules else None
    return kind is not None and is_a(value, kind)


def _digest(content: Any, so_far: int = 0) -> int:
    import zlib

    return zlib.crc32(content[-_BYTES_DIGESTED:], zlib.crc32(content[:_BYTES_DIGESTED], so_far))


def _digests(root: object) -> tuple[int, int]:
    """Of the arrays in a library's object, and of all else that is plain in it."""
    arrays = others = 0
    pending, seen = [root], {id(root)}
    for value in itertools.islice(pending, _PARTS_DIGESTED):
        if (plain := _plain(value)) is not ABSENT:
            others = _digest(ascii(plain).encode(), others)
        elif _is_of(value, "numpy", "ndarray") or _is_of(value, "torch", "Tensor") or _is_of(value, "array", "array"):
            with contextlib.suppress(TypeError, ValueError, RuntimeError):  # On a GPU, sparse, or not of numbers.
                arrays = _digest(_sample(value), arrays)
        elif not is_a(value, (FunctionType, MethodType, type, ModuleType)) and type(value).__module__ != "logging":
            fresh = [held for held in _insides(value) if type(held) in _KEYS or id(held) not in seen]
            seen.update(map(id, fresh))
            pending += fresh
    return arrays, others


def _sample(array: Any) -> bytes:
    """Its shape, and elements from all over it."""
    if _is_of(array, "torch", "Tensor"):
        # Of a copy, since `numpy()` would forbid resizing the tensor itself.
        return _sample(array.detach().reshape(-1)[:: max(1, array.numel() // _PARTS_DIGESTED)].clone().numpy())
    if not _is_of(array, "numpy", "ndarray"):
        return bytes(array[:: max(1, len(array) // _PARTS_DIGESTED)])
    elements = array.flat[:: max(1, array.size // _PARTS_DIGESTED)]
    content = ascii(list(map(_plain_or_none, elements))).encode() if array.dtype.hasobject else elements.tobytes()
    return bytes(str(array.shape).encode() + content)


def _plain_or_none(value: object) -> object:
    return None if (plain := _plain(value)) is ABSENT else plain


def _insides(value: Any) -> list[object]:
    if _is_of(value, "random", "Random"):
        return [hash(value.getstate()[1])]
    if _is_of(value, "_contextvars", "ContextVar"):
        return [value.get(None)]
    if _is_of(value, "numpy.random", "Generator"):
        return [ascii(value.bit_generator.state)]
    if _is_of(value, "pandas", "DataFrame") or _is_of(value, "pandas", "Series"):
        return [value.shape, value.iloc[:: max(1, len(value) // 100)].to_numpy()]
    if is_a(value, (set, frozenset)):  # In no order that two processes share.
        return [len(value)]
    held = itertools.islice(parts(value), _PARTS_DIGESTED)
    return [piece for (_, key), part in held for piece in (key, part)]


def parts(value: Any) -> Iterator[tuple[Step, object]]:
    """A container's length comes first, so that it is there even if only the first parts are taken."""
    container = container_type(value)
    if container:
        yield LENGTH, container.__len__(value)
    for name, member in places.attributes(value).items():
        if type(name) is str and not name.startswith(("__", "_abc_")):
            yield (".", name), member
    yield from _hidden_parts(value)
    if container in MAPPINGS:
        yield from ((step, item) for key, item in container.items(value) if (step := item_step(key)))
    elif container in (set, frozenset):
        yield from ((step, True) for key in container.__iter__(value) if (step := item_step(key)))
    elif container:
        yield from ((("[", index), item) for index, item in enumerate(container.__iter__(value)))


def _hidden_parts(value: Any) -> Iterator[tuple[Step, object]]:
    if is_a(value, FunctionType):
        for name, cell in zip(value.__code__.co_freevars, value.__closure__ or ()):
            with contextlib.suppress(ValueError):  # An empty cell.
                yield ("closure", name), cell.cell_contents
    elif is_a(value, functools._lru_cache_wrapper):
        if (result := cached_result(value)) is not ABSENT:
            yield CACHED_RESULT, result
    elif not is_a(value, type):
        for name, slot in _slots(type(value)):  # type: ignore[arg-type]
            with contextlib.suppress(AttributeError):  # An empty slot.
                yield (".", name), slot.__get__(value)


@functools.lru_cache(maxsize=1_000)
def _slots(kind: type) -> list[tuple[str, Any]]:
    members = (member for base in kind.__mro__ for member in vars(base).items())
    return [(name, slot) for name, slot in members if type(slot) is MemberDescriptorType and name[:2] != "__"]


def cached_result(getter: Any) -> object:
    """What a cached function with no parameters has returned. Calling it then runs nothing."""
    code = getattr(getter.__wrapped__, "__code__", None)
    takes_nothing = code and not code.co_argcount and not code.co_kwonlyargcount and not code.co_flags & 0x0C
    return getter() if takes_nothing and getter.cache_info().currsize else ABSENT


def part(value: Any, step: Step) -> Any:
    """`ABSENT` if there is none."""
    how, key = step
    container = container_type(value)
    if how == "[" and container in MAPPINGS:
        return container.get(value, key, ABSENT)
    if how == "[" and container in (set, frozenset):
        return container.__contains__(value, key) or ABSENT
    if how == "[":
        is_index = container and type(key) is int and 0 <= key < container.__len__(value)
        return container.__getitem__(value, key) if is_index else ABSENT
    if how == ".":
        members = namespace(value)
        return members[key] if key in members else dict(_hidden_parts(value)).get(step, ABSENT)
    return next((held for known, held in parts(value) if known == step), ABSENT)


def namespace(value: object) -> Any:
    """Its very `__dict__`, if it has one."""
    try:
        return object.__getattribute__(value, "__dict__")
    except AttributeError:
        return ()


def item_step(key: Any) -> Step | None:
    """None if another process could not recognise the key."""
    if type(key) in _KEYS or (type(key) is tuple and all(type(piece) in _KEYS for piece in key)):
        return "[", key
    named = label(key, is_thorough=False)
    return ("named", named) if named[0] == PLAIN or named[1] == "definition" else None


def container_type(value: object) -> Any:
    """The built-in type whose methods reach its items, whatever a subclass overrides."""
    return next(kind for kind in CONTAINERS if is_a(value, kind)) if is_a(value, CONTAINERS) else None
