"""How gaps are shown. They are made by hand, so that these tests do not change with what the analysis can see."""

import json
import multiprocessing

import pytest

from flake8_spawnsafe.analysis import Run
from flake8_spawnsafe.findings import Analysis, Gap, Location
from tests.support.command import notebook, spawnsafe, write


@pytest.fixture(autouse=True)
def _gaps(monkeypatch, tmp_path):
    def analyse(_run, path, text, _tree):
        line = text.split("\n").index("send(x)") + 1
        shared = Gap(Location(str(tmp_path.resolve() / "lib.py"), 9, 1, 9, 2), "import", "no \x1b module")
        return Analysis([], [Gap(Location(path, line, 1, line, 8), "hand-over", f"x (n.ipynb:{line})"), shared])

    monkeypatch.setattr(Run, "analyse", analyse)
    write(".", {"a.py": "\nsend(x)\n", "n.ipynb": notebook("x = 1", "# Title", "send(x)")})


LISTED = [
    "a.py:2: hand-over: x (n.ipynb:2)",
    "lib.py:9: import: no \\x1b module",
    "n.ipynb:cell 3:1: hand-over: x (cell 3, line 1)",
]


def test_the_summary_counts_hand_overs():
    assert spawnsafe("check") == (
        0,
        "No problems found in 2 files.\n2 hand-overs to workers could not be judged; `--verbose` says where and why.\n",
        "",
    )


def test_verbose_lists_each_gap_once():
    assert spawnsafe("check", "--verbose").stdout.splitlines()[1:5] == [*LISTED, ""]


@pytest.mark.skipif(multiprocessing.get_all_start_methods()[0] != "fork", reason="workers must inherit the patch")
def test_gaps_come_back_from_other_processes():
    assert spawnsafe("check", "--verbose", "--jobs=2") == spawnsafe("check", "--verbose")


def test_a_machine_format_stays_valid():
    outcome = spawnsafe("check", "-v", "--output-format=json")
    assert (json.loads(outcome.stdout), outcome.stderr.splitlines()) == ([], LISTED)
