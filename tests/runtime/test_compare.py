"""`--compare` reports what a worker uses and would have inherited, and nothing else."""

import re
import sys
import textwrap
import tomllib
from pathlib import Path

import pytest

from tests.support.running import HAS_FORK

pytestmark = pytest.mark.running

PROGRAMS = tomllib.loads(Path(__file__).with_name("comparisons.toml").read_text(encoding="utf-8"))
TEMPLATE = """\
import multiprocessing as mp, os, sys
{top}
def prepare():
{initializer}
def work(x):
{worker}
def main():
{parent}
    with mp.get_context(*sys.argv[1:]).Pool(1, prepare) as pool:
        print(pool.map(work, [1, 2, 3]))
if __name__ == "__main__":
    main()
"""


def compare(project, top="", method="spawn", **bodies):
    bodies = {name: textwrap.indent(bodies.get(name, "pass"), "    ") for name in ("initializer", "worker", "parent")}
    return project.run_main(TEMPLATE.format(top=top, **bodies), method, ["--compare"])


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(project, name):
    pieces = dict(PROGRAMS[name])
    code = pieces.pop("code", None)
    outcome = compare(project, **pieces)
    if code:
        assert outcome.status == 1
        assert re.findall(r"SPN\d+", outcome.stderr) == [code]
        assert re.search(r"(read|logged) at main.py:\d+\n", outcome.explanation)
        assert f" at {project.line('# cause')}" in outcome.explanation
    else:
        assert (outcome.status, outcome.explanation) == (0, "")
    assert "Traceback" not in outcome.stderr
    if HAS_FORK:
        forked = project.python("main.py", "fork")
        assert (forked.status, forked.stdout != outcome.stdout) == (0, bool(code))


def test_nothing_is_compared_without_the_flag(project):
    compare(project, top="N = 1", parent="global N; N = 2", worker="return N")
    assert project.run("main.py") == (0, "[1, 1, 1]\n", "")


def test_values_and_computed_keys_are_not_shown(project):
    parent = "USERS[os.name * 2] = 'hunter' + '2'"
    outcome = compare(project, top="USERS = {}", parent=parent, worker="key = os.name * 2\nreturn key in USERS")
    assert "\n  USERS was set" in outcome.explanation
    assert not re.search("hunter2|posixposix|ntnt", outcome.stderr)


def test_module_that_the_worker_imports_late(project):
    project.write("SIZE = 1", "settings.py")
    outcome = compare(
        project, parent="import settings\nsettings.SIZE = 2", worker="import settings\nreturn settings.SIZE"
    )
    assert "settings.SIZE was set in the parent only" in outcome.explanation
    assert f"set at {project.line('= 2')}" in outcome.explanation


def test_environment(project, method):
    parent = "mp.Pool(1).terminate()\nos.environ['DEVICE'] = 'hunter2'"
    outcome = compare(project, method=method, parent=parent, worker="return os.getenv('DEVICE') is None")
    if method == "spawn":
        assert outcome == (0, "[False, False, False]\n", "")
    else:
        assert f"read at {project.line('getenv')}    set at {project.line('hunter2')}    SPN404" in outcome.explanation
        assert "hunter2" not in outcome.stderr


def test_weights_that_only_the_parent_loaded(project):
    pytest.importorskip("torch")
    top = "import torch\ntorch.manual_seed(0)\nmodel = torch.nn.Linear(1, 1, bias=False)"
    parent = "model.load_state_dict({'weight': torch.ones(1, 1)})"
    outcome = compare(project, top=top, parent=parent, worker="return model(torch.ones(1)).item()")
    assert f"read at {project.line('.item()')}    set at {project.line('load_state')}" in outcome.explanation


def test_wait_on_a_queue_that_each_worker_makes_anew(project):
    source = """
        import multiprocessing as mp
        RESULTS = mp.Queue()
        def work():
            RESULTS.put(1)
        if __name__ == "__main__":
            mp.Process(target=work).start()
            RESULTS.get()
    """
    outcome = project.run_main(source, options=["--compare"])
    assert "SPN402" in outcome.explanation
    assert "was waiting for ever" in outcome.explanation


def test_the_test_that_set_it_is_the_one_shown(project):
    project.write("LIMIT = 1\ndef limit(): return LIMIT", "work.py")
    source = """
        import multiprocessing, work
        def test_alone(monkeypatch):
            monkeypatch.setattr(work, "LIMIT", 2)
        def test_pool(monkeypatch):
            monkeypatch.setattr(work, "LIMIT", 3)
            with multiprocessing.Pool(1) as pool:
                assert pool.apply(work.limit) > 0
    """
    project.write(source, "test_it.py")
    outcome = project.run("--compare", "-m", "pytest", "-p", "no:hypothesispytest")
    assert (outcome.status, "2 passed" in outcome.stdout) == (1, True)
    assert "in test test_it.py::test_pool\n" in outcome.explanation
    assert f"set at {project.line('3)', 'test_it.py')}    SPN401" in outcome.explanation


def test_another_tracer(project):
    outcome = compare(project, top="N = 1\nsys.settrace(lambda *_: None)", parent="global N; N = 2", worker="return N")
    assert ("SPN401" if sys.version_info >= (3, 12) else "were not compared") in outcome.explanation
