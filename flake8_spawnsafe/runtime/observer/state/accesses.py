"""Works out what an expression such as `settings.LIMITS[kind]` touches in a live frame, without running it."""

from __future__ import annotations

import ast
import collections
import enum
import functools
import re
from collections.abc import Iterator
from types import FrameType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, NamedTuple

from .. import places, syntax
from . import values
from .differences import Globals
from .values import ABSENT, Step

_LOOK_UPS = ("get", "setdefault", "pop")
_ADDERS = ("append", "appendleft", "add", "insert", "discard", "remove")
# Of a container or of a library's object, such as a configuration or a model.
_SETTER = re.compile(
    r"(clear|extend|update|merge|load|set|fit|seed|fill|parse|register|configure|init|read|from|add|eval)(_|$)"
    r"|(manual_seed|copy_|setup|initiali[sz]e|setdefault|pop|append|insert|remove)$"
)


class Use(enum.Enum):
    PASS_ON = enum.auto()
    """It goes into a variable or to the user's function, where the next access is seen by itself."""
    RETURN = enum.auto()
    HAND_OVER = enum.auto()
    """To a worker's own worker."""
    READ = enum.auto()
    READ_KEYS = enum.auto()
    READ_UNKNOWN_ITEM = enum.auto()
    ACCUMULATE = enum.auto()
    """As `+=` or `append` do, which matters only if something reads the total."""
    FILL = enum.auto()
    """Some of its contents are set."""
    STORE = enum.auto()
    """The last hop is assigned or deleted."""
    READ_THEN_STORE = enum.auto()


class Hop(NamedTuple):
    owner: object
    step: Step
    value: Any


class Access(NamedTuple):
    hops: list[Hop]
    value: Any
    """`ABSENT` also if only running code would give it."""
    node: Any
    """The whole expression."""
    use: Use


def of_name(name: ast.Name, frame: FrameType, limit: ast.AST | None = None) -> Access:
    """Follows a variable through the attributes and items that are taken from it, at most up to `limit`."""
    if is_local(name.id, frame):
        return _follow(name, [], frame.f_locals.get(name.id, ABSENT), frame, limit)
    hops = [hop_to_global(name.id, frame)]
    if hops[0].value is ABSENT:
        hops.append(Hop(Globals(frame.f_builtins), (".", name.id), frame.f_builtins.get(name.id, ABSENT)))
    return _follow(name, hops, hops[-1].value, frame, limit)


def of_result(call: ast.AST, result: object, frame: FrameType) -> Access:
    return _follow(call, [], result, frame, None)


def of_getter(call: ast.Call, frame: FrameType, limit: ast.AST | None) -> Iterator[Access]:
    """As `of_name`, if the call is of a function that only returns a global."""
    getter = peek(call.func, frame)
    if not (values.is_a(getter, FunctionType) and values.is_users_definition(getter)):
        return
    for node in syntax.on_line(getter.__code__.co_filename, getter.__code__.co_firstlineno):
        *others, last = node.body if isinstance(node, ast.FunctionDef) else [None]
        is_plain = all(isinstance(other, (ast.Global, ast.Expr)) for other in others)
        if is_plain and isinstance(last, ast.Return) and isinstance(last.value, ast.Name):
            name = last.value.id
            hop = Hop(Globals(getter.__globals__), (".", name), getter.__globals__.get(name, ABSENT))
            yield _follow(call, [hop], hop.value, frame, limit)


def hop_to_global(name: str, frame: FrameType) -> Hop:
    return Hop(Globals(frame.f_globals), (".", name), frame.f_globals.get(name, ABSENT))


def is_local(name: str, frame: FrameType) -> bool:
    code = frame.f_code
    return name in code.co_varnames or name in code.co_cellvars or name in code.co_freevars


def is_setter(method: str) -> bool:
    return _SETTER.match(method) is not None


def peek(node: Any, frame: FrameType) -> Any:
    """The value of a literal, a variable, or an attribute or item of one. Of anything else, `ABSENT`."""
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.Tuple):
        pieces = tuple(peek(piece, frame) for piece in node.elts)
        return ABSENT if any(piece is ABSENT for piece in pieces) else pieces
    root = node
    while isinstance(root, (ast.Attribute, ast.Subscript)):
        root = root.value
    if not isinstance(root, ast.Name):
        return ABSENT
    access = of_name(root, frame, limit=node)
    return access.value if access.node is node else ABSENT


def _follow(node: Any, hops: list[Hop], value: Any, frame: FrameType, limit: ast.AST | None) -> Access:
    while node is not limit and value is not ABSENT and (further := _next_hops(node, value, frame)):
        node, more = further
        hops, value = hops + more, more[-1].value
        if values.is_a(value, (property, functools.cached_property)):
            value = ABSENT
    return Access(hops, value, node, Use.PASS_ON if node is limit else _use(node, value, frame))


def _next_hops(node: Any, value: Any, frame: FrameType) -> tuple[Any, list[Hop]] | None:
    """The expression around `node` that takes a part of its value, and the places where that part is looked for."""
    parent = node.parent
    if isinstance(parent, ast.Attribute):
        call = node.parent.parent
        is_look_up = parent.attr in _LOOK_UPS and isinstance(call, ast.Call) and call.func is parent and call.args
        if is_look_up and values.is_a(value, values.MAPPINGS):
            return _item(call, value, call.args[0], frame)
        return _attribute(parent, value, _mangled(parent))
    if isinstance(parent, ast.Subscript) and parent.value is node:
        return _item(parent, value, parent.slice, frame)
    if _is_searched(node) and values.is_a(value, (*values.MAPPINGS, set, frozenset)):
        return _item(parent, value, parent.left, frame)
    if isinstance(parent, ast.Call) and parent.func is node and values.is_a(value, functools._lru_cache_wrapper):
        return parent, [Hop(value, values.CACHED_RESULT, values.cached_result(value))]
    if getattr(parent, "func", None) is node and values.is_a(value, type) and type(parent.parent) is ast.Attribute:
        # A new object has only what its class has, unless the class hands out one that it keeps.
        member = _attribute(parent.parent, value, _mangled(parent.parent))
        return member if member and member[1][-1].value is not ABSENT else None
    if isinstance(parent, ast.Call) and parent.args == [node] and syntax.last_name(parent.func) == "type":
        return parent, [Hop(value, (".", "__class__"), type(value))]
    if isinstance(parent, ast.Call) and parent.args[:1] == [node] and len(parent.args) > 1:
        if syntax.last_name(parent.func) in ("getattr", "hasattr", "setattr"):
            name = peek(parent.args[1], frame)
            return _attribute(parent, value, name) if type(name) is str else None
    return None


def _is_searched(node: Any) -> bool:
    test = node.parent
    return isinstance(test, ast.Compare) and test.comparators == [node] and isinstance(test.ops[0], (ast.In, ast.NotIn))


def _mangled(attribute: ast.Attribute) -> str:
    name, owner = attribute.attr, syntax.enclosing(attribute, ast.ClassDef)
    return f"_{owner.name.lstrip('_')}{name}" if owner and name[:2] == "__" and name[-2:] != "__" else name


def _item(node: Any, container: Any, key_node: ast.AST, frame: FrameType) -> tuple[Any, list[Hop]] | None:
    key = peek(key_node, frame)
    if key is ABSENT:
        return None
    if values.is_a(container, collections.UserDict):
        container = values.part(container, (".", "data"))
    step = values.item_step(key) if values.container_type(container) else None
    if not step or (type(key) is int and key < 0 and not values.is_a(container, values.MAPPINGS)):
        return None
    return node, [Hop(container, step, values.part(container, step))]


def _attribute(node: Any, owner: Any, name: str) -> tuple[Any, list[Hop]] | None:
    if name == "__class__":
        return node, [Hop(owner, (".", name), type(owner))]
    is_opened = values.is_a(owner, (ModuleType, type)) or values.label(owner, is_thorough=False)[0] == values.HOLDER
    if name == "__dict__" or not is_opened:
        return None
    if values.is_a(owner, tuple) and name in (fields := getattr(type(owner), "_fields", ())):
        return node, [Hop(owner, ("[", fields.index(name)), values.part(owner, ("[", fields.index(name))))]
    hops, step = [], (".", name)
    if type(shared := values.namespace(owner)) is dict:  # Objects can share one `__dict__`.
        hops.append(Hop(shared, ("[", name), shared.get(name, ABSENT)))
    for place in (*(owner.__mro__ if values.is_a(owner, type) else [owner]), *type(owner).__mro__):
        found = values.part(place, step)
        hops.append(Hop(place, step, ABSENT if type(found) is MemberDescriptorType else found))
        if found is not ABSENT:
            if values.is_a(owner, values.CONTAINERS) and place is not owner and not places.is_users_class(place):
                return None  # A method of the container, such as `items`.
            break
    if hops[-1].value is ABSENT and hasattr(type(owner), "__getattr__"):
        # Dotted dictionaries and torch's modules answer from a dictionary that they are, or that they hold.
        tables = [held for held in (owner, *places.attributes(owner).values()) if values.is_a(held, dict)]
        items = [Hop(table, ("[", name), dict.get(table, name, ABSENT)) for table in tables]
        hops += sorted(items, key=lambda hop: hop.value is not ABSENT)
    if _is_stored(node):
        hops = [hop for hop in hops if hop.owner is owner or hop.step != step]
    return node, hops


def _is_stored(node: Any) -> bool:
    if isinstance(node, ast.Call):
        return syntax.last_name(node.func) == "setattr"
    return isinstance(getattr(node, "ctx", None), (ast.Store, ast.Del))


def _use(node: Any, value: Any, frame: FrameType) -> Use:
    parent = node.parent
    if _is_stored(node):
        return Use.ACCUMULATE if isinstance(parent, ast.AugAssign) else Use.STORE
    if isinstance(node, ast.Call) and syntax.last_name(node.func) == "setdefault":
        return Use.READ_THEN_STORE
    if isinstance(node, ast.Compare) or syntax.last_name(getattr(node, "func", node)) == "hasattr":
        return Use.PASS_ON
    if isinstance(parent, (ast.Attribute, ast.Subscript)) and parent.value is node:
        return _use_of_part(parent)
    if _is_searched(node) and values.is_a(value, (*values.MAPPINGS, set, frozenset)):
        return Use.READ_UNKNOWN_ITEM
    if isinstance(parent, ast.Return):
        return Use.RETURN
    if isinstance(parent, (ast.Tuple, ast.List)) and getattr(node.parent.parent, "arg", "") in ("args", "initargs"):
        starter = node.parent.parent.parent.func
        return Use.PASS_ON if "Thread" in syntax.last_name(starter) else Use.HAND_OVER
    call = node.parent.parent if isinstance(parent, ast.keyword) and parent.arg else parent
    if isinstance(call, ast.Call) and call.func is not node:
        return _use_as_argument(call, value, frame)
    if not values.is_a(value, values.CONTAINERS):
        return Use.READ if isinstance(call, ast.Call) and type(value) is functools.partial else Use.PASS_ON
    if isinstance(parent, (ast.If, ast.While, ast.UnaryOp, ast.Assert)):
        return Use.READ_KEYS
    if isinstance(parent, (ast.For, ast.comprehension)):
        return Use.READ_KEYS if values.is_a(value, values.MAPPINGS) else Use.READ
    is_unpacked = isinstance(parent, ast.Assign) and isinstance(parent.targets[0], (ast.Tuple, ast.List))
    is_identity_test = isinstance(parent, ast.Compare) and isinstance(parent.ops[0], (ast.Is, ast.IsNot))
    holds = (ast.Assign, ast.AnnAssign, ast.NamedExpr, ast.BoolOp, ast.IfExp, ast.Tuple, ast.List, ast.Expr)
    return Use.PASS_ON if is_identity_test or (isinstance(parent, holds) and not is_unpacked) else Use.READ


def _use_of_part(taking: Any) -> Use:
    """For a part that was not followed: one of a library's object, a built-in method, or an unknown item."""
    end: Any = taking
    while type(end.parent) in (ast.Attribute, ast.Subscript) and end.parent.value is end:
        end = end.parent
    if _is_stored(end):
        return Use.ACCUMULATE if isinstance(end.parent, ast.AugAssign) else Use.FILL
    method = syntax.last_name(end) if getattr(end.parent, "func", False) is end else ""
    if method in _ADDERS:
        return Use.ACCUMULATE
    if method == "setdefault" or (is_setter(method) and isinstance(end.parent.parent, ast.Expr)):
        return Use.FILL
    if isinstance(taking, ast.Subscript):
        return Use.READ if isinstance(taking.slice, (ast.Slice, ast.UnaryOp)) else Use.READ_UNKNOWN_ITEM
    return Use.READ_UNKNOWN_ITEM if taking.attr in _LOOK_UPS else Use.READ_KEYS if taking.attr == "keys" else Use.READ


def _use_as_argument(call: ast.Call, value: Any, frame: FrameType) -> Use:
    name = syntax.last_name(call.func)
    if name in ("vars", "asdict", "astuple"):
        return Use.READ
    if name in ("len", "bool"):
        return Use.READ_KEYS
    callee = peek(call.func, frame)
    if values.is_a(callee, (staticmethod, classmethod, MethodType)):
        callee = callee.__func__
    # A callee that is unknown may be the user's too.
    is_library = name in ("join", "format") if callee is ABSENT else not values.is_users_definition(callee)
    reads_it = is_library and name not in ("partial", "isinstance", "id", "type")
    return Use.READ if reads_it and values.is_a(value, values.CONTAINERS) else Use.PASS_ON
