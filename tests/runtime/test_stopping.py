"""Only what is seen to wait for ever, or to respawn, is stopped. Under pytest, only that test is."""

import sys

import pytest

pytestmark = pytest.mark.running

SLEEPER = "[sys.executable, '-c', 'import time; time.sleep(4)']"
PROGRAM = """
    import multiprocessing as mp, subprocess, sys, threading, time
    from concurrent.futures import ThreadPoolExecutor
    from multiprocessing.pool import ThreadPool
    def fail(queue):
        queue.put(MISSING)
    def answer_late(queue):
        time.sleep(3)
        queue.put("late")
    if __name__ == "__main__":
        MISSING = 1
        queue = {queue}
        mp.Process(target=fail, args=(queue,)).start()
        {then}
"""


@pytest.mark.parametrize("queue", ["mp.Queue()", "mp.Manager().Queue()"])
def test_wait_for_a_worker_that_has_failed(project, queue):
    outcome = project.run_main(PROGRAM.format(queue=queue, then="queue.get()"))
    assert outcome.status == 1
    assert "SPN401" in outcome.explanation
    assert outcome.explanation.endswith("stopped the program, which was waiting for ever\n")
    assert project.survivors() == []


def test_idle_thread_that_nobody_waits_for(project):
    then = "timer = threading.Timer(600, print); timer.start(); queue.get()"
    outcome = project.run_main(PROGRAM.format(queue="mp.Queue()", then=then))
    assert outcome.explanation.endswith("stopped the program, which was waiting for ever\n")


@pytest.mark.parametrize(
    "then",
    [
        "mp.Process(target=answer_late, args=(queue,)).start(); print(queue.get())",
        "mp.Event().wait(4); print('late')",
        f"ThreadPoolExecutor().submit(subprocess.run, {SLEEPER}).result(); print('late')",
        f"ThreadPool(1).map(subprocess.run, [{SLEEPER}]); print('late')",
        f"t = threading.Thread(target=subprocess.run, args=[{SLEEPER}]); t.start(); t.join(); print('late')",
    ],
    ids=["another worker will answer", "it has a time limit", "executor of threads", "pool of threads", "thread"],
)
def test_wait_that_will_end(project, then):
    outcome = project.run_main(PROGRAM.format(queue="mp.Queue()", then=then))
    assert (outcome.status, outcome.stdout) == (1, "late\n")
    assert "SPN401" in outcome.explanation
    assert "stopped" not in outcome.explanation


def test_pool_that_respawns_while_the_program_polls(project):
    outcome = project.run_main("""
        import multiprocessing as mp, time
        result = mp.Pool(1).apply_async(abs, [1])
        while not result.ready():
            time.sleep(0.1)
    """)
    assert outcome.explanation.endswith("stopped the program, which kept starting workers that fail\n")
    assert project.survivors() == []


SUITE = """
    import multiprocessing as mp, pytest, time
    def work():
        return LIMIT
    def test_global():
        global LIMIT
        LIMIT = 1
        worker = mp.Process(target=work)
        worker.start()
        worker.join()
        assert worker.exitcode == 0
    def test_refused_on_purpose():
        with pytest.raises(Exception):
            mp.Process(target=lambda: "on purpose").start()
    def test_lambda():
        mp.Process(target=lambda: "by mistake").start()
    def test_slow():
        time.sleep(2.5)
"""
SUITE_THAT_HANGS = """
    import multiprocessing as mp
    def test_lost_task():
        global work
        def work(): ...
        mp.Pool(1).apply(work)
    def prepare():
        return LIMIT
    def test_respawning():
        global LIMIT
        LIMIT = 1
        mp.Pool(1, prepare).apply(abs, [1])
    def test_sound():
        with mp.Pool(1) as pool:
            assert pool.apply(abs, [-1]) == 1
"""
PYTEST = ["-m", "pytest", "-p", "no:hypothesispytest"]
with_and_without_xdist = pytest.mark.parametrize("options", [[], ["-n", "1"]], ids=["alone", "xdist"])


def test_error_that_a_test_expects(project):
    project.write(SUITE, "test_it.py")
    outcome = project.run(*PYTEST, "-k", "refused")
    assert (outcome.status, outcome.stderr) == (0, "")


@with_and_without_xdist
def test_suite_runs_to_its_end(project, options):
    project.write(SUITE, "test_it.py")
    outcome = project.run(*PYTEST, *options)
    assert outcome.status == 1
    assert "2 failed, 2 passed" in outcome.stdout
    told = {part.split("\n")[1]: part for part in outcome.explanation.split("\nspawnsafe: ")}
    assert told.keys() == {"  in test test_it.py::test_lambda", "  in test test_it.py::test_global"}
    assert "SPN201" in told["  in test test_it.py::test_lambda"]
    assert "SPN401" in told["  in test test_it.py::test_global"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot end a wait from outside")
@with_and_without_xdist
def test_only_the_test_that_hangs_is_stopped(project, options):
    project.write(SUITE_THAT_HANGS, "test_it.py")
    outcome = project.run(*PYTEST, *options)
    assert "2 failed, 1 passed" in outcome.stdout
    assert "in test test_it.py::test_lost_task\n" in outcome.explanation
    assert "in test test_it.py::test_respawning\n" in outcome.explanation
    assert project.survivors() == []
