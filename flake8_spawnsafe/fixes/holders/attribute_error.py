"""A `__getattr__` learns to raise `AttributeError` for the two hooks that pickle asks for, and for nothing else."""

from __future__ import annotations

import ast

from ..hoist.name_lambda import as_def
from ..plans import Declined, Edit, Insert, Plan, Remove, Replace, Safety, kept
from ..tree.module import ParsedFile
from ..tree.syntax import after_docstring, last_name, positional_parameters, sole_target
from ..tree.workspace import Cause
from .classes import members


def plan(cause: Cause) -> Plan | None:
    module = cause.module
    statement = module.statement(cause.node)
    owner = module.parent[statement]
    if not isinstance(owner, ast.ClassDef) or not _defines_getattr(statement):
        return None
    if {"__slots__", "__setattr__"} <= members(owner):
        raise Declined("pickle restores its slots through `__setattr__`; give the class a `__reduce__`")
    # A dot-dict often repeats its base's line, and holds instances of that base where no analysis can see them.
    bases = (base for base in cause.workspace.ancestry(owner)[1:] if cause.workspace.module_of(base) is module)
    inherited = (one for base in bases for one in base.body if _defines_getattr(one))
    alike = [one for one in inherited if isinstance(one, ast.Assign) and last_name(one.value) in ("__getitem__", "get")]
    edits = [edit for one in (statement, *alike) for edit in _mended(cause, one)]
    return Plan(f"made {owner.name}.__getattr__ raise AttributeError for pickle's hooks", edits, Safety.SAFE)


def _defines_getattr(statement: ast.stmt) -> bool:
    name = statement.name if isinstance(statement, ast.FunctionDef) else last_name(sole_target(statement))
    return name == "__getattr__"


def _mended(cause: Cause, statement: ast.stmt) -> list[Edit]:
    module = cause.module
    if isinstance(statement, ast.FunctionDef):
        first = after_docstring(statement)[:1]
        if not first or (first[0] is not statement.body[0] and module.shares_a_line(first[0])):
            raise Declined("its statements share a line")
        return [Insert(first[0], _refusal(module, statement))]
    if not isinstance(statement, ast.Assign) or module.shares_a_line(statement):
        raise Declined("its statement shares a line with another")
    value = statement.value
    if isinstance(value, ast.Lambda):
        return [Replace(statement, as_def(module, value, "__getattr__", prelude=_refusal(module, value).split("\n")))]
    if not isinstance(value, ast.Attribute) or value.attr not in ("__getitem__", "get"):
        raise Declined("it is not clear what the assigned function does")
    lines = [*_refusal_of(module, "name").split("\n"), f"return {kept(value)}(self, name)"]
    code = "def __getattr__(self, name):\n" + "".join(f"    {line}\n" for line in lines)
    last = _last_of_its_kind(module, statement)
    return [Replace(statement, code)] if last is statement else [Remove(statement), Insert(last, code, after=True)]


def _refusal(module: ParsedFile, function: ast.FunctionDef | ast.Lambda) -> str:
    parameters = positional_parameters(function)
    if len(parameters) != 2:
        raise Declined("it does not take the usual two parameters")
    return _refusal_of(module, parameters[1])


def _refusal_of(module: ParsedFile, name: str) -> str:
    test = f"{name} in ({module.quoted('__getstate__')}, {module.quoted('__setstate__')})"
    return f"if {test}:\n    raise AttributeError({name})"


def _last_of_its_kind(module: ParsedFile, statement: ast.Assign) -> ast.stmt:
    """The end of a run such as `__getattr__ = ...`, `__setattr__ = ...`, which a def should not break up."""
    block = module.block(statement)
    has_comment = "#" in "".join(module.lines[statement.lineno - 2 : statement.end_lineno])
    last: ast.stmt = statement
    for following in block[block.index(statement) + 1 :]:
        if has_comment or not isinstance(following, ast.Assign) or "__getattr__" in ast.unparse(following):
            break
        last = following
    return last
