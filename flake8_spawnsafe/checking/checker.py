"""One file from its bytes to the findings that users are shown."""

from __future__ import annotations

import json
import os
import sys

from .. import limits
from ..analysis import Run
from ..findings import Analysis, Finding, Location
from ..project import trees
from ..project.roots import project_root
from ..project.versions import supported_versions
from ..rules.not_analysed import NOT_ANALYSED
from .documents import READ_ERRORS, Document, is_notebook
from .selection import wanted

_PORT_IT = "this is Python 2; port the file, or exclude it"


def analyse_file(run: Run, path: str, content: str | bytes | None = None) -> Analysis:
    """The wanted findings and the gaps in the file at a real path, or in `content` in its place.

    A file that cannot be read or parsed gets SPN001. Raises SettingsError.
    """
    settings = run.settings_for(path)
    try:
        document = Document.load(path, content)
    except READ_ERRORS as error:
        return Analysis(wanted([_unreadable(path, error)], "", settings), [])
    analysis = _analyse(run, document)
    findings = wanted(sorted(analysis.findings, key=lambda finding: finding.location), document.text, settings)
    return Analysis(list(map(document.addressed, findings)), list(map(document.addressed_gap, analysis.gaps)))


def _analyse(run: Run, document: Document) -> Analysis:
    tree = None
    if len(document.text) <= limits.FILE_CHARACTERS:  # The analysis reports a longer one.
        try:
            tree = trees.parse(document.text)
        except SyntaxError as error:
            return Analysis([_invalid(run, document, error)], [])
        except (ValueError, RecursionError, MemoryError) as error:
            problem = f"Python cannot parse the file: {str(error) or 'it is nested too deeply'}"
            return Analysis([not_analysed(document.path, problem, NOT_ANALYSED.hint)], [])
    cells = document.notebook.cells if document.notebook else []
    invalid_cells = [_invalid(run, document, cell.error) for cell in cells if cell.error]
    repeated = [cell for cell in invalid_cells if cell.hint == _PORT_IT][1:]  # The first speaks for the notebook.
    findings, gaps = run.analyse(document.path, document.text, tree)
    return Analysis([cell for cell in invalid_cells if cell not in repeated] + findings, gaps)


def _invalid(run: Run, document: Document, error: SyntaxError) -> Finding:
    path, python = document.path, "{}.{}".format(*sys.version_info)
    oldest = supported_versions(path, document.text, run.settings_for(path))[0]
    hint = f"correct it, run spawnsafe with a Python that knows this syntax (this is {python}), or exclude the file"
    if oldest > sys.version_info[:2]:
        needed = "{}.{}".format(*oldest)
        hint = f"run spawnsafe with Python {needed} or newer, as the project requires (this is {python}), or correct it"
    elif error.msg.startswith("multiple exception types"):
        hint = "add parentheses, which Python needs before 3.14; if the file is Python 2, port or exclude it"
    if error.msg.startswith(("Missing parentheses in call to", "leading zeros in decimal integer")):
        hint = _PORT_IT
    return not_analysed(
        path,
        f"this cannot be checked, because of a syntax error: {error.msg}",
        hint,
        error.lineno or 1,
        max(error.offset or 1, 1),
    )


def _unreadable(path: str, error: Exception) -> Finding:
    if os.path.isdir(path):
        return not_analysed(path, "the folder cannot be read", "make it readable, or exclude it")
    if isinstance(error, OSError):
        return not_analysed(path, f"the file cannot be read: {error.strerror}", "make it readable, or exclude it")
    if is_notebook(path):
        # Jupyter converts an older format, but does not open what is not JSON.
        remedy = "repair its JSON" if isinstance(error, json.JSONDecodeError) else "save it again from Jupyter"
        return not_analysed(path, f"the file is not a valid notebook: {error}", f"{remedy}, or exclude it")
    return not_analysed(path, f"the file cannot be decoded: {error}", "save it as UTF-8, or correct its coding line")


def not_analysed(path: str, problem: str, hint: str, line: int = 1, column: int = 1) -> Finding:
    place = Location(path, line, column, line, column + 1)
    root = project_root(os.path.dirname(path))
    return Finding(NOT_ANALYSED.code, place, problem, hint, place, root)
