import os
import random
import subprocess
from pathlib import Path

import pytest

from flake8_spawnsafe.checking.files import find_files
from flake8_spawnsafe.settings import Settings
from tests.support.command import write
from tests.support.platforms import needs_git, needs_links


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def create(*names):
    write(".", dict.fromkeys(names, ""))


def found(*paths, force=False, **settings):
    return [Path(os.path.relpath(path)).as_posix() for path in find_files(paths, Settings(**settings), force)]


def test_finds_modules_and_notebooks_once_each():
    create("b.py", "a b/n.ipynb", "dist/comm.py", "types.pyi", "notes.txt", "folder.py/x.txt")
    assert found(".", "b.py", "./a b") == ["a b/n.ipynb", "b.py", "dist/comm.py"]


def test_a_named_file_needs_no_suffix():
    create("bin/train")
    assert found("bin/train") == ["bin/train"]


def test_skips_environments_whatever_their_name():
    create("a.py", "mine/pyvenv.cfg", "mine/x.py", "c/conda-meta/history", "c/x.py", ".ipynb_checkpoints/a.ipynb")
    assert found(".") == ["a.py"]


@needs_links
def test_links_give_no_duplicates_and_no_cycles():
    create("pkg/a.py")
    os.symlink("..", "pkg/up")
    os.symlink("pkg/a.py", "alias.py")
    os.symlink("nowhere.py", "dangling.py")
    os.symlink("loop.py", "loop.py")
    assert found(".") == ["pkg/a.py"]


@pytest.mark.parametrize("seed", range(20))
@needs_git
def test_gitignore_means_what_it_means_to_git(seed):
    patterns = ["a", "a/", "/a", "b/x.py", "*.py", "x.py", "/y.py", "**/b", "a/**", "a/*", "*", "*/", "[xy].py", "\\"]
    folders = ["", "a/", "b/", "a/a/", "a/b/", "b/a/"]
    create(*(folder + name for folder in folders for name in ("x.py", "y.py")))
    subprocess.run(["git", "init", "--quiet"], check=True)
    chance = random.Random(seed)
    for file in (".git/info/exclude", ".gitignore", "a/.gitignore"):
        write(".", {file: "".join(f"{chance.choice(['', '!'])}{line}\n" for line in chance.sample(patterns, 3))})
    git = ["git", "-c", "core.excludesFile=", "ls-files", "--others", "--exclude-standard", "*.py"]
    assert found(".") == sorted(subprocess.check_output(git, text=True).split())


@needs_git
def test_a_tracked_file_is_not_ignored():
    tracked = ["data/set.py", "data/notes.txt", "data/gone.py", "data/old/a.py", "data/node_modules/a.py", "b_pb2.py"]
    write(".", {".gitignore": "data/\n*_pb2.py\n"} | dict.fromkeys([*tracked, "data/loose.py", "a_pb2.py"], ""))
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", "add", "--force", *tracked], check=True)
    os.remove("data/gone.py")
    assert found(".", exclude=("old",)) == ["b_pb2.py", "data/set.py"]


def test_gitignore_needs_no_git(monkeypatch):
    write(".", {".gitignore": "a.py\n", "a.py": "", "b.py": ""})
    monkeypatch.setenv("PATH", "")
    assert found(".") == ["b.py"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("[[:upper:]]*", ["a1.py", "b c.py"]),
        ("?[[:digit:]x].py", ["Up.py", "b c.py"]),
        ("[[:nonsense:]]*", ["Up.py", "a1.py", "b c.py"]),
        ("a1.py  ", ["Up.py", "b c.py"]),
        ("a1.py\t", ["Up.py", "a1.py", "b c.py"]),
        ("b\\ c.py", ["Up.py", "a1.py"]),
    ],
)
def test_gitignore_has_named_classes_and_drops_only_spaces(pattern, left):
    write(".", {".gitignore": f"{pattern}\n", "Up.py": "", "a1.py": "", "b c.py": ""})
    assert found(".") == left


def test_gitignore_as_windows_saves_it():
    write(".", {".gitignore": b"\xef\xbb\xbfa.py\r\n# caf\xe9\r\nb.py\r\n", "a.py": "", "b.py": "", "c.py": ""})
    assert found(".") == ["c.py"]


def test_gitignore_above_the_named_folder_counts():
    write(".", {".gitignore": "*_pb2.py\n", "src/a.py": "", "src/a_pb2.py": ""})
    assert found("src") == ["src/a.py"]


def test_a_repository_inside_another_has_its_own_gitignore():
    write(".", {".gitignore": "a.py\n", "a.py": "", "inner/.git": "gitdir: elsewhere", "inner/a.py": ""})
    assert found(".") == ["inner/a.py"]


def test_an_ignored_folder_is_checked_when_it_is_named():
    write(".", {".gitignore": "scratch/\n*_pb2.py\n", "scratch/deep/a.py": "", "scratch/a_pb2.py": ""})
    assert found(".") == []
    assert found("scratch") == ["scratch/deep/a.py"]


def test_configured_exclude_is_relative_to_its_file(monkeypatch):
    create("lib/gen/a.py", "lib/b.py", "lib/lib/gen/c.py")
    write(".", {"pyproject.toml": "[tool.spawnsafe]\nexclude = ['lib/gen']\n", "lib/pyproject.toml": ""})
    monkeypatch.chdir("lib")
    assert found(".") == ["b.py", "lib/gen/c.py"]


def test_a_subproject_adds_its_own_exclude():
    create("gen/a.py", "sub/gen/a.py")
    write(".", {"sub/pyproject.toml": "[tool.spawnsafe]\nexclude = ['./gen']\n"})
    assert found(".") == ["gen/a.py"]


@pytest.mark.parametrize(
    "pattern", ["gen", "gen/", "./gen", "gen/*.py", "{cwd}/gen", os.path.join("{cwd}", "gen", "*.py")]
)
def test_given_exclude_replaces_the_configured_one(pattern, tmp_path):
    write(".", {"pyproject.toml": "[tool.spawnsafe]\nexclude = ['b.py']\n", "gen/a.py": "", "b.py": ""})
    assert found(".", exclude=(pattern.format(cwd=tmp_path.resolve()),)) == ["b.py"]


def test_named_paths_are_excluded_only_by_force():
    write(".", {"pyproject.toml": "[tool.spawnsafe]\nexclude = ['gen']\n", "gen/deep/a.py": "", "b.py": ""})
    assert found("gen/deep/a.py", "b.py") == found("gen", "b.py") == ["b.py", "gen/deep/a.py"]
    assert found("gen/deep/a.py", "gen", "b.py", force=True) == ["b.py"]
