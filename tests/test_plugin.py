"""The plugin as flake8's users meet it."""

import pytest

from flake8_spawnsafe.index.gate import Gate
from tests.support.analysing import LIBRARY, PAIR, SCRIPT, flake8, places, python
from tests.support.command import DATASET, LAMBDA, write
from tests.support.command import SCRIPT as TRAINING

# Pickle trips over this `__getattr__` up to Python 3.10 only.
DOT_DICT = """\
from multiprocessing import Process
class Options(dict):
    def __getattr__(self, name):
        return self[name]
def main():
    Process(target=print, args=[Options()]).start()
"""
FORK = "import multiprocessing\ndef main():\n    multiprocessing.get_context('fork').Process(target=print).start()\n"
CATALOGUE = """\
format = 1
[[entry]]
names = ["acme.Client"]
unpicklable = { kind = "handle", what = "client" }
"""
CLIENT = "import acme, multiprocessing\ndef main():\n    multiprocessing.Process(args=[acme.Client()]).start()\n"

# For each option: its value, a project, and what main.py gets without the option and with it.
OPTIONS = {
    "proven-only": (True, {"main.py": DATASET}, ["main.py:7: SPN301"], []),
    "target-version": ("3.11", {"main.py": DOT_DICT}, ["main.py:3: SPN304"], []),
    "source-roots": ("my libs", {"main.py": SCRIPT, "my libs/library.py": LIBRARY}, [], ["main.py:7: SPN201"]),
    "catalog": ("lint/own.toml", {"main.py": CLIENT, "lint/own.toml": CATALOGUE}, [], ["main.py:3: SPN302"]),
    "follow": ("library", {"main.py": SCRIPT}, [], ["main.py:7: SPN201"]),
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    write(tmp_path / "project", {})
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture
def set_up(project, monkeypatch, tmp_path_factory):
    """Writes the project of an option."""

    def set_up(name):
        if name == "follow":
            # One folder for all tests, because astroid remembers where it found a package.
            site = tmp_path_factory.getbasetemp() / "followed"
            write(site, {"library/__init__.py": LIBRARY})
            monkeypatch.syspath_prepend(site)
        write(project, OPTIONS[name][1])

    return set_up


def configure(where, name, value):
    if where == "pyproject.toml":
        text = "true" if value is True else f'"{value}"' if name == "target-version" else f'["{value}"]'
        write(".", {where: f"[tool.spawnsafe]\n{name} = {text}\n"})
    else:
        write(".", {where: f"[flake8]\nspawnsafe-{name} = {value}\n"})


@pytest.mark.parametrize("name", OPTIONS)
def test_option_on_the_command_line(name, set_up):
    value, _, without, expected = OPTIONS[name]
    set_up(name)
    assert places(flake8("main.py")) == without
    assert places(flake8(f"--spawnsafe-{name}" + ("" if value is True else f"={value}"), "main.py")) == expected


@pytest.mark.parametrize("where", ["setup.cfg", "tox.ini", ".flake8", "pyproject.toml"])
@pytest.mark.parametrize("name", OPTIONS)
def test_option_in_a_file(name, where, set_up):
    value, _, _, expected = OPTIONS[name]
    set_up(name)
    configure(where, name, value)
    assert places(flake8("main.py")) == expected


@pytest.mark.parametrize("where", ["setup.cfg", "pyproject.toml"])
@pytest.mark.parametrize("name", ["source-roots", "catalog"])
def test_path_in_a_file_is_relative_to_that_file(name, where, set_up, project, monkeypatch):
    value, _, _, expected = OPTIONS[name]
    set_up(name)
    configure(where, name, value)
    (project / "docs").mkdir()
    monkeypatch.chdir("docs")
    assert places(flake8("../main.py")) == [f"../{place}" for place in expected]


def test_command_line_beats_flake8s_file_which_beats_pyproject():
    write(".", {"main.py": DOT_DICT})
    configure("pyproject.toml", "target-version", "3.12")
    assert flake8("main.py") == []
    configure("setup.cfg", "target-version", "3.10")
    assert places(flake8("main.py")) == ["main.py:3: SPN304"]
    assert flake8("--spawnsafe-target-version=3.11", "main.py") == []


@pytest.mark.parametrize(
    ("where", "text"),
    [
        ("setup.cfg", "[flake8]\nSpawnSafe-Proven-Only = TRUE\nSPAWNSAFE_TARGET_VERSION = PY311\n"),
        ("pyproject.toml", '[tool.SpawnSafe]\nProven-Only = "True"\nTARGET_VERSION = "Py311"\n'),
    ],
)
def test_any_letter_case(where, text):
    write(".", {"dataset.py": DATASET, "main.py": DOT_DICT})
    assert len(flake8()) == 2
    write(".", {where: text})
    assert flake8() == []


def test_requires_python_is_the_default_target():
    write(".", {"main.py": DOT_DICT, "pyproject.toml": '[project]\nrequires-python = ">=3.11"\n'})
    assert flake8() == []
    [line] = flake8("--spawnsafe-target-version=3.10")
    assert "3.10 and older" in line


@pytest.mark.parametrize(
    ("name", "value"),
    [("target-version", "new"), ("source-roots", "nowhere"), ("follow", "a-b"), ("catalog", "none.toml")],
)
def test_bad_option_gets_one_line(name, value):
    write(".", PAIR)
    with pytest.raises(SystemExit, match=rf"\Aflake8-spawnsafe: --spawnsafe-{name}: .*{value}.*\Z"):
        flake8(f"--spawnsafe-{name}={value}")


def test_bad_option_in_a_config_file_ends_flake8_without_a_traceback():
    write(".", PAIR)
    configure("setup.cfg", "target-version", "new")
    done = python("-m", "flake8")
    [line] = done.stderr.splitlines()
    assert "spawnsafe-target-version" in line
    assert done.returncode != 0


@pytest.mark.parametrize(
    ("table", "named"),
    [('target-version = "new"', "target-version"), ("folow = []", "folow"), ("follow = [", "pyproject.toml")],
)
def test_bad_setting_in_pyproject_gets_one_line(table, named):
    write(".", {"main.py": LAMBDA, "pyproject.toml": f"[tool.spawnsafe]\n{table}\n"})
    [line] = flake8()
    assert "SPN001" in line
    assert named in line


def test_bad_catalogue_is_not_an_internal_error(monkeypatch):
    monkeypatch.delenv("SPAWNSAFE_RAISE")
    write(".", {"main.py": CLIENT, "own.toml": CATALOGUE.replace("kind", "sort")})
    configure("pyproject.toml", "catalog", "own.toml")
    [line] = flake8()
    assert "own.toml" in line
    assert "internal error" not in line


@pytest.mark.parametrize(
    ("setting", "is_on"),
    [
        ("", False),
        ("select = SPN", False),
        ("extend-select = SPN", False),
        ("ignore = E501", False),
        ("select = SPN9", True),
        ("extend-select = SPN901", True),
        ("extend-select = SPN9\nextend-ignore = SPN901", False),
    ],
)
def test_fork_only_is_reported_only_when_named(setting, is_on):
    write(".", {"main.py": FORK, "setup.cfg": f"[flake8]\n{setting}\n"})
    assert places(flake8()) == ["main.py:3: SPN901"] * is_on


def test_column_counts_characters():
    write(".", {"main.py": LAMBDA})
    [line] = flake8("main.py")
    assert line.startswith(f"main.py:5:{LAMBDA.splitlines()[4].index('lambda') + 1}: SPN201 ")


@pytest.mark.parametrize(("on_disk", "unsaved", "expected"), [("", SCRIPT, ["main.py:7: SPN201"]), (SCRIPT, "", [])])
def test_standard_input_beats_the_disk(on_disk, unsaved, expected):
    write(".", {**PAIR, "main.py": on_disk})
    done = python("-m", "flake8", "--select=SPN", "--stdin-display-name=main.py", "-", input=unsaved)
    assert (places(done.stdout.splitlines()), done.stderr) == (expected, "")


@pytest.mark.parametrize(
    ("comment", "is_silent"),
    [
        ("# noqa", True),
        ("# noqa: SPN301", True),
        ("# NOQA:E501,SPN3", True),
        ("# noqa: SPN302", False),
        ("# noqa: spn301", False),
        ("# a comment", False),
    ],
)
def test_noqa_at_the_cause_silences_citing_findings_as_it_does_its_own(comment, is_silent):
    write(".", {"dataset.py": DATASET.replace("open(path)", f"open(path)  {comment}"), "train.py": TRAINING})
    assert places(flake8()) == ([] if is_silent else ["dataset.py:7: SPN301", "train.py:7: SPN301"])


def test_proven_only_keeps_what_is_seen_to_cross():
    write(".", {"dataset.py": DATASET, "train.py": TRAINING})
    [line] = flake8("--spawnsafe-proven-only")
    assert places([line]) == ["train.py:7: SPN301"]
    assert "dataset.py:7)" in line


@pytest.mark.parametrize("name", ["test_data.py", "data_test.py", "conftest.py"])
def test_test_files_get_proven_findings_only(name):
    write(".", {name: DATASET})
    assert flake8(name) == []
    write(".", {name: LAMBDA})
    assert places(flake8(name)) == [f"{name}:5: SPN201"]


def test_no_latent_finding_where_the_file_uses_the_dataset_without_workers():
    use = "def main():\n    import torch\n    list(torch.utils.data.DataLoader(Captions('db')))\n"
    write(".", {"dataset.py": DATASET + use})
    assert flake8() == []


@pytest.fixture
def crash_on_library(monkeypatch):
    of_file = Gate.of_file
    monkeypatch.setattr(Gate, "of_file", lambda gate, file: 1 / 0 if "library.py" in file.path else of_file(gate, file))
    write(".", PAIR)


def test_internal_error_is_a_finding_and_the_run_goes_on(crash_on_library, monkeypatch):
    monkeypatch.delenv("SPAWNSAFE_RAISE")
    lines = flake8()
    assert places(lines) == ["library.py:1: SPN001", "main.py:7: SPN201"]
    assert "internal error (ZeroDivisionError)" in lines[0]


def test_internal_error_raises_under_the_suite(crash_on_library):
    with pytest.raises(ZeroDivisionError):
        flake8()


@pytest.mark.parametrize(
    ("checked", "expected"), [("plain.py", []), ("main.py", ["flake8_spawnsafe.flow"])], ids=["plain", "workers"]
)
def test_heavy_imports_wait_until_they_are_needed(checked, expected):
    write(".", {**PAIR, "plain.py": "import json, torch\nfrom library import make\nprint(json.dumps(make()))\n"})
    watched = ["flake8_spawnsafe.flow", "astroid", "libcst", "torch"]
    code = f"import sys, flake8.main.cli as c; c.main(); print([name for name in {watched} if name in sys.modules])"
    assert python("-c", code, "--select=SPN", checked).stdout.splitlines()[-1] == str(expected)


def test_checking_runs_no_code(project, monkeypatch):
    tell = "open('ran', 'w')\n"
    files = {name: text + tell for name, text in PAIR.items()}
    write(".", {**files, "__init__.py": tell, "setup.py": tell, "conftest.py": tell})
    monkeypatch.syspath_prepend(project)
    assert "main.py:7: SPN201" in places(flake8())
    assert not (project / "ran").exists()
