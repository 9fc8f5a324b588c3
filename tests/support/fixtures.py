"""The programs under fixtures/, as fixtures/README.md describes them."""

import re
import tomllib
from pathlib import Path
from typing import NamedTuple

FIXTURES = Path(__file__).parents[2] / "fixtures"
ROLES = ("broken", "fixed", "safe")

_MARK = re.compile(rb"# expect: (SPN\d{3}(?:, SPN\d{3})*)")


class Program(NamedTuple):
    """A `broken`, `fixed` or `safe` folder. The other fields are the keys of the `fixture.toml` beside it."""

    folder: Path
    static_only: str = ""
    needs: tuple[str, ...] = ()
    forces_spawn: bool = False
    start_method: str = "spawn"

    def __str__(self):
        return self.folder.relative_to(FIXTURES).as_posix()

    @property
    def code(self):
        return self.folder.parent.parent.name

    @property
    def role(self):
        return self.folder.name


def load(folder):
    settings = folder.parent / "fixture.toml"
    keys = tomllib.loads(settings.read_text(encoding="utf-8")) if settings.exists() else {}
    return Program(folder, **{key.replace("-", "_"): value for key, value in keys.items()})


def expected_findings(folder):
    """The sorted (path, line, code) of each `# expect:` mark."""
    return sorted(
        (path.relative_to(folder).as_posix(), number, code)
        for path in folder.rglob("*.py")
        for number, line in enumerate(path.read_bytes().splitlines(), 1)
        if (mark := _MARK.search(line))
        for code in mark[1].decode().split(", ")
    )


PROGRAMS = [load(folder) for folder in sorted(FIXTURES.glob("SPN*/*/*")) if folder.is_dir()]
# Less those whose guesses are made only about a call that was skipped.
UNGUESSED_PROGRAMS = [
    program
    for program in PROGRAMS
    if program.folder.parent.name not in ("result-annotated-as-text", "parameter-with-numeric-default")
]
