"""The pickle model agrees with real pickle, in both directions, on generated values."""

import pickle
import sys
import types
from unittest import mock

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from flake8_spawnsafe.analysis import Run
from tests.support.command import write

HOLDERS = """\
import collections, copy, dataclasses, functools, re, threading, types

def plain(*args, **kwargs): pass

class Box:
    def __init__(self, value): self.value = value
    def method(self): pass
    @staticmethod
    def static(): pass
    @classmethod
    def of(cls, value): return cls(value)

class Pair(Box):
    def __init__(self, value, other):
        super().__init__(value)
        self.other = other

class Deletes(Pair):
    def __getstate__(self):
        state = self.__dict__.copy()
        del state["value"]
        return state

class Blanks(Pair):
    def __getstate__(self): return {**vars(self), "value": None}

class Filters(Pair):
    def __getstate__(self): return {key: item for key, item in self.__dict__.items() if key != "value"}

class Pops(Pair):
    def __getstate__(self):
        state = dict(self.__dict__)
        state.pop("value", None)
        return state

class Packs(Pair):
    def __getstate__(self): return (self.other,)
    def __setstate__(self, state): self.other, = state

class Inherits(Deletes): pass

class Reduces(Pair):
    def __reduce__(self): return Box, (self.other,)

class Slots:
    __slots__ = ("value",)
    def __init__(self, value): self.value = value

@dataclasses.dataclass
class Record:
    value: object = None

Point = collections.namedtuple("Point", "x y")

def closure(value):
    def inner(): return value
    return inner

def local_instance():
    class Local: pass
    return Local()

def assigned(value, replacement):
    box = Box(value)
    box.value = replacement
    return box

def deleted(value):
    box = Box(value)
    del box.value
    return box

def appended(value):
    items = []
    items.append(value)
    return items

def cyclic(value):
    box = Box(value)
    box.itself = box
    return box
"""
GOOD = ["1", "'text'", "None", "plain", "Box", "len", "range(3)", "re.compile('a')", "Box.static"]
BAD = ["(lambda: 0)", "threading.Lock()", "(n for n in 'ab')", "{1: 2}.keys()", "re", "local_instance()"]
WRAPPERS = [
    *(f"{name}($)" for name in ("Box", "Box.of", "Slots", "Record", "closure", "deleted", "appended", "cyclic")),
    *(f"{name}($, $)" for name in ("Pair", "Deletes", "Blanks", "Filters", "Pops", "Packs", "Inherits", "Reduces")),
    "assigned($, $)",
    "Point($, $)",
    "[$, $]",
    "($, $)[0]",
    "{'a': $, 'b': $}",
    "{'a': $, 'b': $}['b']",
    "dict(a=$)",
    "[item for item in [$]]",
    "collections.OrderedDict(a=$)",
    "collections.deque([$])",
    "types.SimpleNamespace(a=$)",
    "functools.partial(plain, $, key=$)",
    "functools.partial(Box($).method)",
    "Box($).method",
    "Pair($, $).other",
    "copy.copy(Box($))",
    "closure($)()",
]


def wrapped(inner):
    def fill(wrapper):
        return st.tuples(*[inner] * wrapper.count("$")).map(lambda parts: _filled(wrapper, parts))

    return st.sampled_from(WRAPPERS).flatmap(fill)


def _filled(wrapper, parts):
    return "".join(before + part for before, part in zip(wrapper.split("$"), (*parts, ""), strict=True))


values = wrapped(st.recursive(st.sampled_from(GOOD + BAD), wrapped, max_leaves=3))


def really_pickles(expression):
    module = types.ModuleType("holders")
    exec(HOLDERS, vars(module))
    value = eval(f"lambda: {expression}", vars(module))()
    with mock.patch.dict(sys.modules, holders=module):
        try:
            pickle.loads(pickle.dumps(value))
        except (pickle.PicklingError, TypeError, AttributeError):
            return False
    return True


@settings(max_examples=150, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(expression=values, imported=st.booleans())
def test_a_value_is_flagged_exactly_when_pickle_refuses_it(tmp_path, expression, imported):
    if not (tmp_path / "holders.py").exists():
        write(tmp_path, {"holders.py": HOLDERS})
    head = "from holders import *\n" if imported else HOLDERS
    text = f"{head}import multiprocessing\ndef main():\n    multiprocessing.Process(args=[{expression}]).start()\n"
    codes = {finding.code for finding in Run().check(str(tmp_path / "main.py"), text)}
    assert codes <= {"SPN201", "SPN202", "SPN203", "SPN303"}
    assert bool(codes) != really_pickles(expression)
