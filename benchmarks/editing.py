"""The language server's time for an edit, beside plain flake8's for the file, and its memory over many edits."""

from __future__ import annotations

import asyncio
import statistics
import sys
import time
from pathlib import Path

import psutil
from lsprotocol import types
from pygls.lsp.client import LanguageClient

from .measuring import Figure, Usage, flake8

_PLAIN = ("mccabe", "pycodestyle", "pyflakes")
_FLAKE8_ROUNDS = 5
_GROWTH = 1.1


def measure(path: str, edits: int) -> list[Figure]:
    answers, waits = asyncio.run(_edit(Path(path).resolve(), edits))
    plain = statistics.median(flake8(_PLAIN, path).seconds for _ in range(_FLAKE8_ROUNDS))
    cold, *warm = answers
    usual = statistics.median(answer.seconds for answer in warm)
    speed = (
        f"plain flake8 takes {plain:.2f} s, the first answer {cold.seconds:.2f} s, and an edit {usual:.2f} s "
        f"({usual / plain:.0%} of flake8; {statistics.median(waits):.2f} s by the clock)"
    )
    # Caches fill and are emptied in turn, so peaks are compared, and the first quarter is left for filling them.
    quarter = max(edits // 4, 1)
    early, late = (max(answer.megabytes for answer in part) for part in (warm[: 2 * quarter], warm[-quarter:]))
    memory = f"at most {early} MB in the first half of {edits:,} edits, and {late} MB in the last quarter"
    return [Figure(f"{path}, time", speed, usual < plain), Figure(f"{path}, memory", memory, late <= early * _GROWTH)]


async def _edit(file: Path, edits: int) -> tuple[list[Usage], list[float]]:
    """What the server used for opening the file and for each edit, and how long each answer took to come."""
    client = LanguageClient("benchmark", "1")
    published: asyncio.Queue[int | None] = asyncio.Queue()
    client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: published.put_nowait(params.version))
    await client.start_io(sys.executable, "-I", "-m", "flake8_spawnsafe", "server")
    await client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
    [server] = psutil.Process().children()
    uri, text = file.as_uri(), file.read_text(encoding="utf-8")
    answers, waits = [], []
    for version in range(edits + 1):
        used, start = sum(server.cpu_times()[:2]), time.monotonic()
        edited = f"{text}\nedit_{version} = {version}\n"  # New code each time, which no cache has seen.
        if version:
            document = types.VersionedTextDocumentIdentifier(version, uri)
            change = types.TextDocumentContentChangeWholeDocument(edited)
            client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        else:
            opened = types.TextDocumentItem(uri, "python", version, edited)
            client.text_document_did_open(types.DidOpenTextDocumentParams(opened))
        while await asyncio.wait_for(published.get(), 600) != version:
            pass
        waits.append(time.monotonic() - start)
        answers.append(Usage(sum(server.cpu_times()[:2]) - used, server.memory_info().rss // 2**20, []))
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()  # type: ignore[no-untyped-call]
    return answers, waits
