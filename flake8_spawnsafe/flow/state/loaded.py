"""What has been imported so far."""

from __future__ import annotations

import ast
from collections.abc import Hashable

from ...project.outline import Statement
from ...project.sources import Source
from .values import Module, Values


class LoadedModules:
    def __init__(self) -> None:
        self.modules: dict[Hashable, Module] = {}
        self.resolved: dict[tuple[str, Source], Values] = {}
        """By the name in an import statement, and the file in which that stands."""
        self.not_exported: set[tuple[Module, str]] = set()
        """The names for which a module's `__getattr__` has given nothing."""
        self.under_way = 0
        self.steps = 0
        """Taken by the top-level statements that have been run."""
        self.files: dict[ast.stmt, Source] = {}
        """Of each top-level statement that has been run."""
        self.effects_have_run = False
        self.searched_files: set[Source] = set()
        self.unrun_registrations: dict[Source, list[tuple[Source, Statement]]] = {}
        """By the file of each registry that has been searched. Empty unless they are too many to run."""
        self.replaced_names: set[str] = set()
        """The attributes of libraries that the program has assigned to."""
        self.library_entries: set[str] = set()
        """The catalogued classes of which an object was made, and whose libraries are therefore imported."""
        self.set_up_first: dict[str, str] = {}
        """By a library's module or base class, the set-up without which it cannot be imported or extended."""
