"""The quick fixes that are offered for a finding."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from lsprotocol import types

from ..findings import Finding
from ..fixes.plans import Declined, Safety
from ..rules.not_analysed import NOT_ANALYSED
from .repairs import QuickRepair, silenced
from .session import Session
from .translation import Translator


class Actions:
    def __init__(self, session: Session, translator: Translator, client: types.ClientCapabilities) -> None:
        self._session = session
        self._translator = translator
        edits = client.workspace and client.workspace.workspace_edit
        self._with_versions = bool(edits and edits.document_changes)
        actions = client.text_document and client.text_document.code_action
        self._resolves_later = bool(
            actions and actions.resolve_support and "edit" in actions.resolve_support.properties
        )

    def offered(self, finding: Finding, key: object) -> Iterator[types.CodeAction]:
        """Editors ask at each move of the cursor. Where they can, they get the slow edit later, by its `key`."""
        buffer = self._session.buffer_at(finding.location.path)
        if finding.code == NOT_ANALYSED.code or buffer is None or buffer.is_half_typed:
            return
        kind, diagnostics = types.CodeActionKind.QuickFix, [self._translator.diagnostic(finding)]
        with contextlib.suppress(Declined):
            plan = QuickRepair(finding, self._session.settings, self._session.texts()).plan()
            is_safe = plan.safety is Safety.SAFE
            where = "" if plan.path == buffer.path else f" in {os.path.basename(plan.path)}"
            title = f"Fix {finding.code}{where}{'' if is_safe else ' (unsafe)'}: {plan.summary}"
            edit = None if self._resolves_later else self.rewrite(finding)
            yield types.CodeAction(title, kind, diagnostics, is_preferred=is_safe, edit=edit, data=key)
        edit = self._translator.workspace_edit({buffer.path: silenced(buffer.text, finding)}, self._with_versions)
        yield types.CodeAction(f"Add # noqa: {finding.code}", kind, diagnostics, edit=edit)

    def rewrite(self, finding: Finding) -> types.WorkspaceEdit:
        """Raises Declined."""
        texts = QuickRepair(finding, self._session.settings, self._session.texts()).rewritten()
        for path in texts:
            if (buffer := self._session.buffer_at(path)) and buffer.is_half_typed:
                raise Declined(f"{os.path.basename(path)} has a syntax error")
        return self._translator.workspace_edit(texts, self._with_versions)
