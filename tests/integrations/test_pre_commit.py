"""Real pre-commit. It builds a wheel and installs it in a bare environment, so these also test the packaging."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.command import DATASET, LAMBDA, SCRIPT, notebook, spawnsafe, write
from tests.support.platforms import needs_git

pytestmark = [pytest.mark.running, needs_git]


def pre_commit(project, *arguments):
    environment = {**os.environ, "PRE_COMMIT_HOME": str(project.parent / "environments")}
    command = [sys.executable, "-m", "pre_commit", *arguments, "--all-files"]
    return subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True)


def test_the_hooks(repository, commit, tmp_path):
    project = tmp_path / "project"
    files = {"dataset.py": DATASET, "train.py": SCRIPT, "n.ipynb": notebook(LAMBDA), "job.py": LAMBDA}
    write(project, {**files, "vendor/job.py": LAMBDA, "pyproject.toml": "[tool.spawnsafe]\nexclude = ['vendor']\n"})
    commit(project)

    done = pre_commit(project, "try-repo", str(repository))

    assert done.returncode == 1, done.stdout
    checked, _, fixed = done.stdout.partition("- hook id: spawnsafe-fix")
    assert "--> dataset.py:7:20" in checked
    assert "--> n.ipynb:cell 1:5:36" in checked
    assert "Found 3 problems (4 files checked)" in checked
    assert "files were modified by this hook" in fixed
    assert [name for name, text in files.items() if (project / name).read_text("utf-8") != text] == ["job.py"]
    assert (project / "vendor/job.py").read_text("utf-8") == LAMBDA


def test_real_commits_are_stopped_for_new_findings_only(repository, commit, tmp_path, monkeypatch):
    def git(*arguments, folder="."):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        done = subprocess.run(
            ["git", *identity, *arguments], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        return done.returncode, done.stdout.decode(errors="replace")

    def commit_change(files):
        write(".", files)
        git("add", ".")
        outcome = git("commit", "--message=change")
        git("reset", "--hard")
        return outcome

    hooks = {"repo": str(repository), "rev": git("rev-parse", "HEAD", folder=repository)[1].strip()}
    config = json.dumps({"repos": [{**hooks, "hooks": [{"id": "spawnsafe-fix"}, {"id": "spawnsafe"}]}]})
    settings = "[tool.spawnsafe]\nproven-only = true\nbaseline = 'known.json'\n"
    files = {"dataset.py": DATASET.replace("lmdb.open(path)", "path"), "train.py": SCRIPT, "job.py": LAMBDA}
    write(tmp_path / "project", {**files, "pyproject.toml": settings, ".pre-commit-config.yaml": config})
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "environments"))
    assert spawnsafe("check", "--write-baseline=known.json").status == 0
    commit(".")
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], check=True, capture_output=True)

    status, output = commit_change({"job.py": f"# A comment.\n{LAMBDA}"})
    assert (status, output.count("Passed")) == (0, 2), output
    status, output = commit_change({"dataset.py": DATASET})
    assert (status, "train.py:7:" in output) == (1, True), output


def test_the_plugin_in_a_flake8_hook_from_a_git_url(repository, commit, tmp_path):
    project = tmp_path / "project"
    hook = {"id": "flake8", "name": "flake8", "entry": "flake8", "language": "python", "types": ["python"]}
    hook["additional_dependencies"] = ["flake8", f"git+{repository.as_uri()}"]
    config = json.dumps({"repos": [{"repo": "local", "hooks": [hook]}]})
    write(project, {"dataset.py": DATASET, "train.py": SCRIPT, ".pre-commit-config.yaml": config})
    commit(project)

    assert "dataset.py:7:20: SPN301" in pre_commit(project, "run").stdout

    [command] = tmp_path.glob("environments/*/py_env-*/*/spawnsafe")
    assert "lmdb.open" in subprocess.check_output([command, "rule", "lmdb"], cwd=project, text=True)
