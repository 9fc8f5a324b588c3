"""The command as a process: its streams, its terminal and what it imports."""

import contextlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from flake8_spawnsafe import __version__
from flake8_spawnsafe.cli import check, progress
from flake8_spawnsafe.cli.main import main
from tests.support.command import LAMBDA, spawnsafe, write

COMMAND = [sys.executable, "-m", "flake8_spawnsafe"]
COLOUR = re.compile(r"\x1b\[[\d;]+m")


def on_terminal(*arguments):
    """The command's output, with both streams on a terminal of 60 columns."""
    termios = pytest.importorskip("termios")

    screen, program = os.openpty()
    termios.tcsetwinsize(program, (24, 60))
    with open(program, "w", encoding="utf-8") as stream:
        with contextlib.redirect_stdout(stream), contextlib.redirect_stderr(stream):
            main(arguments)
        print("THE END", file=stream, flush=True)
        with open(screen, "rb", buffering=0) as reader:
            shown = b""
            while b"THE END" not in shown:
                shown += reader.read(4096)
    return shown.decode().partition("THE END")[0].replace("\r\n", "\n")


@pytest.fixture
def _colour_terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr(progress, "QUIET_SECONDS", float("inf"))
    write(".", {"a.py": LAMBDA})


@pytest.mark.usefixtures("_colour_terminal")
def test_colour_only_on_a_terminal_that_wants_it(monkeypatch):
    coloured = on_terminal("check")
    assert COLOUR.search(coloured)
    assert "\x1b" not in spawnsafe("check").stdout
    monkeypatch.setenv("NO_COLOR", "1")
    assert on_terminal("check") == COLOUR.sub("", coloured)


@pytest.mark.usefixtures("_colour_terminal")
@pytest.mark.parametrize("arguments", [["check"], ["rule"], ["rule", "SPN001"]])
def test_output_fits_the_terminal(arguments):
    assert 50 < max(map(len, COLOUR.sub("", on_terminal(*arguments)).splitlines())) <= 60


@pytest.mark.usefixtures("_colour_terminal")
def test_progress_shows_only_in_a_long_run_on_a_terminal(monkeypatch):
    assert "Checked" not in on_terminal("check")
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    assert on_terminal("check", "--output-format=concise").startswith("\r\x1b[KChecked 1 of 1 files\r\x1b[Ka.py:")
    assert spawnsafe("check").stderr == ""


def test_version():
    assert spawnsafe("--version").stdout == f"spawnsafe {__version__}\n"


@pytest.mark.parametrize(
    ("error", "status", "said"), [(KeyboardInterrupt, 130, ""), (ZeroDivisionError, 2, "spawnsafe check: error: int")]
)
def test_no_traceback(error, status, said, monkeypatch):
    def raise_it(_):
        raise error

    monkeypatch.setattr(check, "execute", raise_it)
    monkeypatch.delenv("SPAWNSAFE_RAISE")
    outcome = spawnsafe("check")
    assert (outcome.status, outcome.stderr[:27]) == (status, said)


def test_a_closed_pipe_is_no_error():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as stdout:
        assert subprocess.run([*COMMAND, "rule"], stdout=stdout, stderr=subprocess.PIPE).stderr == b""


def test_users_modules_are_not_imported_and_any_encoding_will_do():
    write(".", {"a.py": LAMBDA, **dict.fromkeys(["argparse.py", "json.py", "pathspec.py"], "open('ran', 'w')\n")})
    done = subprocess.run([*COMMAND, "check"], capture_output=True, env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stderr) == (1, b"")
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("arguments", "needed", "unneeded"),
    [
        (["run", "a.py"], "flake8_spawnsafe.runtime.supervisor", {"flake8_spawnsafe.analysis", "pathspec", "libcst"}),
        (
            ["check", "a.py"],
            "flake8_spawnsafe.analysis",
            {"flake8_spawnsafe.flow.state.machine", "astroid", "libcst", "pathspec", "pygls"},
        ),
    ],
)
def test_a_command_imports_only_what_it_needs(arguments, needed, unneeded):
    write(".", {"a.py": "x = 1\n"})
    done = subprocess.run([sys.executable, "-Ximporttime", *COMMAND[1:], *arguments], capture_output=True, text=True)
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert needed in imported
    assert not unneeded & imported
