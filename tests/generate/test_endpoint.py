"""The images endpoint, against a server on loopback."""

import base64
import io
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from support import jsonl, picture, run, scores

KEY = "sk-a-secret-for-this-test"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.asked.append((self.path, self.headers["Authorization"], body))
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        picture(body["prompt"]).save(image := io.BytesIO(), "PNG")
        good = {"data": [{"b64_json": base64.b64encode(image.getvalue()).decode()}]}
        self.send_response(status)
        self.send_header("Retry-After", "7")
        self.end_headers()
        self.wfile.write(json.dumps(good if status == 200 else {"error": f"not {KEY}"}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    jsonl("m.jsonl", [{"id": "a", "text": "garden", "prompt": "garden"}])
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.statuses = [], []
        server.spec = f"openai:http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def waits(monkeypatch):
    waited = []
    clock = type("Clock", (), {"sleep": staticmethod(waited.append), "time": time.time})
    monkeypatch.setattr("urllib3.util.retry.time", clock)
    return waited


def test_retries_honour_retry_after(server, waits):
    server.statuses = [429, 503]
    found = scores("m.jsonl", generator=server.spec, generator_options=["model=m"], size="320x96")
    assert (found["a"].word_acc, waits) == (100, [7, 7])
    path, authorization, body = server.asked[-1]
    assert (path, authorization) == ("/v1/images/generations", f"Bearer {KEY}")
    assert (body["model"], body["size"]) == ("m", "320x96")


@pytest.mark.usefixtures("waits")
def test_retries_are_bounded(server):
    server.statuses = [500] * 20
    assert "answered 500" in scores("m.jsonl", generator=server.spec)["a"].error
    assert len(server.asked) == 5


@pytest.mark.parametrize(("status", "code"), [(200, 0), (400, 2), (401, 2)])
def test_the_key_is_written_nowhere(server, status, code):
    server.statuses = [status]
    assert KEY not in run("m.jsonl", f"--generator={server.spec}").exits(code).text
    assert not [p for p in Path().rglob("*") if p.is_file() and KEY.encode() in p.read_bytes()]
