"""A file's findings depend on that file, what it imports and the settings, and keep the message contract."""

import ast
import os
import re
import shutil

import pytest

from flake8_spawnsafe import analysis, limits
from flake8_spawnsafe.analysis import Run
from flake8_spawnsafe.project.sources import SourceCache
from tests.support.analysing import LIBRARY, PAIR, SCRIPT, findings, flake8, found, places, python
from tests.support.command import write
from tests.support.fixtures import FIXTURES, PROGRAMS

FILES = [path for program in PROGRAMS for path in sorted(program.folder.rglob("*.py"))]
HARMLESS = "def make():\n    return print\n"
SPAWNED_FLAKE8 = """\
import multiprocessing
from flake8.main.cli import main
multiprocessing.set_start_method("spawn")
main()
"""


@pytest.fixture(scope="module")
def cold():
    """Each fixture file's findings, from a run and a cache of its own."""
    results = {}
    with pytest.MonkeyPatch.context() as patch:
        for path in FILES:
            patch.setattr(analysis, "_CACHE", SourceCache())
            results[path] = findings(path)
    assert any(results.values())
    return results


def test_order_and_a_warm_cache_change_nothing(cold, monkeypatch):
    forwards, backwards = Run(), Run()
    assert {path: findings(path, forwards) for path in FILES} == cold
    monkeypatch.setattr(limits, "CACHED_TREE_CHARACTERS", 0)
    assert {path: findings(path, backwards) for path in reversed(FILES)} == cold


@pytest.mark.parametrize("order", [("loads.py", "maps.py"), ("maps.py", "loads.py")], ids=" then ".join)
def test_order_changes_nothing_when_catalog_entries_refer_to_each_other(order, tmp_path):
    # `Dataset` has the method `from_dict`, which returns a `Dataset`: each file enters that cycle at another name.
    files = {
        "loads.py": "from datasets import Dataset\ndef load(table): return Dataset(table)\n",
        "maps.py": "from datasets import Dataset\nDataset.from_dict({'a': [1, 2]}).map(dict, num_proc=2)\n",
    }
    write(tmp_path, files)
    run = Run()
    assert {name: found(tmp_path / name, run) for name in order} == {"loads.py": [], "maps.py": ["2: SPN102"]}


@pytest.mark.running
def test_jobs_hash_seed_and_spawned_workers_change_nothing(tmp_path):
    shutil.copytree(FIXTURES, tmp_path / "fixtures")
    write(tmp_path, {"setup.cfg": "[flake8]\nselect = SPN,SPN9\nspawnsafe-target-version = 3.11\n"})
    commands = [("-m", "flake8", "--jobs=1"), ("-m", "flake8", "--jobs=3"), ("-c", SPAWNED_FLAKE8, "--jobs=2")]
    first, *others = (
        python(*command, cwd=tmp_path, env={**os.environ, "PYTHONHASHSEED": str(seed)})
        for seed, command in enumerate(commands)
    )
    assert "SPN901" in first.stdout
    for other in others:
        assert (other.stdout, other.stderr) == (first.stdout, "")


def test_long_lived_process_sees_added_edited_and_deleted_imports(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(".", {"main.py": SCRIPT})
    assert flake8("main.py") == []
    write(".", {"library.py": LIBRARY})
    assert places(flake8("main.py")) == ["main.py:7: SPN201"]
    write(".", {"library/__init__.py": HARMLESS})
    assert flake8("main.py") == []
    shutil.rmtree("library")
    assert places(flake8("main.py")) == ["main.py:7: SPN201"]
    write(".", {"library.py": HARMLESS})
    assert flake8("main.py") == []
    write(".", {"library.py": LIBRARY})
    assert places(flake8("main.py")) == ["main.py:7: SPN201"]
    os.remove("library.py")
    assert flake8("main.py") == []


@pytest.mark.parametrize(("length", "delay"), [(len(LIBRARY), 10**9), (len(LIBRARY) + 1, 0)], ids=["size", "time"])
def test_edit_is_seen_when_it_keeps_the_files(length, delay, tmp_path):
    write(tmp_path, PAIR)
    assert found(tmp_path / "main.py") == ["7: SPN201 library.py:2"]
    library = tmp_path / "library.py"
    saved = library.stat().st_mtime_ns + delay
    library.write_text(HARMLESS.ljust(length, "#"))
    os.utime(library, ns=(saved, saved))
    assert found(tmp_path / "main.py") == []


def test_checked_buffer_is_not_what_other_files_import(tmp_path):
    write(tmp_path, PAIR)
    run = Run()
    assert run.check(str(tmp_path / "library.py"), HARMLESS) == []
    assert found(tmp_path / "main.py", run) == ["7: SPN201 library.py:2"]


def test_flake8s_tree_is_left_as_it_was(tmp_path):
    write(tmp_path, PAIR)
    tree = ast.parse(SCRIPT)
    before = [(node, dict(vars(node))) for node in ast.walk(tree)], ast.dump(tree)
    assert Run().check(str(tmp_path / "main.py"), SCRIPT, tree)
    assert ([(node, vars(node)) for node in ast.walk(tree)], ast.dump(tree)) == before


@pytest.mark.parametrize("program", [program for program in PROGRAMS if program.role == "broken"], ids=str)
def test_messages_keep_the_contract(program, cold):
    for path in program.folder.rglob("*.py"):
        assert len({(finding.code, finding.cause) for finding in cold[path]}) == len(cold[path])
        for finding in cold[path]:
            cause = os.path.relpath(finding.cause.path, finding.root).replace(os.sep, "/")
            # The fixtures stand deep in this repository, which makes each citation longer than a user's.
            folder = os.path.relpath(program.folder, finding.root).replace(os.sep, "/")
            message = finding.message.replace(f"{folder}/", "")
            assert re.fullmatch(r"\S.*\S; fix: \S.*", message)
            assert len(message) <= 260, message
            assert not re.search(r":\d+:\d+|[ (]/|\\", message)
            assert "num_workers=0" not in finding.hint
            assert finding.code == "SPN103" or "set_start_method" not in finding.hint
            assert finding.location.path == str(path)
            if finding.cause.path == str(path):
                assert finding.location == finding.cause
            else:
                assert f"{cause}:{finding.cause.line})" in finding.problem


def test_an_installed_package_does_not_read_its_neighbours(tmp_path):
    packages = tmp_path / "site-packages"
    starter = "import multiprocessing\n\ndef start(f):\n    multiprocessing.Process(target=f).start()\n"
    for name in ("own", "neighbour"):
        (packages / name).mkdir(parents=True)
        (packages / name / "__init__.py").write_text(starter)

    def codes(package):
        text = f"import {package}\n\ndef main():\n    {package}.start(lambda: 1)\n"
        return [finding.code for finding in Run().check(str(packages / "own" / "user.py"), text)]

    assert codes("own") == ["SPN201"]
    assert codes("neighbour") == []
