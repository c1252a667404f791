"""Tie what a reader reads in `fixtures/pictures` to its `reader_version`.

If a change makes a test here fail, raise the reader's version, and run the test once with
GLYPHGATE_STORE_READINGS=1. That adds readings for a version that has none, and never replaces any.
"""

import json
import os

import numpy as np
import pytest
from support import ROOT

from glyphgate.outputs.clips import open_clip

PICTURES = ROOT / "fixtures/pictures"
ALL = sorted(path.name for path in PICTURES.glob("*.png"))
FEW = ["menu.png", "tea.png"]


def stored(name, version, installed, found):
    """The readings of a version. `installed` names the weights and programs that it ran with."""
    path = ROOT / f"fixtures/readings/{name}-{version}.json"
    known = json.loads(path.read_text("utf-8")) if path.exists() else {}
    if installed not in known and os.environ.get("GLYPHGATE_STORE_READINGS"):
        known[installed] = found
        entries = (
            f" {json.dumps(key)}: {{\n"
            + ",\n".join(
                f"  {json.dumps(k)}: {json.dumps(v, ensure_ascii=False)}" for k, v in own.items()
            )
            + "\n }"
            for key, own in known.items()
        )
        path.parent.mkdir(exist_ok=True)
        path.write_text("{\n" + ",\n".join(entries) + "\n}\n", "utf-8")
    assert known, f"no readings are stored for version {version} of {name}; see {__file__}"
    if installed not in known:
        pytest.skip(f"the stored readings of {name} were made with other weights or programs")
    return known[installed]


def check_readings(reader, pictures):
    found = {}
    for picture in pictures:
        (frame,) = open_clip(PICTURES / picture).frames("first")
        found[picture] = [
            [line.text, np.rint(line.polygon).astype(int).tolist(), round(line.confidence, 3)]
            for line in reader.read(frame.pixels())
        ]
    signature = dict(reader.signature)
    name, version = signature.pop("engine"), signature.pop("reader_version")
    expected = stored(name, version, " ".join(signature.values()), found)
    advice = f"{name} reads otherwise than its version {version} did; see {__file__}"
    for picture in pictures:
        assert [line[0] for line in found[picture]] == [e[0] for e in expected[picture]], advice
        # CPUs differ in their last bits, which can move an edge by a pixel.
        for (_, corners, sure), (_, before, was) in zip(
            found[picture], expected[picture], strict=True
        ):
            assert np.abs(np.subtract(corners, before)).max() <= 1, advice
            assert sure == pytest.approx(was, abs=0.01), advice
