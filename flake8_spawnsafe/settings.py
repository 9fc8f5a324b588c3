"""Settings, named alike in flake8, in the command and under `[tool.spawnsafe]`."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

Version = tuple[int, int]


class SettingsError(ValueError):
    """A setting or a catalogue file is wrong. The message is one line and names it."""


class Settings(NamedTuple):
    """A field left at None is taken from the checked file's `pyproject.toml`, or else has its default."""

    proven_only: bool | None = None
    target_version: Version | None = None
    source_roots: tuple[str, ...] | None = None
    follow: tuple[str, ...] | None = None
    catalog: tuple[str, ...] | None = None
    select: tuple[str, ...] | None = None
    ignore: tuple[str, ...] | None = None
    exclude: tuple[str, ...] | None = None


def overlay(given: Settings, fallback: Settings) -> Settings:
    """Each setting from `given` where it is set there."""
    return Settings._make(theirs if ours is None else ours for ours, theirs in zip(given, fallback, strict=True))


def parse_settings(raw: Mapping[str, object], folder: str, prefix: str) -> Settings:
    """Validate settings as users write them. Paths are relative to `folder`; errors put `prefix` before the name."""
    parsed = {}
    for key, value in raw.items():
        field = key.lower().replace("-", "_")
        if field not in _PARSERS:
            known = ", ".join(Settings._fields).replace("_", "-")
            raise SettingsError(f"{prefix}{key!r}: no such setting; the settings are {known}")
        if value is not None:
            try:
                parsed[field] = _PARSERS[field](value, folder)
            except ValueError as error:
                raise SettingsError(f"{prefix}{field.replace('_', '-')}: {error}") from None
    return Settings(**parsed)


def project_settings(folder: str) -> Settings:
    """The nearest `[tool.spawnsafe]` table at or above `folder`, up to the root of the repository."""
    for above in folders_up_to_top(folder):
        path = os.path.join(above, "pyproject.toml")
        # Most projects have no table, and this runs for every editor check: look before paying for a TOML parser.
        if "spawnsafe" in text_of(path).lower() and (table := _table_in(path)) is not None:
            return parse_settings(table, above, f"{path}: [tool.spawnsafe] ")
    return Settings()


def _table_in(path: str) -> dict[str, object] | None:
    tools = read_toml(path).get("tool", {})
    if not isinstance(tools, dict):
        raise SettingsError(f"{path}: tool must be a table")
    table = {name.lower(): table for name, table in tools.items()}.get("spawnsafe")
    if not isinstance(table, dict | None):
        raise SettingsError(f"{path}: tool.spawnsafe must be a table")
    return table


def read_toml(path: str) -> dict[str, Any]:
    """Parse a TOML file that users wrote."""
    import tomllib

    try:
        with open(path, encoding="utf-8-sig") as file:
            return tomllib.loads(file.read())
    except (OSError, ValueError) as error:
        raise SettingsError(f"{path}: {error}") from None


def nested(table: object, *keys: str) -> object:
    """The value under these keys in tables within tables. None if it is missing, or the layout is another."""
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table


def folders_up_to_top(folder: str) -> Iterator[str]:
    """The folder itself, then each one above it, up to the root of the repository."""
    yield folder
    while os.path.dirname(folder) != folder and not os.path.exists(os.path.join(folder, ".git")):
        yield (folder := os.path.dirname(folder))


def text_of(path: str) -> str:
    """Empty for a file that cannot be read."""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def _flag(value: object, _folder: str) -> bool:
    word = str(value).lower()
    if word not in ("true", "false"):
        raise ValueError(f"expected true or false, not {value!r}")
    return word == "true"


def _version(value: object, _folder: str) -> Version:
    if not isinstance(value, str):
        raise ValueError(f'expected a version in quotes, such as "3.10", not {value!r}')
    match = re.fullmatch(r"(?:py3\.?|3\.)(\d\d?)(?:\.\d+)?", value.strip().lower())
    if not match:
        raise ValueError(f"expected a version such as 3.11 or py311, not {value!r}")
    return 3, int(match[1])


def _words(value: object, _folder: str) -> tuple[str, ...]:
    items = re.split(r"[,\n]", value) if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        raise ValueError(f"expected a list of strings, not {value!r}")
    return tuple(item.strip() for item in items if item.strip())


def _codes(value: object, folder: str) -> tuple[str, ...]:
    codes = tuple(word.upper() for word in _words(value, folder))
    for code in codes:
        if not re.fullmatch(r"SPN\d{0,3}", code):
            raise ValueError(f"expected codes or their prefixes, such as SPN301 or SPN2, not {code!r}")
    return codes


def _packages(value: object, folder: str) -> tuple[str, ...]:
    names = _words(value, folder)
    for name in names:
        if not name.isidentifier():
            raise ValueError(f"expected the names by which packages are imported, not {name!r}")
    return names


def _paths(exists: Callable[[str], bool], noun: str) -> Callable[[object, str], tuple[str, ...]]:
    def parse(value: object, folder: str) -> tuple[str, ...]:
        paths = tuple(os.path.realpath(os.path.join(folder, word)) for word in _words(value, folder))
        for path in paths:
            if not exists(path):
                raise ValueError(f"no such {noun}: {path!r}")
        return paths

    return parse


_PARSERS: dict[str, Callable[[object, str], Any]] = {
    "proven_only": _flag,
    "target_version": _version,
    "source_roots": _paths(os.path.isdir, "folder"),
    "follow": _packages,
    "catalog": _paths(os.path.isfile, "file"),
    "select": _codes,
    "ignore": _codes,
    "exclude": _words,
}
