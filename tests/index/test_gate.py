"""The gate saves time and changes no finding."""

from dataclasses import replace

import pytest

from flake8_spawnsafe import limits
from flake8_spawnsafe.flow.driver import exploration
from flake8_spawnsafe.index.gate import DATASETS, WORKERS, Gate
from flake8_spawnsafe.index.graph import Graph
from tests.support.analysing import findings, found
from tests.support.command import write
from tests.support.fixtures import UNGUESSED_PROGRAMS

LIBRARY = """\
import multiprocessing

def plain():
    return 1

def start(target):
    multiprocessing.Process(target=target).start()

class Runner:
    def describe(self):
        return "runner"

    def launch(self, target):
        start(target)

    def launch_privately(self, target):
        self.__launch(target)

    def __launch(self, target):
        start(target)

class Template:
    def fit(self, target):
        self.step(target)

class Filled(Template):
    def step(self, target):
        start(target)
"""


def without_routes(paths):
    """A route ends at a skipped call that is given a loader, and goes on into it if that is followed."""
    return [replace(finding, route=()) for path in paths for finding in findings(path)]


def open_wide(monkeypatch):
    for method in ("of_file", "of_node"):
        monkeypatch.setattr(Gate, method, lambda *_: WORKERS | DATASETS)


@pytest.mark.parametrize("program", UNGUESSED_PROGRAMS, ids=str)
def test_gate_changes_no_finding(program, monkeypatch):
    paths = sorted(program.folder.rglob("*.py"))
    gated = without_routes(paths)
    open_wide(monkeypatch)
    assert without_routes(paths) == gated


@pytest.mark.parametrize(
    "use",
    [
        "from library import start as go\ndef main(): go(lambda: 1)",
        "from library import (\n    plain,  # or start)\n    start,\n)\ndef main(): start(lambda: 1)",
        "from library \\\n    import start\ndef main(): start(lambda: 1)",
        "def main():\n    if True: from library import start; start(lambda: 1)",
        "import library\ndef main(): getattr(library, 'start')(lambda: 1)",
        "import library\ndef main(): (library\n    .start(lambda: 1))",
        "import library\ndef main(): library . start(lambda: 1)",
        "from library import start\ndef main(): return f'{start(lambda: 1)}'",
        "from library import start\ndef main(): {'go': start, 'stop': None}['go'](lambda: 1)",
        "from library import start\ndef main(): {go: start}[go](lambda: 1)\ngo = 1",
        "from library import start\ndef main(go=start): go(lambda: 1)",
        "from library import Runner\ndef main(): Runner().launch(lambda: 1)",
        "from library import Runner\ndef main(): Runner().launch_privately(lambda: 1)",
        "from library import Filled\ndef main(): Filled().fit(lambda: 1)",
        "from library import Runner\ndef main(): getattr(Runner(), 'launch')(lambda: 1)",
        "from library import Runner\nclass Own(Runner):\n    def go(self): self.launch(lambda: 1)",
        "import importlib\ndef main(): importlib.import_module('library').start(lambda: 1)",
        "import importlib\ndef main(): importlib.import_module('multiprocessing').Process(target=lambda: 1).start()",
    ],
)
def test_gate_sees_each_way_to_name_a_boundary(use, tmp_path, monkeypatch):
    write(tmp_path, {"library.py": LIBRARY, "main.py": use})
    gated = found(tmp_path / "main.py")
    open_wide(monkeypatch)
    assert gated == found(tmp_path / "main.py") != []


@pytest.mark.parametrize(
    "text",
    [
        "import json\njson.dumps(lambda: 1)",
        "import multiprocessing\nprint(multiprocessing.cpu_count())",
        "import multiprocessing\n# multiprocessing.Pool()\nprint('multiprocessing.Pool()')",
        "from library import plain\nplain()",
        "from library import Runner\nRunner().describe()",
    ],
)
def test_cold_file_is_not_interpreted(text, tmp_path, monkeypatch):
    write(tmp_path, {"library.py": LIBRARY, "main.py": text})
    monkeypatch.setattr(exploration, "explore", lambda *_: pytest.fail("interpreted"))
    assert found(tmp_path / "main.py") == []


@pytest.mark.parametrize(
    ("name", "use", "is_seen_when_large"),
    [
        ("start", "getattr(library, 'start')(lambda: 1)", True),
        ("start", "(lambda module: module.start(lambda: 1))(library)", True),
        ("Runner", "getattr(library, 'Run' + 'ner')().launch(lambda: 1)", True),
        ("start", "getattr(library, 'st' + 'art')(lambda: 1)", False),
    ],
)
def test_large_module_offers_its_classes_and_the_names_that_are_asked_for(name, use, is_seen_when_large, tmp_path):
    for size, extra in (("small", 0), ("large", limits.PICKED_FUNCTIONS)):
        library = f"from inner import {name}\n" + "".join(f"name_{number} = 0\n" for number in range(extra))
        main = f"import library\ndef main(): {use}"
        write(tmp_path / size, {"inner.py": LIBRARY, "library.py": library, "main.py": main})
    small = found(tmp_path / "small/main.py")
    assert small != []
    assert found(tmp_path / "large/main.py") == (small if is_seen_when_large else [])


def test_name_that_is_assigned_often_is_read_once_for_each_assignment(tmp_path, monkeypatch):
    edges = []
    node_of = Graph._node
    monkeypatch.setattr(Graph, "_node", lambda *arguments: edges.append(1) or node_of(*arguments))
    write(tmp_path, {"values.py": "a = 1\n" * 100, "main.py": "from values import a\nprint(a)\n"})
    assert found(tmp_path / "main.py") == []
    assert len(edges) == 100
