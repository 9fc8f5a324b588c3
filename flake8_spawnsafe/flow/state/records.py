"""What the machine remembers besides its heap, grouped by the part of the interpreter that keeps it."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Hashable
from typing import TYPE_CHECKING

from ...project.sources import Source
from ..facts import Site
from .values import Class, Function, Instance, Module, Slots, Table, Value, Values

if TYPE_CHECKING:
    from ..spawn.boundaries import Delivery

Slot = tuple[Hashable, Hashable]
"""A table's place and a key in it."""


class Imports:
    def __init__(self) -> None:
        self.modules: dict[Hashable, Module] = {}
        self.resolved: dict[tuple[str, Source], Values] = {}
        self.under_way = 0
        self.files: dict[ast.stmt, Source] = {}
        """Of each top-level statement that has been run."""
        self.effects_have_run = False
        self.searched_files = 0
        self.searched_registries: set[Source] = set()


class Demand:
    """Which calls into other files are worth following."""

    def __init__(self) -> None:
        self.needed: set[ast.AST] = set()
        self.skipped_at_import: set[ast.AST] = set()
        self.hot_names: set[str] = set()
        """Of the methods and attributes that lead to workers."""
        self.hot_classes: dict[Class, int] = {}
        """How many hot names were known when each class was last looked through."""
        self.carriers: dict[str, set[ast.AST]] = {}
        """By the name of a hot method, the skipped functions that may have made an object that has it."""
        self.fruitless_calls: Counter[ast.AST] = Counter()


class Ledger:
    """Who writes and who reads the state that importing makes."""

    def __init__(self, parent_writes: Table) -> None:
        self.parent_writes = parent_writes
        """The last ones on the present path."""
        self.import_writes: Slots = {}
        self.worker_writes: set[Slot] = set()
        self.worker_reads: dict[Slot, Site] = {}
        self.empty_registries: dict[Hashable, tuple[Source, Site]] = {}
        """By place: the file that makes each, and where the worker looked into it."""
        self.environment: dict[str, Values] = {}
        """The variables that the parent sets, which a child inherits."""
        self.from_environment: set[Slot] = set()


class Unshared:
    """Locks, queues and paths that each import makes anew."""

    def __init__(self) -> None:
        self.has_objects = False
        self.has_values = False
        self.temporary_paths: set[Site] = set()
        self.uses: dict[tuple[bool, Site], tuple[str, str, Site]] = {}
        """By whether a worker used it and where it was made: what it is, its name, and where it was used."""


class Coverage:
    """What of the checked file has been run and used, and so what is left for entries and latent findings."""

    def __init__(self) -> None:
        self.reached: dict[ast.AST, None] = {}
        self.defined: list[Function | Class] = []
        self.callbacks: list[Function] = []
        """Functions that were given to code that was not followed."""
        self.made: dict[Class, Instance] = {}
        """The last object of each class."""
        self.used_classes: set[Site] = set()
        """With workers or without."""
        self.used_in_parent: set[Instance] = set()


class Traffic:
    """What has gone to workers."""

    def __init__(self) -> None:
        self.owners: dict[Instance, bool] = {}
        """The objects that may have workers, and whether each is a loader."""
        self.writes_at_start: dict[Instance, Slots] = {}
        self.deliveries: dict[Hashable, Delivery] = {}
        self.events = 0
        self.process_starts = 0
        self.script_start_method: Values | None = None
        self.reducers: set[Site | Value] = set()
        """The classes that are registered with `copyreg`."""
        self.libraries_used: set[str] = set()
