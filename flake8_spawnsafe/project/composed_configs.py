"""Configs that are put together from several files by a `defaults` list, and whose strings may refer to other keys."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Mapping

from .. import limits
from .config_files import UNKNOWN_DATA, Unreadable, read_config
from .configured import Configured
from .roots import is_within

_PACKAGE_HEADER = re.compile(r"#\s*@package\s+(\S+)")
_REFERENCE = re.compile(r"\$\{(\.*)([\w.]+)}")
_MANDATORY = "???"
_Keys = tuple[str, ...]


def compose(folder: str, name: str) -> object:
    """The config `name` with the default option of each group. Raises Unreadable."""
    composer = _Composer(folder)
    composer.collect_overrides("", name)
    composer.add("", name, ())
    return composer.result


def interpolated(data: object, root: object = None, keys: _Keys = (), depth: int = 0) -> object:
    """With each `${key}` replaced by that key's value. Any other `${...}` is unknown."""
    root = data if root is None else root
    if isinstance(data, dict):
        return {key: interpolated(value, root, (*keys, key), depth) for key, value in data.items()}
    if isinstance(data, list):
        return [interpolated(item, root, (*keys, ""), depth) for item in data]
    if not isinstance(data, str) or "${" not in data:
        return UNKNOWN_DATA if data == _MANDATORY else data

    def value_of(reference: re.Match[str]) -> object:
        path = (*(keys[: -len(reference[1])] if reference[1] else ()), *reference[2].split("."))
        value = root
        for key in path:
            value = value.get(key, UNKNOWN_DATA) if isinstance(value, dict) else UNKNOWN_DATA
        is_too_deep = depth >= (limits.CONFIG_REFERENCES if isinstance(value, str) else 1)
        return (
            UNKNOWN_DATA
            if is_too_deep and isinstance(value, str | dict | list)
            else interpolated(value, root, path, depth + 1)
        )

    if whole := _REFERENCE.fullmatch(data):
        return value_of(whole)
    if data.count("${") > limits.CONFIG_REFERENCES:
        return UNKNOWN_DATA
    text = _REFERENCE.sub(lambda match: str(part) if isinstance(part := value_of(match), str | int) else "${", data)
    return UNKNOWN_DATA if "${" in text else Configured.like(data, text)


class _Composer:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._overrides: dict[str, object] = {}
        self._files_left = limits.CONFIG_FILES
        self.result: dict[object, object] = {}

    def collect_overrides(self, group: str, option: str) -> None:
        for entry, chosen in self._defaults(self._read(group, option)):
            inner = _group_of(entry, group)
            if entry.startswith("override "):
                self._overrides[inner] = chosen
            elif isinstance(chosen, str) and self._path(inner, chosen):
                self.collect_overrides(inner, chosen)

    def add(self, group: str, option: str, package: _Keys) -> None:
        data = self._read(group, option)
        if header := _PACKAGE_HEADER.match(_first_line(self._path(group, option))):
            package = _package(header[1], (), group)
        entries = self._defaults(data)
        for entry, chosen in entries if ("_self_", _SAME_GROUP) in entries else [*entries, ("_self_", _SAME_GROUP)]:
            if entry == "_self_":
                _merge(self.result, package, {key: value for key, value in data.items() if key != "defaults"})
            elif not entry.startswith("override "):
                self._add_entry(entry, chosen, group, package)

    def _add_entry(self, entry: str, chosen: object, group: str, package: _Keys) -> None:
        name, _, written_package = entry.split()[-1].partition("@")
        if chosen is _SAME_GROUP:
            name, chosen = posixpath.split(name)
        else:
            chosen = self._overrides.get(_group_of(name, group), chosen)
        inner = _group_of(name, group)
        package = _package(written_package or name.strip("/").replace("/", "."), package, inner)
        for option in chosen if isinstance(chosen, list) else [chosen]:
            if isinstance(option, str) and self._path(inner, option):
                self.add(inner, option, package)
            elif option is not None and package:  # It is chosen on the command line, or defined in code.
                _merge(self.result, package[:-1], {package[-1]: UNKNOWN_DATA})

    def _defaults(self, data: dict[object, object]) -> list[tuple[str, object]]:
        listed = data.get("defaults")
        entries = (
            item if isinstance(item, dict) else {item: _SAME_GROUP}
            for item in (listed if isinstance(listed, list) else ())
            if isinstance(item, dict | str)
        )
        return [(str(name), chosen) for entry in entries for name, chosen in entry.items() if str(name).strip()]

    def _read(self, group: str, option: str) -> dict[object, object]:
        self._files_left -= 1
        if self._files_left < 0:
            raise Unreadable(f"is made of more than {limits.CONFIG_FILES // 2} files")
        data = read_config(self._path(group, option), "yaml")
        return data if isinstance(data, dict) else {}

    def _path(self, group: str, option: str) -> str:
        """Empty if there is no such file in the folder."""
        path = os.path.realpath(os.path.join(self._folder, group, f"{option.removesuffix('.yaml')}.yaml"))
        return path if is_within(path, self._folder) and os.path.isfile(path) else ""


_SAME_GROUP = object()
"""The option of an entry that names a file, and not a group."""


def _group_of(entry: str, parent: str) -> str:
    name = "".join(entry.split()[-1:]).partition("@")[0]
    return posixpath.join(parent, name).strip("/")


def _package(written: str, parent: _Keys, group: str) -> _Keys:
    keys = parent
    for part in filter(None, written.split(".")):
        keys = {"_global_": (), "_here_": keys, "_group_": tuple(group.split("/"))}.get(part, (*keys, part))
    return keys


def _first_line(path: str) -> str:
    with open(path, encoding="utf-8-sig") as file:
        return next((line for line in file if line.strip()), "")


def _merge(target: dict[object, object], package: _Keys, data: Mapping[object, object]) -> None:
    for key, value in ({package[0]: data} if package else data).items():
        if isinstance(value, Mapping):
            inner = target.get(key)
            target[key] = inner = inner if isinstance(inner, dict) else {}
            _merge(inner, package[1:], value)
        else:
            target[key] = value
