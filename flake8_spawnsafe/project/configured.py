"""Strings that remember the line of the config file in which they stand."""

from __future__ import annotations

from typing import NamedTuple


class Choice(NamedTuple):
    """A name in a config file."""

    name: str
    path: str
    line: int


class Configured(str):
    """A string that is, or was cut from, a value in a config file."""

    choice: Choice

    @classmethod
    def like(cls, original: object, text: object) -> object:
        """`text`, from the same line of a config file as `original` if that is from one."""
        if not (isinstance(original, Configured) and isinstance(text, str)):
            return text
        return cls.of(text, original.choice)

    @classmethod
    def of(cls, text: str, choice: Choice) -> Configured:
        configured = cls(text)
        configured.choice = choice
        return configured
