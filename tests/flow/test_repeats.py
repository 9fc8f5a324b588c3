"""A call is copied from an earlier one only where running it would give the same findings."""

import textwrap

import pytest

from flake8_spawnsafe import limits
from flake8_spawnsafe.flow.driver.copies import Outcome
from tests.support.analysing import findings
from tests.support.command import write

LIBRARY = """\
import multiprocessing
import threading

SETTINGS = {"kind": "plain"}

class Box:
    def __init__(self, content=None):
        self.content = content

def make(locked=False, kind="plain"):
    return Box(threading.Lock() if locked or kind == "lock" else None)

def make_as_set():
    return make(kind=SETTINGS["kind"])

def unwrap(box):
    return Box(box.content.content.content)

def move(source, target):
    target.content = source.content
    source.content = None

def send(value):
    multiprocessing.Process(target=print, args=(value,)).start()
"""
SCRIPT = """\
import multiprocessing, sys, threading
from library import *

def make_as_chosen():
    return make(kind=choice.content)

def show():
    print(LEVEL)

def launch():
    multiprocessing.Process(target=show).start()

LEVEL = 0
if __name__ == "__main__":
"""
CASES = {
    "another flag": ("send(make(False)); send(make(False)); send(make(True))", ["SPN303"]),
    "another string": ("send(make(kind=input()[:0] + 'a')); send(make(kind='b')); send(make(kind='lock'))", ["SPN303"]),
    "a narrower flag": ("make(len(sys.argv) > 1); make(len(sys.argv) > 1); send(make(False))", []),
    "a changed setting": ("send(make_as_set()); SETTINGS['kind'] = 'lock'; send(make_as_set())", ["SPN303"]),
    "a changed object of the script": (
        "choice = Box('plain'); send(make_as_chosen()); choice.content = 'lock'; send(make_as_chosen())",
        ["SPN303"],
    ),
    "a deep hazard": ("send(unwrap(Box(Box(Box(1))))); send(unwrap(Box(Box(Box(threading.Lock())))))", ["SPN303"]),
    "an earlier result that is spoilt": ("send(make()); make().content = threading.Lock(); send(make())", []),
    "a later result that is spoilt": ("send(make()); box = make(); box.content = lambda: 0; send(box)", ["SPN201"]),
    "one object twice": (
        "lock = threading.Lock(); move(Box(lock), Box(lock)); box = Box(lock); move(box, box); send(box)",
        [],
    ),
    "two objects for one": (
        "lock = threading.Lock(); box = Box(lock); move(box, box); to = Box(lock); move(Box(lock), to); send(to)",
        ["SPN303"],
    ),
    "a global set since": ("launch(); launch(); LEVEL = 1; launch()", ["SPN401"]),
    "another start method": (
        "multiprocessing.set_start_method('fork'); box = make(True); send(box);"
        "multiprocessing.set_start_method('spawn', force=True); send(box)",
        ["SPN303"],
    ),
}


@pytest.fixture
def codes(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "REPEATED_STEPS", 0)

    def check(statements):
        write(tmp_path, {"library.py": LIBRARY, "main.py": SCRIPT + textwrap.indent(statements, "    ") + "\n"})
        return [finding.code for finding in findings(tmp_path / "main.py") if not finding.code.startswith("SPN9")]

    return check


@pytest.mark.parametrize(("statements", "expected"), CASES.values(), ids=CASES)
def test_a_call_that_differs_is_not_copied(statements, expected, codes):
    assert codes(statements) == expected


def test_the_same_call_is_copied(codes, monkeypatch):
    copied, repeat = [], Outcome.repeat
    monkeypatch.setattr(Outcome, "repeat", lambda *arguments: copied.append(1) or repeat(*arguments))
    assert codes("launch(); launch(); launch()") == []
    assert len(copied) == 2
