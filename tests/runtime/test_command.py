"""What may follow `spawnsafe run`, and in which Python it runs."""

import os
import shutil
import subprocess
import sys
import venv

import pytest

from tests.support.command import spawnsafe

SILENT_BUG = """
    import multiprocessing as mp, sys
    SCALE = 1
    def work(x):
        return x * SCALE
    if __name__ == "__main__":
        SCALE = 2
        with mp.Pool(1) as pool:
            print(sys.prefix, pool.map(work, [1]))
"""


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["-m"], "name a script"),
        (["python", "train.py", "-v"], "`spawnsafe run train.py -v`"),
        (["python3.12", "-m", "pytest"], "`spawnsafe run --python python3.12 -m pytest`"),
        (["notes.IPYNB"], "`spawnsafe check notes.IPYNB`"),
        (["no-such-command"], "neither a file nor a command"),
        (["--python", "no-such-python", "train.py"], "neither an interpreter nor the folder of an environment"),
    ],
)
def test_what_cannot_be_run(arguments, advice):
    outcome = spawnsafe("run", *arguments)
    assert outcome.status == 2
    assert advice in outcome.stderr


@pytest.mark.running
def test_console_script(project):
    project.write("def test_it(): import multiprocessing as mp; assert mp.get_start_method() == 'spawn'", "test_it.py")
    (project.folder / "pytest").mkdir()
    outcome = project.run("pytest", "-p", "no:hypothesispytest")
    assert (outcome.status, outcome.stderr) == (0, "")
    assert "1 passed" in outcome.stdout


@pytest.mark.running
def test_environment_without_this_package(project):
    venv.create(project.folder / "other")
    outcome = project.run_main(SILENT_BUG, options=["--compare", "--python", "other"])
    assert (outcome.status, outcome.stdout) == (1, f"{project.folder / 'other'} [1]\n")
    assert "SPN401" in outcome.explanation
    assert "neither a file nor a command" in project.run("--python", "other", "pytest").stderr


@pytest.mark.running
@pytest.mark.parametrize("version", ["3.9", "3.15"])
def test_oldest_and_newest_python(project, version):
    """`.ci/run` puts both on PATH."""
    python = shutil.which(f"python{version}")
    if not python or subprocess.run([python, "--version"], capture_output=True).returncode:
        assert not os.environ.get("SPAWNSAFE_ALL_PYTHONS")
        pytest.skip(f"there is no python{version} on PATH")
    outcome = project.run_main(SILENT_BUG, options=["--compare", "--python", python])
    assert f"read at {project.line('* SCALE')}    set at {project.line('= 2')}" in outcome.explanation
    outcome = project.run_main(SILENT_BUG.replace("map(work", "map(lambda x: x"), options=["--python", python])
    assert "func is a lambda" in outcome.explanation
    outcome = project.run_main(SILENT_BUG.replace("SCALE = 1", "SCALE = None"), options=["--python", python])
    assert "SCALE was set in the parent only" in outcome.explanation


@pytest.mark.skipif(sys.platform != "win32", reason="every other platform has forkserver")
def test_forkserver_on_windows():
    outcome = spawnsafe("run", "--start-method", "forkserver", "train.py")
    assert (outcome.status, "Windows has no forkserver" in outcome.stderr) == (2, True)
