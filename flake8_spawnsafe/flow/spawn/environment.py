"""Environment variables: a spawned child inherits them, and forkserver's get those of the first one's start."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ...project.sources import Source
from .. import assumptions
from ..facts import Site
from ..logic import terms
from ..python import calls, containers
from ..state.alternatives import constant, constants, present, strings, union
from ..state.arguments import Arguments
from ..state.machine import Intrinsic, Machine, Phase
from ..state.places import LibraryState, Slot
from ..state.tracked import Tracked
from ..state.values import ANYTHING, NONE, REST, SOME_OBJECT, TRUE, Instance, Unknown, Values, Varies, Write

_FROM_ENVIRONMENT: Values = (Unknown(varies=Varies.ENVIRONMENT),)
ENVIRONMENT = LibraryState("environment")
_OF_A_PATCH = ("in_dict", "values", "clear")
_READERS_OF_ALL = ("os.environ.copy", "os.environ.items", "os.environ.__iter__", "os.path.expandvars")
_HAS_STARTED = ""
"""A key among the server's variables."""


class _Asked(NamedTuple):
    """A key in the process's state, for what a variable held when the parent got to a place."""

    site: Site
    name: Values


class Environment:
    def __init__(self, vm: Machine) -> None:
        self._vm = vm
        self.variables: dict[str, Values] = {}
        """Those that the parent sets. The empty name stands for any that is not known."""
        self.changes = 0
        self.varying_changes = 0
        self._settings = 0
        self._varying: set[Site] = set()
        """The assignments that give another value each time."""
        self._at_import: dict[str, Write] = {}
        """Each worker sets these again as it imports."""
        self._read_at_import: dict[str, set[Source]] = {}
        """With the files that read each. Here too, the empty name stands for any."""
        self._current = vm.heap.own_table()
        self._of_server = vm.heap.own_table()
        """Both hold the write that gave each variable its value."""
        self.intrinsics: dict[str, Intrinsic] = {
            "os.getenv": lambda _vm, given: self._read(given.get(0, "key"), given.get(1, "default")),
            "os.environ.get": lambda _vm, given: self._read(given.get(1, "key"), given.get(2, "default")),
            "os.environ.__getitem__": lambda _vm, given: self._read(given.get(1), ()),
            **dict.fromkeys(_READERS_OF_ALL, lambda _vm, _given: self._get(ANYTHING)),
            "os.environ.__contains__": self._contains,
            "os.environ.__setitem__": self._assign,
            "os.environ.setdefault": self._set,
            "os.environ.update": self._update,
            "os.environ.__ior__": lambda vm, given: self._update(vm, given) and given.get(0),
            **{f"os.environ.{name}": self._unset for name in ("pop", "clear", "__delitem__")},
            "os.putenv": lambda vm, given: self._set(vm, given.after(ANYTHING)),
            "unittest.mock.patch.dict": self._patch,
            "spawnsafe.exported": self._exported,
        }

    @property
    def may_change_an_import(self) -> bool:
        return any(assumptions.losses.may_be_read_as(name, self._read_at_import) for name in self.variables)

    @property
    def readers_of_exports(self) -> set[Source]:
        """The files whose import asks by name for a variable that the parent sets."""
        return {source for name in self.variables if name for source in self._read_at_import.get(name, ())}

    def changed_since_the_server_started(self) -> dict[Slot, list[Write]]:
        """A worker starts under forkserver. The first starts the server too."""
        if _HAS_STARTED not in self._of_server.slots:
            for key, writes in {**self._current.slots, _HAS_STARTED: TRUE}.items():
                self._vm.heap.write(self._of_server, key, writes)
        changed: dict[Slot, list[Write]] = {}
        for key, writes in self._current.slots.items():
            frozen = [write for write in self._of_server.slots.get(key, ()) if isinstance(write, Write)]
            frozen += filter(None, [self._at_import.get(str(key))])
            if new := [w for w in writes if isinstance(w, Write) and not any(self._is_same(w, old) for old in frozen)]:
                changed[ENVIRONMENT, key] = new
        return changed

    def _read(self, keys: Values, default: Values) -> Values:
        """It gives the same each time, until the program sets a variable."""
        values = self._get(keys)
        if self._may_be_unset(keys):
            values = union(values, tuple(filter(assumptions.objects.is_a_choice, default)))
        if not (self._vm.is_tracking and len(keys) == 1 and len(default) < 2 and constants(keys + default)):
            return values
        return Tracked.of(values, terms.member(terms.ALWAYS, (*keys, *default, self._settings)))

    def _may_be_unset(self, keys: Values) -> bool:
        """A worker's variables are often set where that is not seen."""
        return self._vm.phase is not Phase.WORKER and self.variables.keys().isdisjoint(("", *strings(keys)))

    def _get(self, keys: Values) -> Values:
        for key in strings(keys):
            self._vm.observer.read_global(ENVIRONMENT, key)
        for key in (strings(keys) if constants(keys) else [""]) if self._vm.importing else ():
            self._read_at_import.setdefault(key, set()).add(self._vm.frame.source)
        is_child = self._vm.phase in (Phase.REIMPORT, Phase.WORKER)
        return (self._set_by_parent(keys) if is_child else ()) or _FROM_ENVIRONMENT

    def _set_by_parent(self, keys: Values) -> Values:
        """Empty unless the parent sets each of them."""
        found = [self.variables.get(key, ()) for key in strings(keys)]
        if not (found and all(found)):
            return ()
        return union(*found) if constants(union(*found)) else SOME_OBJECT

    def _exported(self, vm: Machine, arguments: Arguments) -> Values:
        """A child's import gets the parent's answer, since the variables also hold what was set after that."""
        key = _Asked(vm.site(), arguments.get(0))
        if vm.phase is not Phase.REIMPORT or key not in vm.process.slots:
            vm.process.slots[key] = self._set_by_parent(key.name) or NONE
        return vm.process.slots[key]

    def _set(self, vm: Machine, arguments: Arguments) -> Values:
        vm.ask_which_process()
        self._settings += 1
        if vm.phase is not Phase.WORKER:
            for key in strings(arguments.get(1)) or [""]:
                self.variables.setdefault(key, arguments.get(2, default=ANYTHING))
        return self._get(arguments.get(1))

    def _update(self, vm: Machine, arguments: Arguments) -> Values:
        if vm.phase is Phase.WORKER:
            vm.observer.wrote_global(ENVIRONMENT, REST, ANYTHING)
        for item in _items_given(vm, arguments):
            # The statement does not show which of its unknown values differ from one round to the next.
            (self._assign if constants(item.get(2)) else self._set)(vm, item)
        return NONE

    def _unset(self, _vm: Machine, _arguments: Arguments) -> Values:
        self._settings += 1
        return ANYTHING

    def _patch(self, vm: Machine, arguments: Arguments) -> Values:
        patched = arguments.get(0, "in_dict")
        classes = [value.cls for value in patched if isinstance(value, Instance)]
        if containers.ENVIRON in classes or containers.ENVIRON.name in strings(patched):
            options = {name: values for name, values in arguments.keywords.items() if name not in _OF_A_PATCH}
            given = Arguments([patched, arguments.get(1, "values")], keywords=options)
            if vm.phase is Phase.WORKER:
                self._update(vm, given)
            else:  # It is never seen to end, so it is no change for the workers that start later.
                for item in _items_given(vm, given):
                    self._set(vm, item)
        return calls.call_unknown(vm, arguments)

    def _assign(self, vm: Machine, arguments: Arguments) -> Values:
        keys = arguments.get(1)
        if vm.phase is Phase.WORKER:
            for key in constants(keys) or [REST]:
                vm.observer.wrote_global(ENVIRONMENT, key, ANYTHING)
        elif vm.importing:
            self._at_import |= dict.fromkeys(strings(keys), Write(vm.site(), arguments.get(2, default=ANYTHING)))
        else:
            for key in strings(keys):
                self.changes += 1
                if assumptions.losses.assigns_a_variable(vm.frame):
                    self._varying.add(vm.site())
                    self.varying_changes += 1
                vm.heap.write(self._current, key, (Write(vm.site(), arguments.get(2, default=ANYTHING)),))
        return self._set(vm, arguments)

    def _contains(self, _vm: Machine, arguments: Arguments) -> Values:
        return ANYTHING if self._get(arguments.get(1)) is _FROM_ENVIRONMENT else TRUE

    def _is_same(self, write: Write, other: Write) -> bool:
        if write is other or (len(write.values) == 1 and constants(write.values + other.values)):
            return write.values == other.values
        return write.site == other.site and write.site not in self._varying


def _items_given(vm: Machine, arguments: Arguments) -> Iterator[Arguments]:
    """What `update` is given, as the arguments of one `__setitem__` each."""
    given = containers.mapping_slots(vm, arguments.get(1)) | arguments.keywords
    for key, values in (given | ({REST: ANYTHING} if arguments.more_keywords else {})).items():
        yield Arguments([(), constant(key) if isinstance(key, str) else ANYTHING, present(values)])
