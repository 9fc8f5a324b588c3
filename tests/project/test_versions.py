import pytest

from flake8_spawnsafe.project.versions import supported_versions
from flake8_spawnsafe.settings import Settings
from tests.support.command import write

DEFAULT = [9, 10, 11, 12, 13, 14, 15]
SCRIPT = '#!/usr/bin/env python\n# /// script\n# requires-python = "==3.12.*"\n#\n# dependencies = []\n# ///\n'


def minors(folder, text="", **settings):
    return [minor for _, minor in supported_versions(str(folder / "package" / "a.py"), text, Settings(**settings))]


@pytest.mark.parametrize(
    ("requirement", "expected"),
    [
        (">=3.12", [12, 13, 14, 15]),
        (">= 3.8.1, <3.10", [8, 9]),
        (">=3.9,>=3.13", [13, 14, 15]),
        ("!=3.9.*,<=3.11", [10, 11]),
        ("!=3.13.0,>3.13", [13, 14, 15]),
        ("~=3.12", [12, 13, 14, 15]),
        ("==3.11.7", [11]),
        (">=3.15", [15]),
        ("<3.8", [7]),
        (">=2.7", DEFAULT),
        ("three", DEFAULT),
        (">3.12,<3.10", DEFAULT),
    ],
)
def test_requires_python(requirement, expected, tmp_path):
    write(tmp_path, {"pyproject.toml": f'[project]\nrequires-python = "{requirement}"\n'})
    assert minors(tmp_path) == expected


@pytest.mark.parametrize(
    ("constraint", "expected"),
    [
        ("^3.12", [12, 13, 14, 15]),
        ("~3.11", [11]),
        ("3.11", [11]),
        ("3.11.*", [11]),
        ("^3.13 || ~3.9", [9, 13, 14, 15]),
        (">=3.10 <3.12", [10, 11]),
        ("*", DEFAULT),
    ],
)
def test_poetry(constraint, expected, tmp_path):
    write(tmp_path, {"pyproject.toml": f'[tool.poetry.dependencies]\npython = "{constraint}"\n'})
    assert minors(tmp_path) == expected


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": '[tool.hatch.envs.a]\npython = "3.9"\n[project]\n"requires-python" = """>=3.13"""\n'},
        {"pyproject.toml": 'project.requires-python = ">=3.13"\r\n'.encode("utf-8-sig")},
        {"pyproject.toml": "[tool.black]\n", "setup.cfg": "[options]\npython_requires =\n    >=3.13\n"},
        {"pyproject.toml": '[project]\nrequires-python = ">=3.13"\n', "package/pyproject.toml": "project = [\n"},
        {"setup.cfg": "[options]\npython_requires = >=3.9", "package/setup.cfg": "[options]\npython_requires = >=3.13"},
    ],
)
def test_the_nearest_requirement_counts(files, tmp_path):
    write(tmp_path, files)
    assert minors(tmp_path) == [13, 14, 15]


def test_the_setting_wins_over_the_script_and_that_over_the_project(tmp_path):
    write(tmp_path, {"pyproject.toml": '[project]\nrequires-python = ">=3.10"\n'})
    assert minors(tmp_path, SCRIPT) == [12]
    assert minors(tmp_path, SCRIPT, target_version=(3, 13)) == [13, 14, 15]


def test_the_search_ends_at_the_repository(tmp_path):
    write(tmp_path, {"pyproject.toml": '[project]\nrequires-python = ">=3.12"\n'})
    write(tmp_path / "inner", {})
    assert minors(tmp_path / "inner") == DEFAULT
