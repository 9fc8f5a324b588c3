"""The steps of a finding's route."""

from tests.support.analysing import findings
from tests.support.command import write


def route(tmp_path, text):
    write(tmp_path, {"main.py": f"import multiprocessing, threading\n{text}"})
    (finding,) = findings(tmp_path / "main.py")
    return [(step.location.line, step.note) for step in finding.route]


def test_store_is_the_one_of_the_arm_that_has_the_cause(tmp_path):
    text = (
        "class Job:\n    def __init__(self, is_shared):\n        lock = threading.Lock()\n"
        "        if is_shared:\n            self.guard = lock\n        else:\n            self.guard = None\n"
        "def main(is_shared): multiprocessing.Process(target=print, args=(Job(is_shared),)).start()\n"
    )

    assert route(tmp_path, text)[1] == (6, "kept in Job.guard")


def test_pool_that_is_sent_to_its_successor_says_so(tmp_path):
    text = (
        "class Crew:\n    def prepare(self): pass\n    def hire(self):\n"
        "        self.pool = multiprocessing.Pool(1, self.prepare)\n"
        "def main():\n    crew = Crew()\n    crew.hire()\n    crew.hire()\n"
    )

    assert route(tmp_path, text) == [
        (5, "Pool is made here, and is handed to Pool workers when this runs again"),
        (5, "kept in Crew.pool"),
    ]
