import contextlib
import multiprocessing
import os
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest

COMMAND = [sys.executable, "-m", "flake8_spawnsafe", "run"]
TIME_LIMIT = 120


class Outcome(NamedTuple):
    status: int
    stdout: str
    stderr: str

    @property
    def explanation(self):
        return self.stderr.partition("\nspawnsafe: ")[2]


class Project:
    """A folder of programs. Each runs in a session of its own, since a broken one may respawn for ever."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, source, name="main.py"):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(textwrap.dedent(source), encoding="utf-8")

    def line(self, marker, name="main.py"):
        """`path:line` of the one line that holds `marker`, with the end of the line after it."""
        lines = (self.folder / name).read_text().splitlines()
        [number] = [number for number, line in enumerate(lines, 1) if marker in line]
        return f"{name}:{number}\n"

    def start(self, *arguments, command=COMMAND, env=None, **options):
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [*command, *arguments],
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            text=True,
            start_new_session=True,
            **streams | options,
        )

    def run(self, *arguments, stdin="", **options):
        process = self.start(*arguments, **options)
        stdout, stderr = process.communicate(stdin, timeout=TIME_LIMIT)
        return Outcome(process.returncode, stdout, stderr)

    def run_main(self, source, method="spawn", options=()):
        self.write(source)
        return self.run("--start-method", method, *options, "main.py")

    def python(self, *arguments, **options):
        return self.run(*arguments, command=[sys.executable], **options)

    def survivors(self):
        """Processes that still work in the folder, whatever their parent."""
        return [process for process in psutil.process_iter(["cwd"]) if Path(process.info["cwd"] or "") == self.folder]


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path.resolve())
    yield project
    while survivors := project.survivors():
        for process in survivors:
            with contextlib.suppress(psutil.Error):
                process.kill()


@pytest.fixture(params=["spawn", "forkserver"])
def method(request):
    if request.param not in multiprocessing.get_all_start_methods():
        pytest.skip("Windows has no forkserver")
    return request.param
