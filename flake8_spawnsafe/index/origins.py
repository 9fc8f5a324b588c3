"""Where the values that outlive a call come from: its own expressions, its arguments, or other definitions."""

from __future__ import annotations

import ast
import builtins
from enum import IntEnum
from typing import TYPE_CHECKING

from ..catalog import calls_in
from ..project.imports import Project
from ..project.outline import Imported
from ..project.sources import Source
from ..syntax import dotted, head, last_name
from .outliving import Body
from .questions import free_names
from .references import References

if TYPE_CHECKING:
    from ..catalog.schema import Entry

LOGGER = "logging.getLogger"
_VIEWS = frozenset({"keys", "values", "items"})
_PLAIN_DECORATORS = frozenset({"dataclass", "property", "setter", "staticmethod", "classmethod", "abstractmethod"})
# The standard library's ways to pass values on. The first give a new container of what they iterate.
_COLLECTORS = frozenset(
    {"list", "tuple", "set", "frozenset", "dict", "frozendict", "sorted", "reversed", "next", "OrderedDict"}
)
_WRAPPERS = frozenset({"iter", "zip", "enumerate", "map", "filter", "copy", "deepcopy", "replace", "defaultdict"})
_REFLECTION = frozenset({"getattr", "setattr", "vars", "field"})
# These may give anything, or something that pickle cannot find by its name.
_MAKERS = frozenset(
    {"eval", "locals", "globals", "import_module", "module_from_spec"}
    | {"namedtuple", "sentinel", "lru_cache", "cache", "MethodType"}
)


class Product(IntEnum):
    DATA = 0
    OBJECTS = 1
    """Functions and objects of the project, whose code a worker may run."""
    HAZARDS = 2
    """Something that may not pickle."""


class Origins:
    """Of some expressions in one function, or at the top level if there is no `body`."""

    def __init__(self, project: Project, references: References, source: Source, body: Body | None) -> None:
        self._project, self._catalog = project, project.catalog
        self._references = references
        self._source = source
        self._body = body
        self._seen: set[tuple[str, bool]] = set()
        self._called: set[str] = set()
        self.ignores_self = False
        self.product = Product.DATA
        """The worst that the expressions make themselves."""
        self.has_parameters = False
        """An argument, or a part of one, is among them."""
        self.has_a_logger = False
        self.definitions: dict[tuple[Source, int], None] = {}
        """The top-level statements, by their lines, whose values or results are among them."""
        self.local_functions: list[tuple[Source, ast.AST]] = []
        """The nested functions whose results are."""
        self.fillers: Origins | None = None
        """The callees that are given one of these values, and may store into it."""
        self.methods: dict[str, None] = {}
        """The names of the methods whose results are."""

    def add(self, node: ast.AST | None, is_whole: bool = True) -> None:
        if self.product is Product.HAZARDS:
            return
        match node:
            case ast.Constant() | ast.JoinedStr() | ast.Compare() | ast.UnaryOp() | None:
                pass
            case ast.Name() | ast.Attribute() if head(node) and not self._is_local(head(node)) and dotted(node):
                self._named(dotted(node), is_called=False, is_whole=is_whole)
            case ast.Name(id=name):
                self._variable(name, is_whole)
            case ast.Attribute(value=owner) | ast.Subscript(value=owner):
                self.add(owner, is_whole=False)
            case ast.Call():
                self._call(node, is_whole)
            case ast.Lambda() | ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self._found(Product.HAZARDS)
            case ast.GeneratorExp() if is_whole:
                self._found(Product.HAZARDS)
            case ast.BinOp(op=op) if not isinstance(op, ast.Add | ast.Mult | ast.BitOr):
                pass
            case ast.BinOp():
                while isinstance(node, ast.BinOp):  # A long sum leans left; a loop keeps it off the stack.
                    self.add(node.right, is_whole)
                    node = node.left
                self.add(node, is_whole)
            case ast.IfExp(body=one, orelse=other):
                self.add(one, is_whole)
                self.add(other, is_whole)
            case ast.BoolOp(values=options):
                for option in options:
                    self.add(option, is_whole)
            case ast.comprehension(iter=iterable) | ast.Starred(value=iterable):
                self.add(iterable, is_whole=False)
            case _:
                for part in ast.iter_child_nodes(node):
                    self.add(part)

    def add_callee(self, call: ast.Call) -> None:
        """Only who is called, and only if it is given an object that the function was given."""
        given = (call.func, *call.args, *(keyword.value for keyword in call.keywords))
        if any(self._is_local(head(node)) or head(node) == "super" for node in given):
            self.methods[last_name(call.func)] = None
            if dotted(call.func) and not self._is_local(head(call.func)):
                self._named(dotted(call.func), is_called=True)

    def _variable(self, name: str, is_whole: bool) -> None:
        if self._body and (name, is_whole) not in self._seen:
            self.has_parameters |= name in self._body.parameters and not (self.ignores_self and name == "self")
            self._seen.add((name, is_whole))
            for value in self._body.assigned.get(name, ()):
                self.add(value.node, value.is_whole and is_whole)
            for call in self._body.given_to.get(name, ()):
                self._filled_by(call)
            for _, value in self._body.filled.get(name, ()) if name not in self._body.parameters else ():
                self.add(*value)

    def _filled_by(self, call: ast.Call) -> None:
        """A call that is made for its effect may put its arguments, or what it makes, into one of them."""
        self.fillers = self.fillers or Origins(self._project, self._references, self._source, self._body)
        self.fillers.add_callee(call)
        is_own = (
            self._is_local(head(call.func)) or self._references.resolve(self._source, [dotted(call.func)], own=True)[1]
        )
        for argument in (*call.args, *(keyword.value for keyword in call.keywords)) if is_own else ():
            self.add(argument)

    def _call(self, call: ast.Call, is_whole: bool) -> None:
        callee, name = call.func, last_name(call.func)
        keeps_arguments = True
        if name == "type" and len(call.args) == 3:
            self._found(Product.HAZARDS)  # A class that pickle may not find by its name.
        if self._is_global(callee):
            keeps_arguments = self._named(dotted(callee), is_called=True, is_whole=is_whole)
        elif isinstance(callee, ast.Attribute):
            self.add(callee.value, is_whole=False)
            self.methods[name] = None
            makes_a_hazard = name in _VIEWS or any(
                name in self._catalog.hazardous_methods(p) for p in self._source.outline.packages
            )
            self._found(Product.HAZARDS if is_whole and makes_a_hazard else Product.DATA)
            keeps_arguments = not isinstance(callee.value, ast.Constant)
        else:
            self._result_of(callee, is_whole)
        if keeps_arguments:
            for argument in call.args:
                self.add(argument, is_whole=name not in _COLLECTORS and (is_whole or name not in _WRAPPERS))
            for keyword in call.keywords:
                self.add(None if keyword.arg == "key" else keyword.value)

    def _result_of(self, callee: ast.AST, is_whole: bool) -> None:
        """Of a callee that is neither a global nor a method."""
        match callee:
            case ast.Name(id=name) if self._body and self._is_local(name):
                self.has_parameters |= name in self._body.parameters
                if name not in self._called:
                    self._called.add(name)
                    for value in self._body.assigned.get(name, ()):
                        self._result_of(value.node if value.is_whole else ast.Pass(), is_whole)
            case ast.Name() | ast.Attribute() if self._is_global(callee):
                self._named(dotted(callee), is_called=True, is_whole=is_whole)
            case ast.BoolOp(values=options):
                for option in options:
                    self._result_of(option, is_whole)
            case ast.IfExp(body=one, orelse=other):
                self._result_of(ast.BoolOp(ast.Or(), [one, other]), is_whole)
            case ast.FunctionDef(decorator_list=[]):
                self.local_functions.append((self._source, callee))
                for name in filter(self._is_local, free_names(self._source, callee)):
                    self._variable(name, is_whole=True)
            case ast.Constant():
                pass
            case _:
                self._found(Product.HAZARDS)  # A callee that is computed may be anything.

    def _is_global(self, node: ast.expr) -> bool:
        return bool(dotted(node)) and not self._is_local(head(node)) and self._resolves(dotted(node))

    def _named(self, name: str, is_called: bool, is_whole: bool = True) -> bool:
        """Take in a global, or what calling it gives. Tells whether that may hold the call's arguments."""
        first, last = name.partition(".")[0], name.rpartition(".")[2]
        imports = self._source.outline.imports.get(first, ())
        if not is_called and is_whole and first == name and any(map(self._is_a_module, imports)):
            self._found(Product.HAZARDS)
        _, definitions = self._references.resolve(self._source, [name], own=True)
        for source, statement in sorted(definitions, key=lambda found: (found[0].path, found[1].line)):
            self.definitions[source, statement.line] = None
            if not is_called and statement.is_definition:
                is_wrapped = not _PLAIN_DECORATORS.issuperset(statement.decorators)
                self._found(Product.HAZARDS if is_wrapped else Product.OBJECTS)
        if is_called and is_whole and last in _VIEWS:
            self._found(Product.HAZARDS)
        if definitions:
            self.methods[last] = None
            return True
        if is_called and last in _MAKERS:
            self._found(Product.HAZARDS)
        entries = list(filter(None, map(self._catalog.entry, self._library_names(name))))
        for entry in entries:
            self.has_a_logger |= is_called and entry.name == LOGGER
            if entry.form == "module" and is_whole and not is_called:
                self._found(Product.HAZARDS)
            elif is_called or entry.form != "call":
                self._found(Product.HAZARDS if self._catalog.may_give_a_hazard(entry, is_whole) else Product.DATA)
        passes_on = any(entry.keeps or entry.does or (entry.returns and not _loads_data(entry)) for entry in entries)
        return passes_on or last in _COLLECTORS or last in _WRAPPERS or last in _REFLECTION

    def _is_a_module(self, imported: Imported) -> bool:
        package = self._project.find(imported.module, self._source) if imported.member else None
        return not imported.member or (package is not None and bool(self._project.submodule(package, imported.member)))

    def _library_names(self, name: str) -> list[str]:
        first, dot, rest = name.partition(".")
        outline = self._source.outline
        imported = [".".join(filter(None, item)) + dot + rest for item in outline.imports.get(first, ())]
        return imported or [f"{module}.{name}" for module in ("builtins", *outline.stars)]

    def _resolves(self, name: str) -> bool:
        """Whether it starts with a global, an import or a builtin, and not with a comprehension's variable."""
        first, outline = name.partition(".")[0], self._source.outline
        return (
            first in outline.imports or first in outline.definitions or hasattr(builtins, first) or bool(outline.stars)
        )

    def _is_local(self, name: str) -> bool:
        return self._body is not None and (name in self._body.assigned or name in self._body.parameters)

    def _found(self, product: Product) -> None:
        self.product = max(self.product, product)


def _loads_data(entry: Entry) -> bool:
    """What is parsed from a file does not hold the file."""
    return "spawnsafe.load" in calls_in(entry)
