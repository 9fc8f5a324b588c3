"""The arguments of a call."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

from .alternatives import present, union
from .values import REST, Function, Reason, Unknown, Values

_PARAMETER: Values = (Unknown(reason=Reason.of("it comes from a parameter, and no call was seen", is_parameter=True)),)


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
        arguments = cls([], _PARAMETER)
        arguments.more_keywords = _PARAMETER
        return arguments

    def with_positional(self, positional: list[Values]) -> Arguments:
        arguments = Arguments(positional, self.more, dict(self.keywords))
        arguments.more_keywords = self.more_keywords
        return arguments

    def narrowed(self, given: Values, part: Values) -> Arguments:
        """With only a part of the alternatives of one argument."""
        arguments = self.with_positional([part if values is given else values for values in self.positional])
        arguments.keywords = {name: part if values is given else values for name, values in self.keywords.items()}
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

    def receivers_of(self, function: Function) -> Values:
        return self.get(0) if function.has_a_receiver else ()

    def keyword(self, name: str) -> Values:
        return present(self.keywords.get(name))

    def all(self) -> list[Values]:
        return [*self.positional, self.more, *self.keywords.values(), self.more_keywords]
