"""Hints that depend on where the cause stands. Each fixture's `fixed` program does what its hint says."""

import shutil

import pytest

from tests.support.analysing import findings
from tests.support.fixtures import FIXTURES

INTO_A_FUNCTION = "into a function that only guarded code calls"
HELPER = "add a module-level helper"


@pytest.fixture
def project(tmp_path):
    (tmp_path / ".git").mkdir()
    return tmp_path


@pytest.mark.parametrize(
    ("fixture", "file", "words"),
    [
        ("SPN102/manager-in-class-body", "history.py", f"the class body, {INTO_A_FUNCTION}"),
        ("SPN102/manager-in-class-body", "main.py", f"the class body, {INTO_A_FUNCTION}"),
        ("SPN102/manager-at-package-import", "scoring/__init__.py", f"module level, {INTO_A_FUNCTION}"),
        ("SPN102/example", "main.py", "under `if __name__"),
        ("SPN203/factory-with-dynamic-base", "main.py", HELPER),
        ("SPN204/class-named-at-run-time", "main.py", HELPER),
        ("SPN305/ordered-dict-needs-arguments", "main.py", "self.__dict__, None, iter(self.items())"),
    ],
)
def test_hint_of_a_fixture(project, fixture, file, words):
    shutil.copytree(FIXTURES / fixture / "broken", project, dirs_exist_ok=True)

    (finding,) = findings(project / file)

    assert words in finding.hint


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("def rows(manager=Manager()): pass", "out of the default value"),
        ("def run(cls): Manager()\n@run\nclass Job: pass", "under `if __name__"),
    ],
)
def test_start_in_a_definition(project, code, words):
    (project / "main.py").write_text(f"from multiprocessing import Manager\n{code}\n")

    (finding,) = findings(project / "main.py")

    assert words in finding.hint
