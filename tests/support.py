"""Inputs for the tests, and the two ways in which they run a suite."""

import json
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import pytest
import warm
from PIL import Image, ImageDraw, ImageFont

from glyphgate.devices import Worker
from glyphgate.run.ledger import Ledger
from glyphgate.run.resources import Resources
from glyphgate.run.run import Run
from glyphgate.suite.layers import layer
from glyphgate.suite.load import load_suite
from glyphgate.suite.spec import SuiteSpec

ROOT = Path(__file__).parent.parent
GLYPHGATE = [sys.executable, "-m", "glyphgate"]
WORDS = ["harbour", "garden", "market", "window", "bridge", "meadow", "lantern", "orchard"]


def picture(text, size=(320, 96), ink="black", background="white", mode="RGB", font=40):
    image = Image.new(mode, size, background)
    middle = size[0] // 2, size[1] // 2
    ImageDraw.Draw(image).text(middle, text, ink, ImageFont.load_default(font), "mm")
    return image


def jsonl(path, rows):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def signs(words=WORDS[:3], folder="."):
    """A manifest, and a picture of each word."""
    manifest = jsonl(Path(folder, "signs.jsonl"), ({"id": word, "text": word} for word in words))
    for word in words:
        picture(word).save(Path(folder, f"{word}.png"))
    return manifest


def readings(number=10, wrong=(), path="read.jsonl"):
    """A file that is both manifest and readings. The samples in `wrong` lose half their words."""
    return jsonl(
        path,
        (
            {
                "id": f"s{n}",
                "subset": "odd" if n % 2 else "even",
                "text": "north harbour south garden",
                "reading": "north harbour" if n in wrong else "north harbour south garden",
            }
            for n in range(number)
        ),
    )


def video(path, frames, codec="libx264", pixels="yuv420p", times=None, **options):
    """`options` are the file's `tags`, how it is to be shown, and the container's own."""
    rotation, mirrored = options.pop("rotation", 0), options.pop("mirrored", False)
    tags, aspect = options.pop("tags", {}), options.pop("aspect", None)
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, 10)
        stream.height, stream.width = np.shape(frames[0])[:2]
        stream.pix_fmt = pixels
        container.metadata.update(tags)
        if aspect:
            stream.codec_context.sample_aspect_ratio = Fraction(aspect)
        if rotation or mirrored:
            if not hasattr(stream, "set_display_rotation"):
                pytest.skip("this release of av reads a rotation, but cannot write one")
            stream.set_display_rotation(rotation, hflip=mirrored)
        for number, each in enumerate(frames):
            colours = "rgba" if np.shape(each)[2] == 4 else "rgb24"
            frame = av.VideoFrame.from_ndarray(np.asarray(each), colours)
            frame.pts, frame.time_base = times[number] if times else number, Fraction(1, 10)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return Path(path)


def suite(source, **settings):
    here = Path.cwd()
    return load_suite(SuiteSpec.of(str(source), here, layer(settings, here, "the test")))


def open_run(source, **settings):
    """A run in this process, without pytest around it."""
    loaded = suite(source, **{"metrics": "text", **settings})
    return Run(loaded, Ledger(), Resources(Worker(0, 2)), Path.cwd() / "out")


def scores(source, **settings):
    run = open_run(source, **settings)
    try:
        return {sample.id: run.score(sample) for sample in run.suite.samples}
    finally:
        run.close()


def assert_says(text, *phrases):
    """Check that one line of `text` has all the phrases, so that they come from one message."""
    lines = text.splitlines()
    assert any(all(phrase in line for phrase in phrases) for line in lines), (phrases, text)


@dataclass
class Done:
    code: int
    text: str

    def exits(self, code, *phrases):
        """Check the exit code, and that each phrase was printed somewhere."""
        assert self.code == code, self.text
        assert "Traceback" not in self.text
        for phrase in phrases:
            assert phrase in self.text, (phrase, self.text)
        return self

    def says(self, *phrases):
        """Check that one printed line has all the phrases."""
        assert_says(self.text, *phrases)
        return self

    @property
    def last(self):
        return self.text.splitlines()[-1]


def command(*words, **popen):
    """The real command, in a process of its own."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run([*GLYPHGATE, *map(str, words)], text=True, timeout=600, **pipes, **popen)
    return Done(done.returncode, done.stdout)


def glyphgate(*words, **popen):
    return command(*words, **popen) if popen else Done(*warm.call("glyphgate", words))


def run(source, *options, out="out", **popen):
    return glyphgate("run", source, "--metrics=text", f"--out={out}", *options, **popen)


def run_readings(*options, path="read.jsonl", **more):
    return run(path, f"--readings={path}", *options, **more)


def report(out="out"):
    return json.loads(Path(out, "report.json").read_text())


def rows(out="out"):
    lines = Path(out, "samples.jsonl").read_text().split("\n")
    return {row["id"]: row for row in map(json.loads, filter(None, lines))}


def figures(out="out"):
    """All of a report that must not depend on how it was run."""
    found = report(out)
    return {key: found[key] for key in ("signature", "metrics", "intervals", "subsets", "complete")}


@contextmanager
def serving(answer):
    """A server on loopback. `answer` turns a request into a status, headers, and bytes or JSON."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = self.rfile.read(int(self.headers["Content-Length"] or 0))
            is_json = self.headers["Content-Type"] == "application/json"
            body = json.loads(content) if is_json else content
            asked = SimpleNamespace(path=self.path, headers=self.headers, body=body)
            server.asked.append(asked)
            status, headers, content = answer(asked)
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(
                content if isinstance(content, bytes) else json.dumps(content).encode()
            )

        def do_POST(self):
            self.do_GET()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
