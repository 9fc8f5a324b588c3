"""The gate: which code is worth interpreting.

A definition is hot if it, or a definition that it mentions, names something that starts workers or is a dataset.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from .imports import ModuleFile, Project
from .outline import Imported, Statement, dotted_names
from .sources import Source

# What a definition reaches, as bits.
COLD = 0
DATASETS = 1
WORKERS = 2
GLOBALS = 4  # A `global` statement.

_Definition = tuple[Source, Statement]
_Target = _Definition | ModuleFile | str
"""What a name may stand for: a definition, a module of the project, or the dotted name of something in a library."""


class Gate:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._heat: dict[_Definition, int] = {}
        self._library_heat: dict[str, int] = {}
        self._line_heat: dict[tuple[Source, int, int], int] = {}
        self._targets: dict[tuple[Source, str], list[_Target]] = {}
        self._resolving: set[tuple[Source, str]] = set()

    def wanted_in(self, source: Source) -> int:
        """Datasets matter by themselves only where latent findings are made."""
        return WORKERS if self._project.settings.proven_only or source.is_test else WORKERS | DATASETS

    def of_file(self, source: Source) -> int:
        outline = source.outline
        names = dotted_names(outline.code)
        # Heat can only come in through an import, so the file's own definitions need not be told apart yet.
        return self._of_names(source, names, own=False) if outline.imports or outline.stars else COLD

    def of_lines(self, source: Source, first: int, last: int) -> int:
        key = source, first, last
        if key not in self._line_heat:
            names = dotted_names("\n".join(source.outline.lines[first - 1 : last]))
            self._line_heat[key] = self._of_names(source, names, own=True)
        return self._line_heat[key]

    def names_a_dataset(self, source: Source, name: str) -> bool:
        return bool(self._of_names(source, [name], own=True) & DATASETS)

    def _of_names(self, source: Source, names: Iterable[str], own: bool) -> int:
        heat, definitions = self._mentioned(source, names, own)
        self._settle(definitions)
        for definition in definitions:
            heat |= self._heat[definition]
        return heat

    def _settle(self, definitions: Iterable[_Definition]) -> None:
        """Give a heat to the definitions and to all that they mention, however indirectly."""
        users: dict[_Definition, list[_Definition]] = {}
        pending = list(definitions)
        while pending:
            definition = pending.pop()
            if definition not in self._heat:
                source, statement = definition
                self._heat[definition], mentioned = self._mentioned(source, statement.mentions, own=True)
                self._heat[definition] |= GLOBALS if "global" in statement.mentions else COLD
                for other in mentioned:
                    users.setdefault(other, []).append(definition)
                pending += mentioned
        warm = [definition for definition in users if self._heat[definition]]
        while warm:
            definition = warm.pop()
            for user in users.get(definition, ()):
                if self._heat[definition] & ~self._heat[user]:
                    self._heat[user] |= self._heat[definition]
                    warm.append(user)

    def _mentioned(self, source: Source, names: Iterable[str], own: bool) -> tuple[int, set[_Definition]]:
        outline = source.outline
        local = outline.definitions if own else {}
        heat = COLD
        definitions: set[_Definition] = set()
        for name in names:
            head, _, rest = name.partition(".")
            if head in outline.imports or head in local or outline.stars:
                targets = self._global(source, head) if own else self._imported(source, head)
                for attribute in rest.split(".") if rest else ():
                    targets = [inner for target in targets for inner in self._member(target, attribute)]
                for target in targets:
                    for leaf in self._contents(target) if isinstance(target, ModuleFile) else (target,):
                        if isinstance(leaf, str):
                            heat |= self._of_library(leaf)
                        elif not isinstance(leaf, ModuleFile):
                            definitions.add(leaf)
        return heat, definitions

    def _global(self, source: Source, name: str) -> list[_Target]:
        key = (source, name)
        if key in self._targets:
            return self._targets[key]
        if key in self._resolving:
            return []
        outermost = not self._resolving
        self._resolving.add(key)
        own = ((source, statement) for statement in source.outline.definitions.get(name, ()))
        targets = list(dict.fromkeys((*own, *self._imported(source, name))))
        if outermost:  # An answer from inside an import cycle may be incomplete, so only this one is kept.
            self._targets[key] = targets
            self._resolving.clear()
        return targets

    def _imported(self, source: Source, name: str) -> list[_Target]:
        targets = [target for item in source.outline.imports.get(name, ()) for target in self._resolve(item, source)]
        for origin in self._project.star_origins(source, name):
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
        submodule = self._project.submodule(target, name)
        return [*(self._global(source, name) if source else ()), *([submodule] if submodule else ())]

    def _contents(self, module: ModuleFile) -> Iterator[_Target]:
        """All that a module offers, for code that takes the module itself and may pick anything from it."""
        if source := self._project.source(module.file):
            for name in self._project.exported_names(source):
                yield from self._global(source, name)

    def _of_library(self, name: str) -> int:
        if name not in self._library_heat:
            self._library_heat[name] = COLD  # Ends a cycle of entries that name each other.
            catalog = self._project.catalog
            if catalog.describes(name.partition(".")[0]):
                parts = name.split(".")
                owners = (".".join(parts[:end]) for end in range(len(parts), 1, -1))
                heat, related = COLD, list(catalog.names_under(name))
                if entry := next(filter(None, map(catalog.entry, owners)), None):
                    for part in (entry, *entry.methods.values()):
                        heat |= WORKERS if part.workers or part.start_method else COLD
                        related += re.findall(r"\w+\.[\w.]+(?=\()", " ".join((part.returns, *part.does)))
                    heat |= DATASETS if entry.role in ("dataset", "transform") else COLD
                for other in related:
                    heat |= self._of_library(other)
                self._library_heat[name] = heat
        return self._library_heat[name]
