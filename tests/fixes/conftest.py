import textwrap
from typing import NamedTuple

import pytest

from flake8_spawnsafe.cli.main import main


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty project, which is the working directory."""
    root = tmp_path / "project"
    (root / ".git").mkdir(parents=True)
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def write(project):
    def write(text, name="main.py"):
        path = project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode())
        return path

    return write


@pytest.fixture
def fix(project, capfdbinary):
    def fix(*arguments):
        status = main(["fix", *arguments])
        return Result(status, *(stream.decode(errors="surrogateescape") for stream in capfdbinary.readouterr()))

    return fix
