import json
import os
import shutil
from pathlib import Path

import pytest

from flake8_spawnsafe import analysis
from tests.support.command import DATASET, LAMBDA, SCRIPT, notebook, reported, spawnsafe, write
from tests.support.fixtures import PROGRAMS
from tests.support.linting import lint


def test_exit_status():
    write(".", {"good.py": "x = 1\n", "bad.py": LAMBDA})
    assert spawnsafe("check", "good.py") == (0, "No problems found in 1 file.\n", "")
    assert spawnsafe("check").status == 1
    assert spawnsafe("check", "--exit-zero") == spawnsafe("check")._replace(status=0)


def test_an_internal_error_is_status_2_and_spares_the_other_files(monkeypatch):
    def fail_on_one(survey, source, findings=analysis._interpret):
        return 1 / 0 if source.path.endswith("a.py") else findings(survey, source)

    monkeypatch.setattr(analysis, "_interpret", fail_on_one)
    monkeypatch.delenv("SPAWNSAFE_RAISE")
    write(".", {"a.py": "", "b.py": LAMBDA})
    outcome = spawnsafe("check", "--exit-zero", "--output-format=json")
    assert outcome.status == 2
    assert [finding["code"] for finding in json.loads(outcome.stdout)] == ["SPN001", "SPN201"]


@pytest.mark.parametrize(
    ("arguments", "table", "named"),
    [
        (["missing\x1b.py"], "", "missing\\x1b.py: No such file"),
        (["--select=E501"], "", "--select"),
        (["--ignore=SPN999"], "", "SPN999"),
        (["--target-version=2.7"], "", "--target-version"),
        (["--catalog=none.toml"], "", "none.toml"),
        (["--output-format=xml"], "", "xml"),
        (["--jobs=0"], "", "--jobs"),
        (["--frobnicate"], "", "--frobnicate"),
        (["-", "a.py"], "", "standard input"),
        ([], "selct = []", "selct"),
        ([], "select = ['SPN7']", "SPN7"),
        ([], "select = [", "pyproject.toml"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(arguments, table, named):
    write(".", {"a.py": LAMBDA, "pyproject.toml": f"[tool.spawnsafe]\n{table}\n"})
    status, stdout, stderr = spawnsafe("check", "--exit-zero", *arguments)
    assert (status, stdout, stderr.count("\n")) == (2, "", 1)
    assert named in stderr


def test_no_files_is_a_warning():
    status, _, stderr = spawnsafe("check")
    assert (status, stderr) == (0, "spawnsafe check: warning: no Python files or notebooks found\n")


def test_options_replace_the_table_and_may_stand_between_paths():
    write(".", {"a.py": LAMBDA, "dataset.py": DATASET, "pyproject.toml": "[tool.spawnsafe]\nignore = ['spn2']\n"})
    assert reported() == ["dataset.py:7:20: SPN301"]
    assert reported("a.py", "--ignore", "spn3", "dataset.py") == ["a.py:5:36: SPN201"]
    assert reported("--ignore=SPN1", "--select=SPN2", "--select=SPN3,SPN4", "--proven-only") == ["a.py:5:36: SPN201"]


def test_a_noqa_at_the_cause_silences_the_scripts_too():
    write(".", {"dataset.py": DATASET.replace("open(path)", "open(path)  # noqa: SPN301"), "train.py": SCRIPT})
    assert reported() == []


@pytest.mark.parametrize(
    "content",
    [
        LAMBDA.replace("\n", "\r\n").encode("utf-8-sig"),
        LAMBDA.replace("\n", "\r").encode(),
        b"# coding: latin-1\n" + LAMBDA.replace("\n\n\n", "\n\f\n").replace("😀", "ü").encode("latin-1"),
    ],
)
def test_files_as_users_save_them(content):
    write(".", {"a.py": content})
    assert reported() == ["a.py:5:36: SPN201"]
    assert f"{'^' * len('lambda: 1')} " in spawnsafe("check").stdout


@pytest.mark.parametrize(
    ("name", "content", "place", "cause"),
    [
        ("a.py", "x = 1\nprint 'é'\n", "2:1", "syntax error"),
        ("a.py", "mode = 0755\n", "1:8", "this is Python 2"),
        ("a.py", b"x = 1\n\n\n# caf\xe9\n", "1:1", "cannot be decoded"),
        ("a.py", b"# coding: klingon\n", "1:1", "klingon"),
        ("a.py", b"x = 1\0\n", "1:1", "null bytes"),
        ("a.ipynb", "<<<<<<< HEAD\n", "1:1", "not a valid notebook"),
        ("a.ipynb", "<<<<<<< HEAD\n", "1:1", "repair its JSON"),
        ("a.ipynb", '{"worksheets": []}', "1:1", "save it again from Jupyter"),
    ],
)
def test_a_file_that_cannot_be_read_does_not_pass_for_clean(name, content, place, cause):
    write(".", {name: content, "b.py": LAMBDA})
    assert reported("--select=SPN2") == [f"{name}:{place}: SPN001", "b.py:5:36: SPN201"]
    assert cause in spawnsafe("check").stdout


@pytest.mark.parametrize(("oldest", "advice"), [("3.9", "correct it"), ("3.19", "run spawnsafe with Python 3.19")])
def test_unknown_syntax_in_a_project_for_a_newer_python_is_not_called_a_mistake(oldest, advice):
    write(".", {"pyproject.toml": f"[project]\nrequires-python = '>={oldest}'\n", "a.py": "lazy ?? 1\n"})
    assert f"fix: {advice}" in spawnsafe("check", "--output-format=concise").stdout


def test_standard_input_wins_over_the_disk_and_its_imports_are_followed():
    write(".", {"src/dataset.py": DATASET, "src/train.py": "saved = True\n"})
    assert [place[:14] for place in reported("--stdin-filename=src/train.py", stdin=SCRIPT)] == ["src/train.py:7"]
    assert "num_workers=2" in spawnsafe("check", "--stdin-filename=src/train.py", "-", stdin=SCRIPT).stdout
    assert reported("--stdin-filename=src/dataset.py", stdin="mended = True\n") == []


def test_standard_input_needs_no_file():
    assert reported("-", stdin=LAMBDA) == ["stdin:5:36: SPN201"]
    assert reported("--stdin-filename=new/a.py", "--exclude=new", stdin=LAMBDA) == ["new/a.py:5:36: SPN201"]
    assert reported("--stdin-filename=new/a.py", "--exclude=new", "--force-exclude", stdin=LAMBDA) == []


def test_findings_that_can_be_fixed_are_marked():
    write(".", {"a.py": LAMBDA, "n.ipynb": notebook(LAMBDA)})
    assert [found["fix"] for found in json.loads(spawnsafe("check", "--output-format=json").stdout)] == ["safe", None]
    assert "`spawnsafe fix` can repair 1." in spawnsafe("check", "-", stdin=LAMBDA).stdout


def test_the_command_and_the_plugin_agree_on_all_fixtures(tmp_path):
    folders = [program.folder for program in PROGRAMS]
    by_plugin = lint(folders, tmp_path, "--select=SPN,SPN9")
    by_command = {folder: [] for folder in folders}
    for row in spawnsafe("check", "--output-format=concise", "--select=SPN,SPN9", "--jobs=1").stdout.splitlines():
        place, code, message = row.split(" ", 2)
        path, line, *_ = place.split(":")
        number, name = path.split("/", 1)
        by_command[folders[int(number)]].append((name, int(line), code, message))
    assert any(by_plugin.values())
    assert {folder: sorted(found) for folder, found in by_command.items()} == by_plugin


def test_several_processes_report_what_one_does():
    for number in range(10):
        write(".", {f"{number}/dataset.py": DATASET, f"{number}/train.py": SCRIPT})
    assert len(reported("--jobs=1")) == 20
    assert reported("--jobs=2") == reported("--jobs=1")
    shutil.rmtree("9")
    write(".", {"9/a.py": "", "9/pyproject.toml": "[tool.spawnsafe]\nselect = ['SPN7']\n"})
    assert spawnsafe("check", "--jobs=2").status == 2


def test_paths_outside_the_working_directory_are_shown_whole(monkeypatch):
    write("project", {"a.py": LAMBDA})
    path = Path("project/a.py").resolve()
    os.mkdir("elsewhere")
    monkeypatch.chdir("elsewhere")
    assert reported("../project") == [f"{path.as_posix()}:5:36: SPN201"]
