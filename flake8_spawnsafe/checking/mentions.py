"""Which files name which modules: in imports, in strings, and in config files."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from .. import limits
from ..analysis import Run
from ..project.roots import ancestors
from ..project.sources import Source
from .documents import READ_ERRORS, Document
from .exports import Exports, exports_of

# Parsing every file would take longer than most checks. This also finds the imports in comments and strings.
_IMPORT = re.compile(r"import\b[ \t]*(\((?:[^)#]|#.*\n)*\)|(?:[^\n#;\\]|\\\n)*)")
_FROM = re.compile(r"\bfrom\b((?:[\w. \t]|\\\n)+)\Z")
_LONGEST_FROM = 300
_IMPORTS_BY_NAME = ("import_module", "__import__", "pkgutil")
_SEES_SUBCLASSES = ("__subclasses__", "__init_subclass__", "(type)", "ABCMeta)")
_STRING = re.compile(r"""["']([\w.:{}%]+)["']""")
_DOTTED_STRING = re.compile(r"""["'](\w+(?:[.:]\w+)+)(?=["'])""")
_DOTTED_WORD = re.compile(r"\b\w+(?:[.:]\w+)+")
_CONFIG_NAME = re.compile(r"""["']([^"'\s]+\.(?:ya?ml|json|toml))(?=["'])""")
_YAML = (".yaml", ".yml")
ALL = "*"


class Mention(NamedTuple):
    importer: Source
    module: str
    """Dotted, and perhaps relative. It may end in a name that is no module."""
    taken: str
    """The name that is taken from it, or ALL if the importer gets the module itself."""


class Mentions:
    def __init__(self, run: Run, paths: Iterable[str]) -> None:
        self._run = run
        self._texts: dict[str, str] = {}
        self._exports: dict[str, Exports | None] = {}
        self._subclasses_register = False
        self._mentions: dict[str, list[Mention]] = {}
        """By the last part of the module's name."""
        self._loaders: dict[str, list[Mention]] = {}
        """Files that import by a computed name, by each word that may be the module or its package."""
        self._readers: dict[str, list[Mention]] = {}
        """By the name of the config file."""
        for path in sorted(paths, key=is_config):
            with contextlib.suppress(*READ_ERRORS):
                if not is_config(path):
                    self._add_module(Source(path, Document.load(path).text))
                elif self._readers_of(path) and os.path.getsize(path) <= limits.FILE_CHARACTERS:
                    text = Path(path).read_text(encoding="utf-8-sig")
                    self._add(Source(path, text), _named_modules(_DOTTED_WORD.findall(text)))

    def exports(self, path: str) -> Exports | None:
        """None for a file that cannot be read or parsed."""
        if path not in self._exports:
            tree = Source(path, self._texts[path]).tree if path in self._texts else None
            self._exports[path] = exports_of(tree, self._subclasses_register) if tree else None
        return self._exports[path]

    def mentions(self, path: str) -> Iterator[Mention]:
        if is_config(path):
            yield from self._readers_of(path)
            return
        module = module_path(path)
        yield from (mention for mention in self._mentions.get(module.name, ()) if self._may_mean(mention, path))
        for word in (module.name, module.parent.name):
            yield from self._loaders.get(word, ())

    def _readers_of(self, config: str) -> list[Mention]:
        """Hydra puts the names of its files together."""
        keys = [os.path.basename(config), *(["hydra"] if config.endswith(_YAML) else [])]
        return [reader for key in keys for reader in self._readers.get(key, ())]

    def _add_module(self, source: Source) -> None:
        text = self._texts[source.path] = source.text
        self._subclasses_register |= any(word in text for word in _SEES_SUBCLASSES)
        self._add(source, {*_imported_modules(text), *_named_modules(_DOTTED_STRING.findall(text))})
        if any(word in text for word in _IMPORTS_BY_NAME):
            words = re.findall(r"\w+", " ".join(_STRING.findall(text)))
            for word in {Path(source.path).parent.name, *words}:
                self._loaders.setdefault(word, []).append(Mention(source, word, ALL))
        configs = {os.path.basename(name) for name in _CONFIG_NAME.findall(text)}
        for key in configs | ({"hydra"} if "hydra" in text else set()):
            self._readers.setdefault(key, []).append(Mention(source, key, ALL))

    def _add(self, source: Source, modules: set[tuple[str, str]]) -> None:
        folders = list(ancestors(os.path.dirname(source.path)))
        for module, taken in modules:
            package = folders[min(len(module), len(folders)) - 1]  # What `from . import` means.
            name = module.rpartition(".")[2] or os.path.basename(package)
            self._mentions.setdefault(name, []).append(Mention(source, module, taken))

    def _may_mean(self, mention: Mention, path: str) -> bool:
        importer, name, _ = mention
        if modules := self._run.project_of(importer.path).find_all(name, importer):
            return any(module.file == path for module in modules)
        # A library's module may find it on the path of the script that uses the library.
        parts = tuple(name.split("."))
        return module_path(path).parts[-len(parts) :] == parts


def is_config(path: str) -> bool:
    return path.endswith((*_YAML, ".json", ".toml"))


def module_path(path: str) -> Path:
    file = Path(path)
    return file.parent if file.name == "__init__.py" else file.with_suffix("")


def _imported_modules(text: str) -> Iterator[tuple[str, str]]:
    """Each module that an import may run, with what is taken from it.

    `from a.b import c` takes nothing from `a`, `c` from `a.b`, and all from `a.b.c`, should that be a module.
    """
    for statement in _IMPORT.finditer(text):
        origin = _FROM.search(text, max(statement.start() - _LONGEST_FROM, 0), statement.start())
        package = re.sub(r"[\s\\]", "", origin[1]) if origin else ""
        for member in re.findall(r"(?:^|[,(])[\s\\]*([\w.]+|\*)", re.sub(r"#.*", "", statement[1])):
            if not package:
                yield from ((module, ALL) for module in _with_packages(member))
                continue
            yield from ((module, member if module == package else "") for module in _with_packages(package))
            yield f"{package}{'' if package.endswith('.') else '.'}{member}", ALL


def _named_modules(names: Iterable[str]) -> set[tuple[str, str]]:
    """`a.b.c` and `a.b:c` are read as `from a.b import c`."""
    imports = ("from {0} import {2}\n".format(*name.replace(":", ".").rpartition(".")) for name in set(names))
    return set(_imported_modules("".join(imports)))


def _with_packages(module: str) -> list[str]:
    return [module[: part.end()] for part in re.finditer(r"\w+", module)] or [module]
