"""Where imports are looked up, and what happens when they lead nowhere."""

import os
import sys
import tokenize

import pytest

from tests.support.analysing import LIBRARY, PAIR, SCRIPT, found
from tests.support.command import write
from tests.support.platforms import needs_links

# Line 7 takes a value from the import, and line 8 is wrong by itself.
BOTH = SCRIPT + "    Process(target=lambda: 2).start()\n"


def importing(statement):
    return SCRIPT.replace("from library import make", statement)


@pytest.mark.parametrize(
    ("script", "statement", "library"),
    [
        ("main.py", "from library import *", "library.py"),
        ("main.py", "import library as lib; make = lib.make", "library.py"),
        ("main.py", "from library import make", "library/__init__.py"),
        ("main.py", "from space.library import make", "space/library.py"),
        ("main.py", "import importlib; make = importlib.import_module('library').make", "library.py"),
        ("main.py", "import sys; sys.path.append('vendor'); from library import make", "vendor/library.py"),
        ("tools/main.py", "from library import make", "tools/library.py"),
        ("tools/main.py", "from library import make", "library.py"),
        ("tools/main.py", "from library import make", "src/library.py"),
        ("app/main.py", "from .library import make", "app/library.py"),
        ("app/cli/main.py", "from ..library import make", "app/library.py"),
        ("my tools/main.py", "from library import make", "my tools/library.py"),
        ("données/main.py", "from 数据 import make", "données/数据.py"),
    ],
)
def test_import_is_followed(script, statement, library, tmp_path):
    write(tmp_path, {script: importing(statement), library: LIBRARY})
    assert found(tmp_path / script) == [f"7: SPN201 {library}:2"]


@pytest.mark.parametrize(
    ("name", "text", "is_followed"),
    [
        ("pyproject.toml", "[tool.setuptools]\npackage-dir = {'' = 'lib'}\n", True),
        ("pyproject.toml", "[tool.setuptools.packages.find]\nwhere = ['lib']\n", True),
        ("pyproject.toml", "[tool.poetry]\npackages = [{include = 'library', from = 'lib'}]\n", True),
        ("pyproject.toml", "[tool.pdm.build]\npackage-dir = 'lib'\n", True),
        ("pyproject.toml", "[tool.maturin]\npython-source = 'lib'\n", True),
        ("setup.cfg", "[options]\npackage_dir =\n    = lib\n", True),
        ("setup.py", "setup(name=NAME, package_dir={'': 'lib', NAME: other})\n", True),
        ("setup.py", "setup(package_dir={'other': 'lib'})\n", False),
        ("setup.py", "print 'package_dir'\n", False),
        ("setup.cfg", "[options]\npackage_dir = =lib, other=x\n", True),
        ("setup.cfg", "[options]\npackage_dir =\n    = lib\n[options]\n", False),
        ("setup.cfg", "package_dir = =lib\n", False),
        ("pyproject.toml", "[tool.setuptools]\npackage-dir = 3\npackages = ['lib']\n", False),
    ],
)
def test_packaging_says_where_the_packages_are(name, text, is_followed, tmp_path):
    write(tmp_path, {name: text, "lib/library.py": LIBRARY, "tools/main.py": SCRIPT})
    assert found(tmp_path / "tools/main.py") == ["7: SPN201 lib/library.py:2"] * is_followed


def test_main_module_is_the_running_one_and_no_file(tmp_path):
    write(tmp_path, {"__main__.py": LIBRARY, "main.py": importing("from __main__ import make")})
    assert found(tmp_path / "main.py") == []


def test_scripts_folder_comes_before_the_root(tmp_path):
    write(tmp_path, {"library.py": LIBRARY, "tools/library.py": "def make(): return print\n", "tools/main.py": SCRIPT})
    assert found(tmp_path / "tools/main.py") == []


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"library.py": ""},
        {"library.py/inside.py": LIBRARY},
        {"library.py": "from library import make\n"},
        {"library.py": "from other import *\n", "other.py": "from library import *\n"},
        {"library.py": "from other import make\n", "other.py": "from library import make\n"},
        {"library.py": "from ........ import make\n"},
    ],
    ids=lambda files: ascii(list(files.values()))[-40:],
)
def test_bad_import_is_unknown_and_the_rest_is_checked(files, tmp_path):
    write(tmp_path, {**files, "main.py": BOTH})
    assert found(tmp_path / "main.py") == ["8: SPN201"]


@pytest.mark.parametrize(
    "files",
    [
        {"library.py": LIBRARY + "def ("},
        {"library.py": LIBRARY + '"""never closed'},
        {"library.py": LIBRARY + "print 'Python 2'\n"},
        {"library.py": LIBRARY.encode() + b"\0"},
        {"library.py": LIBRARY.encode() + b"name = '\xe9'\n"},
        {"library.py": "# coding: no-such-codec\n" + LIBRARY},
        {"library.py": "# coding: rot13\n" + LIBRARY},
    ],
    ids=lambda files: ascii(list(files.values()))[-40:],
)
def test_unparsable_import_that_matters_is_reported_and_the_rest_is_checked(files, tmp_path):
    write(tmp_path, {**files, "main.py": BOTH})
    assert found(tmp_path / "main.py") == ["3: SPN001 library.py:1", "8: SPN201"]


def test_unparsable_import_that_does_not_matter_is_silent(tmp_path):
    script = SCRIPT.replace("Process(target=make())", "make(); Process(target=print)")
    write(tmp_path, {"library.py": LIBRARY + "def (", "main.py": script})
    assert found(tmp_path / "main.py") == []


def test_unreadable_import_is_reported(tmp_path, monkeypatch):
    real_open = tokenize.open

    # File modes do not stop root, as whom containers run the tests.
    def refuse_library(path):
        if os.path.basename(path) == "library.py":
            raise PermissionError(path)
        return real_open(path)

    write(tmp_path, {**PAIR, "main.py": BOTH})
    monkeypatch.setattr(tokenize, "open", refuse_library)
    assert found(tmp_path / "main.py") == ["3: SPN001 library.py:1", "8: SPN201"]


@pytest.mark.parametrize("way_back", ["import main", "from main import *", "from other import make as remake"])
def test_value_is_followed_through_a_cycle(way_back, tmp_path):
    write(tmp_path, {"main.py": SCRIPT, "library.py": f"{LIBRARY}{way_back}\n", "other.py": "from library import *\n"})
    assert found(tmp_path / "main.py") == ["7: SPN201 library.py:2"]


def test_long_chain_of_imports_ends(tmp_path):
    chain = {f"link{n}.py": f"from link{n + 1} import make\n" for n in range(400)}
    write(tmp_path, {**chain, "library.py": "from link0 import make\n", "main.py": BOTH})
    assert found(tmp_path / "main.py") == ["8: SPN201"]


@pytest.mark.parametrize(("link", "target"), [("library.py", "real/__init__.py"), ("library", "real")])
@needs_links
def test_link_inside_the_project_is_followed(link, target, tmp_path):
    write(tmp_path, {"main.py": SCRIPT, "real/__init__.py": LIBRARY})
    (tmp_path / link).symlink_to(target)
    assert found(tmp_path / "main.py") == ["7: SPN201 real/__init__.py:2"]


@pytest.mark.parametrize(("link", "target", "checked"), [("a", "real", "a/main.py"), ("b.py", "real/main.py", "b.py")])
@needs_links
def test_checked_file_is_reached_through_a_link(link, target, checked, tmp_path):
    write(tmp_path / "real", PAIR)
    (tmp_path / link).symlink_to(target)
    assert found(tmp_path / checked) == ["7: SPN201 library.py:2"]


@needs_links
def test_cycles_of_links_end(tmp_path):
    write(tmp_path, {**PAIR, "main.py": importing("import a, b, dangling; from loop.loop.library import make")})
    for link, target in {"loop": ".", "src": ".", "a.py": "b.py", "b.py": "a.py", "dangling.py": "gone.py"}.items():
        (tmp_path / link).symlink_to(target)
    assert found(tmp_path / "main.py") == ["7: SPN201 library.py:2"]


@pytest.fixture(scope="module")
def touched():
    """The paths that this process opens or lists. An audit hook cannot be removed, so it is switched off."""
    paths = []
    events = {"open", "os.scandir", "os.listdir"}
    sys.addaudithook(lambda event, arguments: event in events and paths.append(str(arguments[0])))
    yield paths
    events.clear()


@pytest.mark.parametrize(
    "statement",
    [
        "from library import make",
        "from ..outside.library import make",
        "from linked_file import make",
        "from linked_folder.library import make",
        "import sys; sys.path.append('../outside'); from library import make",
        "import sys; sys.path.append('{outside}'); from library import make",
    ],
)
@needs_links
def test_nothing_outside_the_project_is_read(statement, touched, tmp_path, monkeypatch):
    project, outside = tmp_path / "project", tmp_path / "outside"
    write(tmp_path, {"library.py": LIBRARY, "outside/library.py": LIBRARY})
    write(project, {"main.py": importing(statement.format(outside=outside))})
    (project / "linked_file.py").symlink_to(outside / "library.py")
    (project / "linked_folder").symlink_to(outside)
    monkeypatch.syspath_prepend(outside)
    found(project / "main.py")  # The analysis imports its own parts, for which Python lists the path.
    touched.clear()
    assert found(project / "main.py") == []
    nearby = {os.path.realpath(path) for path in touched if path.startswith(str(tmp_path))}
    assert str(project) in nearby
    assert [path for path in nearby if not path.startswith(str(project))] == []
