"""Checking files: each is gated, interpreted, and shown to the rules."""

from __future__ import annotations

import ast
import gc
import os
from collections.abc import Callable, Mapping

from . import limits
from .findings import Analysis, Finding, Gap, Location
from .index.survey import Survey
from .project.imports import Project
from .project.roots import project_root
from .project.sources import Source, SourceCache
from .project.workspaces import workspace_roots
from .settings import Settings, overlay, project_settings

_CACHE = SourceCache()


class Run:
    """Checks that share one view of the disk. Begin a new run whenever files may have changed."""

    def __init__(self, settings: Settings | None = None, unsaved: Mapping[str, str] | None = None) -> None:
        """`unsaved` gives texts, by path, that imports get in place of what is on disk."""
        self._settings = settings or Settings()
        self._unsaved = {os.path.realpath(path): text for path, text in (unsaved or {}).items()}
        self._checked_characters = 0
        self._folders: dict[str, Survey] = {}
        self._surveys: dict[tuple[str, Settings], Survey] = {}

    def settings_for(self, path: str) -> Settings:
        """This run's settings over those of the file's `pyproject.toml`. Raises SettingsError."""
        return self.project_of(path).settings

    def project_of(self, path: str) -> Project:
        """Raises SettingsError."""
        return self._survey(os.path.realpath(path)).project

    def check(self, path: str, text: str, tree: ast.Module | None = None) -> list[Finding]:
        """All findings in `text`, which stands at `path`, in order of position. Raises only SettingsError.

        Selecting codes and a `# noqa` on the reported line are left to the caller.
        """
        return self._apply(_interpret, Source(os.path.realpath(path), text, tree)).findings

    def analyse(self, path: str, text: str, tree: ast.Module | None = None) -> Analysis:
        """As `check`, and also what the analysis could not see."""
        return self._apply(_interpret_with_all_gaps, Source(os.path.realpath(path), text, tree))

    def _apply(self, analyse: Callable[[Survey, Source], Analysis], source: Source) -> Analysis:
        survey = self._survey(source.path)
        is_known = survey.project.share_outline(source)
        # The analysis makes many objects and keeps many trees, so garbage is collected only in a long check.
        thresholds = gc.get_threshold()
        gc.set_threshold(limits.UNCOLLECTED_OBJECTS, 1)
        try:
            return analyse(survey, source)
        except Exception as error:
            if os.environ.get("SPAWNSAFE_RAISE"):
                raise
            from .rules.not_analysed import internal_error

            return Analysis([internal_error(source, survey.project.root, error)], [])
        finally:
            source.forget_tree()
            self._checked_characters += 0 if is_known else len(source.text)
            if self._checked_characters > limits.SURVEYED_CHARACTERS:
                # What was worked out about the checked files themselves is of no more use, and can be redone.
                self._folders, self._surveys, self._checked_characters = {}, {}, 0
            _CACHE.trim()
            gc.set_threshold(*thresholds)

    def _survey(self, path: str) -> Survey:
        folder = os.path.dirname(path)
        if folder not in self._folders:
            settings = overlay(self._settings, project_settings(folder))
            if members := workspace_roots(folder):
                settings = settings._replace(source_roots=(*(settings.source_roots or ()), *members))
            key = project_root(folder), settings
            if key not in self._surveys:
                self._surveys[key] = Survey.of(Project(*key, _CACHE, self._unsaved))
            self._folders[folder] = self._surveys[key]
        return self._folders[folder]


def _interpret_with_all_gaps(survey: Survey, source: Source) -> Analysis:
    from .index.missing_imports import missing_imports
    from .index.picked_functions import picked_functions

    findings, gaps = _interpret(survey, source)
    if len(source.text) <= limits.FILE_CHARACTERS:
        gaps = sorted([*gaps, *missing_imports(survey.project, source), *picked_functions(survey, source)])
    return Analysis(findings, gaps)


def _interpret(survey: Survey, source: Source) -> Analysis:
    project = survey.project
    if len(source.text) > limits.FILE_CHARACTERS:
        from .rules.not_analysed import past_limit

        return Analysis([past_limit(source, project.root, f"the limit of {limits.FILE_CHARACTERS:,} characters")], [])
    if (files := survey.graph.horizon(source)) is None:
        return _explore(survey, source)
    findings, gaps = _explore(survey._replace(gate=survey.gate.within(files)), source)
    reason = (
        f"the search for workers hit the limit of {limits.GATED_CHARACTERS:,} characters of imported code, "
        f"and ended {files} file{'s' * (files > 1)} away"
    )
    return Analysis(findings, [Gap(Location(source.path, 1, 1, 1, 1), "limit", reason), *gaps])


def _explore(survey: Survey, source: Source) -> Analysis:
    project = survey.project
    if not survey.gate.of_file(source) & survey.gate.wanted_in(source):
        return Analysis([], [])
    # Most files stop at the gate, and an editor's cold process should not pay for importing the rest.
    from .flow.driver.exploration import explore
    from .project.versions import supported_versions
    from .rules.visit import analysis_from

    pythons = supported_versions(source.path, source.text, project.settings)
    return analysis_from(explore(survey, source, pythons), project)
