"""Names for the state that importing makes. A place is the same in every process, although each makes its own state."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from typing import NamedTuple


class Globals(NamedTuple):
    """The variables of a module."""

    module: Hashable
    """Its file, or its folders."""


class Member(NamedTuple):
    """An object of which nothing is known but where it is kept."""

    owner: Place
    name: str


class Made(NamedTuple):
    """The attributes or items of an object that a top-level statement makes."""

    statement: ast.stmt
    node: ast.AST
    part: str
    """"attributes", "items", or the name of the function or class."""


Place = Globals | Member | Made
Slot = tuple[Place, Hashable]
