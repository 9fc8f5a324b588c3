"""Reading the project's YAML, JSON and TOML as plain data. Tags and includes are unknown: nothing is run or fetched."""

from __future__ import annotations

import json
import os
import tomllib
from functools import lru_cache

from .. import limits
from .configured import Choice, Configured

UNKNOWN_DATA = ...


class Unreadable(Exception):
    """Its text says why, and follows the name of the file."""


def read_config(path: str, language: str) -> object:
    """Dictionaries, lists and scalars, whose strings are `Configured`."""
    try:
        status = os.stat(path)
    except OSError:
        raise Unreadable("cannot be read") from None
    if status.st_size > limits.CONFIG_BYTES or not os.path.isfile(path):
        raise Unreadable(f"is past the limit of {limits.CONFIG_BYTES:,} bytes")
    return _read(path, language, status.st_size, status.st_mtime_ns)


def parse_config(text: str, language: str, path: str) -> object:
    try:
        if language == "yaml":
            from .yaml_data import parse_yaml  # Most projects never need the library.

            return _Copier(text, path).copy(parse_yaml(text, path))
        return _Copier(text, path).copy(json.loads(text) if language == "json" else tomllib.loads(text))
    except (ValueError, RecursionError):
        raise Unreadable(f"is not valid {language.upper()}, or is nested too deeply") from None


@lru_cache(maxsize=256)
def _read(path: str, language: str, _size: int, _modified: int) -> object:
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
    except (OSError, ValueError):
        raise Unreadable("cannot be read as UTF-8") from None
    return parse_config(text, language, path)


class _Copier:
    """Spells out aliases, within the limits, and gives each string its line."""

    def __init__(self, text: str, path: str) -> None:
        self._text = text
        self._path = path
        self._left = limits.CONFIG_VALUES

    def copy(self, data: object, depth: int = 0) -> object:
        self._left -= 1
        if self._left < 0 or depth > limits.CONFIG_DEPTH:
            raise Unreadable(f"is past the limit of {limits.CONFIG_VALUES:,} values, {limits.CONFIG_DEPTH} deep")
        if isinstance(data, dict):
            return {key: self.copy(value, depth + 1) for key, value in data.items()}
        if isinstance(data, list):
            return [self.copy(item, depth + 1) for item in data]
        if type(data) is str and self._path:
            # JSON's and TOML's parsers give no positions.
            line = self._text.count("\n", 0, max(self._text.find(f'"{data}"'), self._text.find(f"'{data}'"), 0)) + 1
            return Configured.of(data, Choice(data, self._path, line))
        return data if isinstance(data, str | int | float | None) else UNKNOWN_DATA
