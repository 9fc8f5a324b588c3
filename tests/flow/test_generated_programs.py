"""On generated programs, the findings agree with the generator, and the generator with real fork and spawn."""

import pytest

from flake8_spawnsafe.analysis import Run
from tests.support.analysing import findings
from tests.support.command import write
from tests.support.programs import generate
from tests.support.running import run
from tests.support.seeds import seeds


def codes_by_file(program, folder):
    write(folder, program.files)
    checks = Run()
    return {name: [finding.code for finding in findings(folder / name, checks)] for name in program.files}


@pytest.mark.parametrize("seed", seeds(300))
def test_script_gets_its_one_finding_and_no_file_another(seed, tmp_path):
    program = generate(seed)
    expected = [program.code] if program.code else []
    codes = codes_by_file(program, tmp_path)
    assert codes["main.py"] == expected, program.recipe
    assert {code for found in codes.values() for code in found} == set(expected), program.recipe


@pytest.mark.running
@pytest.mark.parametrize("seed", seeds(60))
def test_program_has_a_finding_just_if_spawn_breaks_it(seed, tmp_path):
    program = generate(seed)
    is_flagged = bool(codes_by_file(program, tmp_path)["main.py"])
    fork, spawn = run(tmp_path, "fork"), run(tmp_path, "spawn")
    assert fork.succeeded, fork.stderr
    assert fork.stdout
    assert is_flagged == (not spawn.succeeded or spawn.stdout != fork.stdout), f"{program.recipe}\n{spawn.stderr}"
