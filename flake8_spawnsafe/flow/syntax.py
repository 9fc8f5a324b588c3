"""Questions about syntax alone. The answers are kept with the file's tree."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, wraps
from typing import TypeVar, cast

from .. import limits
from ..project.outline import attribute_names
from ..project.sources import Source

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_Node = TypeVar("_Node", bound=ast.AST)
_Answer = TypeVar("_Answer")


def per_node(question: Callable[[Source, _Node], _Answer]) -> Callable[[Source, _Node], _Answer]:
    @wraps(question)
    def remembered(source: Source, node: _Node) -> _Answer:
        key = (question, node)
        if key not in source.notes:
            source.notes[key] = question(source, node)
        return cast(_Answer, source.notes[key])

    return remembered


def statements_in(block: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements of one scope, nested blocks included."""
    pending = list(block)[::-1]
    while pending:
        statement = pending.pop()
        yield statement
        if not isinstance(statement, _SCOPES):
            for field in ("finalbody", "orelse"):
                pending += getattr(statement, field, [])[::-1]
            for clause in getattr(statement, "handlers", None) or getattr(statement, "cases", ()):
                pending += clause.body[::-1]
            pending += getattr(statement, "body", [])[::-1]


def targets_of(statement: ast.stmt) -> Iterator[ast.expr]:
    """What the statement itself assigns to or deletes, tuples taken apart."""
    pending: list[ast.expr | None] = [*getattr(statement, "targets", ()), getattr(statement, "target", None)]
    if isinstance(statement, ast.With | ast.AsyncWith):
        pending += [item.optional_vars for item in statement.items]
    for target in pending:
        if isinstance(target, ast.Tuple | ast.List):
            pending += target.elts
        elif isinstance(target, ast.Starred):
            pending.append(target.value)
        elif target is not None:
            yield target


def _targets_in(block: Iterable[ast.stmt]) -> Iterator[ast.expr]:
    return (target for statement in statements_in(block) for target in targets_of(statement))


def dotted(node: ast.expr) -> str:
    """`a.b.c`, or empty for any other expression."""
    if isinstance(node, ast.Attribute):
        return (owner := dotted(node.value)) and f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def head(node: ast.expr) -> str:
    """The `a` of `a.b[c](d)`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def text_of(source: Source, node: ast.stmt | ast.expr) -> str:
    """The whole lines on which the node stands."""
    return "\n".join(source.lines[node.lineno - 1 : node.end_lineno])


def mangle(name: str, class_name: str) -> str:
    if class_name and name.startswith("__") and not name.endswith("__"):
        return f"_{class_name.lstrip('_')}{name}"
    return name


def unmangle(name: str) -> str:
    return re.sub(r"^_[A-Z]\w*?(?=__)", "", name)


def tests_module_name(test: ast.expr) -> bool:
    return any(isinstance(node, ast.Name) and node.id == "__name__" for node in ast.walk(test))


@per_node
def assigned_names(_source: Source, statement: ast.stmt) -> list[str]:
    return list(dict.fromkeys(target.id for target in _targets_in([statement]) if isinstance(target, ast.Name)))


@per_node
def free_names(_source: Source, definition: ast.stmt | ast.expr) -> list[str]:
    """The names that it reads and binds nowhere."""
    decorators = getattr(definition, "decorator_list", ())
    nodes = [node for part in ast.iter_child_nodes(definition) if part not in decorators for node in ast.walk(part)]
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {node.arg for node in nodes if isinstance(node, ast.arg)}
    bound.update(name.id for name in names if not isinstance(name.ctx, ast.Load))
    return list(dict.fromkeys(name.id for name in names if name.id not in bound))


@per_node
def is_generator(source: Source, function: FunctionNode) -> bool:
    if "yield" not in text_of(source, function):
        return False
    pending: list[ast.AST] = list(function.body)
    for node in pending:
        if isinstance(node, ast.Yield | ast.YieldFrom):
            return True
        if not isinstance(node, _SCOPES):
            pending += ast.iter_child_nodes(node)
    return False


@per_node
def question_of(_source: Source, test: ast.expr) -> tuple[str, bool]:
    """What a test asks, in a form that its negation shares, and whether it asks it the right way round."""
    positive = True
    while isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        test, positive = test.operand, not positive
    if isinstance(test, ast.Compare) and len(test.ops) == 1:
        left, right = dotted(test.left), test.comparators[0]
        operator = type(test.ops[0])
        opposite = _OPPOSITES.get(operator)
        if left and isinstance(right, ast.Constant):
            return f"{left} {(opposite or operator).__name__} {right.value!r}", positive == (opposite is None)
    return dotted(test), positive


_OPPOSITES: dict[type, type] = {ast.NotEq: ast.Eq, ast.IsNot: ast.Is, ast.LtE: ast.Gt, ast.GtE: ast.Lt}
_WORKER_COUNT = re.compile(r"(workers|n_?jobs|procs|processes|(n|num)_?(worker|proc))$", re.IGNORECASE)


def counts_workers(name: str) -> bool:
    return _WORKER_COUNT.search(name) is not None


@lru_cache(maxsize=4096)
def given_workers(question: str) -> bool | None:
    """The answer to a question about a number of workers, which is taken to be above zero where it is not known."""
    subject, _, comparison = question.partition(" ")
    if not counts_workers(subject):
        return None
    if not comparison:
        return True if re.search(r"\b_?(num|n)_\w+$", subject) else None
    return {"Eq 0": False, "Gt 0": True, "Lt 1": False}.get(comparison)


def repeats_until(source: Source, block: list[ast.stmt], index: int) -> int:
    """The last statement of the block that depends on the same thing as the `if` at `index`, while it is unchanged."""
    if index == len(block) - 1:
        return index
    statement = cast(ast.If, block[index])
    key = (repeats_until, statement)
    if key not in source.notes:
        source.notes[key] = _last_repeat(source, block, index, question_of(source, statement.test)[0])
    return cast(int, source.notes[key])


def _last_repeat(source: Source, block: list[ast.stmt], index: int, question: str) -> int:
    subject = question.partition(" ")[0]
    last = index
    for position in range(index, min(len(block), index + limits.STATE_SPLIT_STATEMENTS) if subject else 0):
        statement = block[position]
        if isinstance(statement, _SCOPES) or subject not in (text := text_of(source, statement)):
            continue
        if subject in assigned_in(source, statement):
            break
        if counts_workers(subject) or f"if {subject}" in text or f"if not {subject}" in text:
            last = position
    return last


@per_node
def assigned_in(_source: Source, statement: ast.stmt) -> frozenset[str]:
    return frozenset(map(dotted, _targets_in([statement])))


def depends_on_start_method(source: Source, definition: ast.stmt | ast.expr) -> bool:
    """Whether a decorator skips the test depending on the start method."""
    decorators = (text_of(source, node) for node in getattr(definition, "decorator_list", ()))
    return any(re.search(r"skip.*(fork|spawn|start_method)", text, re.IGNORECASE | re.DOTALL) for text in decorators)


@per_node
def attributes_named(source: Source, definition: ast.stmt | ast.expr) -> set[str]:
    return attribute_names(source.outline.code_of(definition.lineno, definition.end_lineno))


@per_node
def attributes_assigned(_source: Source, function: ast.stmt | ast.expr) -> list[str]:
    body = function.body if isinstance(function, FunctionNode) else []
    return [target.attr for target in _targets_in(body) if isinstance(target, ast.Attribute)]
