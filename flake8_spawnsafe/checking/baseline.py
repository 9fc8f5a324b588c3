"""The baseline: a file of the findings that a team has put off, so that only new ones are reported."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..findings import Finding
from ..project.roots import is_repository, is_within, project_root
from ..rules.not_analysed import NOT_ANALYSED
from ..settings import SettingsError
from .landmarks import Landmark, Landmarks

VERSION = 1


class BaselineEntry(NamedTuple):
    """A finding, less all that changes when lines move or a message is reworded."""

    file: str
    code: str
    cause: str
    """The file that holds it."""
    scope: str
    source: str
    latent: bool


class Baseline:
    def __init__(self, path: str, entries: Iterable[BaselineEntry] = ()) -> None:
        self.path = path
        self._root = project_root(os.path.dirname(path))
        self._by_file: dict[str, Counter[BaselineEntry]] = {}
        for entry in entries:
            self._by_file.setdefault(entry.file, Counter())[entry] += 1

    @classmethod
    def read(cls, path: str) -> Baseline:
        """Raises SettingsError."""
        try:
            return cls(path, _entries_in(Path(path).read_bytes()))
        except OSError as error:
            raise SettingsError(f"baseline: {path}: {error.strerror}; --write-baseline makes one") from None
        except (ValueError, RecursionError) as error:
            raise SettingsError(f"baseline: {path} is not usable: {error}; --write-baseline renews it") from None

    def write(self) -> None:
        content = {"version": VERSION, "findings": [entry._asdict() for entry in sorted(self.entries())]}
        Path(self.path).write_text(json.dumps(content, indent=2) + "\n", encoding="ascii", newline="\n")

    def entries(self) -> Counter[BaselineEntry]:
        return Counter({entry: count for entries in self._by_file.values() for entry, count in entries.items()})

    def entries_under(self, paths: Iterable[str]) -> Counter[BaselineEntry]:
        """Those for the files at or below these real paths, also for files that are gone."""
        names = {PurePosixPath(_name(path, self._base(path))) for path in paths}
        files = {file for file in self._by_file if names & {PurePosixPath(file), *PurePosixPath(file).parents}}
        return Counter(entry for entry in self.entries().elements() if entry.file in files)

    def entry_for(self, finding: Finding, landmarks: Landmarks) -> BaselineEntry:
        base = self._base(finding.location.path)
        # Where a file stops being analysed says nothing about it.
        mark = Landmark() if finding.code == NOT_ANALYSED.code else landmarks.at(finding.cause)
        file, cause = _name(finding.location.path, base), _name(finding.cause.path, base)
        return BaselineEntry(file, finding.code, cause, mark.scope, mark.source, finding.latent)

    def match(self, findings: Sequence[Finding], landmarks: Landmarks) -> dict[Finding, BaselineEntry]:
        """The entry of each finding that has one. An entry stands for one finding only."""
        matched: dict[Finding, BaselineEntry] = {}
        used: Counter[BaselineEntry] = Counter()
        for finding in sorted(findings, key=lambda finding: finding.latent):
            entry = self.entry_for(finding, landmarks)
            # A latent finding that becomes proven is news, but not the other way round.
            for candidate in (entry, entry._replace(latent=False)):
                if used[candidate] < self._by_file.get(entry.file, Counter())[candidate]:
                    used[candidate] += 1
                    matched[finding] = candidate
                    break
        return matched

    def _base(self, path: str) -> str:
        """The root of the baseline's project, unless it is kept outside the project that it describes."""
        own = project_root(path if os.path.isdir(path) else os.path.dirname(path))
        is_ours = is_within(path, self._root) and (is_repository(self._root) or not is_repository(own))
        return self._root if is_ours else own


class Baselines:
    """Sorts out new findings, in a check whose files may have different baselines, or none."""

    def __init__(self, unsaved: Mapping[str, str | bytes] | None = None) -> None:
        self.read: dict[str, Baseline] = {}
        self.matched: list[tuple[Baseline, BaselineEntry]] = []
        self._landmarks = Landmarks(unsaved or {})

    def new(self, findings: Sequence[Finding], path: str | None) -> list[Finding]:
        """Those that the baseline at `path` lacks. Raises SettingsError for a bad one, even with no findings."""
        if not path:
            return list(findings)
        if path not in self.read:
            self.read[path] = Baseline.read(path)
        known = self.read[path].match([one for one in findings if not is_internal_error(one)], self._landmarks)
        self.matched += ((self.read[path], entry) for entry in known.values())
        return [finding for finding in findings if finding not in known]


def is_internal_error(finding: Finding) -> bool:
    return finding.code == NOT_ANALYSED.code and "internal error" in finding.problem


def _name(path: str, base: str) -> str:
    """The same on every machine: an installed package's file goes by its place in `site-packages`."""
    if installed := re.search(r"(?:site|dist)-packages[/\\](.*)", path.removeprefix(base)):
        return Path(installed[1]).as_posix()
    return Path(os.path.relpath(path, base) if Path(path).drive == Path(base).drive else path).as_posix()


@lru_cache(maxsize=1)  # flake8 has it read for each file.
def _entries_in(file: bytes) -> list[BaselineEntry]:
    content = json.loads(file)
    if not isinstance(content, dict) or "version" not in content:
        raise ValueError("it has no format version")
    if content["version"] != VERSION:
        raise ValueError(f"its format is {content['version']!r}, and this release reads {VERSION}")
    if not isinstance(content.get("findings"), list):
        raise ValueError("it has no list of findings")
    expected = {**dict.fromkeys(BaselineEntry._fields, str), "latent": bool}
    for number, entry in enumerate(content["findings"], 1):
        if not isinstance(entry, dict) or {key: type(value) for key, value in entry.items()} != expected:
            raise ValueError(f"entry {number} does not have the keys {', '.join(expected)}, with values of their types")
    return [BaselineEntry(**entry) for entry in content["findings"]]
