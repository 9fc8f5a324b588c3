"""The abstract heap: tables that change in place, and a journal that lets a branch be undone and joined."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from itertools import chain, compress
from operator import attrgetter
from typing import NamedTuple

from ..logic.paths import Path
from ..logic.terms import Term, lasting
from .alternatives import union
from .places import Place
from .tracked import Tracked
from .values import ABSENT, ANYTHING, Instance, Note, Slots, Table, Values

Changes = dict[Table, dict[Hashable, Values | None]]
_UNCHANGED: dict[Hashable, Values | None] = {}
_SERIAL = attrgetter("serial")


class Mark(NamedTuple):
    writes: int
    tables: int
    path: Path


class Heap:
    def __init__(self) -> None:
        self._journal: list[tuple[Table, Hashable, Values | None]] = []
        self._tables = 0
        self._summaries: list[range] = []
        self.path = self._start = Path()
        self.cautious = False
        """Join to unknown wherever paths disagree, so that only what holds on all of them is known."""

    def table(self, slots: Slots, place: Place | None = None) -> Table:
        self._tables += 1
        return Table(slots, self._tables, self._journal, place)

    def own_table(self) -> Table:
        """For state of the analysis itself that follows the program's paths. There is one in all processes."""
        return Table({}, 0, None, None)

    def write(self, table: Table, key: Hashable, values: Values | None) -> None:
        """None deletes the slot."""
        slots = table.slots
        self._journal.append((table, key, slots.get(key)))
        if values is None:
            slots.pop(key, None)
        else:
            slots[key] = values

    def note(self, instance: Instance, note: Note, values: Values) -> None:
        self.write(self.notes_of(instance), note, values)

    def notes_of(self, instance: Instance) -> Table:
        if instance.notes is None:  # Few objects get any. The table counts as being as old as the object.
            instance.notes = Table({}, instance.attrs.serial, instance.attrs.journal, None)
        return instance.notes

    def is_permanent(self, table: Table) -> bool:
        return table.journal is not self._journal

    def is_newer(self, table: Table, mark: Mark) -> bool:
        """What an import has made since the mark counts as having been there."""
        return table.serial > mark.tables and table.journal is self._journal

    def has_changed(self, table: Table, key: Hashable, mark: Mark) -> bool:
        if self.is_newer(table, mark):
            return True
        return any(each is table and name == key for each, name, _ in self._journal[mark.writes :])

    def mark(self) -> Mark:
        return tuple.__new__(Mark, (len(self._journal), self._tables, self.path))

    def summarise(self, mark: Mark) -> None:
        """What has been made since the mark was made by one round of a loop that stands for many."""
        while self._summaries and self._summaries[-1].start > mark.tables:
            self._summaries.pop()
        self._summaries.append(range(mark.tables + 1, self._tables + 1))

    def stands_for_many(self, instance: Instance) -> bool:
        serial = instance.attrs.serial
        index = bisect_right(self._summaries, serial, key=attrgetter("start"))
        return index > 0 and serial in self._summaries[index - 1]

    def changes(self, mark: Mark) -> Changes:
        changes: Changes = {}
        for table, key, _ in self._journal[mark.writes :]:
            if not table.live:
                continue
            if table in changes:
                changes[table][key] = table.slots.get(key)
            else:
                changes[table] = {key: table.slots.get(key)}
        return changes

    def before(self, mark: Mark) -> Changes:
        """The changes that would take the tables that existed at `mark` back to it."""
        changes: Changes = {}
        for table, key, values in reversed(self._journal[mark.writes :]):
            if not self.is_newer(table, mark):
                changes.setdefault(table, {})[key] = values
        return changes

    def undo(self, mark: Mark) -> None:
        journal, self.path = self._journal, mark.path
        for _ in range(len(journal) - mark.writes):
            table, key, before = journal.pop()
            if before is None:
                table.slots.pop(key, None)
            else:
                table.slots[key] = before

    def join(self, mark: Mark, paths: list[Changes], ways: list[Term] | None = None) -> None:
        """From the state at `mark`, go to one that covers all of the paths. `ways` says when each is taken."""
        tables = dict.fromkeys(chain(*paths))
        # The newest first, so that an object is whole again by the time that a variable may have to drop it.
        for table in sorted(tables, key=_SERIAL, reverse=True) if len(tables) > 1 else tables:
            versions = [path[table] for path in paths if table in path]
            # A table made on one path does not exist on the others, so they have no say in it.
            if len(versions) < len(paths) and not self.is_newer(table, mark):
                versions = [path.get(table, _UNCHANGED) for path in paths]
            if len(versions) == 1:
                for key, values in versions[0].items():
                    self.write(table, key, values)
                continue
            taken = ways
            if ways and len(versions) < len(paths):
                taken = list(compress(ways, (table in path for path in paths)))
            for key in dict.fromkeys(chain(*versions)):
                before = table.slots.get(key)
                options = [version.get(key, before) for version in versions]
                if options.count(options[0]) == len(options):
                    joined = options[0]
                else:
                    joined = ANYTHING if self.cautious else union(*[ABSENT if o is None else o for o in options])
                if taken and joined and not (self.cautious or all(option is joined for option in options)):
                    # A path that leaves the slot alone may keep there what an earlier round of a loop has stored.
                    is_replaced = all(key in version and version[key] is not before for version in versions)
                    conditions = taken if is_replaced else list(map(lasting, taken))
                    joined = Tracked.merged(joined, [option or ABSENT for option in options], conditions)
                if joined != before or (ways and joined is not before):
                    self.write(table, key, joined)

    @contextmanager
    def permanently(self) -> Iterator[None]:
        """Writes that no enclosing branch undoes: a module is imported once, wherever it is first needed."""
        outer = self._journal, self.cautious, self.path
        self._journal, self.cautious, self.path = [], False, self._start
        try:
            yield
        finally:
            self._journal.clear()
            self._journal, self.cautious, self.path = outer

    @contextmanager
    def temporarily(self) -> Iterator[None]:
        mark = self.mark()
        try:
            yield
        finally:
            self.undo(mark)
