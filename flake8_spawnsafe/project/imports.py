"""Import resolution: from a module's name to its file, inside the project."""

from __future__ import annotations

import os
import posixpath
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from ..catalog import Catalog
from ..settings import Settings
from .layouts import package_folders
from .outline import Imported
from .path_edits import path_edits
from .roots import ancestors, is_within
from .sources import Source, SourceCache

PORTABLE_ROOT = "/<project>/"


class ModuleFile(NamedTuple):
    """A module or package of the project."""

    file: str | None
    """None for a namespace package."""
    folders: tuple[str, ...]
    """Where its submodules are."""


class Project:
    """The files under one root as they stand during one run: each is looked at once."""

    def __init__(self, root: str, settings: Settings, cache: SourceCache, unsaved: Mapping[str, str]) -> None:
        self.root = root
        self.settings = settings
        self.catalog = Catalog(settings.catalog or ())
        self.cache = cache
        self._readable = [root, *(settings.source_roots or ())]
        self._followed: dict[str, ModuleFile | None] = {}
        self._sources: dict[str, Source | None] = {path: Source(path, text) for path, text in unsaved.items()}
        self._listings: dict[str, dict[str, str]] = {}
        self._layouts: dict[str, list[str]] = {}
        self._folder_roots: dict[str, tuple[str, ...]] = {}
        self._file_roots: dict[Source, tuple[str, ...]] = {}
        self._found: dict[tuple[str, tuple[str, ...]], ModuleFile | None] = {}
        self._meant: dict[tuple[str, Source, tuple[str, ...]], ModuleFile | None] = {}
        self._files_run: dict[tuple[str, str, Source], list[str]] = {}
        self._imported: dict[Source, list[Source]] = {}
        self._closures: dict[tuple[Source, ...], list[Source]] = {}
        self._stars: dict[Source, tuple[dict[str, list[ModuleFile]], list[str]]] = {}

    def source(self, path: str | None) -> Source | None:
        if path is None:
            return None
        if path not in self._sources:
            self._sources[path] = self.cache.read(path)
        return self._sources[path]

    def share_outline(self, source: Source) -> bool:
        """Spare a checked file the work that has been done on the same text as an import. False if none has."""
        known = self._sources.get(source.path)
        if known and known.text == source.text:
            source.text, source.outline = known.text, known.outline
            return True
        return False

    def find(self, name: str, importer: Source, script: Source | None = None) -> ModuleFile | None:
        """The module that `importer` means by `name`, which may be relative. None for a library's."""
        key = (name, importer, () if script is None else self.roots(script))
        if key not in self._meant:
            self._meant[key] = self._meaning(*key)
        return self._meant[key]

    def _meaning(self, name: str, importer: Source, script_roots: tuple[str, ...]) -> ModuleFile | None:
        parts = name.lstrip(".").split(".") if name.strip(".") else []
        if level := len(name) - len(name.lstrip(".")):
            folder = os.path.normpath(os.path.join(os.path.dirname(importer.path), *[os.pardir] * (level - 1)))
            return self._descend(self._package(folder), parts) if self._may_read(folder) else None
        roots = tuple(dict.fromkeys(script_roots + self.roots(importer)))
        found = self._find_in(name, roots, importer) if parts else None
        # A wrapper that is named after its library, as in `third_party/sqlite3.py`, means the library.
        is_library = bool(parts) and (parts[0] in sys.stdlib_module_names or self.catalog.describes(parts[0]))
        return None if is_library and found and found.file == importer.path and not found.folders else found

    def find_all(self, name: str, importer: Source) -> list[ModuleFile]:
        """What `name` may mean, whichever script is run."""
        if name.startswith(".") or not name:
            found = [self.find(name, importer)]
        else:
            found = [
                self.find(name, importer),
                *(self._find_in(name, (root,), importer) for root in self.roots(importer)),
            ]
        return list(filter(None, dict.fromkeys(found)))

    def submodule(self, package: ModuleFile, name: str) -> ModuleFile | None:
        portions = []
        for folder in package.folders:
            listing = self._listing(folder)
            if name in listing and "__init__.py" in self._listing(listing[name]):
                return self._package(listing[name])
            if f"{name}.py" in listing:
                return ModuleFile(listing[f"{name}.py"], ())
            if name in listing:
                portions.append(listing[name])
        return ModuleFile(None, tuple(portions)) if portions else None

    def submodule_names(self, package: ModuleFile) -> list[str]:
        names = {name.removesuffix(".py") for folder in package.folders for name in self._listing(folder)}
        return sorted(name for name in names if name.isidentifier() and not name.startswith("__"))

    def module_file(self, source: Source) -> ModuleFile:
        folder, file = os.path.split(source.path)
        return ModuleFile(source.path, (folder,) if file == "__init__.py" else ())

    def conftests(self, test: Source) -> list[Source]:
        """The `conftest.py` files that pytest runs before a test file, outermost first."""
        folders = filter(self._may_read, ancestors(os.path.dirname(test.path)) if test.is_test else ())
        paths = [self._listing(folder).get("conftest.py") for folder in folders]
        return list(filter(None, (self.source(path) for path in reversed(paths) if path != test.path)))

    def portable_path(self, path: str) -> str:
        """The path as if the project stood at the top of a POSIX file system, so that it is the same for everyone."""
        return (
            posixpath.join(PORTABLE_ROOT, os.path.relpath(path, self.root).replace(os.sep, "/"))
            if is_within(path, self.root)
            else path
        )

    def data_file(self, written: str, reader: Source) -> str | None:
        """The project's file that a path in `reader` means. A relative one may start from any folder above it."""
        if written.startswith(PORTABLE_ROOT):
            candidates = [os.path.join(self.root, written.removeprefix(PORTABLE_ROOT))]
        else:
            candidates = [
                os.path.join(folder, written)
                for folder in ancestors(os.path.dirname(reader.path))
                if self._may_read(folder)
            ]
        real = (os.path.realpath(path) for path in candidates if os.path.exists(path))
        return next(filter(self._may_read, real), None)

    def dotted_name(self, path: str) -> str:
        folder, file = os.path.split(path)
        parts = [] if file == "__init__.py" else [os.path.splitext(file)[0]]
        for ancestor in ancestors(folder):
            if not self._may_read(ancestor) or "__init__.py" not in self._listing(ancestor):
                break
            parts.append(os.path.basename(ancestor))
        return ".".join(reversed(parts))

    def roots(self, source: Source) -> tuple[str, ...]:
        if source not in self._file_roots:
            roots = self._roots_of_folder(os.path.dirname(source.path))
            helpers = self._modules_imported_whole(source, roots)
            by_helpers = (folder for helper in helpers for folder in self._added_by(helper, roots))
            self._file_roots[source] = tuple(dict.fromkeys((*self._added_by(source, roots), *roots, *by_helpers)))
        return self._file_roots[source]

    def import_closure(self, script: Source, only: list[Imported] | None = None) -> list[Source]:
        """The project's files that run when `script` is imported, or `only` for some of its imports."""
        direct = tuple(self.sources_run_by(only or script.outline.at_import, script))
        if direct not in self._closures:  # Many scripts import the same package.
            closure = self._closures[direct] = list(direct)
            seen = set(closure)
            for source in closure:
                if source not in self._imported:
                    self._imported[source] = self.sources_run_by(source.outline.at_import, source)
                closure += (imported for imported in self._imported[source] if imported not in seen)
                seen.update(self._imported[source])
        return self._closures[direct]

    def imports_less_than(self, script: Source, characters: int) -> bool:
        """Of the project's text, however indirectly and wherever the imports stand. No more than that is read."""
        sources = [script]
        for source in sources:
            imports = [*source.outline.at_import, *chain(*source.outline.imports.values())]
            for imported in (each for one in imports for each in self.sources_run_by([one], source)):
                if imported not in sources:
                    sources.append(imported)
                    if (characters := characters - len(imported.text)) <= 0:
                        return False
        return characters > 0

    def with_imports(self, roots: Iterable[Source]) -> list[Source]:
        """The files, each followed by those that its import runs."""
        return list({each: None for root in roots for each in (root, *self.import_closure(root))})

    def star_origins(self, source: Source, name: str) -> list[ModuleFile | str]:
        """Where the file's star imports may get `name`: modules of the project, and libraries by their names."""
        if not source.outline.stars:
            return []
        exporters, libraries = self._stars_of(source)
        listed = (library for library in libraries if self.catalog.lists(f"{library}.{name}"))
        return [*exporters.get(name, ()), *listed]

    def exported_names(self, source: Source) -> list[str]:
        outline = source.outline
        return [*outline.definitions, *outline.imports, *self._stars_of(source)[0]]

    def is_followed(self, path: str) -> bool:
        modules = filter(None, self._followed.values())
        return any(path == module.file or any(is_within(path, f) for f in module.folders) for module in modules)

    def _added_by(self, source: Source, roots: tuple[str, ...]) -> Iterator[str]:
        edits = [os.path.join(base, edit) for edit in path_edits(source) for base in roots]
        return filter(self._may_read, map(os.path.realpath, filter(os.path.isdir, edits)))

    def _modules_imported_whole(self, source: Source, roots: tuple[str, ...]) -> Iterator[Source]:
        """Among them may be one that is only there to extend `sys.path`."""
        names = (item.module for item in source.outline.at_import if not item.member)
        modules = filter(None, (self._find_in(name, roots, source) for name in names))
        return filter(None, (self.source(module.file) for module in modules if not module.folders))

    def _stars_of(self, source: Source) -> tuple[dict[str, list[ModuleFile]], list[str]]:
        """The modules that offer each name to the file's star imports, and the libraries that these reach."""
        if source not in self._stars:
            exporters: dict[str, list[ModuleFile]] = {}
            libraries: list[str] = []
            self._stars[source] = exporters, libraries
            for star in source.outline.stars:
                module = self.find(star, source)
                if module is None:
                    libraries.append(star)
                    continue
                # Each file walks the chain for itself, or an import cycle would make the answer depend on who asks.
                for reached in self._star_chain(module):
                    for name in reached.star_exports:
                        if module not in exporters.setdefault(name, []):
                            exporters[name].append(module)
                    libraries += [other for other in reached.stars if not self.find(other, reached)]
        return self._stars[source]

    def _star_chain(self, module: ModuleFile) -> list[Source]:
        chain = list(filter(None, [self.source(module.file)]))
        seen = set(chain)
        for source in chain:
            for star in source.stars:
                found = self.find(star, source)
                if found and (reached := self.source(found.file)) and reached not in seen:
                    seen.add(reached)
                    chain.append(reached)
        return chain

    def sources_run_by(self, imports: list[Imported], importer: Source) -> list[Source]:
        return list(filter(None, map(self.source, self.files_run_by(imports, importer))))

    def files_run_by(self, imports: list[Imported], importer: Source) -> list[str]:
        paths: list[str] = []
        for imported in imports:
            if (key := (imported.module, imported.member, importer)) not in self._files_run:
                self._files_run[key] = list(self._files_run_by(imported, importer))
            paths += self._files_run[key]
        return list(dict.fromkeys(paths))

    def _files_run_by(self, imported: Imported, importer: Source) -> Iterator[str]:
        name = imported.module.lstrip(".")
        dots = imported.module[: len(imported.module) - len(name)]
        module = self.find(imported.module, importer)
        if module is not None:
            parts = name.split(".")
            packages = [self.find(dots + ".".join(parts[:end]), importer) for end in range(1, len(parts))]
            member = self.submodule(module, imported.member)
            yield from (found.file for found in (*packages, module, member) if found and found.file)

    def _find_in(self, name: str, roots: tuple[str, ...], importer: Source) -> ModuleFile | None:
        if "-packages" in importer.path:  # An installed package's neighbours are no part of its project.
            top = name.partition(".")[0]
            roots = tuple(
                r for r in roots if not r.endswith("-packages") or is_within(importer.path, os.path.join(r, top))
            )
        if (name, roots) not in self._found:
            self._found[name, roots] = self._search(name.split("."), roots)
        return self._found[name, roots]

    def _search(self, parts: list[str], roots: tuple[str, ...]) -> ModuleFile | None:
        if parts[0] in (*sys.builtin_module_names, "__main__"):  # These are loaded already.
            return None
        if parts[0] in sys.stdlib_module_names or self.catalog.describes(parts[0]):
            # A package's own `queue.py` or `torch/` does not hide the library of that name. But an `__init__.py` at
            # the top of a repository is mostly a stray one, beside scripts that do import their own `datasets.py`.
            roots = tuple(root for root in roots if root == self.root or "__init__.py" not in self._listing(root))
        candidates = list(filter(None, (self.submodule(ModuleFile(None, (root,)), parts[0]) for root in roots)))
        regular = [module for module in candidates if module.file]
        if parts[0] in (self.settings.follow or ()) and (installed := self._follow(parts[0])):
            regular.append(installed)
        portions = tuple(folder for module in candidates if not module.file for folder in module.folders)
        namespace = [ModuleFile(None, portions)] if portions and parts[0] not in sys.stdlib_module_names else []
        return next(filter(None, (self._descend(module, parts[1:]) for module in (*regular, *namespace))), None)

    def _descend(self, package: ModuleFile, parts: list[str]) -> ModuleFile | None:
        module: ModuleFile | None = package
        for part in parts:
            module = module and self.submodule(module, part)
        return module

    def _follow(self, package: str) -> ModuleFile | None:
        if package not in self._followed:
            from .installed import locate  # astroid takes longer to import than flake8 does.

            file, folders = locate(package)
            self._followed[package] = ModuleFile(file, folders) if file or folders else None
            self._readable += folders
        return self._followed[package]

    def _package(self, folder: str) -> ModuleFile:
        return ModuleFile(self._listing(folder).get("__init__.py"), (folder,))

    def _roots_of_folder(self, folder: str) -> tuple[str, ...]:
        if folder not in self._folder_roots:
            inside = [ancestor for ancestor in ancestors(folder) if self._may_read(ancestor)]
            # Scripts are also run from inside a package, so its folders count too, after all the others.
            packages = [above for above in inside if "__init__.py" in self._listing(above)]
            plain = [above for above in inside if above not in packages]
            layouts = (layout for above in plain for layout in self._layouts_in(above))
            roots = (*plain[:1], *(self.settings.source_roots or ()), *plain[1:], *layouts, *packages)
            self._folder_roots[folder] = tuple(dict.fromkeys(roots))
        return self._folder_roots[folder]

    def _layouts_in(self, folder: str) -> list[str]:
        if folder not in self._layouts:
            paths = (os.path.realpath(os.path.join(folder, name)) for name in ("src", *package_folders(folder)))
            self._layouts[folder] = [path for path in paths if self._may_read(path) and os.path.isdir(path)]
        return self._layouts[folder]

    def _may_read(self, path: str) -> bool:
        return any(is_within(path, folder) for folder in self._readable)

    def _listing(self, folder: str) -> dict[str, str]:
        """The real path of each Python file and subfolder, less the links that lead out of the project."""
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            try:
                entries = list(os.scandir(folder))
            except OSError:
                entries = []
            for entry in entries:
                if entry.is_symlink():
                    target = os.path.realpath(entry.path)
                    exists = os.path.isfile if entry.name.endswith(".py") else os.path.isdir
                    if self._may_read(target) and exists(target):
                        listing[entry.name] = target
                elif entry.is_file() if entry.name.endswith(".py") else entry.is_dir():
                    listing[entry.name] = entry.path
        return self._listings[folder]
