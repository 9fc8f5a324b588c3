"""The shape of a catalogue file. `docs/catalogue.md` explains each key."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, TypeVar, get_args

FORMAT = 1
Role = Literal["dataset", "transform", "process", "plain", "opaque", "expects-error"]
MEANT_FOR_WORKERS = ("dataset", "transform", "process")


class Workers(NamedTuple):
    """The worker processes that belong to an object or a call."""

    name: str = "worker processes"
    loader: bool = False
    enabled: str = "True"
    context: str = "None"
    package: str = "multiprocessing"
    pickler: str = "pickle"
    reruns_main: bool = True
    persistent: str = "False"
    sends: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()


class Case(NamedTuple):
    """What is different about an unpicklable value that is made with certain arguments."""

    when: str
    changes: Mapping[str, Any]


class Unpicklable(NamedTuple):
    """Why a value cannot be sent, and what to do about it."""

    what: str = "value"
    kind: Literal["lmdb", "handle", "value"] = "value"
    problem: str = ""
    fix: str = ""
    error: str = ""
    when: str = "True"
    unless: str = "False"
    carried_by: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    since: str = ""
    until: str = ""
    unless_imported: str = ""
    only_as_task: bool = False
    only_at_start: bool = False
    only_if_used: bool = False
    once_started: bool = False
    cases: tuple[Case, ...] = ()


class Entry(NamedTuple):
    """What one library function, class, method or value does."""

    name: str = ""
    checked: str = ""
    like: str = ""
    parameters: str = ""
    keeps: tuple[str, ...] = ()
    role: Role | Literal[""] = ""
    form: str = "call"
    does: tuple[str, ...] = ()
    returns: str = ""
    hooks: tuple[str, ...] = ()
    when: str = "True"
    unless: str = "False"
    unpicklable: Unpicklable | None = None
    effect: str = ""
    effect_on_new_path: str = ""
    unconditional: bool = False
    rewrites: bool = False
    per_process: str = ""
    varies: str = ""
    derives: str = ""
    iterator: bool = False
    plain_data: bool = False
    builds: bool = False
    start_method: str = ""
    workers: Workers | None = None
    starts: bool = False
    tasks: tuple[str, ...] = ()
    runs: tuple[str, ...] = ()
    methods: Mapping[str, Entry] = {}


_Record = TypeVar("_Record", Workers, Unpicklable, Entry)

_CHOICES = {
    "pickler": ("pickle", "cloudpickle", "dill"),
    "carried_by": ("cloudpickle", "dill"),
    "kind": ("lmdb", "handle", "value"),
    "role": get_args(Role),
    "form": ("call", "value", "module", "classmethod"),
    "varies": ("platform", "process", "value", "path"),
    "derives": ("value", "path"),
    "start_method": ("get", "set", "context"),
}
_EXPRESSIONS = ("enabled", "context", "sends", "setup", "does", "returns", "hooks", "when", "unless", "tasks", "runs")
_LISTS = (
    "mutators",
    "picklers",
    "plain_attributes",
    "device_variables",
    "set_up_words",
    "inherited",
    "own_methods",
    "absent",
)
_CASE_KEYS = ("what", "fix", "error", "carried_by", "types")
_TYPE_NAMES = {str: "a string", bool: "true or false", tuple: "a list of strings"}


class SchemaError(ValueError):
    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"{key}: {problem}")


def build_entry(table: Mapping[str, Any], base: Entry, key: str) -> Entry:
    """`base` with the table's keys laid over it."""
    fields = {name: value for name, value in table.items() if name not in ("names", "method", "workers", "unpicklable")}
    entry = _fill(base, fields, key)
    if "workers" in table:
        entry = entry._replace(workers=_fill(base.workers or Workers(), table["workers"], f"{key}.workers"))
    if "unpicklable" in table:
        hazard = _build_hazard(table["unpicklable"], base.unpicklable or Unpicklable(), f"{key}.unpicklable")
        entry = entry._replace(unpicklable=hazard)
    methods = dict(base.methods)
    for method in tables_of(table, "method", f"{key}."):
        for name in names_of(method, f"{key}.method"):
            methods[name] = build_entry(method, Entry(name=name), f"{key}.method[{name}]")
    return entry._replace(methods=methods)


def _build_hazard(table: object, base: Unpicklable, key: str) -> Unpicklable:
    if not isinstance(table, dict) or "cases" not in table:
        return _fill(base, table, key)
    cases = []
    for case in tables_of(table, "cases", f"{key}."):
        if unknown := case.keys() - {"when", *_CASE_KEYS}:
            raise SchemaError(f"{key}.cases.{min(unknown)}", "no such key")
        filled = _fill(Unpicklable(), case, f"{key}.cases")
        cases.append(Case(filled.when, {field: getattr(filled, field) for field in _CASE_KEYS if field in case}))
    others = {field: value for field, value in table.items() if field != "cases"}
    return _fill(base, others, key)._replace(cases=tuple(cases))


def tables_of(parent: Mapping[str, Any], name: str, prefix: str = "") -> list[dict[str, Any]]:
    tables = parent.get(name, [])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise SchemaError(prefix + name, "expected an array of tables, written with double brackets")
    return tables


def names_of(table: Mapping[str, Any], key: str) -> list[str]:
    names = table.get("names")
    if not isinstance(names, list) or not names or not all(isinstance(name, str) for name in names):
        raise SchemaError(f"{key}.names", "expected a list of at least one name")
    return names


def check_lists(lists: object) -> None:
    if not isinstance(lists, dict):
        raise SchemaError("lists", "expected a table")
    for name, items in lists.items():
        if name not in _LISTS:
            raise SchemaError(f"lists.{name}", "no such key")
        if not isinstance(items, list) or not all(type(item) is str for item in items):
            raise SchemaError(f"lists.{name}", "expected a list of strings")


def check_syntax(record: Entry | Workers | Unpicklable | Case, key: str) -> None:
    """Parse each expression now, so that a mistake is not met in the middle of a check."""
    for field, value in zip(record._fields, record, strict=True):
        try:
            if field == "parameters":
                ast.parse(f"lambda {value}: 0", mode="eval")
            elif field in _EXPRESSIONS and value:
                for text in value if isinstance(value, tuple) else (value,):
                    ast.parse(str(text).replace("[]", "[0]"), mode="eval")
        except SyntaxError as error:
            raise SchemaError(f"{key}.{field}", f"not valid Python: {error.msg}") from None
    for case in record.cases if isinstance(record, Unpicklable) else ():
        check_syntax(case, f"{key}.cases")
    if isinstance(record, Entry):
        if record.workers:
            check_syntax(record.workers, f"{key}.workers")
        if record.unpicklable:
            check_syntax(record.unpicklable, f"{key}.unpicklable")
        for name, method in record.methods.items():
            check_syntax(method, f"{key}.method[{name}]")


def _fill(base: _Record, table: object, key: str) -> _Record:
    if not isinstance(table, dict):
        raise SchemaError(key, "expected a table")
    changes: dict[str, Any] = {}
    for field, value in table.items():
        if field not in base._fields or (isinstance(base, Entry) and field in ("name", "methods")):
            raise SchemaError(f"{key}.{field}", "no such key")
        expected = type(base._field_defaults[field])
        changes[field] = tuple(value) if isinstance(value, list) else value
        items = value if isinstance(value, list) else [value]
        if type(changes[field]) is not expected or (expected is tuple and not all(type(i) is str for i in items)):
            raise SchemaError(f"{key}.{field}", f"expected {_TYPE_NAMES[expected]}")
        if field in _CHOICES:
            chosen = tuple(item.lower() for item in items)
            if not set(chosen) <= set(_CHOICES[field]):
                raise SchemaError(f"{key}.{field}", f"expected one of {', '.join(_CHOICES[field])}")
            changes[field] = chosen if expected is tuple else chosen[0]
        if field in ("since", "until") and not re.fullmatch(r"3\.\d+", value):
            raise SchemaError(f"{key}.{field}", 'expected a version such as "3.14"')
    return base._replace(**changes)
