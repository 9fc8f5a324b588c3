"""What the dotted names in a file may stand for, as far as outlines tell."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from .. import limits
from ..project.imports import ModuleFile, Project
from ..project.outline import Imported, Statement, attribute_names
from ..project.sources import Source

Definition = tuple[Source, Statement]
_Target = Definition | ModuleFile | str
"""A definition, a module of the project, or the dotted name of something in a library."""


class References:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._targets: dict[tuple[Source, str], list[_Target]] = {}
        self._leaves: dict[tuple[Source, str, bool], list[Definition | str]] = {}
        self._resolving: set[tuple[Source, str]] = set()
        self._depth = 0

    def resolve(self, source: Source, names: Iterable[str], own: bool) -> tuple[set[str], set[Definition]]:
        """The names in libraries, and the project's definitions. Those of the file itself count only if `own`."""
        outline = source.outline
        local = outline.definitions if own else {}
        libraries: set[str] = set()
        definitions: set[Definition] = set()
        for name in names:
            head = name.partition(".")[0]
            if head in outline.imports or head in local or outline.stars:
                if (source, name, own) not in self._leaves:
                    self._leaves[source, name, own] = list(self._leaves_of(source, name, own))
                for leaf in self._leaves[source, name, own]:
                    if isinstance(leaf, str):
                        libraries.add(leaf)
                    else:
                        definitions.add(leaf)
        return libraries, definitions

    def is_large_module(self, source: Source, name: str) -> bool:
        modules = (target for target in self._targets_of(source, name, own=False) if isinstance(target, ModuleFile))
        sources = filter(None, (self._project.source(module.file) for module in modules))
        return any(len(self._project.exported_names(each)) > limits.PICKED_FUNCTIONS for each in sources)

    def _targets_of(self, source: Source, name: str, own: bool) -> list[_Target]:
        head, *attributes = name.split(".")
        targets = self._global(source, head) if own else self._imported(source, head)
        for attribute in attributes:
            targets = [inner for target in targets for inner in self._member(target, attribute)]
        return targets

    def _leaves_of(self, source: Source, name: str, own: bool) -> Iterator[Definition | str]:
        for target in self._targets_of(source, name, own):
            leaves = self._contents(target, source) if isinstance(target, ModuleFile) else (target,)
            yield from (leaf for leaf in leaves if not isinstance(leaf, ModuleFile))

    def _global(self, source: Source, name: str) -> list[_Target]:
        key = (source, name)
        if key in self._targets:
            return self._targets[key]
        if key in self._resolving or self._depth >= limits.IMPORT_DEPTH:
            return []
        outermost = not self._resolving
        self._resolving.add(key)
        own = [(source, each) for each in source.outline.definitions.get(name, ()) if not each.is_for_scripts]
        self._depth += 1
        try:
            targets = list(dict.fromkeys((*own, *self._imported(source, name))))
        finally:
            self._depth -= 1
            if outermost:
                self._resolving.clear()
        if outermost:  # An answer from inside an import cycle may be incomplete, so only this one is kept.
            self._targets[key] = targets
        return targets

    def _imported(self, source: Source, name: str) -> list[_Target]:
        targets = [target for item in source.outline.imports.get(name, ()) for target in self._resolve(item, source)]
        is_bound_here = name in source.outline.imports or name in source.outline.definitions
        for origin in () if is_bound_here else self._project.star_origins(source, name):
            targets += [f"{origin}.{name}"] if isinstance(origin, str) else self._member(origin, name)
        return targets

    def _resolve(self, imported: Imported, importer: Source) -> list[_Target]:
        modules: list[_Target] = [*self._project.find_all(imported.module, importer)]
        if self._project.catalog.describes(imported.module.partition(".")[0]):
            modules.append(imported.module)
        if not imported.member:
            return modules
        return [target for module in modules for target in self._member(module, imported.member)]

    def _member(self, target: _Target, name: str) -> list[_Target]:
        if isinstance(target, str):
            return [f"{target}.{name}" if name and name != "__dict__" else target]
        if not isinstance(target, ModuleFile) or name in ("", "__dict__"):
            return [target]
        source = self._project.source(target.file)
        found = self._global(source, name) if source else []
        # A function or class hides the submodule of its name, as after `from .tool import tool`.
        is_hidden = any(not isinstance(each, str | ModuleFile) and each[1].is_definition for each in found)
        submodule = None if is_hidden else self._project.submodule(target, name)
        return [*found, submodule] if submodule else found

    def _contents(self, module: ModuleFile, taker: Source) -> Iterator[_Target]:
        """What a module offers to code that takes the module itself, and may pick anything from it.

        A library's own code picks types and constants from its large namespace. If all its functions counted, the one
        that starts workers would make the whole library hot.
        """
        if source := self._project.source(module.file):
            names = self._project.exported_names(source)
            if len(names) > limits.PICKED_FUNCTIONS:
                asked = attribute_names(taker.outline.code)
                names = [name for name in names if name[:1].isupper() or name in asked]
            for name in names if len(names) <= limits.PICKED_NAMES else ():
                yield from self._global(source, name)
