"""A program that works cannot tell `spawnsafe run` from `python`, but for its default start method."""

import os
import signal
import sys

import pytest

pytestmark = pytest.mark.running
needs_posix = pytest.mark.skipif(
    sys.platform == "win32", reason="Windows has no fork, signals or inherited descriptors"
)
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who sent a signal")

SELF_PORTRAIT = """
    import signal, sys
    print(sys.argv, sys.path, __name__, __file__, __spec__ and __spec__.name, sorted(globals()), sys.stdin.read())
    print(sys.platform == "win32" or signal.pthread_sigmask(signal.SIG_BLOCK, []), signal.getsignal(signal.SIGINT))
    print("multiprocessing" in sys.modules, "sitecustomize" in sys.modules, file=sys.stderr)
    sys.exit(7)
"""


@pytest.mark.parametrize("program", [["main.py"], ["-m", "main"]])
def test_arguments_path_main_streams_and_status(project, program):
    project.write(SELF_PORTRAIT)
    arguments = [*program, "-h", "--start-method", "x", "--", "-m", "a b"]
    outcome = project.run(*arguments, stdin="typed")
    assert outcome.status == 7
    assert outcome == project.python(*arguments, stdin="typed")


def test_traceback_of_an_ordinary_error(project):
    project.write("""
        import multiprocessing
        queue = multiprocessing.Queue(1)
        queue.put(1)
        queue.put(2, block=False)
    """)
    outcome = project.run("main.py")
    assert "queue.Full" in outcome.stderr
    assert outcome == project.python("main.py")


def test_missing_script(project):
    assert project.run("absent.py") == project.python("absent.py")


def test_default_reaches_workers_and_subprocesses(project, method):
    outcome = project.run_main(
        """
        import multiprocessing as mp, subprocess, sys
        if __name__ == "__main__":
            print(mp.get_start_method(allow_none=True), mp.get_all_start_methods()[0], flush=True)
            with mp.Pool(1) as pool:
                print(pool.apply(mp.get_start_method), flush=True)
            subprocess.run([sys.executable, "-c", "import multiprocessing as mp; print(mp.get_start_method())"])
        """,
        method,
    )
    assert outcome == (0, f"None {method}\n{method}\n{method}\n", "")


@needs_posix
def test_own_start_method_wins(project):
    outcome = project.run_main("""
        import multiprocessing as mp
        mp.set_start_method("fork")
        mp.Process(target=lambda: print("forked")).start()
    """)
    assert outcome == (0, "forked\n", "")


def test_managers_stay_unimported(project):
    """Importing them would make dictionary views picklable."""
    outcome = project.run_main("""
        import sys
        from concurrent.futures import ProcessPoolExecutor
        if __name__ == "__main__":
            with ProcessPoolExecutor(1) as executor:
                print(executor.submit(abs, -1).result())
            print([name for name in sys.modules if "managers" in name or name.startswith("flake8")])
    """)
    assert outcome == (0, "1\n[]\n", "")


def test_own_sitecustomize_runs_too(project):
    project.write("import multiprocessing; WHOSE = 'mine'", "site/sitecustomize.py")
    project.write(
        "import multiprocessing, sitecustomize; print(sitecustomize.WHOSE, multiprocessing.get_start_method())"
    )
    outcome = project.run("main.py", env={"PYTHONPATH": str(project.folder / "site")})
    assert outcome == (0, "mine spawn\n", "")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows starts the worker before it pickles, and that one fails")
def test_failed_start_caught_on_purpose(project):
    outcome = project.run_main("""
        import multiprocessing as mp
        try:
            mp.Process(target=lambda: None).start()
        except Exception:
            print("in this process, then")
    """)
    assert outcome == (0, "in this process, then\n", "")


def test_failed_task_caught_on_purpose(project):
    outcome = project.run_main("""
        from concurrent.futures import ProcessPoolExecutor
        if __name__ == "__main__":
            with ProcessPoolExecutor(1) as executor:
                print(executor.submit(lambda: None).exception() is not None)
    """)
    assert outcome == (0, "True\n", "")


def test_worker_that_fails_for_its_own_reasons(project):
    outcome = project.run_main("""
        import multiprocessing as mp, time
        STARTED, VERBOSE, DONE = time.time(), False, 0
        def work():
            global DONE
            if VERBOSE:
                print("working")
            DONE += 1
            return int(f"{DONE} after {time.time() - STARTED}")
        if __name__ == "__main__":
            VERBOSE, DONE = True, 5
            mp.Process(target=work).start()
    """)
    assert (outcome.status, outcome.explanation) == (0, "")
    assert "ValueError" in outcome.stderr


@pytest.mark.parametrize(
    "statement",
    [
        "if LOG is not None: LOG.write(line)\n            re.match('[0-9]+', line).group()",
        "print(re.match('[0-9]+', line).group(), file=LOG)",
        "parse(line, LOG)",
    ],
)
def test_supervisor_whose_worker_meets_a_bad_line(project, statement):
    """The error mentions NoneType, and the function reads a global that is None in the worker only."""
    outcome = project.run_main(f"""
        import multiprocessing as mp, re, sys
        LOG = None
        def parse(line, log):
            return re.match("[0-9]+", line).group()
        def work(line):
            {statement}
        if __name__ == "__main__":
            LOG = sys.stderr
            worker = mp.Process(target=work, args=("bad",))
            worker.start()
            worker.join()
            print(worker.exitcode)
    """)
    assert (outcome.status, outcome.stdout, outcome.explanation) == (0, "1\n", "")
    assert "NoneType" in outcome.stderr


@needs_posix
def test_worker_terminated_while_it_imports(project):
    outcome = project.run_main("""
        import multiprocessing as mp, os, signal, sys, time
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        if __name__ == "__main__":
            mp.Process().start()
        else:
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(100)
    """)
    assert outcome == (0, "", "")


WAITER = """
    import signal, sys, time
    signal.signal(signal.SIGUSR1, lambda *_: sys.exit(42))
    print("ready", flush=True)
    time.sleep(100)
"""


@needs_linux
@pytest.mark.parametrize("name", ["SIGUSR1", "SIGTERM", "SIGKILL"])
def test_signals_reach_the_program(project, name):
    sent = signal.Signals[name]
    project.write(WAITER)
    process = project.start("main.py")
    assert process.stdout.readline() == "ready\n"
    process.send_signal(sent)
    process.communicate(timeout=50)  # Ends only when the program has closed its streams too.
    assert process.returncode == (42 if name == "SIGUSR1" else -sent)


@needs_linux
def test_terminal_input_and_one_interrupt_for_one_ctrl_c(project):
    import fcntl
    import termios

    project.write("""
        import signal
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        print(input(), flush=True)
        signal.sigwait([signal.SIGINT])
        print(signal.sigtimedwait([signal.SIGINT], 0.5))
    """)
    keyboard, terminal = os.openpty()
    process = project.start("main.py", stdin=terminal, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
    os.write(keyboard, b"typed\n")
    assert process.stdout.readline() == "typed\n"
    os.write(keyboard, b"\x03")
    assert process.communicate(timeout=50) == ("None\n", "")
    assert process.returncode == 0
    os.close(keyboard)
    os.close(terminal)


@needs_posix
def test_inherited_descriptor(project):
    reader, writer = os.pipe()
    project.write(f"import os; os.write({writer}, b'through')")
    assert project.run("main.py", pass_fds=[writer]).status == 0
    os.close(writer)
    with open(reader) as pipe:
        assert pipe.read() == "through"
