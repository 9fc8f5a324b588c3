"""Settings, named alike in flake8, in the command and under `[tool.spawnsafe]`."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

Version = tuple[int, int]


class SettingsError(ValueError):
    """A setting or a catalogue file is wrong. The message is one line and names it."""


class FileIgnores(NamedTuple):
    """One line of `per-file-ignores`."""

    folder: str
    """To which the pattern is relative."""
    pattern: str
    codes: tuple[str, ...]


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
    per_file_ignores: tuple[FileIgnores, ...] | None = None
    baseline: str | None = None
    """Empty for none."""
    disable_noqa: bool | None = None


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
            return _settings_of(table, (path,))
    return Settings()


def _settings_of(table: dict[str, object], files: tuple[str, ...]) -> Settings:
    """Over those of the table that it extends. It stands in the last of `files`, each of which extends the next."""
    folder, prefix = os.path.dirname(files[-1]), f"{files[-1]}: [tool.spawnsafe] "
    extended = table.pop("extend", None)
    settings = parse_settings(table, folder, prefix)
    if extended is None:
        return settings
    if not isinstance(extended, str) or "\0" in extended:
        raise SettingsError(f'{prefix}extend: expected a path such as "../../pyproject.toml", not {extended!r}')
    path = os.path.realpath(os.path.join(folder, extended))
    path = os.path.join(path, "pyproject.toml") if os.path.isdir(path) else path
    if path in files:
        raise SettingsError(f"{prefix}extend: the tables extend one another in a circle")
    if not os.path.isfile(path) or (base := _table_in(path)) is None:
        raise SettingsError(f"{prefix}extend: there is no [tool.spawnsafe] in {path!r}")
    return overlay(settings, _settings_of(base, (*files, path)))


def _table_in(path: str) -> dict[str, object] | None:
    tools = read_toml(path).get("tool", {})
    if not isinstance(tools, dict):
        raise SettingsError(f"{path}: tool must be a table")
    table = {name.lower(): table for name, table in tools.items()}.get("spawnsafe")
    if not isinstance(table, dict | None):
        raise SettingsError(f"{path}: tool.spawnsafe must be a table")
    return table and {name.lower(): value for name, value in table.items()}


def read_toml(path: str) -> dict[str, Any]:
    """Parse a TOML file that users wrote."""
    import tomllib

    try:
        with open(path, encoding="utf-8-sig") as file:
            return tomllib.loads(file.read())
    except (OSError, ValueError, RecursionError) as error:
        raise SettingsError(f"{path}: {error}") from None


def toml_value(text: str, *keys: str) -> object:
    """The value under these keys in a file that is not ours. None if it is missing, or the text is damaged."""
    # This runs for every editor check: look before paying for a TOML parser.
    return nested(_document(text), *keys) if all(key in text for key in keys) else None


@lru_cache(maxsize=16)
def _document(text: str) -> object:
    import tomllib

    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError):
        return None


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
    """Codes in capitals, and names of rules in small letters. Whether there is such a rule is not known here."""
    words = (word.upper() if word.upper().startswith("SPN") else word.lower() for word in _words(value, folder))
    codes = tuple(word.replace("_", "-") for word in words)
    for code in codes:
        if not re.fullmatch(r"SPN\d{0,3}|[a-z-]{2,}", code):
            raise ValueError(f"expected codes, prefixes or names, such as SPN301, SPN2 or lmdb, not {code!r}")
    return codes


def _file_ignores(value: object, folder: str) -> tuple[FileIgnores, ...]:
    table = value if isinstance(value, dict) else _codes_by_pattern(_words(value, folder))
    return tuple(FileIgnores(os.path.realpath(folder), key, _codes(codes, folder)) for key, codes in table.items())


def _codes_by_pattern(words: tuple[str, ...]) -> dict[str, list[str]]:
    """From flake8's way to write it: `tests/*:SPN2,SPN3`."""
    table: dict[str, list[str]] = {}
    for word in words:
        pattern, colon, code = word.rpartition(":")
        if colon:
            codes = table.setdefault(pattern.strip(), [])
        elif not table:
            raise ValueError(f"expected a pattern and its codes, such as tests/*:SPN2, not {word!r}")
        codes.append(code)
    return table


def _packages(value: object, folder: str) -> tuple[str, ...]:
    names = _words(value, folder)
    for name in names:
        if not name.isidentifier():
            raise ValueError(f"expected the names by which packages are imported, not {name!r}")
    return names


def _path(value: object, folder: str) -> str:
    if not isinstance(value, str | os.PathLike):
        raise ValueError(f"expected a path, not {value!r}")
    return os.path.realpath(os.path.join(folder, value)) if value else ""


def _files(value: object, folder: str) -> tuple[str, ...]:
    paths = tuple(_path(word, folder) for word in _words(value, folder))
    for path in paths:
        if not os.path.isfile(path):
            raise ValueError(f"no such file: {path!r}")
    return paths


def _folders(value: object, folder: str) -> tuple[str, ...]:
    """A glob that matches nothing is kept as it is, so that the command can warn of it."""
    paths = []
    for word in _words(value, folder):
        if os.path.isdir(path := _path(word, folder)):
            paths.append(path)
        elif re.search(r"[*?[]", word):
            import glob

            matches = (_path(match, folder) for match in glob.glob(word, root_dir=folder, recursive=True))
            paths += sorted(filter(os.path.isdir, matches)) or [path]
        else:
            raise ValueError(f"no such folder: {path!r}")
    return tuple(paths)


_PARSERS: dict[str, Callable[[object, str], Any]] = {
    "proven_only": _flag,
    "target_version": _version,
    "source_roots": _folders,
    "follow": _packages,
    "catalog": _files,
    "select": _codes,
    "ignore": _codes,
    "exclude": _words,
    "per_file_ignores": _file_ignores,
    "baseline": _path,
    "disable_noqa": _flag,
}
