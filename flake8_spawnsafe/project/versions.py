"""The versions of Python that a file has to work on."""

from __future__ import annotations

import os
import re
from functools import lru_cache

from ..settings import Settings, Version, folders_up_to_top, text_of, toml_value
from .layouts import setup_option

OLDEST_PYTHON: Version = (3, 9)
"""For a project that states no lower bound."""
NEWEST_PYTHON: Version = (3, 15)
"""For one that states no upper bound."""
_MINORS = range(20)
_PATCHES = range(30)
_SCRIPT_BLOCK = re.compile(r"^# /// script\n((?:#(?: .*)?\n)+?)# ///$", re.MULTILINE)
_POETRY_CLAUSE = re.compile(r"(\^|~=?|[<>=!]=?|)\s*(\d[\w.*]*)")


def supported_versions(path: str, text: str, settings: Settings) -> tuple[Version, ...]:
    """Oldest first, and never empty.

    They are `target-version` and newer, else what the file's PEP 723 block allows, else the nearest project.
    """
    if settings.target_version:
        return _from(settings.target_version)
    requirement = _of_script(text) or next(filter(None, map(_of_folder, folders_up_to_top(os.path.dirname(path)))), ())
    return _allowed_by(requirement) or _from(OLDEST_PYTHON)


def _from(oldest: Version) -> tuple[Version, ...]:
    return tuple((3, minor) for minor in range(oldest[1], max(oldest, NEWEST_PYTHON)[1] + 1))


@lru_cache(maxsize=64)
def _allowed_by(alternatives: tuple[str, ...]) -> tuple[Version, ...]:
    """Empty for a requirement that is malformed, or that nothing meets."""
    if not alternatives:
        return ()
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        specifiers = [SpecifierSet(alternative) for alternative in alternatives]
    except InvalidSpecifier:
        return ()
    allowed = [
        (3, minor)
        for minor in _MINORS
        if any(f"3.{minor}.{patch}" in specifier for patch in _PATCHES for specifier in specifiers)
    ]
    if not allowed:
        return ()
    oldest = min(OLDEST_PYTHON, allowed[-1]) if allowed[0] == (3, 0) else allowed[0]
    return tuple(version for version in _from(oldest) if version in allowed)


def _of_script(text: str) -> tuple[str, ...]:
    block = _SCRIPT_BLOCK.search(text)
    return _of_toml(re.sub(r"(?m)^# ?", "", block[1]), "requires-python") if block else ()


def _of_folder(folder: str) -> tuple[str, ...]:
    pyproject = text_of(os.path.join(folder, "pyproject.toml"))
    return _of_toml(pyproject, "project", "requires-python") or _of_poetry(pyproject) or _of_setup_cfg(folder)


def _of_toml(text: str, *keys: str) -> tuple[str, ...]:
    value = toml_value(text, *keys)
    return (value,) if isinstance(value, str) else ()


def _of_poetry(pyproject: str) -> tuple[str, ...]:
    """Poetry has a syntax of its own: `^3.9`, `~3.11`, a bare `3.11`, and `||` between alternatives."""
    return tuple(
        ",".join(_as_specifier(*clause) for clause in _POETRY_CLAUSE.findall(alternative))
        for constraint in _of_toml(pyproject, "tool", "poetry", "dependencies", "python")
        for alternative in re.split(r"\|+", constraint)
    )


def _as_specifier(operator: str, version: str) -> str:
    parts = version.removesuffix(".*").split(".")
    if operator == "^":
        return f">={'.'.join(parts)},=={parts[0]}.*"
    if operator in ("", "=", "~"):
        return f"=={'.'.join(parts[:2])}.*"
    return operator + version


def _of_setup_cfg(folder: str) -> tuple[str, ...]:
    requirement = setup_option(text_of(os.path.join(folder, "setup.cfg")), "python_requires")
    return (requirement,) if requirement else ()
