import json
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from typer.testing import CliRunner

from evalharness.cli import app
from tests.llm.support import DOUBLING_FILE, number_in


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Inspect reads a .env file from the working folder, and keeps traces in the user's data."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


@pytest.fixture
def cli():
    return lambda *words: CliRunner().invoke(app, list(map(str, words)))


@pytest.fixture
def task_file(tmp_path):
    path = tmp_path / "doubling.py"
    path.write_text(DOUBLING_FILE)
    return path


class Provider(BaseHTTPRequestHandler):
    """OpenAI's chat completions. `server.fault(number, attempt)` is a status, "hang" or None."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        number = number_in(str(request["messages"][-1]["content"]))
        self.server.attempts[number] += 1
        self.server.keys.add(self.headers["Authorization"])
        with self.server.counting:
            self.server.open += 1
            self.server.most_open = max(self.server.most_open, self.server.open)
        fault = self.server.fault(number, self.server.attempts[number])
        with self.server.counting:
            self.server.open -= 1
        if fault == "hang":
            time.sleep(self.server.hang)
            return
        message = {"role": "assistant", "content": str(2 * number)}
        body = {
            "id": "reply",
            "object": "chat.completion",
            "created": 0,
            "model": request["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12},
        }
        if fault:
            body = {"error": {"message": f"Refused {self.headers['Authorization']}"}}
        content = json.dumps(body).encode()
        self.send_response(fault or 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """Serves the model `openai-api/local/NAME` on loopback."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Provider)
    server.attempts, server.keys, server.fault, server.hang = Counter(), set(), lambda *_: None, 6
    server.counting, server.open, server.most_open = threading.Lock(), 0, 0
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("LOCAL_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
    monkeypatch.setenv("LOCAL_API_KEY", "placeholder")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.shutdown()
    server.server_close()
