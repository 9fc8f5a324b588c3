"""Skipping calls, and recalling what a call gave before, save time and change no finding."""

import pytest

from flake8_spawnsafe import limits
from flake8_spawnsafe.flow.driver.coverage import Coverage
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


@pytest.mark.parametrize(("padding", "expected"), [(0, ["SPN401"]), (1_000, [])])
def test_small_program_has_its_calls_followed(padding, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SMALL_PROGRAM_CHARACTERS", 1_000)
    library = (
        "import settings\ndef start(n): return load(n)\ndef load(n):\n    found = parse(n)\n    return found\n"
        "def parse(n):\n    settings.SCALE = n\n    return n\n"
    )
    settings = "SCALE = 1\ndef work(): print(SCALE)\n" + "\n" * padding
    main = (
        "import multiprocessing, library, settings\n"
        "if __name__ == '__main__':\n    library.start(2)\n    multiprocessing.Process(target=settings.work).start()\n"
    )
    write(tmp_path, {"library.py": library, "settings.py": settings, "main.py": main})
    assert [finding.split()[1] for finding in found(tmp_path / "main.py")] == expected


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


RUNNER = """\
import multiprocessing
SCALE = 1
class Runner:
    def __init__(self, hook): self.hook = hook
    def work(self, task): return SCALE
    def run(self, task=None): multiprocessing.Process(target=self.work, args=(task,)).start()
def connect(name, hook=None):
    print(name)
    return Runner(hook)
def make_task(n):
    print(n)
    return lambda: n
"""


def found_in_test(body, tmp_path):
    write(tmp_path, {"runner.py": RUNNER, "test_it.py": f"import runner, threading\ndef test_it():\n    {body}\n"})
    return [finding.split()[1] for finding in found(tmp_path / "test_it.py")]


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("runner.connect('a').run(lambda: 1)", "SPN201"),
        ("runner.connect('a').run([threading.Lock()])", "SPN303"),
        ("runner.connect('a').run(runner.make_task(1))", "SPN201"),
        ("runner.connect('a', lambda: 1).run()", "SPN201"),
        ("made = runner.connect('a'); made.hook = lambda: 1; made.run()", "SPN201"),
        ("runner.SCALE = 2; runner.connect('a').run()", "SPN401"),
    ],
)
def test_maker_of_a_runner_is_followed_if_the_test_is_involved(body, code, tmp_path):
    assert found_in_test(body, tmp_path) == [code]


def test_maker_of_a_runner_is_not_followed_for_plain_data(tmp_path, monkeypatch):
    entered = []
    monkeypatch.setattr(Coverage, "reach", lambda _self, function, *_: entered.append(function.qualname))
    assert found_in_test("runner.connect('a').run([1, 2])", tmp_path) == []
    assert set(entered) == {"test_it"}


@pytest.mark.parametrize(("kind", "expected"), [("process", []), ("thread", ["SPN303"])])
def test_skipped_call_that_decides_what_is_made_is_followed(kind, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SMALL_PROGRAM_CHARACTERS", 0)
    stages = f"class Stage:\n    def kind(self):\n        name = {kind!r}\n        return name.lower()\n"
    main = (
        "import multiprocessing, queue, stages\ndef main():\n"
        "    inbox = queue.Queue() if stages.Stage().kind() == 'thread' else []\n"
        "    multiprocessing.Process(target=print, args=(inbox,)).start()\n"
    )
    write(tmp_path, {"stages.py": stages, "main.py": main})
    assert [finding.split()[1] for finding in found(tmp_path / "main.py")] == expected


@pytest.mark.parametrize(
    ("register", "dispatch"),
    [
        ("self.cli = typer.Typer(); self.cli.command()(self.serve)", "self.cli()"),
        (
            "self.cli = argparse.ArgumentParser()\n"
            "        self.cli.add_subparsers().add_parser('serve').set_defaults(command=self.serve)",
            "self.cli.parse_args().command()",
        ),
    ],
    ids=["typer", "argparse"],
)
def test_method_that_a_constructor_makes_a_command_is_followed(register, dispatch, tmp_path):
    library = (
        "import argparse, logging, multiprocessing, typer\ndef work(): logging.info('ready')\nclass App:\n"
        f"    def __init__(self):\n        {register}\n"
        f"    def run(self):\n        self.set_up()\n        {dispatch}\n"
        "    def set_up(self):\n        logging.basicConfig(level='INFO')\n"
        "    def serve(self):\n        multiprocessing.Process(target=work).start()\n"
        "def main():\n    return App().run()\n"
    )
    main = "from library import main\nif __name__ == '__main__':\n    main()\n"
    write(tmp_path, {"library.py": library, "main.py": main})
    line = next(number for number, text in enumerate(library.splitlines(), 1) if "basicConfig" in text)
    assert found(tmp_path / "main.py") == [f"3: SPN403 library.py:{line}"]


DECORATOR = """
def logged(function):
    def wrapper(*args):
        print("called with", args)
        result = function(*args)
        return result
    return wrapper
"""
LIBRARIES = {
    "decorated_methods": """
class Runner:
    @logged
    def go(self, task): self.start(task)
    @logged
    def start(self, task): Process(target=task).start()
go = Runner().go
""",
    "decorated_constructor": """
class Job:
    @logged
    def __init__(self, task): self.task = task
def go(task): Process(target=id, args=(Job(task),)).start()
""",
    "decorated_setter": """
TASK = None
@logged
def keep(task):
    global TASK
    TASK = task
def work(): TASK()
def go(task):
    keep(task)
    Process(target=work).start()
""",
    "static_method": """
class Runner:
    @staticmethod
    def drive(worker): worker.start()
def go(task): Runner.drive(Process(target=task))
""",
}


@pytest.mark.parametrize("name", LIBRARIES)
def test_call_is_judged_by_the_code_that_it_really_runs(name, tmp_path, monkeypatch):
    library = "from multiprocessing import Process\nfrom tools import logged\n" + LIBRARIES[name]
    main = "import library\nif __name__ == '__main__':\n    library.go(lambda: 1)\n"
    write(tmp_path, {"tools.py": DECORATOR, "library.py": library, "main.py": main})
    assert found(tmp_path / "main.py")
    assert_demand_changes_nothing([tmp_path / "main.py"], monkeypatch)
