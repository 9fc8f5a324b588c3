import pytest

from flake8_spawnsafe.findings import Finding, Location, Step
from flake8_spawnsafe.report.report import Report
from tests.support.command import DATASET, SCRIPT, write


class Project:
    """Findings made by hand, so that a format's tests do not change with the wording of the rules."""

    def __init__(self, root):
        self.root = root
        write(root, {"dataset.py": DATASET, "train.py": SCRIPT, "eval.py": SCRIPT})

    def at(self, name, line, column, end_column, end_line=None):
        return Location(str(self.root / name), line, column, end_line or line, end_column)

    def finding(self, location, problem="it breaks", cause=None, **details):
        return Finding("SPN301", location, problem, "mend it", cause or location, str(self.root), **details)

    def reaching(self, script):
        """The finding in a script that sends the dataset to workers."""
        cause, stored = self.at("dataset.py", 7, 20, 35), self.at(script, 7, 28, 42)
        route = Step(cause, "opened"), Step(stored, "stored"), Step(self.at(script, 7, 17, 58), "workers start")
        return self.finding(stored, "it breaks (dataset.py:7)", cause, route=route, error="TypeError: no")

    def report(self, *findings, **details):
        return Report(findings, 3, str(self.root), **details)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path.resolve())
