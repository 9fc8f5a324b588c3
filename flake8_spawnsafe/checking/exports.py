"""How a module's code can be reached by those who import its package, and not the module itself."""

from __future__ import annotations

import ast
import builtins
import sys
from collections.abc import Iterator
from typing import NamedTuple

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_HARMLESS_BUILTINS = set(dir(builtins)) - {"__import__", "eval", "exec", "globals", "locals", "setattr", "type", "vars"}


class Exports(NamedTuple):
    names: frozenset[str]
    """Under which a package may hand its code on."""
    only_imports: bool
    """As an `__init__.py` that gathers the names of its modules."""
    may_register: bool
    """Importing it may put its code where others find it with no name, as in a registry."""


def exports_of(tree: ast.Module, subclasses_register: bool) -> Exports:
    nodes = list(_run_at_import(tree))
    imports = [(node, alias) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom) for alias in node.names]
    harmless = _HARMLESS_BUILTINS | {
        alias.asname or alias.name.partition(".")[0] for node, alias in imports if _is_standard(node, alias)
    }
    defined = {node.name for node in nodes if isinstance(node, _Definition)}
    defined |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    defined -= {"__all__", "__version__"}
    may_register = any(_may_register(node, harmless, subclasses_register) for node in nodes)
    only_imports = not defined and not may_register
    handed_on = {alias.asname or alias.name for _, alias in imports if alias.asname or not only_imports}
    return Exports(frozenset(defined | handed_on), only_imports, may_register)


def _run_at_import(tree: ast.Module) -> Iterator[ast.AST]:
    """Less the bodies of functions and classes."""
    pending: list[ast.AST] = [tree]
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, _Definition | ast.Lambda):
            pending += ast.iter_child_nodes(node)


def _is_standard(node: ast.Import | ast.ImportFrom, alias: ast.alias) -> bool:
    module = "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else alias.name
    return module.partition(".")[0] in sys.stdlib_module_names


def _may_register(node: ast.AST, harmless: set[str], subclasses_register: bool) -> bool:
    match node:
        case ast.ClassDef(bases=[_, *_]) | ast.ClassDef(keywords=[_, *_]) if subclasses_register:
            return True
        case ast.ClassDef() | ast.FunctionDef() | ast.AsyncFunctionDef():
            return any(_first_name(decorator) not in harmless for decorator in node.decorator_list)
        case ast.Expr(ast.Call()) | ast.AugAssign() | ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
            return True
    return isinstance(node, ast.Call) and _first_name(node) not in harmless


def _first_name(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Call):
        node = node.value if isinstance(node, ast.Attribute) else node.func
    return node.id if isinstance(node, ast.Name) else ""
