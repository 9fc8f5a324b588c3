"""The allow-lists of `rewrites.toml`, which explains each kind."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from ..settings import read_toml


class Opener(NamedTuple):
    """A call that opens a handle, and what may be done with that."""

    names: Sequence[str]
    parameters: Sequence[str]
    read_only: Mapping[str, Sequence[str]]
    reads: Sequence[str]
    seeks: Sequence[str] = ()
    streams: Sequence[str] = ()
    parts: Sequence[str] = ()
    once_per_process: bool = False
    has_named_parts: bool = False
    may_be_data: bool = False
    takes_queries: bool = False


@cache
def is_known(name: str, *kinds: str) -> bool:
    """Whether a library's dotted name is of one of these kinds."""
    return any(_pattern(kind).match(name) for kind in kinds)


def is_known_method(name: str, *kinds: str) -> bool:
    return any(name in _methods(kind) for kind in kinds)


@cache
def opener(name: str) -> Opener | None:
    for table in _document()["handle"]:
        if name in table["names"].split():
            fields: dict[str, Any] = {key: one.split() if isinstance(one, str) else one for key, one in table.items()}
            return Opener(**fields)
    return None


@cache
def _pattern(kind: str) -> re.Pattern[str]:
    modules = _document()["names"][kind].items()
    return re.compile("|".join(fnmatch.translate(f"{key}.{name}") for key, names in modules for name in names.split()))


@cache
def _methods(kind: str) -> frozenset[str]:
    return frozenset(_document()["methods"][kind].split())


@cache
def _document() -> dict[str, Any]:
    return read_toml(os.path.join(os.path.dirname(__file__), "rewrites.toml"))
