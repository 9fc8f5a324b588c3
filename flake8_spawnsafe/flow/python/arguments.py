"""The arguments of a call, and how they meet a function's parameters."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Mapping
from typing import NamedTuple

from ..state.values import ANYTHING, MISSING, REST, Slots, Values, present, union


class Arguments:
    __slots__ = ("keywords", "more", "more_keywords", "positional")

    def __init__(self, positional: list[Values], more: Values = (), keywords: dict[str, Values] | None = None) -> None:
        self.positional = positional
        self.more = more
        """What any further positional arguments are; empty if there are none."""
        self.keywords = keywords or {}
        self.more_keywords: Values = ()

    @classmethod
    def unknown(cls) -> Arguments:
        """A call from nowhere: each parameter holds unknown and its default."""
        arguments = cls([], ANYTHING)
        arguments.more_keywords = ANYTHING
        return arguments

    def with_positional(self, positional: list[Values]) -> Arguments:
        arguments = Arguments(positional, self.more, dict(self.keywords))
        arguments.more_keywords = self.more_keywords
        return arguments

    def after(self, first: Values) -> Arguments:
        return self.with_positional([first, *self.positional])

    def add_keywords(self, slots: Mapping[Hashable, Values]) -> None:
        for key, values in slots.items():
            if isinstance(key, str):
                self.keywords[key] = values
            elif key is REST:
                self.more_keywords = union(self.more_keywords, present(values))

    def get(self, position: int, name: str = "", default: Values = ()) -> Values:
        if 0 <= position < len(self.positional):
            return self.positional[position]
        return present(self.keywords.get(name)) or default

    def keyword(self, name: str) -> Values:
        return present(self.keywords.get(name))

    def all(self) -> list[Values]:
        return [*self.positional, self.more, *self.keywords.values(), self.more_keywords]


class Bound(NamedTuple):
    parameters: Slots
    extra: list[Values]
    """For `*args`."""
    extra_keywords: Slots


def bind(signature: ast.arguments, defaults: Mapping[str, Values], arguments: Arguments, seen_only: bool) -> Bound:
    """Never fails: a parameter that gets nothing is unknown.

    With `seen_only`, a parameter that has a default is not taken to be among arguments that could not be seen.
    """
    parameters: Slots = {}
    keywords: Slots = dict(arguments.keywords.items())
    positional = signature.posonlyargs + signature.args if signature.posonlyargs else signature.args
    given = arguments.positional
    for index, parameter in enumerate((*positional, *signature.kwonlyargs)):
        name = parameter.arg
        if index < len(given) and index < len(positional):
            parameters[name] = given[index]
            continue
        values = keywords.pop(name, None)
        if values is not None and MISSING not in values:
            parameters[name] = values
            continue
        default = defaults.get(name, ())
        unseen = (arguments.more if index < len(positional) else (), arguments.more_keywords)
        if values is None and not (default and seen_only) and any(unseen):
            parameters[name] = union(default, ANYTHING, *(() if default else unseen))
        else:
            parameters[name] = (union(present(values), default) if values else default) or ANYTHING
    if arguments.more_keywords:
        keywords[REST] = arguments.more_keywords
    return Bound(parameters, given[len(positional) :], keywords)
