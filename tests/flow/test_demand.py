"""Skipping calls, and recalling what a call gave before, save time and change no finding."""

import pytest

from flake8_spawnsafe import limits
from flake8_spawnsafe.flow.driver.demand import Demand
from flake8_spawnsafe.flow.driver.repeats import Repeats
from flake8_spawnsafe.index.reach import Reach
from tests.support.analysing import found
from tests.support.command import write
from tests.support.fixtures import UNGUESSED_PROGRAMS
from tests.support.programs import generate
from tests.support.seeds import seeds


def assert_demand_changes_nothing(paths, monkeypatch):
    on_demand = {path: found(path) for path in paths}
    # These programs are too short to pass the thresholds.
    monkeypatch.setattr(limits, "REPEATED_STEPS", 0)
    monkeypatch.setattr(limits, "OWN_STEPS", 0)
    monkeypatch.setattr(limits, "IMPORT_STEPS", 0)
    monkeypatch.setattr(limits, "ROUTINE_STEPS", 0)
    at_every_chance = {path: found(path) for path in paths}
    monkeypatch.setattr(Reach, "has_one_of", lambda _self, words, *_: bool(words))
    monkeypatch.setattr(Demand, "should_follow", lambda *_: True)
    monkeypatch.setattr(Repeats, "run", lambda _self, _frame, body: body())
    assert {path: found(path) for path in paths} == on_demand == at_every_chance


@pytest.mark.parametrize("program", UNGUESSED_PROGRAMS, ids=str)
def test_demand_changes_no_finding_of_a_fixture(program, monkeypatch):
    assert_demand_changes_nothing(sorted(program.folder.rglob("*.py")), monkeypatch)


@pytest.mark.parametrize("seed", seeds(400, 500))
def test_demand_changes_no_finding_of_a_generated_script(seed, tmp_path, monkeypatch):
    write(tmp_path, generate(seed).files)
    assert_demand_changes_nothing([tmp_path / "main.py"], monkeypatch)


def test_call_that_an_imported_module_has_skipped_is_followed_when_needed(tmp_path, monkeypatch):
    library = "def make(scale):\n    scale += 1\n    return lambda: scale\ntask = make(1)\n"
    main = "import multiprocessing, library\ndef main(): multiprocessing.Process(target=library.task).start()\n"
    write(tmp_path, {"library.py": library, "main.py": main})
    assert found(tmp_path / "main.py") == ["2: SPN201 library.py:3"]
    assert_demand_changes_nothing([tmp_path / "main.py"], monkeypatch)


def test_decorator_that_an_import_has_used_often_still_wraps(tmp_path):
    library = (
        "def check(function):\n" + "    function.__doc__\n" * limits.ROUTINE_STEPS + "def timed(function):\n"
        "    check(function)\n    def wrapper(): return function()\n    return wrapper\n"
        "@timed\ndef first(): pass\n@timed\ndef second(): pass\n"
    )
    main = (
        "import multiprocessing, library\n"
        "def main():\n    library.first()\n    multiprocessing.Process(target=library.second).start()\n"
    )
    write(tmp_path, {"library.py": library, "main.py": main})
    assert [finding.split()[:2] for finding in found(tmp_path / "main.py")] == [["4:", "SPN202"]]
