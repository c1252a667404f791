"""Input past a limit is refused under a cap on memory and on processor time."""

import resource
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from support import jsonl, picture, run

from glyphgate import limits


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def many_pixels():
    picture("a").save("a.png")
    content = bytearray(Path("a.png").read_bytes())
    content[16:24] = struct.pack(">II", 100_000, 100_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    Path("a.png").write_bytes(content)


def huge_file():
    with Path("m.jsonl").open("wb") as stream:
        stream.truncate(2**33)


PAST = {
    "pixels": many_pixels,
    "frames": lambda: np.lib.format.open_memmap("a.npy", "w+", np.uint8, (10**6, 4, 8, 3)),
    "characters": lambda: jsonl("m.jsonl", [{"id": "a", "text": "ab " * 10**7}]),
    "samples": lambda: Path("m.jsonl").write_text(
        '{"id": "a", "text": "b"}\n' * 5 * limits.SAMPLES
    ),
    "nested": lambda: Path("m.jsonl").write_text('{"id": "a", "text": ' + "[" * 10**6),
    "nested list": lambda: Path("m.jsonl").write_text("[" * 10**6),
    "MiB": huge_file,
}
# Each phrase has a space, so the temporary folder, which is named after the test, cannot match it.
CAUSES = {
    "pixels": f"{limits.PIXELS:,} pixels",
    "frames": f"{limits.FRAMES:,} frames",
    "characters": f"{limits.TEXT_CHARACTERS} characters",
    "samples": f"{limits.SAMPLES:,} samples",
    "nested": f"limit of {limits.NESTING}",
    "nested list": "not an object",
    "MiB": " MiB",
}


@pytest.mark.parametrize("what", PAST)
def test_past_a_limit(what):
    jsonl("m.jsonl", [{"id": "a", "text": "b"}])
    PAST[what]()
    run("m.jsonl", "--protocol=text-animator", preexec_fn=capped).exits(2, CAUSES[what])
