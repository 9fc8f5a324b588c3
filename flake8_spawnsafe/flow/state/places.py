"""Names for the state that importing makes. A place is the same in every process, although each makes its own state."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from typing import Literal, NamedTuple


class Globals(NamedTuple):
    """The variables of a module."""

    module: Hashable
    """Its file, or its folders."""


class Member(NamedTuple):
    """An object of which nothing is known but where it is kept."""

    owner: Place
    name: str


class Key(str):
    """The name of an item. It equals the attribute's, since many configs allow both."""


class Made(NamedTuple):
    """The attributes or items of an object that a top-level statement makes."""

    statement: ast.stmt
    node: ast.AST
    part: str
    """"attributes", "items", or the name of the function or class."""
    outermost: ast.AST
    """What is running in the module or class body, where `node` may be in a function that this calls."""
    ordinal: int = 0
    """How many were made in the same way before it, as by a nested display, a loop or a factory."""


class Ordinals:
    """Numbers the places of one run of a module, so that processes which run it alike agree on the numbers."""

    def __init__(self) -> None:
        self._counts: dict[Made, int] = {}
        self.numbered: list[Made] = []

    def number(self, place: Made) -> Made:
        ordinal = self._counts[place] = self._counts.get(place, -1) + 1
        self.numbered.append(place)
        return place._replace(ordinal=ordinal) if ordinal else place

    def forget(self, kept: int) -> None:
        """All but the first so many, since the code that has made them is run again."""
        while len(self.numbered) > kept:
            self._counts[self.numbered.pop()] -= 1


class LibraryState(NamedTuple):
    """What a library keeps for the whole process."""

    kind: Literal["attribute", "set-up", "log", "environment"]
    name: str = ""
    """Of the module whose attributes these are, or of the set-up."""


CONTENTS = "<contents>"
"""A key that no program names: whatever an unknown object keeps inside."""
KEYS = "<keys>"
"""Another: which keys a container has, whatever they hold."""
UNKNOWN_IMPORTS = Globals("imports by a name that is not known")
ANY_MODULE = Member(UNKNOWN_IMPORTS, "module")
"""What such an import gives a worker."""
Place = Globals | Member | Made | LibraryState
Slot = tuple[Place, Hashable]
