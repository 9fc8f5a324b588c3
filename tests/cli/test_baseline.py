import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from flake8_spawnsafe import api
from tests.support.command import DATASET, LAMBDA, SCRIPT, notebook, reported, spawnsafe, write

CONFIGURED = {"pyproject.toml": "[tool.spawnsafe]\nbaseline = 'known.json'\n"}
SECOND_LAMBDA = "\n\ndef other():\n    Process(target=lambda: 1).start()\n"


@pytest.fixture(autouse=True)
def _recorded(_in_empty_folder):
    write(".", {"dataset.py": DATASET, "train.py": SCRIPT, "jobs/job.py": LAMBDA, **CONFIGURED})
    assert spawnsafe("check", "--write-baseline", "known.json") == (0, "Recorded 3 findings in known.json.\n", "")


def entries():
    return json.loads(Path("known.json").read_bytes())["findings"]


def flake8(*options):
    command = [sys.executable, "-m", "flake8", "--select=SPN", "--format=%(path)s %(code)s", *options]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, [Path(line).as_posix() for line in done.stdout.splitlines()], done.stderr


def test_the_file_is_sorted_and_holds_no_line_or_message():
    opened = {"code": "SPN301", "cause": "dataset.py", "scope": "Captions.__init__", "source": "lmdb.open(path)"}
    job = {"file": "jobs/job.py", "code": "SPN201", "cause": "jobs/job.py", "scope": "main", "source": "lambda: 1"}
    expected = [
        {"file": "dataset.py", **opened, "latent": True},
        {**job, "latent": False},
        {"file": "train.py", **opened, "latent": False},
    ]
    assert (
        Path("known.json").read_bytes() == json.dumps({"version": 1, "findings": expected}, indent=2).encode() + b"\n"
    )


def test_old_findings_pass_everywhere(monkeypatch):
    assert spawnsafe("check") == (0, "No new problems found in 3 files.\nThe baseline hides 3 findings.\n", "")
    assert len(reported("--no-baseline")) == 3
    assert api.check_paths(".") == api.check_source(LAMBDA, "jobs/job.py") == []
    assert spawnsafe("fix").status == 0
    monkeypatch.chdir("jobs")
    assert reported("--jobs=2", "..") == reported("--stdin-filename=job.py", stdin=LAMBDA) == []


def test_entries_survive_moved_lines_and_reformatting():
    dataset = DATASET.replace("open(path)", "open(  # why\n            path,\n        )").replace("\n", "\r\n")
    write(".", {"dataset.py": f"# new\r\n{dataset}", "train.py": f"import os\n\n{SCRIPT}"})
    assert reported() == []


def test_an_entry_for_a_block_survives_a_change_of_its_body():
    script = "from multiprocessing import Pool\nwith Pool() as pool:\n    def f(x):\n        return {}\n"
    script += "    pool.map(f, [])\n"
    write(".", {"flat.py": script.format(1)})
    spawnsafe("check", "--write-baseline=known.json")
    write(".", {"flat.py": script.format(2) + "    print()\n"})
    assert reported("--no-baseline", "flat.py")
    assert reported() == []


@pytest.mark.parametrize(
    ("files", "new"),
    [
        ({"eval.py": SCRIPT}, "eval.py:7:"),
        ({"jobs/job.py": SECOND_LAMBDA + LAMBDA}, "jobs/job.py:4:"),
        ({"jobs/job.py": LAMBDA.replace("return ", "Process(target=lambda: 1).start()\n    ")}, "jobs/job.py:6:"),
        ({"jobs/job.py": LAMBDA.replace("lambda: 1", "lambda: 2")}, "jobs/job.py:5:"),
        ({"dataset.py": DATASET + SCRIPT.replace("from dataset import Captions", "")}, "dataset.py:7:"),
    ],
    ids=["script for an old cause", "same in another function", "same again", "another", "latent becomes proven"],
)
def test_what_is_new(files, new):
    write(".", files)
    [place] = reported()
    assert place.startswith(new)


def test_entries_that_no_longer_match_are_counted():
    Path("train.py").unlink()
    write(".", {"jobs/job.py": ""})
    outcome = spawnsafe("check", "--output-format=json")
    assert (outcome.status, outcome.stdout) == (0, "[]\n")
    assert "2 baseline entries no longer match" in outcome.stderr
    assert "1 baseline entry no longer matches" in spawnsafe("check", "jobs").stdout
    assert "no longer" not in spawnsafe("check", "dataset.py").stdout + spawnsafe("check", "--select=SPN1").stdout


def test_writing_for_some_paths_keeps_the_rest():
    write(".", {"jobs/job.py": ""})
    spawnsafe("check", "jobs", "--write-baseline=known.json")
    assert [entry["file"] for entry in entries()] == ["dataset.py", "train.py"]


def test_notebooks_and_files_that_do_not_parse():
    write(".", {"n.ipynb": notebook("x = 1", LAMBDA), "old.py": "print 'x'\n"})
    spawnsafe("check", "--write-baseline=known.json")
    assert ("n.ipynb", "lambda: 1") in [(entry["file"], entry["source"]) for entry in entries()]
    write(".", {"n.ipynb": notebook("# Title", "a\nb", "x = 1", LAMBDA), "old.py": "\nprint 'x'\n"})
    assert reported() == []


def test_it_is_the_same_for_another_checkout_and_outside_the_project(tmp_path_factory, tmp_path):
    outside = tmp_path_factory.mktemp("outside")
    shutil.copytree(tmp_path, outside / "copy")
    spawnsafe("check", str(outside / "copy"), "--write-baseline", str(outside / "other.json"))
    assert (outside / "other.json").read_bytes() == Path("known.json").read_bytes()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_windows_saves_it(encoding):
    write(".", {"known.json": Path("known.json").read_text().replace("\n", "\r\n").encode(encoding)})
    assert reported() == []


@pytest.mark.parametrize(
    "content",
    [None, "", "<<<<<<< HEAD", "[]", '{"version": 2}', '{"version": 1}', '{"version": 1, "findings": [{"file": 1}]}'],
)
def test_a_missing_or_damaged_one_is_an_error_even_for_clean_code(content):
    Path("known.json").unlink()
    write(".", {"clean.py": ""} | ({} if content is None else {"known.json": content}))
    outcome = spawnsafe("check", "clean.py", "--exit-zero")
    assert (outcome.status, outcome.stdout, outcome.stderr.count("\n")) == (2, "", 1)
    assert "known.json" in outcome.stderr
    assert spawnsafe("check", "--write-baseline=known.json").status == spawnsafe("check").status == 0


@pytest.mark.parametrize("slip", ["train.py", "jobs", "pyproject.toml", ""])
def test_it_is_never_written_over_code(slip):
    assert spawnsafe("check", "--write-baseline", slip).status == 2
    assert Path("train.py").read_text() == SCRIPT


def test_flake8_reports_only_new_findings():
    silenced = LAMBDA.replace("return ", "Process(target=lambda: 1).start()  # noqa: SPN201\n    ")
    write(".", {"eval.py": SCRIPT, "jobs/job.py": silenced})
    assert flake8() == (1, ["eval.py SPN301"], "")
    Path("pyproject.toml").unlink()
    assert flake8("--spawnsafe-baseline=known.json") == (1, ["eval.py SPN301"], "")


def test_flake8_does_not_pass_with_a_damaged_one():
    write(".", {"known.json": "{"})
    assert flake8("train.py")[:2] == (1, ["train.py SPN001", "train.py SPN301"])
    status, _, error = flake8("--spawnsafe-baseline=known.json")
    assert (status, error.count("\n"), "known.json is not usable" in error) == (1, 1, True)
