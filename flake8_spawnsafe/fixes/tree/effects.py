"""What code does besides giving a value."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from .module import ParsedFile
from .syntax import Definition, Function, evaluated, last_name, root_name

_PURE_CALLS = {
    *("abs", "bool", "bytes", "dict", "float", "frozenset", "int", "len", "list", "max", "min", "object", "property"),
    *("range", "round", "set", "slice", "sorted", "str", "sum", "tuple"),
    *("collections.OrderedDict", "collections.defaultdict", "collections.namedtuple", "dataclasses.field"),
    *("enum.auto", "functools.partial", "logging.getLogger", "os.path.dirname", "os.path.join", "pathlib.Path"),
    *("re.compile", "typing.NamedTuple", "typing.TypeVar"),
}
CACHES = {"cache", "lru_cache"}
_PURE_DECORATORS = CACHES | {
    *("abstractmethod", "asynccontextmanager", "cached_property", "classmethod", "contextmanager", "dataclass"),
    *("deleter", "final", "inference_mode", "no_grad", "override", "property", "setter", "staticmethod"),
    *("total_ordering", "unique"),
}
_MUTATING_METHODS = {
    *("add", "append", "appendleft", "clear", "discard", "extend", "insert", "pop", "popitem", "remove", "reverse"),
    *("setdefault", "sort", "update"),
}
_MUTATING_FUNCTIONS = {"delattr", "heapify", "heappop", "heappush", "insort", "setattr", "shuffle"}
_ACTIVE = (
    *(ast.Assert, ast.AsyncFor, ast.AsyncWith, ast.AugAssign, ast.Await, ast.Delete, ast.For, ast.Global, ast.Import),
    *(ast.ImportFrom, ast.Nonlocal, ast.Raise, ast.While, ast.With, ast.Yield, ast.YieldFrom),
)


def is_inert(module: ParsedFile, node: ast.AST) -> bool:
    """Whether running it does nothing but compute values and bind names."""
    decorators: set[ast.AST] = set()
    for part in evaluated(node):
        if isinstance(part, Definition):
            decorators.update(part.decorator_list)
            if not _PURE_DECORATORS.issuperset(decorator_names(part)):
                return False
        if isinstance(part, ast.ClassDef) and (part.keywords or (part.bases and "__init_subclass__" in module.text)):
            return False
        if isinstance(part, ast.Call) and part not in decorators and module.qualified(part.func) not in _PURE_CALLS:
            return False
        if isinstance(part, _ACTIVE) or _is_store(part):
            return False
    return True


def decorator_names(definition: Definition) -> list[str]:
    return [last_name(one.func if isinstance(one, ast.Call) else one) for one in definition.decorator_list]


def is_immutable(node: ast.AST) -> bool:
    """A literal that nothing can change."""
    parts = ast.Constant | ast.Tuple | ast.UnaryOp | ast.BinOp | ast.operator | ast.unaryop | ast.Load
    return all(isinstance(part, parts) for part in ast.walk(node))


def changed_by(node: ast.AST) -> ast.expr | None:
    """The object that this very node surely changes in place."""
    if isinstance(node, ast.Attribute | ast.Subscript) and _is_store(node):
        return node.value
    if isinstance(node, ast.Call):
        if last_name(node.func) in _MUTATING_FUNCTIONS and node.args:
            return node.args[0]
        if isinstance(node.func, ast.Attribute) and node.func.attr in _MUTATING_METHODS:
            return node.func.value
    return None


def changed_names(module: ParsedFile, node: ast.AST) -> Iterator[ast.Name]:
    """The variables whose objects running the node surely changes."""
    for part in evaluated(node):
        changed = changed_by(part)
        # `os.remove(path)` and `np.append(a, b)` leave their modules as they are.
        is_library_call = isinstance(part, ast.Call) and changed and _is_plain_import(module, changed)
        if changed and not is_library_call and (name := root_name(changed)):
            yield name


def changes_a_parameter(module: ParsedFile, function: Function) -> bool:
    names = (name for statement in function.body for name in changed_names(module, statement))
    return any(isinstance(binding, ast.arg) for name in names for binding in module.variable(name).bindings)


def _is_plain_import(module: ParsedFile, node: ast.expr) -> bool:
    bindings = module.variable(node).bindings if isinstance(node, ast.Name) else []
    return any(isinstance(module.parent[binding], ast.Import) for binding in bindings)


def _is_store(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load)
