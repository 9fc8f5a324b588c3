"""The plugin as editors and nbqa run it."""

import queue
import subprocess
import sys
import sysconfig
import threading
from pathlib import Path

import pytest
from pylsp_jsonrpc.streams import JsonRpcStreamReader, JsonRpcStreamWriter

from tests.support.command import DATASET, LAMBDA, SCRIPT, notebook, write

FLAKE8 = [sys.executable, "-m", "flake8", "--isolated", "--select=SPN"]
CELLS = "from multiprocessing import Pool\n", "def square(x):\n    return x * x\n", "Pool().map(square, [1])\n"


def flake8_on_buffer(folder, name, text):
    command = [*FLAKE8, f"--stdin-display-name={name}", "-"]
    return subprocess.run(command, cwd=folder, input=text.encode(), capture_output=True).stdout.decode()


def test_a_buffer_wins_over_the_disk_and_its_imports_are_followed(tmp_path):
    write(tmp_path, {"src/dataset.py": DATASET, "src/train.py": "saved = True\n"})
    [line] = flake8_on_buffer(tmp_path, "src/train.py", SCRIPT).splitlines()
    assert line.startswith("src/train.py:7:")
    assert "src/dataset.py:7" in line
    assert flake8_on_buffer(tmp_path, "src/dataset.py", "mended = True\n") == ""


def test_joined_cells_as_vs_code_sends_them(tmp_path):
    [line] = flake8_on_buffer(tmp_path, tmp_path / "n.ipynb", "".join(CELLS)).splitlines()
    assert "n.ipynb:2:1: SPN204" in line
    assert "guard" not in line


@pytest.mark.running
def test_nbqa(tmp_path):
    write(tmp_path, {"n.ipynb": notebook("%load_ext autoreload", *CELLS)})
    command = [sys.executable, "-m", "nbqa", "flake8", "n.ipynb", "--select=SPN"]
    [line] = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout.splitlines()
    assert line.startswith("n.ipynb:cell_3:1:1: SPN204")
    assert "guard" not in line
    assert "_nbqa_" not in line


class LanguageServer:
    def __init__(self, process):
        self._writer = JsonRpcStreamWriter(process.stdin)
        self._received = queue.Queue()
        threading.Thread(target=JsonRpcStreamReader(process.stdout).listen, args=[self._received.put]).start()

    def send(self, method, parameters, **more):
        self._writer.write({"jsonrpc": "2.0", "method": method, "params": parameters, **more})

    def receive(self, key, value):
        while (message := self._received.get(timeout=60)).get(key) != value:
            pass
        return message

    def diagnostics(self):
        published = self.receive("method", "textDocument/publishDiagnostics")["params"]["diagnostics"]
        return [found for found in published if found["code"].startswith("SPN")]


@pytest.fixture
def server(tmp_path):
    with subprocess.Popen([sys.executable, "-m", "pylsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            server = LanguageServer(process)
            server.send("initialize", {"rootUri": tmp_path.as_uri(), "capabilities": {}}, id=1)
            server.receive("id", 1)
            flake8 = {"enabled": True, "executable": str(Path(sysconfig.get_path("scripts"), "flake8"))}
            server.send("workspace/didChangeConfiguration", {"settings": {"pylsp": {"plugins": {"flake8": flake8}}}})
            yield server
        finally:
            process.kill()


@pytest.mark.running
def test_python_lsp_server_places_the_diagnostics_of_an_unsaved_buffer(server, tmp_path):
    write(tmp_path, {"src/dataset.py": DATASET, "src/train.py": "saved = True\n"})
    uri = (tmp_path / "src/train.py").as_uri()

    server.send("textDocument/didOpen", {"textDocument": {"uri": uri, "version": 1, "text": SCRIPT}})
    [found] = server.diagnostics()
    assert (found["code"], found["range"]["start"]["line"]) == ("SPN301", 6)
    assert "src/dataset.py:7" in found["message"]

    change = {"textDocument": {"uri": uri, "version": 2}, "contentChanges": [{"text": LAMBDA.replace("😀", "e")}]}
    server.send("textDocument/didChange", change)
    [found] = server.diagnostics()
    assert (found["code"], found["range"]["start"]) == ("SPN201", {"line": 4, "character": 35})
