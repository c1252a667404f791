"""Bring what an earlier release stored to today's format. No other module knows an old format.

Files are upgraded in memory as they are opened, and are never rewritten. The damaged parts of a
file are passed through unchanged, so that validation can name the damage.

| file | format | what is new in it |
|---|---|---|
| baseline | 2 | `catalog`, and each sample's digest, units and reading |
| baseline | 3 | `reader_version` in the signature, `release`, and digests of the outputs |
| run folder | 2 | `reader_version` in the signature, digests of the outputs, and `words` |

Run folders of format 1 may or may not have a `catalog` and the samples' units.
"""

import json
from collections.abc import Iterable
from typing import Any

from glyphgate.errors import GlyphgateError
from glyphgate.formats.documents import Document
from glyphgate.observe.observed import FrameText
from glyphgate.read.lines import TextLine
from glyphgate.scoring.aligned import align_stored, record_misses, record_words
from glyphgate.scoring.registry import make_protocol
from glyphgate.scoring.score import Score
from glyphgate.scoring.signature import section

BASELINE_FORMAT = 3
RUN_FORMAT = 2

_RETIRED_SUITE_KEYS = ("reading_method",)
_ROW_DEFAULTS: list[Any] = [None, [], None, None, None]  # for the fields after the first four


def baseline(document: Document) -> Document:
    """Upgrade a baseline, apart from its rows."""
    if document["format"] == BASELINE_FORMAT:
        return document
    return _with_definition(document) | {"format": BASELINE_FORMAT}


def baseline_row(row: object) -> object:
    """Pad a row with defaults for the fields that later formats added at its end."""
    if isinstance(row, list) and len(row) >= 4:
        return row + _ROW_DEFAULTS[len(row) - 4 :]
    return row


def report(document: Document) -> Document:
    """Upgrade a run folder's `report.json`."""
    if document["format"] == RUN_FORMAT:
        return document
    upgraded = _with_definition(document) | {"format": RUN_FORMAT}
    if section(section(document, "merge"), "plan"):
        upgraded["merge"] = _shard_metadata(document["merge"])
    return upgraded


def score(stored: Score, line: bytes) -> Score:
    """Upgrade a score that was parsed from a `line` of `samples.jsonl`.

    Its words are aligned anew from its reading. The first release did not store what was missed.
    """
    if "words" in stored.model_fields_set or stored.reading is None:
        return stored
    frames = _frames_of(stored, json.loads(line).get("unread") or ())
    record_words(stored, align_stored(stored.text, frames), is_clip=bool(stored.lines))
    if "units" not in stored.model_fields_set:
        record_misses(
            stored, align_stored(stored.text, [FrameText(0, (TextLine(stored.reading),))])
        )
    return stored


def _frames_of(stored: Score, unread: Iterable[Any]) -> list[FrameText]:
    """Rebuild what was read in each frame, with the lines' places where those were stored."""
    frames: dict[int, list[TextLine]] = {}
    for requested in stored.lines:
        for frame in requested.frames:
            line = TextLine(frame.reading, tuple(frame.polygon or ()) or None)
            if line not in frames.setdefault(frame.frame, []):
                frames[frame.frame].append(line)
    if not frames:
        lines = [TextLine(text, tuple(corners)) for text, corners in stored.detections]
        frames[0] = lines or [TextLine(stored.reading or "")]
    middle = list(frames)[len(frames) // 2]  # only its illegible writing was stored
    illegible = tuple(TextLine("", tuple(map(tuple, corners))) for corners in unread)
    return [
        FrameText(number, tuple(lines), unread=illegible if number == middle else ())
        for number, lines in frames.items()
    ]


def suite_file(keys: Document) -> tuple[Document, list[str]]:
    """Return a suite file's settings, and separately the names of its keys that no longer exist."""
    retired = [key for key in keys if key.replace("-", "_") in _RETIRED_SUITE_KEYS]
    return {key: value for key, value in keys.items() if key not in retired}, retired


def _shard_metadata(stored: Document) -> Document:
    plan = _with_definition(stored["plan"])
    if not plan.pop("in_order", False):
        plan["listed"] = None
    else:
        plan.setdefault("listed", {})
    not_gates = ("protocol", "clip_text", "clip_truncation")
    gates = {k: v for k, v in section(stored, "settings").items() if k not in not_gates}
    return stored | {"plan": plan, "settings": gates}


def _with_definition(document: Document) -> Document:
    """Upgrade the signature and the descriptions of metrics."""
    signature = section(document, "signature")
    if not signature:
        return dict(document)
    signature = signature | {"version": signature.get("version", "1")}
    if "method" in section(signature, "text"):
        signature["text"] = _with_reader_version(section(signature, "text"))
    upgraded = document | {"signature": signature}
    if not document.get("catalog"):
        upgraded |= _first_catalog(str(signature.get("protocol")))
    return upgraded


def _first_catalog(protocol_name: str) -> Document:
    """Describe the metrics of the first release, which stored no catalog. All had version 1."""
    try:
        protocol = make_protocol(protocol_name, {})
    except GlyphgateError:
        return {}
    catalog = {
        name: metric.model_copy(update={"version": 1}) for name, metric in protocol.catalog.items()
    }
    return {"primary": protocol.primary, "catalog": catalog}


def _with_reader_version(text: Document) -> Document:
    """Replace `method`, which release 0.1 set to 1 or 2 for all readers, by `reader_version`."""
    upgraded = dict(text)
    engine = upgraded.get("engine")
    method = upgraded.pop("method")
    if engine == "rapidocr":
        upgraded.pop("pipeline", None)  # it repeated the method
    if engine in ("rapidocr", "paddleocr", "easyocr"):
        version = method
    elif engine == "tesseract":
        # Release 0.1 joined Tesseract's words with spaces even in Khmer and Myanmar script.
        spaced = {"khm", "mya"} & set(str(text.get("language")).split("+"))
        version = "0" if spaced else "1"
    elif engine in ("transformers", "openai"):
        version = "1"
    else:  # method 1 put the lines of a plug-in's reader in a different order
        version = "0" if method == "1" else "1"
    return upgraded | {"reader_version": version}
