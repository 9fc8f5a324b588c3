"""The folders in which a project's packaging says that its packages stand, such as `lib` or `python`."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterator
from contextlib import suppress

from ..settings import nested, text_of

_TOML_KEYS = (
    ("setuptools", "package-dir", ""),
    ("setuptools", "packages", "find", "where"),
    ("pdm", "build", "package-dir"),
    ("maturin", "python-source"),
)


def package_folders(folder: str) -> list[str]:
    """Relative to `folder`. Each file is looked at before a parser is paid for, and a damaged one says nothing."""
    found: list[object] = []
    for name, words, read in (
        ("pyproject.toml", ("package-dir", "packages", "python-source"), _of_pyproject),
        ("setup.cfg", ("package_dir",), _of_setup_cfg),
        ("setup.py", ("package_dir",), _of_setup_py),
    ):
        text = text_of(os.path.join(folder, name))
        with suppress(ValueError, SyntaxError, RecursionError):
            found += read(text) if any(word in text for word in words) else ()
    return [each for each in found if isinstance(each, str) and each.isprintable()]


def _of_pyproject(text: str) -> Iterator[object]:
    import tomllib

    tools = tomllib.loads(text).get("tool")
    for value in (nested(tools, *keys) for keys in _TOML_KEYS):
        yield from value if isinstance(value, list) else [value]
    packages = nested(tools, "poetry", "packages")
    yield from (nested(package, "from") for package in (packages if isinstance(packages, list) else ()))


def _of_setup_cfg(text: str) -> Iterator[str]:
    import configparser

    parser = configparser.ConfigParser(interpolation=None)
    with suppress(configparser.Error):
        parser.read_string(text)
    pairs = (line.partition("=") for line in parser.get("options", "package_dir", fallback="").splitlines())
    return (folder.strip() for package, _, folder in pairs if folder and not package.strip())


def _of_setup_py(text: str) -> Iterator[object]:
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.keyword) and node.arg == "package_dir" and isinstance(node.value, ast.Dict):
            pairs = zip(node.value.keys, node.value.values, strict=True)
            yield from (getattr(folder, "value", None) for key, folder in pairs if getattr(key, "value", None) == "")
