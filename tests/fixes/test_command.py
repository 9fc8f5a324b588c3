"""`spawnsafe fix` as users meet it: options, exit status, and what happens to their files."""

import json
import os
import stat
import subprocess
import sys

import pytest

from flake8_spawnsafe.fixes import planner
from flake8_spawnsafe.fixes.hoist.partials import Partial
from flake8_spawnsafe.fixes.repair import Repair
from flake8_spawnsafe.fixes.saving import Original
from tests.support.platforms import HAS_GIT, needs_git, needs_links, needs_modes

BEFORE = """\
from multiprocessing import Process


def main(size):
    # Größe
    Process(target=lambda: print("é")).start()
    Process(target=lambda: print(size)).start()
"""
SAFELY_FIXED = """\
from multiprocessing import Process


def _call_print():
    return print("é")


def main(size):
    # Größe
    Process(target=_call_print).start()
    Process(target=lambda: print(size)).start()
"""
LIBRARY = "def make():\n    return lambda: 1\n"
USER = (
    "from multiprocessing import Process\nfrom library import make\n\ndef main():\n    Process(target=make()).start()\n"
)


def test_unsafe_fixes_are_opt_in(write, fix):
    path = write(BEFORE)
    result = fix()
    assert path.read_bytes() == SAFELY_FIXED.encode()
    assert result.status == 1
    assert "main.py:11:20: SPN201" in result.out
    assert result.out.endswith("  not fixed: the fix is unsafe; --unsafe-fixes applies it\n1 fixed, 1 left.\n")
    assert fix("--unsafe-fixes").status == 0


@pytest.mark.parametrize(
    "save",
    [
        pytest.param(lambda text: text.replace("\n", "\r\n").encode(), id="crlf"),
        pytest.param(lambda text: text.encode("utf-8-sig"), id="bom"),
        pytest.param(lambda text: f"# -*- coding: latin-1 -*-\n{text}".encode("latin-1"), id="latin-1"),
        pytest.param(lambda text: text.replace("    ", "\t").encode(), id="tabs"),
        pytest.param(lambda text: text.replace("    ", "  ").encode(), id="two-spaces"),
        pytest.param(lambda text: text.rstrip().encode(), id="no-final-newline"),
        pytest.param(lambda text: f"\f\n{text}".encode(), id="form-feed"),
    ],
)
def test_the_file_is_saved_as_it_was_and_the_diff_does_the_same(save, write, fix):
    path = write(save(BEFORE))
    result = fix("--diff")
    assert (result.status, path.read_bytes()) == (1, save(BEFORE))
    if HAS_GIT:
        subprocess.run(["git", "apply", "-"], input=result.out.encode(errors="surrogateescape"), check=True)
        assert path.read_bytes() == save(SAFELY_FIXED)

    write(save(BEFORE))
    fix()
    assert path.read_bytes() == save(SAFELY_FIXED)


def test_a_comment_on_the_first_definition_stays_with_it(write, fix):
    library = write("#!/usr/bin/env python\n# Makes one.\n" + LIBRARY, "library.py")
    write(USER)
    fix()
    assert library.read_text().startswith("#!/usr/bin/env python\ndef _make_value():\n    return 1\n\n\n# Makes one.\n")


@needs_modes
def test_the_mode_is_kept_and_no_other_file_is_left(project, write, fix):
    path = write(BEFORE)
    path.chmod(0o751)
    fix()
    assert stat.S_IMODE(path.stat().st_mode) == 0o751
    assert sorted(os.listdir(project)) == [".git", "main.py"]


def test_a_cause_outside_the_given_paths_is_not_written(write, fix):
    library = write(LIBRARY, "library.py")
    write(USER)
    assert "outside the given paths" in fix("main.py").out
    assert library.read_text() == LIBRARY
    assert fix("main.py", "library.py").status == 0
    assert "lambda" not in library.read_text()


@needs_links
def test_a_link_out_of_the_given_folder_is_not_followed(project, write, fix):
    path = write(BEFORE)
    (project / "linked").mkdir()
    (project / "linked" / "main.py").symlink_to(path)
    assert fix("linked").status == 1
    assert path.read_bytes() == BEFORE.encode()


def test_silenced_and_unselected_findings_are_not_fixed(write, fix):
    text = BEFORE.replace("start()", "start()  # noqa: SPN201")
    path = write(text)
    assert fix("--unsafe-fixes").status == 0
    assert path.read_bytes() == text.encode()
    write(BEFORE)
    assert fix("--unsafe-fixes", "--ignore=SPN2").status == 0
    assert path.read_bytes() == BEFORE.encode()


def test_a_file_that_does_not_parse_is_reported_and_the_rest_is_fixed(write, fix):
    broken, path = write("def (:\n", "broken.py"), write(BEFORE)
    result = fix()
    assert "broken.py:1:5: SPN001" in result.out
    assert (broken.read_text(), path.read_bytes()) == ("def (:\n", SAFELY_FIXED.encode())


def test_a_notebook_is_reported_and_left(write, fix):
    cell = {"cell_type": "code", "source": f"{BEFORE}main(1)", "metadata": {}, "outputs": []}
    content = json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}).encode()
    path = write(content, "study.ipynb")
    assert "notebooks are not rewritten" in fix("--unsafe-fixes").out
    assert path.read_bytes() == content


def test_a_file_that_changed_meanwhile_is_left_whole(project, write, fix, monkeypatch):
    path, run = write(BEFORE), Repair.run

    def run_while_the_user_saves(repair, findings):
        run(repair, findings)
        path.write_text("newer = True\n")

    monkeypatch.setattr(Repair, "run", run_while_the_user_saves)
    result = fix()
    assert (result.status, path.read_text()) == (2, "newer = True\n")
    assert "main.py was not written: it changed" in result.err
    assert "0 fixed, 2 left" in result.out
    assert sorted(os.listdir(project)) == [".git", "main.py"]


def test_a_read_only_file_is_reported(write, fix):
    path = write(BEFORE)
    path.chmod(0o444)
    result = fix()
    assert (result.status, path.read_bytes()) == (2, BEFORE.encode())
    assert "main.py was not written" in result.err


def test_a_missing_path_is_an_error(fix):
    assert fix("absent.py").status == 2


def test_marking_findings_does_not_import_libcst():
    code = "import sys, flake8_spawnsafe.fixes, flake8_spawnsafe.cli.fix; sys.exit('libcst' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_untouched_lines_keep_their_own_line_ends(write, fix):
    def mixed(text):
        return text.replace("Process\n", "Process\r\n").replace("(size)).start()\n", "(size)).start()\r\n").encode()

    path = write(mixed(BEFORE))
    fix()
    after = path.read_bytes()
    assert after.replace(b"\r", b"") == SAFELY_FIXED.encode()
    assert set(mixed(BEFORE).splitlines(keepends=True)) - set(after.splitlines(keepends=True)) == {
        '    Process(target=lambda: print("é")).start()\n'.encode()
    }


@pytest.mark.parametrize("name", ["two words.py", "größe.py", *(['a"b\tc.py'] if os.name == "posix" else [])])
@needs_git
def test_the_diff_applies_whatever_the_file_is_called(name, write, fix):
    path = write(BEFORE, name)
    subprocess.run(["git", "apply", "-"], input=fix("--diff").out.encode(), check=True)
    assert path.read_bytes() == SAFELY_FIXED.encode()


def test_an_interrupt_says_which_files_were_written(write, fix, monkeypatch):
    first, second, replace = write(BEFORE, "a.py"), write(BEFORE, "b.py"), Original.replace

    def replace_one(original, text):
        replace(original, text)
        raise KeyboardInterrupt

    monkeypatch.setattr(Original, "replace", replace_one)
    result = fix()
    assert (result.status, first.read_bytes(), second.read_bytes()) == (130, SAFELY_FIXED.encode(), BEFORE.encode())
    assert result.err.endswith("written so far: a.py\n")


def test_a_module_that_only_a_notebook_reaches_is_mended(write, fix):
    library = write(LIBRARY, "library.py")
    cell = {"cell_type": "code", "source": f"{USER}main()", "metadata": {}, "outputs": []}
    write(json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}).encode(), "study.ipynb")
    result = fix()
    assert (result.status, result.out.splitlines()[-1]) == (0, "1 fixed, 0 left.")
    assert "lambda" not in library.read_text()


def test_a_guard_names_what_each_worker_repeats(write, fix):
    write(
        """
        import warnings
        from multiprocessing import Pool
        warnings.simplefilter("error")
        WORDS = open("words.txt").read().split()
        def look_up(index):
            return WORDS[index]
        print(Pool().map(look_up, [0]))
        """
    )
    assert "; each worker repeats `warnings.simplefilter(...)`, `WORDS = ...`\n" in fix("--unsafe-fixes").out


@pytest.mark.parametrize(("value", "is_unknown"), [("elsewhere.connect()", True), ("[1]", False)])
def test_a_bound_value_that_is_unknown_is_named(value, is_unknown, write, fix):
    write(
        f"""
        import elsewhere
        from multiprocessing import Process
        def main():
            client = {value}
            Process(target=lambda: print(client)).start()
        """
    )
    result = fix("--unsafe-fixes")
    assert result.status == 0
    assert ("`client` must now pickle, which could not be checked: try `spawnsafe run`" in result.out) == is_unknown


def test_a_fault_in_one_rewrite_leaves_the_others(write, fix, monkeypatch):
    monkeypatch.delenv("SPAWNSAFE_RAISE")
    monkeypatch.setitem(planner._REWRITES, "SPN303", (lambda _: {}["missing"],))
    path = write(f"{BEFORE}    Process(args=({{}}.keys(),)).start()\n".encode())
    result = fix()
    assert "not fixed: internal error (KeyError('missing'))" in result.out
    assert path.read_bytes().startswith(SAFELY_FIXED.encode())


def test_a_rewrite_that_leaves_a_variable_behind_is_not_kept(write, fix, monkeypatch):
    monkeypatch.setattr(Partial, "of", lambda *_: Partial())
    path = write(BEFORE.encode())
    assert "not fixed: `size` would no longer be defined" in fix("--unsafe-fixes").out
    assert path.read_bytes() == SAFELY_FIXED.encode()
