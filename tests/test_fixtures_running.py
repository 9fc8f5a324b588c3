"""Real workers agree with the fixtures: `broken` works under fork only, `fixed` and `safe` under spawn too."""

import importlib.util
import re
import sys

import pytest

from flake8_spawnsafe.rules import RULES
from tests.support.fixtures import PROGRAMS
from tests.support.running import assert_works, run

pytestmark = pytest.mark.running


def programs(*roles):
    return [
        pytest.param(program, id=str(program), marks=[skip_without(name) for name in program.needs])
        for program in PROGRAMS
        if program.role in roles and not program.static_only
    ]


def skip_without(library):
    return pytest.mark.skipif(importlib.util.find_spec(library) is None, reason=f"needs {library}")


def as_the_manual_quotes_it(stderr):
    """On one line, without addresses and paths."""
    return " ".join(re.sub(r" at 0x\w+| from '.*?'", "", stderr).split())


@pytest.mark.parametrize("program", programs("broken"))
def test_broken_program_works_under_fork_only(program):
    # Forcing fork is a fault only where there is none.
    spawn = run(program.folder, program.start_method, has_fork=program.code != "SPN901")
    assert not spawn.hung, "give the program's wait a timeout, so that it fails quickly"
    if program.forces_spawn:
        assert not spawn.succeeded
    else:
        fork = run(program.folder, "fork")
        assert fork.succeeded, fork.stderr
        assert not spawn.succeeded or spawn.stdout != fork.stdout

    # A page's first error is that of its example, in the wording of Python 3.11.
    errors = RULES[program.code].errors
    if program.folder.parent.name == "example" and errors and not spawn.succeeded and sys.version_info < (3, 12):
        assert errors[0] in as_the_manual_quotes_it(spawn.stderr)


@pytest.mark.parametrize("program", programs("fixed", "safe"))
def test_sound_program_works_under_fork_and_spawn(program):
    assert assert_works(program.folder), "the program must print its result, or there is nothing to compare"
