"""Settings as users write them."""

import pytest

from flake8_spawnsafe.settings import (
    Settings,
    SettingsError,
    overlay,
    parse_settings,
    project_settings,
)
from tests.support.command import write


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ({"proven-only": True}, Settings(proven_only=True)),
        ({"Proven_Only": "FALSE"}, Settings(proven_only=False)),
        ({"target-version": "3.10"}, Settings(target_version=(3, 10))),
        ({"target-version": " PY312 "}, Settings(target_version=(3, 12))),
        ({"target-version": "3.9.18"}, Settings(target_version=(3, 9))),
        ({"follow": "\nPIL,\n  timm\n"}, Settings(follow=("PIL", "timm"))),
        ({"follow": []}, Settings(follow=())),
        ({"select": ["spn3", "SPN"]}, Settings(select=("SPN3", "SPN"))),
        ({"follow": None}, Settings()),
    ],
)
def test_spellings(raw, expected):
    assert parse_settings(raw, ".", "") == expected


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("proven-only", "perhaps"),
        ("target-version", 3.10),
        ("target-version", "2.7"),
        ("source-roots", ["nowhere"]),
        ("source-roots", ["line\nbreak"]),
        ("source-roots", ["null\0byte"]),
        ("catalog", ["."]),
        ("follow", "scikit-learn"),
        ("follow", [1]),
        ("ignore", ["E501"]),
        ("colour", True),
    ],
)
def test_mistake_is_one_line_that_names_the_setting(name, value, tmp_path):
    with pytest.raises(SettingsError, match=rf"\Ahere: '?{name}'?: .+\Z"):
        parse_settings({name: value}, str(tmp_path), "here: ")


def test_false_and_empty_override_too():
    fallback = Settings(proven_only=True, follow=("a",), target_version=(3, 12))
    given = Settings(proven_only=False, follow=())
    assert overlay(given, fallback) == given._replace(target_version=(3, 12))


def test_nearest_table_counts(tmp_path):
    write(
        tmp_path,
        {
            "pyproject.toml": "[tool.spawnsafe]\nproven-only = true\n",
            "own/pyproject.toml": '[tool.spawnsafe]\nsource-roots = ["."]\n',
            "none/pyproject.toml": '[project]\ndependencies = ["flake8-spawnsafe"]\n',
        },
    )
    assert project_settings(str(tmp_path / "own" / "deep")) == Settings(source_roots=(str(tmp_path / "own"),))
    assert project_settings(str(tmp_path / "none")) == Settings(proven_only=True)


def test_search_ends_at_the_repository(tmp_path):
    write(tmp_path, {"pyproject.toml": '[project]\nrequires-python = ">=3.12"\n[tool.spawnsafe]\nproven-only = true\n'})
    write(tmp_path / "inner", {})
    assert project_settings(str(tmp_path / "inner")) == Settings()


def test_pyproject_saved_on_windows(tmp_path):
    text = '[project]\r\nrequires-python = ">=3.12"\r\n[tool.spawnsafe]\r\nproven-only = true\r\n'
    write(tmp_path, {"pyproject.toml": text.encode("utf-8-sig")})
    assert project_settings(str(tmp_path)) == Settings(proven_only=True)


@pytest.mark.parametrize(
    "content",
    [b"[tool.spawnsafe\n", b"tool = 3 # spawnsafe", b"[tool]\nspawnsafe = 1\n", b"[tool.spawnsafe]\n# \xff\n"],
)
def test_broken_pyproject_is_named(content, tmp_path):
    write(tmp_path, {"pyproject.toml": content})
    with pytest.raises(SettingsError, match=r"\A.*pyproject\.toml: .+\Z"):
        project_settings(str(tmp_path))
