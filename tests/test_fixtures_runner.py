"""The runner can tell a program that works from one that does not."""

import pytest

from tests.support.fixtures import FIXTURES
from tests.support.running import assert_works, run

pytestmark = pytest.mark.running


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_method_is_the_default_and_is_not_yet_set(tmp_path, method):
    (tmp_path / "main.py").write_text(
        "import multiprocessing as mp\nprint(mp.get_start_method(allow_none=True), mp.get_start_method())\n"
    )
    assert run(tmp_path, method).stdout == f"None {method}\n"


def test_pool_that_respawns_is_ended_at_the_first_traceback():
    outcome = run(FIXTURES / "SPN102/example/broken", "spawn")
    assert outcome.status is None
    assert outcome.stderr.count("bootstrapping phase") in range(1, 10)


def test_silent_hang_is_ended_at_the_time_limit(tmp_path):
    (tmp_path / "main.py").write_text("import threading\nthreading.Event().wait()\n")
    assert run(tmp_path, "fork", time_limit=0.2).hung


@pytest.mark.parametrize(
    ("code", "complaint"),
    [("SPN103", "fails under fork"), ("SPN304", "fails under spawn"), ("SPN402", "fork printed")],
)
def test_broken_program_does_not_pass_for_one_that_works(code, complaint):
    with pytest.raises(AssertionError, match=complaint):
        assert_works(FIXTURES / code / "example/broken")
