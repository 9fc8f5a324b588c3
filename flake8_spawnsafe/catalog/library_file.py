"""One catalogue file."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

from ..settings import SettingsError, read_toml
from .schema import FORMAT, Entry, SchemaError, build_entry, check_lists, check_syntax, names_of, tables_of

Lookup = Callable[[str], Entry | None]
_IMPORT_TIME_KEYS = frozenset({"effect", "effect_on_new_path", "start_method", "per_process"})
_PER_IMPORT = ("process", "value", "path")


class LibraryFile:
    def __init__(self, path: str) -> None:
        self.path = path
        document = read_toml(path)
        with self._naming_the_file():
            if document.get("format") != FORMAT:
                raise SchemaError("format", f"expected `format = {FORMAT}`, the version that this release reads")
            if unknown := document.keys() - {"format", "checked", "aliases", "lists", "entry"}:
                raise SchemaError(min(unknown), "no such key")
            self._checked = str(document.get("checked", ""))
            self.aliases: dict[str, str] = document.get("aliases", {})
            if not isinstance(self.aliases, dict) or not all(type(name) is str for name in self.aliases.values()):
                raise SchemaError("aliases", 'expected a table of "dotted.name" = "dotted.name"')
            self.lists: dict[str, list[str]] = document.get("lists", {})
            check_lists(self.lists)
            self.tables = {name: table for table in tables_of(document, "entry") for name in names_of(table, "entry")}

    @cached_property
    def import_time_words(self) -> frozenset[str]:
        return self.set_up_words.union(name.rpartition(".")[2] for name in self.import_time_names)

    @cached_property
    def import_time_names(self) -> frozenset[str]:
        tables = (inner for table in self.tables.values() for inner in (table, *table.get("method", ())))
        chosen = (table for table in tables if table.keys() & _IMPORT_TIME_KEYS or table.get("varies") in _PER_IMPORT)
        return frozenset(name for table in chosen for name in table["names"])

    @cached_property
    def models(self) -> dict[str, str]:
        """For each entry that is `like` another, that one."""
        return {name: str(table["like"]) for name, table in self.tables.items() if "like" in table}

    @cached_property
    def set_up_words(self) -> frozenset[str]:
        tables = (table for table in self.tables.values() if "spawnsafe.set_up(" in str(table))
        names = (name.rpartition(".")[2] for table in tables for name in table["names"])
        return frozenset((*names, *self.lists.get("set_up_words", ())))

    @cached_property
    def returning_methods(self) -> list[tuple[str, str]]:
        """Each method that says what it makes, after the name of its entry."""
        methods = ((owner, method) for owner, table in self.tables.items() for method in table.get("method", ()))
        return [
            (owner, name) for owner, method in methods if "(" in method.get("returns", "") for name in method["names"]
        ]

    def build(self, name: str, lookup: Lookup) -> Entry:
        table, key = self.tables[name], f"entry[{name}]"
        with self._naming_the_file():
            base = lookup(str(table["like"])) if "like" in table else Entry()
            if base is None:
                raise SchemaError(f"{key}.like", f"the catalogue has no entry {table['like']!r}")
            return build_entry(table, base._replace(checked=self._checked), key)

    def validate(self, lookup: Lookup) -> None:
        for name in self.tables:
            entry = self.build(name, lookup)
            with self._naming_the_file():
                check_syntax(entry, f"entry[{name}]")

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except SchemaError as error:
            raise SettingsError(f"{self.path}: {error}") from None
