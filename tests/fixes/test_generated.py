"""Whatever `fix` makes of a generated program prints what that did, and never another result under spawn."""

import pytest

from tests.support.programs import generate
from tests.support.running import run

SEEDS = [seed for seed in range(40) if generate(seed).code]


@pytest.mark.running
@pytest.mark.parametrize("seed", SEEDS)
def test_no_harm(seed, project, write, fix):
    files = generate(seed, spread=seed % 3 / 3).files
    for name, text in files.items():
        write(text.encode(), name)
    before = run(project, "fork")
    assert before.succeeded, before.stderr

    result = fix("--unsafe-fixes")
    if all((project / name).read_text() == text for name, text in files.items()):
        pytest.skip("nothing was rewritten")
    fork, spawn = run(project, "fork"), run(project, "spawn")
    assert (fork.succeeded, fork.stdout) == (True, before.stdout), fork.stderr
    assert spawn.succeeded == (result.status == 0), result.out + spawn.stderr
    assert not spawn.succeeded or spawn.stdout == before.stdout
