"""One file from its bytes to the findings that users are shown."""

from __future__ import annotations

import ast
import os
import sys
import warnings

from .. import limits
from ..analysis import Run
from ..findings import Finding, Location
from ..project.roots import project_root
from ..rules.not_analysed import NOT_ANALYSED
from .documents import READ_ERRORS, Document, is_notebook
from .selection import wanted


def check_file(run: Run, path: str, content: str | bytes | None = None) -> list[Finding]:
    """The wanted findings in the file at a real path, or in `content` in its place. Raises SettingsError.

    A file that cannot be read or parsed gets SPN001.
    """
    settings = run.settings_for(path)
    try:
        document = Document.load(path, content)
    except READ_ERRORS as error:
        return wanted([_unreadable(path, error)], "", settings)
    findings = sorted(_findings(run, document), key=lambda finding: finding.location)
    return [document.addressed(finding) for finding in wanted(findings, document.text, settings)]


def _findings(run: Run, document: Document) -> list[Finding]:
    tree = None
    if len(document.text) <= limits.FILE_CHARACTERS:  # The analysis reports a longer one.
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(document.text)
        except SyntaxError as error:
            return [_invalid(document.path, error)]
        except (ValueError, RecursionError, MemoryError) as error:
            problem = f"Python cannot parse the file: {str(error) or 'it is nested too deeply'}"
            return [_not_analysed(document.path, problem, NOT_ANALYSED.hint)]
    cells = document.notebook.cells if document.notebook else []
    invalid_cells = [_invalid(document.path, cell.error) for cell in cells if cell.error]
    return invalid_cells + run.check(document.path, document.text, tree)


def _invalid(path: str, error: SyntaxError) -> Finding:
    python = "{}.{}".format(*sys.version_info)
    hint = f"correct it, or run spawnsafe with a Python that knows this syntax (this is {python})"
    return _not_analysed(
        path,
        f"this cannot be checked, because of a syntax error: {error.msg}",
        hint,
        error.lineno or 1,
        max(error.offset or 1, 1),
    )


def _unreadable(path: str, error: Exception) -> Finding:
    if isinstance(error, OSError):
        return _not_analysed(path, f"the file cannot be read: {error.strerror}", "make it readable, or exclude it")
    if is_notebook(path):
        return _not_analysed(
            path, f"the file is not a valid notebook: {error}", "save it again from Jupyter, or exclude it"
        )
    return _not_analysed(path, f"the file cannot be decoded: {error}", "save it as UTF-8, or correct its coding line")


def _not_analysed(path: str, problem: str, hint: str, line: int = 1, column: int = 1) -> Finding:
    place = Location(path, line, column, line, column + 1)
    root = project_root(os.path.dirname(path))
    return Finding(NOT_ANALYSED.code, place, problem, hint, place, root)
