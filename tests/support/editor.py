"""A small editor, which drives a real language server over its protocol."""

import itertools
import json
import queue
import re
import subprocess
import threading
from pathlib import Path


class Editor:
    def __init__(self, command, root, capabilities=None):
        self.root = Path(root).resolve()
        self.process = subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.texts = {}
        self.messages = []
        """What the server has sent, oldest first."""
        self._numbers = itertools.count(1)
        self._versions = {}
        self._received = queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()
        start = {"processId": None, "rootUri": self.root.as_uri(), "capabilities": capabilities or {}}
        self.request("initialize", start)
        self.notify("initialized", {})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def uri(self, name):
        return (self.root / name).as_uri()

    def notify(self, method, parameters, **more):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": parameters, **more}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def request(self, method, parameters):
        number = next(self._numbers)
        self.notify(method, parameters, id=number)
        answer = self.receive(lambda message: message.get("id") == number and "method" not in message)
        assert "error" not in answer, answer
        return answer["result"]

    def receive(self, is_awaited):
        while message := self._received.get(timeout=120):
            self.messages.append(message)
            if is_awaited(message):
                return message
        raise EOFError("the server has ended")

    def diagnostics(self, name, until=lambda _: True):
        """The next that are published for the file's present version."""

        def is_awaited(message):
            published = message["params"] if message.get("method") == "textDocument/publishDiagnostics" else {}
            is_current = published.get("version") in (None, self._versions[name])
            return published.get("uri") == self.uri(name) and is_current and until(published["diagnostics"])

        return self.receive(is_awaited)["params"]["diagnostics"]

    def type(self, name, text=None):
        """Open the file, or change it if it is open. Gives its diagnostics."""
        is_open = name in self.texts
        self.texts[name] = (self.root / name).read_bytes().decode() if text is None else text
        self._versions[name] = next(self._numbers)
        document, content = {"uri": self.uri(name), "version": self._versions[name]}, {"text": self.texts[name]}
        if is_open:
            self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [content]})
        else:
            self.notify("textDocument/didOpen", {"textDocument": {**document, **content, "languageId": "python"}})
        return self.diagnostics(name)

    def actions(self, name, diagnostic):
        asked = {"textDocument": {"uri": self.uri(name)}, "range": diagnostic["range"]}
        return self.request("textDocument/codeAction", {**asked, "context": {"diagnostics": [diagnostic]}})

    def edited(self, name, edits):
        """The file's text after these edits, whose columns count UTF-16 units."""
        text = self.texts[name] if name in self.texts else (self.root / name).read_bytes().decode()
        lines = [line.encode("utf-16-le") for line in re.split(r"(?<=\n)", text)]
        units = b"".join(lines)
        for edit in reversed(edits):
            start, end = (
                sum(map(len, lines[: place["line"]])) + 2 * place["character"]
                for place in (edit["range"]["start"], edit["range"]["end"])
            )
            units = units[:start] + edit["newText"].encode("utf-16-le") + units[end:]
        return units.decode("utf-16-le")

    def _listen(self):
        length = 0
        while header := self.process.stdout.readline():
            if header.lower().startswith(b"content-length:"):
                length = int(header.partition(b":")[2])
            elif not header.strip():
                self._received.put(json.loads(self.process.stdout.read(length)))
        self._received.put(None)
