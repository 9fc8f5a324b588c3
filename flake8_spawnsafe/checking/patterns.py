"""Patterns of paths, in the syntax of `.gitignore`."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterable
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, NamedTuple

from ..project.roots import ancestors, is_within

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# pathspec lets a pattern match all that lies below a match, which git does not, and so gets `!folder` wrong.
# With this mark at the end of both, a pattern matches only the path itself.
_END = "\0"
_TRAILING_SPACES = re.compile(r"(\\.)| +$")
_NAMED_CLASS = re.compile(r"\[:(\w+):\](?=.*\])")
_RANGES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": " \t",
    "digit": "0-9",
    "lower": "a-z",
    "space": " \t\r",
    "upper": "A-Z",
    "xdigit": "a-fA-F0-9",
}
"""For the named classes, which pathspec lacks. Any other matches nothing."""


class Patterns(NamedTuple):
    folder: str
    """To which they are relative."""
    spec: GitIgnoreSpec

    @classmethod
    def parse(cls, folder: str, lines: Iterable[str]) -> Patterns:
        from pathspec import GitIgnoreSpec  # Slow to import, and a check of named files has no use for it.

        patterns: list[Any] = []  # Their class has another name in each release of pathspec.
        for line in lines:
            pattern = re.sub(r"(?<=/\*\*)(?=/?$)", "/*", _TRAILING_SPACES.sub(r"\1", line))
            pattern = _NAMED_CLASS.sub(lambda named: _RANGES.get(named[1], _END), pattern)
            marked = f"{pattern[:-1]}{_END}/" if pattern.endswith("/") else pattern + _END
            with contextlib.suppress(ValueError):  # Like git, take a malformed pattern to match nothing.
                patterns += GitIgnoreSpec.from_lines([marked]).patterns
        return cls(folder, GitIgnoreSpec(patterns))

    @classmethod
    def of_setting(cls, folder: str, lines: Iterable[str]) -> Patterns:
        return cls.parse(folder, (_as_git_writes(line, folder) for line in lines))

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """Whether the last pattern that matches takes the path in; None if none matches."""
        if is_within(self.folder, path) or not is_within(path, self.folder):
            return None
        relative = path.removeprefix(os.path.join(self.folder, ""))
        return self.spec.check_file(relative + _END + ("/" if is_folder else "")).include


def matches(layers: tuple[Patterns, ...], path: str, is_folder: bool) -> bool:
    """The innermost patterns that speak of the path decide."""
    verdicts = (patterns.verdict(path, is_folder) for patterns in reversed(layers))
    return next((verdict for verdict in verdicts if verdict is not None), False)


def covers(layers: tuple[Patterns, ...], path: str) -> bool:
    """Whether the path, which need not exist, or a folder above it matches."""
    return any(matches(layers, part, part != path or os.path.isdir(path)) for part in ancestors(path))


def _as_git_writes(line: str, folder: str) -> str:
    """People also write `./build`, and their shells `C:\\project\\build`, for what git calls `/build`."""
    line = line.replace(os.sep, "/")
    if os.path.isabs(line):
        for path in (PurePath(line), PurePath(os.path.realpath(line))):
            if path.is_relative_to(folder):
                return f"/{path.relative_to(folder).as_posix()}"
    return line[1:] if line.startswith("./") else line
