"""Workspaces, settings and bad input, as the command meets them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.command import DATASET, LAMBDA, SCRIPT, reported, spawnsafe, write

MEMBERS = {
    "packages/data/pyproject.toml": "",
    "packages/data/src/dataset/__init__.py": DATASET,
    "packages/app/pyproject.toml": "",
    "packages/app/scripts/train.py": SCRIPT,
}
WORKSPACE = "[tool.uv.workspace]\nmembers = ['packages/*']\n"


def files_of(*arguments):
    return [place.partition(":")[0] for place in reported(*arguments)]


@pytest.mark.parametrize(
    ("root", "is_found"),
    [
        ("", False),
        (WORKSPACE, True),
        (WORKSPACE + "exclude = ['packages/data']\n", False),
        ("[tool.uv.workspace]\nmembers = 3\n", False),
        ("[tool.spawnsafe]\nsource-roots = ['packages/*/src']\n", True),
    ],
)
def test_members_of_a_workspace_see_one_another(root, is_found):
    write(".", {**MEMBERS, "pyproject.toml": root})
    assert bool(reported("packages/app")) == is_found


def test_a_workspace_needs_no_repository():
    write(".", {**MEMBERS, "pyproject.toml": WORKSPACE})
    os.rmdir(".git")
    assert files_of("--proven-only", "--with-importers", "packages/data") == ["packages/app/scripts/train.py"]


def test_a_members_own_module_comes_first():
    write(".", {**MEMBERS, "pyproject.toml": WORKSPACE, "packages/app/dataset.py": "class Captions(str): ...\n"})
    assert reported("packages/app") == []


def test_a_member_extends_the_roots_table():
    root = "[tool.spawnsafe]\nsource-roots = ['packages/*/src']\nignore = ['lmdb']\n"
    member = "[tool.spawnsafe]\nextend = '../../pyproject.toml'\nignore = ['SPN2']\n"
    write(".", {**MEMBERS, "pyproject.toml": root, "packages/app/pyproject.toml": member, "packages/app/a.py": LAMBDA})
    assert files_of() == ["packages/app/scripts/train.py"]


@pytest.mark.parametrize("value", ["'.'", "'nowhere'", "true", "'other.toml'"])
def test_a_bad_extend_is_named(value):
    write(".", {"pyproject.toml": f"[tool.spawnsafe]\nextend = {value}\n", "other.toml": "", "a.py": ""})
    outcome = spawnsafe("check")
    assert (outcome.status, "[tool.spawnsafe] extend: " in outcome.stderr) == (2, True)


def test_per_file_ignores(monkeypatch):
    table = "[tool.spawnsafe.per-file-ignores]\n'tests' = ['SPN2']\n'*_old.py' = ['lambda']\n'a.py' = ['SPN3']\n"
    write(".", {"pyproject.toml": table, **dict.fromkeys(["a.py", "tests/deep/b.py", "c/c_old.py"], LAMBDA)})
    assert files_of() == ["a.py"]
    assert files_of("--per-file-ignores", "a.py:SPN1,SPN201,c/*:lambda") == ["tests/deep/b.py"]
    monkeypatch.chdir("tests")
    assert files_of() == []


def test_rules_go_by_name_too():
    write(".", {"a.py": LAMBDA, "dataset.py": DATASET})
    assert files_of("--select=LMDB") == files_of("--ignore=lambda,open_handle") == ["dataset.py"]
    assert "no rule has the code or name lmbd" in spawnsafe("check", "--select=lmbd").stderr


def test_statistics_count_causes():
    write(".", {"a.py": LAMBDA, "b.py": LAMBDA, "dataset.py": DATASET, "train.py": SCRIPT})
    table = "2  SPN201  lambda\n1  SPN301  lmdb\n"
    assert spawnsafe("check", "--statistics") == (1, table, "")
    assert spawnsafe("check", "--statistics", "--output-format=json") == (
        *spawnsafe("check", "--output-format=json")[:2],
        table,
    )


def test_github_has_one_annotation_for_each_cause():
    write(".", {"dataset.py": DATASET, "a.py": SCRIPT, "b.py": SCRIPT})
    [annotation] = spawnsafe("check", "--output-format=github").stdout.splitlines()
    assert annotation.startswith("::error file=dataset.py,line=7,")
    assert "also from a.py:7:" in annotation


def test_scripts_are_known_by_their_shebang():
    shebangs = {"a": "/usr/bin/env python3", "b": "/usr/bin/env -S uv run --script", "c": "/bin/sh", "d.txt": "python"}
    write(".", {f"bin/{name}": f"#!{shebang}\n{LAMBDA}" for name, shebang in shebangs.items()})
    assert files_of() == ["bin/a", "bin/b"]


def test_an_unreadable_folder_is_a_finding_and_the_rest_is_checked(monkeypatch):
    def scandir(path, real=os.scandir):
        if Path(path).name == "locked":
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    write(".", {"locked/a.py": "", "b.py": LAMBDA})
    monkeypatch.setattr(os, "scandir", scandir)
    assert reported() == ["b.py:5:36: SPN201", "locked:1:1: SPN001"]
    assert "1 fixed, 1 left" in spawnsafe("fix", "--unsafe-fixes").stdout


@pytest.mark.parametrize(
    "setting",
    [
        "select = []",
        "ignore = ['SPN']",
        "follow = ['nosuch']",
        "source-roots = ['no/*']",
        "per-file-ignores = {a = []}",
    ],
)
def test_a_setting_that_does_nothing_gets_one_warning(setting):
    write(".", {"pyproject.toml": f"[tool.spawnsafe]\n{setting}\n", "a.py": "", "b/b.py": ""})
    outcome = spawnsafe("check")
    [warning] = outcome.stderr.splitlines()
    assert (outcome.status, warning.startswith("spawnsafe check: warning: ")) == (0, True)
    assert setting.split()[0] in warning


def test_disable_noqa_holds_across_files():
    write(".", {"dataset.py": DATASET.replace("open(path)", "open(path)  # noqa: SPN301"), "train.py": SCRIPT})
    assert files_of() == []
    assert files_of("--disable-noqa") == ["dataset.py", "train.py"]
    flake8 = [sys.executable, "-m", "flake8", "--select=SPN", "train.py"]
    assert [subprocess.run(flake8 + more, capture_output=True).returncode for more in ([], ["--disable-noqa"])] == [
        0,
        1,
    ]


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
@pytest.mark.parametrize(("rest", "status"), [(">&-", 1), ("2>&-", 1), ("<&-", 1), ("- <&-", 2)])
def test_a_closed_standard_stream(rest, status):
    write(".", {"a.py": LAMBDA})
    done = subprocess.run(["sh", "-c", f'"$0" -m flake8_spawnsafe check {rest}', sys.executable], capture_output=True)
    assert (done.returncode, b"Traceback" in done.stderr) == (status, False)
