"""The project around a finding, with the rewrites made so far, and what its names mean across files."""

from __future__ import annotations

import ast
import contextlib
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import ParamSpec, TypeVar, cast

from ...catalog.schema import Entry
from ...checking.documents import READ_ERRORS, Document
from ...checking.files import find_files
from ...findings import Finding
from ...project.imports import Project
from ...project.sources import Source, SourceCache
from ...settings import Settings
from ...syntax import FunctionNode
from ..plans import Declined
from .module import ParsedFile
from .scopes import Variable
from .syntax import Definition, Import, closure

_Meaning = Variable | ParsedFile | None
_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")
_IMPORT_HOPS = 8  # Ends a circle of imports.


def remembered(question: Callable[_Arguments, _Answer]) -> Callable[_Arguments, _Answer]:
    """For a function whose first argument is a workspace. Its callers must not change the answer."""

    @wraps(question)
    def ask(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Answer:
        answers = cast("Workspace", arguments[0]).answers
        if (key := (question, arguments, *keywords.items())) not in answers:
            answers[key] = question(*arguments, **keywords)
        return cast(_Answer, answers[key])

    return ask


class Workspace:
    """All files under one root count, checked or not: any of them may depend on what is rewritten."""

    def __init__(self, root: str, unsaved: Mapping[str, str]) -> None:
        """Call `refresh` when `unsaved` may have changed."""
        self.root = root
        self.answers: dict[object, object] = {}
        self._answered_for = dict(unsaved)
        self._unsaved = unsaved
        self._saved: dict[str, str] = {}
        self._modules: dict[str, ParsedFile] = {}
        self._owners: dict[ast.AST, ParsedFile] = {}
        self._project = Project(root, Settings(), SourceCache(), {})

    def refresh(self) -> None:
        if self._answered_for != self._unsaved:
            self.answers, self._answered_for = {}, dict(self._unsaved)

    def text(self, path: str) -> str:
        """Empty for a file that cannot be read."""
        if path in self._unsaved:
            return self._unsaved[path]
        if path not in self._saved:
            try:
                self._saved[path] = Document.load(path).text
            except READ_ERRORS:
                self._saved[path] = ""
        return self._saved[path]

    def module(self, path: str) -> ParsedFile:
        """Raises Declined."""
        if path not in self._modules or self._modules[path].text != self.text(path):
            module = self._modules[path] = ParsedFile(path, self.text(path))
            self._owners.update(dict.fromkeys(module.nodes, module))
        return self._modules[path]

    def module_of(self, node: ast.AST) -> ParsedFile:
        return self._owners[node]

    def parent(self, node: ast.AST) -> ast.AST:
        return self._owners[node].parent[node]

    def variable(self, node: ast.AST) -> Variable:
        return self._owners[node].variable(node)

    def cite(self, node: ast.AST) -> str:
        """The code and its place, for a message."""
        code = ast.unparse(node.func if isinstance(node, ast.Call) else node).partition("\n")[0]
        path = os.path.relpath(self._owners[node].path, self.root).replace(os.sep, "/")
        return f"`{code if len(code) <= 50 else code[:47] + '...'}` ({path}:{getattr(node, 'lineno', 1)})"

    def containing(self, word: str, before: str = "") -> Iterator[ParsedFile]:
        """The files that are worth parsing in a search for this name."""
        pattern = re.compile(rf"{before}{re.escape(word)}\b(?<!\w{re.escape(word)})")
        for path in dict.fromkeys((*self._paths, *self._unsaved, *self._modules)):
            if word in (text := self.text(path)) and pattern.search(text):
                with contextlib.suppress(Declined):
                    yield self.module(path)

    @cached_property
    def _paths(self) -> list[str]:
        return find_files([self.root], Settings(exclude=()))

    @remembered
    def named(self, name: str) -> list[ast.AST]:
        """Every attribute, variable, definition and import in the project that has this name."""
        return [node for module in self.containing(name) for node in module.named.get(name, ())]

    @remembered
    def attributes(self, name: str) -> list[ast.Attribute]:
        modules = self.containing(name, r"\.\s*")
        return [node for module in modules for node in module.named.get(name, ()) if isinstance(node, ast.Attribute)]

    @remembered
    def methods(self, name: str) -> list[FunctionNode]:
        modules = self.containing(name, r"def\s+")
        functions = (one for module in modules for one in module.named.get(name, ()) if isinstance(one, FunctionNode))
        return [function for function in functions if isinstance(self.parent(function), ast.ClassDef)]

    @remembered
    def library_name(self, node: ast.AST) -> str:
        """The catalogue's name for something of a library, such as `builtins.open`; empty for anything else."""
        module = self._owners[node]
        name = module.qualified(node)
        if not name and isinstance(node, ast.Attribute):
            return (owner := self.library_name(node.value)) and self._project.catalog.canonical(f"{owner}.{node.attr}")
        if not name and isinstance(node, ast.Name) and not module.variable(node).bindings:
            return self._library_name_behind_stars(module, node.id)
        return "" if not name or self.is_own(name, module) else self._project.catalog.canonical(name)

    def _library_name_behind_stars(self, module: ParsedFile, name: str) -> str:
        """A star import passes on what the other file has imported itself."""

        def starred(importer: ParsedFile) -> Iterator[ParsedFile]:
            names = (prefix.removesuffix(".") or "." for prefix in importer.star_prefixes)
            return filter(None, (self._file(name, importer) for name in names))

        for other in closure([module], starred):
            for binding in variable.bindings if (variable := other.global_variable(name)) else ():
                imported = other.imported_name(binding) if isinstance(binding, ast.alias) else ""
                return "" if not imported or self.is_own(imported, other) else self._project.catalog.canonical(imported)
        return ""

    def mentions_of(self, library_name: str) -> Iterator[ast.AST]:
        """Also under another name that an import has given it."""
        for node in self.named(library_name.rpartition(".")[2]):
            spellings = self.variable(node).reads if isinstance(node, ast.alias) else [node]
            yield from (one for one in spellings if self.library_name(one) == library_name)

    def entry(self, node: ast.AST) -> Entry | None:
        name = self.library_name(node)
        return self._project.catalog.entry(name) if name else None

    @remembered
    def is_own(self, name: str, importer: ParsedFile) -> bool:
        """Whether the dotted name, which may be relative, comes from the project and not from a library."""
        return name.startswith(".") or bool(self._project.find_all(name.partition(".")[0], self._source(importer)))

    @remembered
    def resolve(self, node: ast.AST) -> _Meaning:
        """The project's variable or module that a name, an import or `module.name` stands for."""
        if isinstance(node, ast.Attribute):
            owner = self.resolve(node.value)
            if isinstance(owner, ParsedFile):
                return self._member(owner, node.attr, _IMPORT_HOPS)
            name = self._owners[node].qualified(node)  # It may lead through a package with no file.
            return self._imported(name, self._owners[node], _IMPORT_HOPS) if name else None
        return self._origin(self.variable(node), _IMPORT_HOPS) if isinstance(node, ast.Name | ast.alias) else None

    def _origin(self, variable: Variable, hops: int) -> _Meaning:
        module = self._owners[variable.scope]
        if not variable.bindings:
            return self._starred(module, variable.name, hops)
        aliases = [binding for binding in variable.bindings if isinstance(binding, ast.alias)]
        if len(aliases) < len(variable.bindings):
            return variable
        return self._imported(module.imported_name(aliases[0]), module, hops)

    def _imported(self, name: str, importer: ParsedFile, hops: int) -> _Meaning:
        package, dot, last = name.rpartition(".")
        owner = self._file(package if package.strip(".") else package + dot, importer) if dot and last else None
        variable = owner.global_variable(last) if owner else None
        if variable and not all(isinstance(binding, ast.alias) for binding in variable.bindings):
            return variable
        return self._file(name, importer) or (self._member(owner, last, hops - 1) if owner and hops else None)

    def _member(self, module: ParsedFile, name: str, hops: int) -> _Meaning:
        variable = module.global_variable(name)
        found = self._origin(variable, hops) if variable else self._starred(module, name, hops)
        return found or (self._file(f".{name}", module) if module.path.endswith("__init__.py") else None)

    def _starred(self, module: ParsedFile, name: str, hops: int) -> _Meaning:
        found = (self._imported(prefix + name, module, hops // 2) for prefix in module.star_prefixes if hops)
        return next(filter(None, found), None)

    @remembered
    def _file(self, name: str, importer: ParsedFile) -> ParsedFile | None:
        for found in self._project.find_all(name, self._source(importer)):
            with contextlib.suppress(Declined):
                return self.module(found.file) if found.file else None
        return None

    def _source(self, module: ParsedFile) -> Source:
        return self._project.source(module.path) or Source(module.path, module.text)

    @remembered
    def definitions(self, node: ast.AST) -> list[Definition]:
        """The project's functions and classes that a name stands for."""
        meaning = self.resolve(node)
        return [one for one in meaning.bindings if isinstance(one, Definition)] if isinstance(meaning, Variable) else []

    @remembered
    def references(self, variable: Variable) -> list[ast.expr]:
        """Each read of the variable, also in the files that import it."""
        reads: list[ast.expr] = list(variable.reads)
        for node in self.named(variable.name) if variable.is_global else ():
            if isinstance(node, ast.Name | ast.Attribute | ast.alias) and self.resolve(node) is variable:
                reads += self.variable(node).reads if isinstance(node, ast.alias) else [node]
        return [read for read in dict.fromkeys(reads) if isinstance(getattr(read, "ctx", None), ast.Load)]

    def stores_from_outside(self, variable: Variable) -> list[ast.Attribute]:
        """Each `module.name = ...` that sets the global, or deletes it."""
        stores = (one for one in self.attributes(variable.name) if not isinstance(one.ctx, ast.Load))
        return [store for store in stores if self.resolve(store) is variable]

    @remembered
    def ancestry(self, node: ast.ClassDef) -> list[ast.ClassDef]:
        """The class, and its bases in the project."""

        def bases(known: ast.ClassDef) -> Iterator[ast.ClassDef]:
            names = (base.value if isinstance(base, ast.Subscript) else base for base in known.bases)
            return (one for name in names for one in self.definitions(name) if isinstance(one, ast.ClassDef))

        return closure([node], bases)

    @remembered
    def family(self, node: ast.ClassDef) -> list[ast.ClassDef]:
        """The classes whose code may run on an instance of this one."""

        def subclasses(known: ast.ClassDef) -> Iterator[ast.ClassDef]:
            modules = self.containing(known.name, r"class\s[^:]*")
            users = (node for module in modules for node in module.nodes if isinstance(node, ast.ClassDef))
            return (user for user in users if known in self.ancestry(user))

        return closure(closure([node], subclasses), self.ancestry)

    def importers(self, module: ParsedFile) -> Iterator[Import]:
        """Each statement in another file that may import the module."""
        folder, file = os.path.split(module.path)
        name = os.path.basename(folder) if file == "__init__.py" else os.path.splitext(file)[0]
        for other in self.containing(name):
            statements = [node for node in other.nodes if isinstance(node, Import)]
            for statement in statements if other is not module else ():
                imported = (target for target in _targets(statement) if target.rpartition(".")[2] == name)
                if any(self._may_mean(target, other, module) for target in imported):
                    yield statement

    @remembered
    def imported_by(self, module: ParsedFile) -> set[str]:
        """The paths of the files that run when the module is imported."""
        return {source.path for source in self._project.import_closure(self._source(module))}

    def _may_mean(self, name: str, importer: ParsedFile, module: ParsedFile) -> bool:
        found = self._project.find_all(name, self._source(importer))
        sets_the_path = any(importer.qualified(node) == "sys.path" for node in importer.named.get("path", ()))
        return any(one.file == module.path for one in found) or (not found and sets_the_path)


def _targets(statement: Import) -> Iterator[str]:
    """The modules that it may import."""
    if isinstance(statement, ast.Import):
        yield from (alias.name for alias in statement.names)
    else:
        yield (package := "." * statement.level + (statement.module or ""))
        yield from (f"{package}{'.' if statement.module else ''}{alias.name}" for alias in statement.names)


@dataclass(frozen=True)
class Cause:
    """A finding, and the node that is its cause."""

    finding: Finding
    node: ast.expr | ast.stmt
    module: ParsedFile
    workspace: Workspace
    others: Sequence[Finding] = ()
    """The run's findings, of which a rewrite may mend several at once."""
