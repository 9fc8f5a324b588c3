"""Each folder in programs/ holds a program `before` the fix and `after` it."""

import importlib.util
import re
from pathlib import Path

import pytest

from flake8_spawnsafe.analysis import Run
from flake8_spawnsafe.fixes import Safety, fixable
from tests.support.running import assert_works, run

PROGRAMS = sorted(Path(__file__).with_name("programs").iterdir())
FAIL_UNDER_FORK_TOO = {"guard_start_method"}  # It asks for spawn itself.
each_program = pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.name)


def source(program, stage):
    return (program / stage / "main.py").read_text(encoding="utf-8")


@each_program
def test_before_becomes_after_and_stays_so(program, write, fix):
    path = write(source(program, "before").encode())
    assert fix("--unsafe-fixes").status == 0
    assert path.read_text(encoding="utf-8") == source(program, "after")
    assert fix("--unsafe-fixes") == (0, "Nothing to fix.\n", "")


@each_program
def test_findings_are_marked_and_the_safe_ones_are_fixed_by_default(program, write, fix):
    text = source(program, "before")
    findings = Run().check(str(write(text.encode())), text)
    marks = fixable(findings)
    assert findings
    assert set(marks) == set(findings)
    safe = {finding.cause for finding, safety in marks.items() if safety is Safety.SAFE}
    assert fix().out.splitlines()[-1].startswith(f"{len(safe)} fixed, ")


@pytest.mark.running
@each_program
def test_after_prints_under_fork_and_spawn_what_before_printed_under_fork(program):
    for library in re.findall(r"^import (\w+)", source(program, "before"), re.MULTILINE):
        if importlib.util.find_spec(library) is None:
            pytest.skip(f"needs {library}")
    before = run(program / "before", "fork")
    printed = assert_works(program / "after")
    assert printed
    if program.name in FAIL_UNDER_FORK_TOO:
        assert not before.succeeded
    else:
        assert before.succeeded, before.stderr
        assert printed == before.stdout
