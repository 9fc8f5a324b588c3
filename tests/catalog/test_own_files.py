"""`--spawnsafe-catalog`: a team's own entries, starting from the manual's example."""

import re
import shlex
import subprocess
import sys

import pytest

from tests.support.command import LAMBDA, reported, spawnsafe, write

ENTRY = 'format = 1\n[[entry]]\nnames = ["a.B"]\n'


@pytest.fixture
def example(manual, tmp_path, monkeypatch):
    """The manual's code blocks by language, with its files written to the current folder."""
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", manual, re.DOTALL))
    write(tmp_path, {"warehouse.toml": blocks["toml"], "train.py": blocks["python"]})
    monkeypatch.chdir(tmp_path)
    return blocks


def flake8(*arguments):
    return subprocess.run([sys.executable, "-m", "flake8", *arguments], capture_output=True, text=True)


def test_example_prints_what_the_manual_shows(example):
    command, _, output = example["console"].partition("\n")
    assert flake8(*shlex.split(command)[2:]).stdout == output


def test_example_is_silent_without_the_file(example):
    assert reported("train.py") == []


def test_own_loader_can_be_switched_off(example, tmp_path):
    write(tmp_path, {"train.py": example["python"].replace(", processes=4", "")})
    assert reported("--catalog=warehouse.toml", "train.py") == []


def test_own_loader_needs_a_guard(example, tmp_path):
    write(tmp_path, {"train.py": "from warehouse import Feeder\nlist(Feeder([], 2))\n"})
    assert reported("--catalog=warehouse.toml", "train.py") == ["train.py:2:1: SPN101"]


def test_file_is_named_in_pyproject_and_saved_on_windows(example, tmp_path):
    saved = example["toml"].replace("\n", "\r\n").encode("utf-8-sig")
    write(tmp_path, {"lint/own.toml": saved, "pyproject.toml": '[tool.spawnsafe]\ncatalog = ["lint/own.toml"]\n'})
    assert reported("train.py") == ["train.py:6:27: SPN302"]


def test_own_entry_wins_over_the_bundled_one(example, tmp_path):
    own = 'format = 1\n[[entry]]\nnames = ["multiprocessing.Process"]\nrole = "opaque"\n'
    write(tmp_path, {"own.toml": own, "main.py": LAMBDA})
    assert reported("main.py") != []
    assert reported("--catalog=own.toml", "main.py") == []


def test_own_entry_can_be_like_a_bundled_one(example, tmp_path):
    script = "import a\ndef main():\n    list(a.B([], num_workers=1, collate_fn=lambda x: x))\n"
    write(tmp_path, {"own.toml": ENTRY + 'like = "torch.utils.data.DataLoader"', "main.py": script})
    assert reported("--catalog=own.toml", "main.py") == ["main.py:3:44: SPN201"]


def test_entry_has_the_effect_of_its_model_in_an_imported_file(example, tmp_path):
    script = "import multiprocessing, logs\nif __name__ == '__main__':\n    multiprocessing.Process().start()\n"
    files = {"main.py": script, "logs.py": "import a\nLOG = a.B('run.log', 'w')\n"}
    write(tmp_path, {"own.toml": ENTRY + 'like = "gzip.open"', **files})
    assert reported("--catalog=own.toml", "main.py") == ["main.py:3:5: SPN104"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "format: expected `format = 1`"),
        ("format = 2", "format: expected `format = 1`"),
        ("format = 1\nentries = []", "entries: no such key"),
        ("format = 1\n[entry]", "entry: expected an array of tables"),
        ("format = 1\n[[entry]]\nnames = 'a.B'", "entry.names: expected a list"),
        ("format = 1\n[aliases]\na.b = 'c'", "aliases: expected a table of"),
        ("format = 1\n[[entry]", "line 2"),
        (ENTRY + "role = 'loader'", "entry[a.B].role: expected one of dataset, "),
        (ENTRY + "starts = 'yes'", "entry[a.B].starts: expected true or false"),
        (ENTRY + "keeps = 'data'", "entry[a.B].keeps: expected a list of strings"),
        (ENTRY + "like = 'a.C'", "entry[a.B].like: the catalogue has no entry 'a.C'"),
        (ENTRY + "parameters = 'x y'", "entry[a.B].parameters: not valid Python"),
        (ENTRY + "workers = { send = [] }", "entry[a.B].workers.send: no such key"),
        (ENTRY + "unpicklable = { since = 'new' }", "entry[a.B].unpicklable.since: expected a version"),
        (ENTRY + "method = [{ names = ['go'], does = ['f('] }]", "entry[a.B].method[go].does: not valid Python"),
    ],
)
def test_mistake_is_one_line_with_the_file_and_the_key(example, tmp_path, text, message):
    write(tmp_path, {"own.toml": text})

    outcome = spawnsafe("check", "--catalog=own.toml", "train.py")

    assert outcome.status == 2
    (line,) = outcome.stderr.splitlines()
    assert message in line.partition("own.toml: ")[2]


def test_flake8_reports_a_mistake_without_a_traceback(example, tmp_path):
    write(tmp_path, {"own.toml": "format = 2"})

    done = flake8("--select=SPN", "--spawnsafe-catalog=own.toml", "train.py")

    assert done.returncode == 1
    (line,) = (done.stdout + done.stderr).splitlines()
    assert "own.toml: format: expected `format = 1`" in line
