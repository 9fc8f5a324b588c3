"""An edit that changes nothing that a program does changes none of its findings."""

import shutil

import pytest

from flake8_spawnsafe.analysis import Run
from tests.support import edits
from tests.support.analysing import findings
from tests.support.command import write
from tests.support.fixtures import PROGRAMS
from tests.support.programs import generate
from tests.support.seeds import seeds

EDITS = [edits.add_comments, edits.add_docstrings, edits.respell, edits.rename, edits.add_harmless_calls]


def codes(folder, files):
    write(folder, {name: text.encode() for name, text in files.items()})
    run = Run()
    modules = (name for name in files if name.endswith(".py"))
    return sorted((name, finding.code) for name in modules for finding in findings(folder / name, run))


def codes_of_script(folder, files):
    """The kinds of finding that stay with the script wherever its code stands. SPN901 moves with its line."""
    return {code for name, code in codes(folder, files) if name == "main.py" and code != "SPN901"}


def assert_edits_change_nothing(files, new_folder):
    before = codes(new_folder("before"), files)
    after = {edit.__name__: codes(new_folder(edit.__name__), edit(files)) for edit in EDITS}
    assert {name: found for name, found in after.items() if found != before} == {}
    moved = codes_of_script(new_folder("moved"), edits.move_helpers(files))
    assert moved == codes_of_script(new_folder("unmoved"), files), "move_helpers"


@pytest.mark.parametrize("program", PROGRAMS, ids=str)
def test_edits_of_a_fixture(program, tmp_path):
    paths = [path for path in program.folder.rglob("*") if path.suffix in (".py", ".json", ".toml", ".yaml")]
    files = {path.relative_to(program.folder).as_posix(): path.read_text(encoding="utf-8") for path in paths}
    assert_edits_change_nothing(files, lambda name: shutil.copytree(program.folder, tmp_path / name))


@pytest.mark.parametrize("seed", seeds(300, 340))
def test_edits_of_a_generated_program(seed, tmp_path):
    assert_edits_change_nothing(generate(seed).files, tmp_path.joinpath)


@pytest.mark.parametrize("seed", seeds(340, 400))
def test_one_file_or_a_file_for_each_piece(seed, tmp_path):
    together, apart = generate(seed, spread=0), generate(seed, spread=1)
    assert len(together.files) == 1 < len(apart.files)
    assert codes_of_script(tmp_path / "apart", apart.files) == codes_of_script(tmp_path / "together", together.files)


@pytest.mark.parametrize("edit", [*EDITS, edits.move_helpers], ids=lambda edit: edit.__name__)
def test_each_edit_changes_the_text(edit):
    files = generate(0, spread=0).files
    assert edit(files) not in (files, edits.unparse(files))
