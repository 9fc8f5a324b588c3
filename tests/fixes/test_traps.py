"""Programs that are written to trip a rewrite. Each is either declined or mended, and that is proved by running it.

A table in traps/ has the `code` of main.py, other files by their names, and the reason if it is `declined`.
"""

import importlib.util
import tomllib
from pathlib import Path

import pytest

from tests.support.running import assert_works, run

TRAPS = {
    f"{path.stem}/{name}": trap
    for path in sorted(Path(__file__).with_name("traps").glob("*.toml"))
    for name, trap in tomllib.loads(path.read_text(encoding="utf-8")).items()
}
HEAD = "import os, random, sys\nfrom multiprocessing import Pool, Process\nfrom pathlib import Path\n"
HELPERS = {
    "in_pool": "def in_pool(task):\n    with Pool(1) as pool:\n        return pool.map(task, range(3))\n",
    "in_process": (
        "def in_process(target, *args):\n"
        "    worker = Process(target=target, args=args)\n    worker.start()\n    worker.join()\n"
    ),
}
GUARD = 'if __name__ == "__main__":\n    main()\n'


@pytest.mark.running
@pytest.mark.parametrize("name", TRAPS)
def test_trap(name, project, write, fix):
    trap = TRAPS[name]
    if importlib.util.find_spec(trap.get("needs", "os")) is None:
        pytest.skip(f"needs {trap['needs']}")
    code = trap["code"]
    helpers = "".join(text for helper, text in HELPERS.items() if helper in code)
    has_main = "def main(" in code and "\nmain()" not in code
    files = {"main.py": HEAD + helpers + code + GUARD * has_main} | {key: trap[key] for key in trap if "." in key}
    for file, text in files.items():
        write(text.encode(), file)
    before = run(project, "fork")
    assert before.succeeded, before.stderr
    assert before.stdout

    result = fix("--unsafe-fixes")
    if "declined" in trap:
        assert {file: (project / file).read_text() for file in files} == files, result.out
        assert any(trap["declined"] in line for line in result.out.splitlines() if "not fixed: " in line), result.out
    else:
        assert result.out.endswith(" fixed, 0 left.\n"), result.out
        assert assert_works(project) == before.stdout
