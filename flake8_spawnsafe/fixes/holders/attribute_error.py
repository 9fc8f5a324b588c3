"""A `__getattr__` learns to raise `AttributeError` when pickle asks for a hook that is not there."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from ..hoist.name_lambda import as_def
from ..plans import Declined, Edit, Insert, Plan, Remove, Replace, kept
from ..tree.module import ParsedFile
from ..tree.syntax import after_docstring, find, last_name, positional_parameters, sole_target
from ..tree.workspace import Cause


def plan(site: Cause) -> Plan | None:
    module = site.module
    statement = module.statement(site.node)
    owner = module.parent[statement]
    if not isinstance(owner, ast.ClassDef) or not _defines_getattr(statement):
        return None
    # A dot-dict often repeats its base's line, and holds instances of that base where no analysis can see them.
    inherited = (one for base in _bases(module, owner) for one in base.body if _defines_getattr(one))
    alike = [one for one in inherited if isinstance(one, ast.Assign) and last_name(one.value) in ("__getitem__", "get")]
    edits = [edit for one in (statement, *alike) for edit in _mended(site, one)]
    return Plan(f"made {owner.name}.__getattr__ raise AttributeError", edits)


def _defines_getattr(statement: ast.stmt) -> bool:
    name = statement.name if isinstance(statement, ast.FunctionDef) else last_name(sole_target(statement))
    return name == "__getattr__"


def _bases(module: ParsedFile, owner: ast.ClassDef) -> Iterator[ast.ClassDef]:
    for base in owner.bases:
        for binding in module.variable(base).bindings if isinstance(base, ast.Name) else ():
            if isinstance(binding, ast.ClassDef) and binding.lineno < owner.lineno:
                yield binding
                yield from _bases(module, binding)


def _mended(site: Cause, statement: ast.stmt) -> list[Edit]:
    module = site.module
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
    code = "def __getattr__(self, name):\n" + "".join(f"    {line}\n" for line in _lookup(site, value))
    last = _last_of_its_kind(module, statement)
    return [Replace(statement, code)] if last is statement else [Remove(statement), Insert(last, code, after=True)]


def _lookup(site: Cause, method: ast.Attribute) -> list[str]:
    # `dict.__getitem__` goes past a subclass's own, and `self[name]` does not.
    overriders = site.workspace.search(rf"def {method.attr}\(")
    names = [one.name for one in site.module.tree.body if isinstance(one, ast.ClassDef)]
    is_overridden = any(
        other is site.module
        or any(last_name(base) in names for one in find(other.tree, ast.ClassDef) for base in one.bases)
        for other in overriders
    )
    usual = "self[name]" if method.attr == "__getitem__" else "self.get(name)"
    value = f"{kept(method)}(self, name)" if is_overridden else usual
    if method.attr == "get" or any(map(_catches_key_error, site.workspace.search("KeyError|LookupError"))):
        return [f"if name.startswith({site.module.quoted('__')}):", "    raise AttributeError(name)", f"return {value}"]
    return ["try:", f"    return {value}", "except KeyError:", "    raise AttributeError(name) from None"]


def _catches_key_error(module: ParsedFile) -> bool:
    """Whether code may count on a missing attribute to raise it."""
    return any(
        re.search("KeyError|LookupError", ast.unparse(handler.type)) and any(find(statement, ast.Attribute))
        for attempt in find(module.tree, ast.Try)
        for handler in attempt.handlers
        for statement in attempt.body
        if handler.type
    )


def _refusal(module: ParsedFile, function: ast.FunctionDef | ast.Lambda) -> str:
    parameters = positional_parameters(function)
    if len(parameters) != 2:
        raise Declined("it does not take the usual two parameters")
    name = parameters[1]
    test = f"{name}.startswith({module.quoted('__')})"
    # A wrapper is meant to pass on `__name__`, `__array__` and the like.
    if any(last_name(call.func) in ("getattr", "__getattr__", "__getattribute__") for call in find(function, ast.Call)):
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
