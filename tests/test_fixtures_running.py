"""Real workers agree with the fixtures: `broken` works under fork only, `fixed` and `safe` under spawn too."""

import importlib.util
import re
import sys

import pytest

from flake8_spawnsafe.rules import RULES
from tests.support.fixtures import FIXTURES, PROGRAMS, load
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


def run_spawned(program):
    # Forcing fork is a fault only where there is none.
    return run(program.folder, "spawn", has_fork=program.code != "SPN901")


@pytest.mark.parametrize("program", programs("broken"))
def test_broken_program_works_under_fork_only(program):
    spawn = run_spawned(program)
    assert not spawn.hung, "give the program's wait a timeout, so that it fails quickly"
    if program.forces_spawn:
        assert not spawn.succeeded
    else:
        fork = run(program.folder, "fork")
        assert fork.succeeded, fork.stderr
        assert not spawn.succeeded or spawn.stdout != fork.stdout


@pytest.mark.parametrize("program", programs("fixed", "safe"))
def test_sound_program_works_under_fork_and_spawn(program):
    assert assert_works(program.folder), "the program must print its result, or there is nothing to compare"


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="the manual quotes the wording of Python 3.11 first")
@pytest.mark.parametrize("code", [code for code, rule in RULES.items() if rule.errors])
def test_example_prints_the_first_error_on_its_page(code):
    stderr = run_spawned(load(FIXTURES / code / "example/broken")).stderr
    without_addresses_and_paths = re.sub(r" at 0x\w+| from '.*?'", "", stderr)
    assert RULES[code].errors[0] in " ".join(without_addresses_and_paths.split())
