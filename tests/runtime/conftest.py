import contextlib
import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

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
        self.sessions = []

    def write(self, source, name="main.py"):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(textwrap.dedent(source))

    def line(self, marker, name="main.py"):
        """`path:line` of the one line that holds `marker`, with the end of the line after it."""
        lines = (self.folder / name).read_text().splitlines()
        [number] = [number for number, line in enumerate(lines, 1) if marker in line]
        return f"{name}:{number}\n"

    def start(self, *arguments, command=COMMAND, env=None, **options):
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [*command, *arguments],
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            text=True,
            start_new_session=True,
            **streams | options,
        )
        self.sessions.append(process.pid)
        return process

    def run(self, *arguments, stdin="", **options):
        process = self.start(*arguments, **options)
        stdout, stderr = process.communicate(stdin, timeout=TIME_LIMIT)
        return Outcome(process.returncode, stdout, stderr)

    def run_main(self, source, method="spawn"):
        self.write(source)
        return self.run("--start-method", method, "main.py")

    def python(self, *arguments, **options):
        return self.run(*arguments, command=[sys.executable], **options)

    def survivors(self):
        """Processes that still work in the folder, whatever their session."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (process / "cwd").readlink() == self.folder:
                    found.append(int(process.name))
        return found


@pytest.fixture
def project(tmp_path):
    if sys.platform != "linux":
        pytest.skip("looks at processes through /proc")
    project = Project(tmp_path.resolve())
    yield project
    for session in project.sessions:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(session, signal.SIGKILL)


@pytest.fixture(params=["spawn", "forkserver"])
def method(request):
    return request.param
