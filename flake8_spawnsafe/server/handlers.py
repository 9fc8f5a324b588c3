"""The protocol's messages. All run in one thread, as the analysis needs, and checks take turns with them."""

from __future__ import annotations

import asyncio
import os
import sys
from functools import partial

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from .. import __version__
from ..checking.documents import is_notebook
from ..findings import Finding
from ..fixes.plans import Declined
from ..rules import RULES
from ..rules.manual import page
from ..settings import Settings
from .actions import Actions
from .session import Session
from .translation import Translator

# Before the check of an edited file, and before that of each other one. Keys pressed meanwhile put it off.
_PAUSE_SECONDS = 0.05
_LONG_PAUSE_SECONDS = 0.3
_WATCHED = "**/*.{py,toml,cfg,yaml,yml,json}"
_LAST_COLUMN = 2**31 - 1


def serve(settings: Settings) -> None:
    """On the standard streams, until the editor ends it."""
    # pygls would misplace a partial change after a form feed.
    server = LanguageServer("spawnsafe", __version__, text_document_sync_kind=types.TextDocumentSyncKind.Full)
    handlers = _Handlers(server, Session(settings))
    quick_fixes = types.CodeActionOptions([types.CodeActionKind.QuickFix], resolve_provider=True)
    for method, handler, options in (
        (types.INITIALIZED, handlers.initialized, None),
        (types.TEXT_DOCUMENT_DID_OPEN, handlers.opened, None),
        (types.TEXT_DOCUMENT_DID_CHANGE, handlers.changed, None),
        (types.TEXT_DOCUMENT_DID_SAVE, handlers.saved, None),
        (types.TEXT_DOCUMENT_DID_CLOSE, handlers.closed, None),
        (types.WORKSPACE_DID_CHANGE_WATCHED_FILES, handlers.changed_on_disk, None),
        (types.TEXT_DOCUMENT_HOVER, handlers.hover, None),
        (types.TEXT_DOCUMENT_CODE_ACTION, handlers.actions, quick_fixes),
        (types.CODE_ACTION_RESOLVE, handlers.resolve, None),
    ):
        server.feature(method, options)(partial(handler))  # pygls sets attributes, which a bound method cannot have.
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:  # pygls closes the stream that it is given.
        server.start_io(stdout=output)


class _Handlers:
    def __init__(self, server: LanguageServer, session: Session) -> None:
        self._server = server
        self._session = session
        self._timer: asyncio.TimerHandle | None = None
        self._warned: set[str] = set()

    def initialized(self, _params: types.InitializedParams) -> None:
        workspace = self._server.client_capabilities.workspace
        if workspace and workspace.did_change_watched_files and workspace.did_change_watched_files.dynamic_registration:
            options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher(_WATCHED)])
            watch = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            self._server.client_register_capability(types.RegistrationParams([watch]))

    def opened(self, params: types.DidOpenTextDocumentParams) -> None:
        document = params.text_document
        if (path := to_fs_path(document.uri)) and not is_notebook(path):
            self._session.open(document.uri, path, document.text, document.version)
            self._check_all()

    def changed(self, params: types.DidChangeTextDocumentParams) -> None:
        uri = params.text_document.uri
        if uri in self._session.buffers:
            text = self._server.workspace.get_text_document(uri).source
            self._session.change(uri, text, params.text_document.version)
            self._check_all()

    def saved(self, _params: types.DidSaveTextDocumentParams) -> None:
        self._check_all()

    def closed(self, params: types.DidCloseTextDocumentParams) -> None:
        self._session.close(params.text_document.uri)
        self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(params.text_document.uri, []))
        self._check_all()

    def changed_on_disk(self, params: types.DidChangeWatchedFilesParams) -> None:
        for change in params.changes:
            self._session.note_change(os.path.basename(to_fs_path(change.uri) or ""))
        self._check_all()

    def hover(self, params: types.HoverParams) -> types.Hover | None:
        here = types.Range(params.position, params.position)
        codes = dict.fromkeys(finding.code for finding in self._findings_at(params.text_document.uri, here))
        pages = "\n---\n\n".join(page(RULES[code]) for code in codes)
        return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, pages)) if pages else None

    def actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        if params.context.only and types.CodeActionKind.QuickFix not in params.context.only:
            return []
        uri, span, actions = params.text_document.uri, params.range, self._actions()
        whole_lines = types.Range(types.Position(span.start.line, 0), types.Position(span.end.line, _LAST_COLUMN))
        findings = self._findings_at(uri, whole_lines)
        return [action for finding in findings for action in actions.offered(finding, [uri, _key(finding)])]

    def resolve(self, action: types.CodeAction) -> types.CodeAction:
        if action.edit is None and action.data:
            uri, key = action.data
            try:
                if finding := next((finding for finding in self._findings(uri) if _key(finding) == key), None):
                    action.edit = self._actions().rewrite(finding)
                else:
                    raise Declined("the file has changed")
            except Declined as reason:
                self._warn(f"not fixed: {reason}")
        return action

    def _check_all(self) -> None:
        """The file that was edited comes first. One whose imports are as they were is not analysed again."""
        self._check_after(_PAUSE_SECONDS, list(self._session.buffers))

    def _check_after(self, seconds: float, uris: list[str]) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, self._check_last, uris) if uris else None

    def _check_last(self, uris: list[str]) -> None:
        *others, uri = uris
        try:
            diagnostics = list(map(self._translator().diagnostic, self._findings(uri)))
            version = self._session.buffers[uri].version
            self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics, version))
            for warning in self._session.warnings.keys() - self._warned:
                self._warned.add(warning)
                self._warn(warning)
        finally:
            self._check_after(_LONG_PAUSE_SECONDS if len(uris) == len(self._session.buffers) else 0, others)

    def _findings(self, uri: str) -> list[Finding]:
        buffer = self._session.buffers.get(uri)
        return self._session.findings(buffer) if buffer else []

    def _findings_at(self, uri: str, span: types.Range) -> list[Finding]:
        translator = self._translator()
        ranges = {finding: translator.range(finding.location) for finding in self._findings(uri)}
        return [finding for finding, found in ranges.items() if found.start <= span.end and span.start <= found.end]

    def _translator(self) -> Translator:
        return Translator(self._session, self._server.workspace.position_codec)

    def _actions(self) -> Actions:
        return Actions(self._session, self._translator(), self._server.client_capabilities)

    def _warn(self, message: str) -> None:
        self._server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, f"spawnsafe: {message}"))


def _key(finding: Finding) -> str:
    return f"{finding.code} {finding.location} {finding.cause}"
