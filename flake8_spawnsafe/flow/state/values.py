"""Abstract values. A variable holds a small tuple of them: its alternatives, in a repeatable order."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from enum import Enum
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ... import limits
from ...catalog.schema import Entry, Unpicklable
from ...project.imports import ModuleFile
from ...project.sources import Source
from ..facts import Site, Stack

if TYPE_CHECKING:
    from .frames import Frame


class Marker(Enum):
    MISSING = "the slot is unset on some path"
    REST = "the slot for all keys that are not known"

    __hash__ = object.__hash__  # Enum's own is written in Python, and these are looked up all the time.


MISSING, REST = Marker.MISSING, Marker.REST


class Table:
    """What the journal undoes: variables, attributes and the items of a container are all slots of a table."""

    __slots__ = ("journal", "live", "place", "serial", "slots", "stored_at")

    def __init__(self, slots: Slots, serial: int, journal: object, place: Hashable) -> None:
        self.slots = slots
        self.serial = serial
        self.journal = journal
        self.place = place
        """Set if importing makes this table: the same in the parent and in a worker, which makes its own."""
        self.live = True
        self.stored_at: dict[Hashable, Site] = {}


class Unknown(NamedTuple):
    truth: bool | None = None
    varies: Literal["", "platform", "environment", "data", "value", "path"] = ""
    """With the platform, the environment or a file's data; or, as a value or a path, from one import to the next."""
    origin: Site | None = None
    """Where an import computed a value that varies."""
    place: Hashable = None
    """Set if it is, or is part of, a global: writes to its attributes can be told, though not their effect."""
    prefix: str = ""
    """Of a string, how it is known to start."""
    constant_name: str = ""
    """Of a library's constant, such as `Backend.NCCL`. If it is a string, it is taken to spell its name."""
    is_result: bool = False
    """A library's function has returned it, so it is not the None that stands for a missing argument."""
    skipped: tuple[ast.AST, ...] = ()
    """The functions that would have to be followed to know more."""


class Const(NamedTuple):
    value: Any
    type: type
    """Keeps 1 and True apart."""


class PlatformChoice(str):
    """The type of a start method's name that a test of the platform chose."""


class Library(NamedTuple):
    """Something outside the project, known by its dotted name."""

    name: str
    is_module: bool = False
    context: Values = ()
    """The start method, if this came from `get_context`."""


class Method(NamedTuple):
    function: Value
    receiver: Value
    attribute: str


class Super(NamedTuple):
    after: Class
    receiver: Instance | Class


class Descriptor(NamedTuple):
    kind: str
    """The decorator that made it, such as "property"."""
    getter: Values
    setter: Values = ()


class Import(NamedTuple):
    """A name that an import statement has bound, looked up when it is first read."""

    module: str
    member: str
    importer: Source


class Write(NamedTuple):
    """A change to state that importing made. Only the ledger holds these."""

    site: Site
    values: Values


class Scope:
    __slots__ = ("declared", "is_comprehension", "parent", "table")

    def __init__(self, table: Table, parent: Scope | None, is_comprehension: bool = False) -> None:
        self.is_comprehension = is_comprehension
        self.table = table
        self.parent = parent
        self.declared: dict[str, type[ast.stmt]] = {}
        """Names in `global` and `nonlocal` statements."""


class Module:
    def __init__(self, name: str, found: ModuleFile, source: Source | None, attrs: Table) -> None:
        self.name = name
        self.found = found
        self.source = source
        self.attrs = attrs
        self.is_main = False
        self.executed: set[int] = set()
        """Of an imported module, the top-level statements that have run."""
        self.running: list[int] = []
        self.settled: dict[str, Values] = {}
        """Each name as the import left it."""


class Definition:
    """What pickle sends by name."""

    def __init__(self, site: Site, module: Module, qualname: str, attrs: Table) -> None:
        self.site = site
        self.module = module
        self.qualname = qualname
        self.attrs = attrs
        self.closure: Scope | None = None
        self.disguised = False
        """An unknown decorator may have replaced it, so nothing is known of how it pickles."""


class Function(Definition):
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    defaults: dict[str, Values]
    owner: list[Class]
    """The enclosing class, once it is made: what `super()` starts from."""
    private: str
    """The class name that mangles `__private` names."""
    wrapped: Values = ()
    """What a library's wrapper, such as `lru_cache`, calls; it has no code of its own then."""
    is_wrapper = False
    """A decorator returned it in the place of a module-level function."""
    named_after: Definition | None = None
    """Whose name `functools.wraps` gave it."""
    named_at: Site | None = None


class Class(Definition):
    mro: list[Class | Library | Unknown]
    fields: list[str]
    """The annotated names, which a dataclass or named tuple takes as arguments."""
    init_only: tuple[str, ...] = ()
    """Those among them that a dataclass hands to `__post_init__` and does not keep."""
    entry: Entry | None
    """Of the nearest catalogued base."""
    shape: str
    made_in_function = False
    """By a call such as `namedtuple`, whose classes do not say so in their names."""


class Instance:
    """An object of a project class, a built-in container, or an object that a library made."""

    __slots__ = (
        "arguments",
        "attrs",
        "built",
        "cls",
        "entry",
        "is_unlikely",
        "items",
        "paused",
        "shape",
        "site",
        "variable",
    )

    def __init__(self, cls: Class | Library, site: Site, attrs: Table) -> None:
        self.cls = cls
        self.site = site
        self.attrs = attrs
        self.items: Table | None = None
        self.shape = ""
        """The built-in container that it behaves as: "dict", "list", "tuple" or "set"."""
        self.entry: Entry | None = None
        self.arguments: Slots = {}
        """What the catalogued constructor was given."""
        self.built: Stack = ()
        """Where that was, if the object has workers."""
        self.variable = ""
        self.is_unlikely = False
        """A dataset that another file picks only for some data, which the checked file may never have."""
        self.paused: Frame | None = None
        """Of a generator, the call that has not run yet."""

    @property
    def class_name(self) -> str:
        return (self.cls.name if isinstance(self.cls, Library) else self.cls.qualname).rpartition(".")[2]

    @property
    def mro(self) -> list[Class | Library | Unknown]:
        return self.cls.mro if isinstance(self.cls, Class) else [self.cls]

    @property
    def is_complete(self) -> bool:
        """Code that was not followed may have filled any container but a tuple or a call's `**keywords`."""
        return self.shape == "tuple" or "keywords" in self.arguments

    @property
    def hazard(self) -> Unpicklable | None:
        return self.entry.unpicklable if self.entry else None

    @property
    def role(self) -> str:
        return self.entry.role if self.entry else ""


Value = (
    Unknown | Const | Library | Method | Super | Descriptor | Import | Write | Marker
    | Module | Function | Class | Instance
)  # fmt: skip
Values = tuple[Value, ...]
Slots = dict[Hashable, Values]

UNKNOWN = Unknown()
ANYTHING: Values = (UNKNOWN,)
SOME_OBJECT: Values = (Unknown(truth=True),)
ABSENT: Values = (MISSING,)
NONE: Values = (Const(None, type(None)),)
TRUE: Values = (Const(True, bool),)
SOME_RESULT: Values = (Unknown(is_result=True),)
FALSE: Values = (Const(False, bool),)


def constant(value: object) -> Values:
    if isinstance(value, str | bytes) and len(value) > limits.STRING_LENGTH:
        return SOME_OBJECT
    return (Const(value, type(value)),)


def boolean(outcome: bool | None) -> Values:
    return ANYTHING if outcome is None else TRUE if outcome else FALSE


def union(*alternatives: Values) -> Values:
    """All the alternatives, widened to unknown when they are too many: constants go first."""
    if len(alternatives) == 1 and len(alternatives[0]) == 1:
        return alternatives[0]
    merged = tuple(dict.fromkeys(chain(*alternatives)))
    if len(merged) <= limits.CONSTANTS:
        return merged
    objects = [value for value in merged if not isinstance(value, Const | Unknown)]
    if len(merged) - len(objects) <= limits.CONSTANTS and len(merged) <= limits.ALTERNATIVES:
        return merged
    skipped = (node for value in merged if isinstance(value, Unknown) for node in value.skipped)
    return (*objects[: limits.ALTERNATIVES - 1], Unknown(skipped=tuple(dict.fromkeys(skipped))))


def present(values: Values | None) -> Values:
    """A slot's alternatives, without the one of being unset."""
    if values is None:
        return ()
    return tuple(value for value in values if value is not MISSING) if MISSING in values else values


def constants(values: Values) -> list[Any] | None:
    """The Python values, if every alternative is a constant."""
    known = [value.value for value in values if isinstance(value, Const)]
    return known if len(known) == len(values) else None


def strings(values: Values) -> list[str]:
    return [value.value for value in values if isinstance(value, Const) and isinstance(value.value, str)]


def derived_from(*operands: Values) -> Values:
    """An unknown result that varies as its operands do."""
    result = ANYTHING
    for values in operands:
        for value in values:
            if isinstance(value, Unknown) and (value.varies or value.skipped):
                result = (Unknown(None, value.varies, value.origin, skipped=value.skipped),)
                if value.origin:
                    return result
    return result
