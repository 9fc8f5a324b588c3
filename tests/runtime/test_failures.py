"""Programs that break under spawn are explained, exit with 1 and leave nothing running."""

import sys

import pytest

from flake8_spawnsafe.rules import RULES

pytestmark = pytest.mark.running


def assert_explained(project, outcome, code, *expected):
    assert outcome.status == 1
    for text in (f"{code} {RULES[code].name}; fix: ", *expected):
        assert text in outcome.explanation, outcome.stderr
    assert outcome.explanation.count(code) == 1
    assert project.survivors() == []


def test_every_offender_of_a_process(project, method):
    outcome = project.run_main(
        """
        import multiprocessing as mp, threading
        class Job:
            def __init__(self):
                self.steps = [abs, lambda x: x]
                self.lock = threading.Lock()
                self.queue = mp.Queue()
        def work(job, log): ...
        if __name__ == "__main__":
            mp.Process(target=work, args=(Job(),), kwargs={"log": open(__file__)}).start()
        """,
        method,
    )
    assert_explained(project, outcome, "SPN201", f"job.steps[1] is a lambda\n    defined at {project.line('lambda')}")
    assert_explained(project, outcome, "SPN303", "job.lock is", f"stored at {project.line('Lock()')}")
    assert_explained(project, outcome, "SPN302", "log is a handle", f"handed over at {project.line('.start()')}")
    assert "queue" not in outcome.explanation


def test_torch_loader(project):
    pytest.importorskip("torch")
    outcome = project.run_main("""
        import torch
        class Rows(torch.utils.data.Dataset):
            def __init__(self):
                self.rows = torch.ones(4)
                self.transform = lambda row: row
            def __len__(self):
                return 4
        if __name__ == "__main__":
            loader = torch.utils.data.DataLoader(Rows(), num_workers=1, worker_init_fn=(_ for _ in ()).send)
            next(iter(loader))
    """)
    assert_explained(project, outcome, "SPN201", " dataset.transform is", " worker_init_fn", project.line("next("))


@pytest.mark.parametrize(
    ("statement", "path"),
    [
        ("with mp.Pool(1) as pool: pool.map(lambda x: x, [1])", "func"),
        ("with mp.Pool(1) as pool: pool.apply_async(id, [lambda: 0]).get()", "args[0]"),
        ("with mp.Pool(1) as pool: list(pool.imap(id, [lambda: 0]))", "args[0]"),
        ("list(ProcessPoolExecutor(1).map(lambda x: x, [1]))", "fn"),
        ("ProcessPoolExecutor(1).submit(dict, key=lambda: 0).result()", "kwargs['key']"),
        ("queue = mp.Queue(); queue.put([lambda: 0]); queue.get()", "item[0]"),
        ("mp.Pipe()[0].send([lambda: 0])", "message[0]"),
    ],
)
def test_tasks_and_messages(project, statement, path):
    outcome = project.run_main(f"""
        import multiprocessing as mp
        from concurrent.futures import ProcessPoolExecutor
        if __name__ == "__main__":
            {statement}
    """)
    assert_explained(project, outcome, "SPN201", f" {path} is a lambda", f"handed over at {project.line('lambda')}")


def test_result_of_a_task(project):
    outcome = project.run_main("""
        import multiprocessing as mp
        def work():
            return {"rows": (row for row in range(3))}
        if __name__ == "__main__":
            with mp.Pool(1) as pool:
                pool.apply(work)
    """)
    assert_explained(project, outcome, "SPN303", "result['rows'] is", f"defined at {project.line('return')}")
    assert "caught" not in outcome.explanation


@pytest.mark.parametrize("runner", ["multiprocessing.Process", "threading.Thread"])
def test_failure_that_leaves_the_main_thread_unharmed(project, runner):
    outcome = project.run_main(f"""
        import multiprocessing, threading
        def start_another():
            multiprocessing.Process(target=lambda: None).start()
        if __name__ == "__main__":
            {runner}(target=start_another).start()
    """)
    assert_explained(project, outcome, "SPN201", f"handed over at {project.line('lambda')}")


@pytest.mark.parametrize(("handler", "status"), [("logging.exception('failed')", 0), ("raise SystemExit(3)", 3)])
def test_caught_error_that_is_not_overcome_keeps_the_status(project, handler, status):
    outcome = project.run_main(f"""
        import logging, multiprocessing
        try:
            multiprocessing.Process(target=lambda: None).start()
        except Exception:
            {handler}
    """)
    assert outcome.status == status
    assert "SPN201" in outcome.explanation


@pytest.mark.parametrize("start", ["mp.Process().start()", "mp.Pool(2).map(abs, [1])"])
def test_no_main_guard(project, method, start):
    outcome = project.run_main(
        f"""
        import multiprocessing as mp
        def main():
            {start}
        main()  # unguarded
        """,
        method,
    )
    assert_explained(project, outcome, "SPN102", f"runs on import at {project.line('unguarded')}", project.line(start))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process adopt orphans")
def test_orphans_are_ended(project):
    outcome = project.run_main("""
        import multiprocessing as mp, subprocess
        if __name__ == "__main__":
            subprocess.run("sleep 100 &", shell=True, start_new_session=True)
        mp.Process().start()
    """)
    assert_explained(project, outcome, "SPN102")


def test_stubborn_processes_are_ended(project):
    outcome = project.run_main("""
        import multiprocessing as mp, signal, subprocess, sys
        if __name__ == "__main__":
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"], start_new_session=True)
        mp.Pool(1).map(abs, [1])
    """)
    assert_explained(project, outcome, "SPN102", "stopped the program")


@pytest.mark.parametrize(
    ("statement", "code"), [("mp.set_start_method('spawn')", "SPN103"), ("os.mkdir('out')", "SPN104")]
)
def test_top_level_code_that_cannot_run_twice(project, statement, code):
    outcome = project.run_main(f"""
        import multiprocessing as mp, os
        {statement}
        if __name__ == "__main__":
            mp.Process().start()
    """)
    assert_explained(project, outcome, code, project.line(statement))


@pytest.mark.parametrize("start", ["mp.Process(target=work).start()", "pool = mp.Pool(1); pool.apply(work)"])
def test_definition_under_the_guard(project, method, start):
    outcome = project.run_main(
        f"""
        import multiprocessing as mp
        if __name__ == "__main__":
            def work(): ...
            {start}
        """,
        method,
    )
    assert_explained(project, outcome, "SPN204", f"defined at {project.line('def work')}", project.line(start))


def test_private_method(project):
    outcome = project.run_main("""
        import multiprocessing as mp
        class Job:
            def __work(self): ...
            def start(self):
                mp.Process(target=self.__work).start()
        if __name__ == "__main__":
            Job().start()
    """)
    assert_explained(project, outcome, "SPN205", f"defined at {project.line('def __work')}", "rename it to _work")


@pytest.mark.parametrize(
    "definition", ["def __getattr__(self, name): return getattr(self.inner, name)", "__getattr__ = dict.get"]
)
def test_getattr_trap(project, definition):
    outcome = project.run_main(f"""
        import multiprocessing as mp
        class Config(dict):
            {definition}
        if __name__ == "__main__":
            config = Config()
            config.inner = 1
            mp.Process(target=id, args=(config,)).start()
    """)
    assert_explained(project, outcome, "SPN304", "Config.__getattr__", project.line("__getattr__"))


@pytest.mark.parametrize(
    ("in_parent", "in_worker", "code", "path"),
    [
        ("args = 1", "args", "SPN401", "args"),
        ("CONFIG['size'] = 1", "CONFIG['size']", "SPN401", "CONFIG['size']"),
        ("Model.weights = [1]", "Model.weights[0]", "SPN401", "Model.weights"),
        ("CONFIG['size'] = 1", "get_config()['size']", "SPN401", "CONFIG['size']"),
        ("open(NAME, 'w').close()", "open(NAME)", "SPN402", "NAME"),
    ],
)
def test_state_that_only_the_parent_has(project, in_parent, in_worker, code, path):
    outcome = project.run_main(f"""
        import multiprocessing as mp, uuid
        CONFIG, NAME = dict(), uuid.uuid4().hex
        class Model:
            weights = None
        def get_config():
            return CONFIG
        def work():
            return {in_worker}  # reads
        if __name__ == "__main__":
            {in_parent}
            with mp.Pool(1) as pool:
                pool.apply(work)
    """)
    assert_explained(project, outcome, code, f"\n  {path} ", f"read at {project.line('# reads')}")


@pytest.mark.parametrize(
    "look_up",
    [
        "if name not in TABLE:\n                raise KeyError('unknown')",
        "found = TABLE.get(name)\n            if found is None:\n                raise ValueError('unknown')",
    ],
)
def test_registry_that_raises_its_own_error(project, look_up):
    outcome = project.run_main(f"""
        import multiprocessing as mp
        TABLE = dict()
        def work(name):
            {look_up}
        if __name__ == "__main__":
            TABLE["secret"] = 1
            mp.Process(target=work, args=("secret",)).start()
    """)
    assert_explained(project, outcome, "SPN401", "\n  TABLE was set", f"set at {project.line('] = 1')}")


def test_test_that_could_not_have_prevented_the_error_is_not_blamed(project):
    outcome = project.run_main("""
        import multiprocessing as mp
        VERBOSE = False
        def work():
            if VERBOSE:
                print("giving up")
            raise ValueError("bad input")
        if __name__ == "__main__":
            VERBOSE = True
            mp.Process(target=work).start()
    """)
    assert "ValueError: bad input" in outcome.stderr
    assert (outcome.status, outcome.explanation) == (0, "")


def test_none_that_is_passed_on(project):
    outcome = project.run_main("""
        import multiprocessing as mp
        MODEL = None
        def shout(text):
            return text.upper()
        def work():
            model = MODEL
            return shout(model)
        if __name__ == "__main__":
            MODEL = "small"
            mp.Process(target=work).start()
    """)
    assert_explained(project, outcome, "SPN401", f"read at {project.line('= MODEL')}", project.line("small"))


def test_librarys_object_is_one_value(project):
    library = """
        import threading
        class Router:
            def __init__(self):
                self.lock, self.default = threading.Lock(), lambda: None
        class App:
            def __init__(self, view):
                self.router, self.lock, self.view = Router(), threading.Lock(), view
    """
    project.write(library, "site-packages/web.py")
    project.write("""
        import multiprocessing as mp, web
        class Job:
            def __init__(self):
                self.app = web.App(lambda: None)
        if __name__ == "__main__":
            mp.Process(target=id, args=(Job(),)).start()
    """)
    outcome = project.run("main.py", env={"PYTHONPATH": str(project.folder / "site-packages")})
    assert_explained(project, outcome, "SPN303", ".app is of type web.App\n", "build it in the worker")
    assert outcome.explanation.count("fix:") == 1
    assert "site-packages" not in outcome.explanation


def test_state_of_a_librarys_base_class(project):
    outcome = project.run_main("""
        import multiprocessing as mp, queue
        class Inbox(queue.Queue): ...
        if __name__ == "__main__":
            mp.Process(target=id, args=(Inbox(),)).start()
    """)
    assert_explained(project, outcome, "SPN303", " obj is of type Inbox\n", project.line("class Inbox"))


def test_result_that_cannot_be_rebuilt(project):
    outcome = project.run_main("""
        import multiprocessing as mp
        class Refused(Exception):
            def __init__(self, who, why):
                super().__init__(f"{who}: {why}")
        def work():
            raise Refused("me", "no")
        if __name__ == "__main__":
            mp.Pool(1).apply(work)
    """)
    assert outcome.status == 1
    assert f"defined at {project.line('def __init__')}    SPN305" in outcome.explanation
    assert "was waiting for ever" in outcome.explanation


def test_librarys_registry(project):
    """With a stand-in for the two members of Gymnasium that are used."""
    library = """
        registry = {}
        class NameNotFound(Exception): ...
        def register(name):
            registry[name] = None
        def make(name):
            if name not in registry:
                raise NameNotFound(name)
    """
    project.write(library, "site-packages/gymnasium.py")
    project.write("""
        import gymnasium, multiprocessing as mp
        if __name__ == "__main__":
            gymnasium.register("Balance-v0")
            mp.Process(target=gymnasium.make, args=("Balance-v0",)).start()
    """)
    outcome = project.run("main.py", env={"PYTHONPATH": str(project.folder / "site-packages")})
    assert outcome.status == 1
    assert f"set at {project.line('register')}    SPN403" in outcome.explanation


@pytest.mark.skipif(sys.platform == "win32", reason="there it takes a race to get a worker into this state")
def test_worker_that_finds_no_pipe_has_been_sent_nothing(project):
    """On Windows a worker starts before anything is pickled. If that fails, the parent closes the pipe under it."""
    outcome = project.run_main("""
        import subprocess, sys
        code = "import os, multiprocessing.spawn as spawn; spawn.spawn_main(os.open('.', os.O_RDONLY))"
        worker = subprocess.run([sys.executable, "-c", code, "--multiprocessing-fork"], capture_output=True, text=True)
        print("IsADirectoryError" in worker.stderr)
    """)
    assert (outcome.status, outcome.stdout, outcome.stderr) == (0, "True\n", "")
