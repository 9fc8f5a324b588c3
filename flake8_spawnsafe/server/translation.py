"""Findings and changed texts in the protocol's terms, where columns count the editor's units and not characters."""

from __future__ import annotations

import difflib
from collections.abc import Mapping
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from ..checking.documents import READ_ERRORS
from ..findings import Finding, Location, Step
from ..fixes.saving import Original
from ..rules.not_analysed import NOT_ANALYSED
from .buffers import split_lines
from .session import Session


class Translator:
    def __init__(self, session: Session, codec: PositionCodec) -> None:
        self._session = session
        self._codec = codec
        self._lines: dict[str, list[str]] = {}

    def diagnostic(self, finding: Finding) -> types.Diagnostic:
        is_certain = not finding.latent and finding.code != NOT_ANALYSED.code
        route = list(finding.route)
        if finding.cause not in (finding.location, *(step.location for step in route)):
            route.insert(0, Step(finding.cause, "the cause is here"))
        return types.Diagnostic(
            range=self.range(finding.location),
            message=finding.message,
            severity=types.DiagnosticSeverity.Error if is_certain else types.DiagnosticSeverity.Warning,
            code=finding.code,
            source="spawnsafe",
            related_information=[
                types.DiagnosticRelatedInformation(
                    types.Location(self._uri(step.location.path), self.range(step.location)), step.note
                )
                for step in route
            ],
        )

    def range(self, location: Location) -> types.Range:
        """Of the first line only: that names the call or the definition, whose whole body need not be underlined."""
        buffer = self._session.buffer_at(location.path)
        index = buffer.line_now(location.line - 1) if buffer else location.line - 1
        line = "".join(self._lines_of(location.path)[index : index + 1]).rstrip("\r\n")
        end = location.end_column - 1 if location.end_line == location.line else len(line)
        return types.Range(self._position(index, line[: location.column - 1]), self._position(index, line[:end]))

    def workspace_edit(self, texts: Mapping[str, str], with_versions: bool) -> types.WorkspaceEdit:
        """With versions, the editor refuses an edit of a text that has changed since."""
        if not with_versions:
            return types.WorkspaceEdit({self._uri(path): self._edits(path, text) for path, text in texts.items()})
        changes = []
        for path, text in texts.items():
            buffer = self._session.buffer_at(path)
            document = types.OptionalVersionedTextDocumentIdentifier(
                self._uri(path), buffer.version if buffer else None
            )
            changes.append(types.TextDocumentEdit(document, self._edits(path, text)))
        return types.WorkspaceEdit(document_changes=changes)

    def _edits(self, path: str, text: str) -> list[types.TextEdit]:
        """Only of the lines that change, so that the cursor and breakpoints stay where they are."""
        old, new = self._lines_of(path), split_lines(text)

        def start_of(index: int) -> types.Position:
            return self._position(index, "") if index < len(old) else self._position(len(old) - 1, old[-1])

        return [
            types.TextEdit(types.Range(start_of(start), start_of(stop)), "".join(new[new_start:new_stop]))
            for tag, start, stop, new_start, new_stop in difflib.SequenceMatcher(None, old, new).get_opcodes()
            if tag != "equal"
        ]

    def _position(self, index: int, before: str) -> types.Position:
        return types.Position(index, self._codec.client_num_units(before))

    def _uri(self, path: str) -> str:
        buffer = self._session.buffer_at(path)
        return buffer.uri if buffer else Path(path).as_uri()

    def _lines_of(self, path: str) -> list[str]:
        if path not in self._lines:
            buffer = self._session.buffer_at(path)
            self._lines[path] = split_lines(buffer.text if buffer else _saved_text(path))
        return self._lines[path]


def _saved_text(path: str) -> str:
    """With the file's own line ends."""
    try:
        return Original.read(path).text
    except READ_ERRORS:
        return ""
