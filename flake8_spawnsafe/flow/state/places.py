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
    display: ast.AST | None = None
    """Tells the containers of one statement apart, as in `{"sizes": [1], "paths": []}`."""


class LibraryState(NamedTuple):
    """What a library keeps for the whole process."""

    kind: Literal["attribute", "set-up", "log", "environment"]
    name: str = ""
    """Of the module whose attributes these are, or of the set-up."""


CONTENTS = "<contents>"
"""A key that no program names: whatever an unknown object keeps inside."""
Place = Globals | Member | Made | LibraryState
Slot = tuple[Place, Hashable]
