import argparse
import collections
import functools
import io
import os
import sqlite3
import threading
from multiprocessing.reduction import ForkingPickler
from types import SimpleNamespace

import pytest

from flake8_spawnsafe.runtime.observer import offenders

Pair = collections.namedtuple("Pair", "left right")
Misnamed = collections.namedtuple("Other", "field")


class Slotted:
    __slots__ = ("empty", "held")

    def __init__(self, held):
        self.held = held

    def work(self): ...


class Forgetful:
    def __init__(self):
        self.dropped = threading.Lock()
        self.kept = os

    def __getstate__(self):
        return {"kept": self.kept}


def find(value):
    with pytest.raises(Exception, match=r"pickle|local object"):
        ForkingPickler.dumps(value)
    problems = offenders.find(value, ForkingPickler(io.BytesIO()), {"": "root"})
    return [(problem.code, problem.text) for problem in problems]


@pytest.mark.parametrize(
    ("holder", "path"),
    [
        (lambda bad: {"key": [0, (bad,)]}, "root['key'][1][0]"),
        (lambda bad: {bad: 1}, "root.keys()"),
        (lambda bad: Pair(1, bad), "root.right"),
        (lambda bad: Slotted(bad), "root.held"),
        (lambda bad: Slotted(bad).work, "root.__self__.held"),
        (lambda bad: functools.partial(bad), "root.func"),
        (lambda bad: functools.partial(sorted, key=bad), "root.keywords['key']"),
        (lambda bad: collections.defaultdict(bad), "root.default_factory"),
        (lambda bad: collections.OrderedDict(step=bad), "root['step']"),
        (lambda bad: collections.deque([1, bad]), "root[1]"),
        (lambda bad: [argparse.Namespace(action=bad)], "root[0].action"),
        (lambda bad: SimpleNamespace(far=[[bad]], near=bad), "root.near"),
    ],
)
def test_path(holder, path):
    assert find(holder(lambda: None)) == [("SPN201", f"{path} is a lambda")]


def test_codes():
    def nested(): ...

    class Local: ...

    connection = sqlite3.connect(":memory:")
    found = find([nested, Local(), Misnamed(1), connection, {}.values().mapping])
    connection.close()
    assert {text.partition(" ")[0]: code for code, text in found} == {
        "root[0]": "SPN202",
        "root[1]": "SPN203",
        "root[2]": "SPN205",
        "root[3]": "SPN302",
        "root[4]": "SPN303",
    }


def test_lmdb(tmp_path):
    lmdb = pytest.importorskip("lmdb")
    with lmdb.open(str(tmp_path)) as environment:
        assert find([environment]) == [("SPN301", "root[0] is an LMDB environment")]


def test_getstate_is_honoured():
    assert find(Forgetful()) == [("SPN303", "root.kept is the module os")]


def test_standard_objects_are_named_whole():
    assert find([os.environ, threading.Event()]) == [
        ("SPN303", "root[0] is of type os._Environ"),
        ("SPN303", "root[1] is of type threading.Event"),
    ]


def test_cycles_end():
    ring = [os]
    ring.append(ring)
    assert find(ring) == [("SPN303", "root[0] is the module os")]


def test_long_runs_of_one_mistake_are_cut_short():
    found = find([lambda: None for _ in range(1000)])
    assert found[9:] == [("SPN201", "root[9] is a lambda"), ("SPN201", "root[...] is a lambda, at further indexes too")]
