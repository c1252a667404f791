"""Decide which detected text belongs to which requested line. It never changes a reading."""

from collections.abc import Callable, Sequence

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from glyphgate.metrics.characters import unspaced
from glyphgate.read.lines import Polygon, TextLine

_MAX_SPAN = 8  # the most detections that can be joined into one requested line
_MAX_GAP = 1.5  # between two detections that are joined, in line heights


def assign(
    detections: Sequence[TextLine], targets: Sequence[str], fold: Callable[[str], str]
) -> list[TextLine]:
    """Return the text that was read for each target, or an empty line if none is left for it.

    `detections` are in reading order. A target may get a span of neighbouring detections, but no
    detection is used twice. The most similar pairs of target and span are assigned first. `fold`
    normalises the detected text before it is compared.
    """
    spans = [
        (start, end) for start in range(len(detections)) for end in _span_ends(detections, start)
    ]
    texts = [_joined(detections[start:end]) for start, end in spans]
    similarity = process.cdist(
        targets, list(map(fold, texts)), scorer=Levenshtein.normalized_similarity
    )
    # In a tie the shortest span wins, so that a line takes no more than it needs. If the spans are
    # equally long, the taller text wins.
    ranks = [(end - start, -_height(detections[start])) for start, end in spans]
    preferred = np.array(sorted(range(len(spans)), key=ranks.__getitem__), int)
    chosen: dict[int, TextLine] = {}
    taken: set[int] = set()
    for flat_index in np.argsort(-similarity[:, preferred], axis=None, kind="stable").tolist():
        line, column = divmod(flat_index, len(spans))
        span = preferred[column]
        start, end = spans[span]
        if line not in chosen and taken.isdisjoint(range(start, end)):
            chosen[line] = TextLine(texts[span], _outline(detections[start:end]))
            taken.update(range(start, end))
            if len(chosen) == len(targets) or len(taken) == len(detections):
                break
    return [chosen.get(line, TextLine("")) for line in range(len(targets))]


def _span_ends(detections: Sequence[TextLine], start: int) -> range:
    """Return every index at which a span that begins at `start` may end (exclusive)."""
    end = start + 1
    last_end = min(len(detections), start + _MAX_SPAN)
    while end < last_end and _near(detections[end - 1], detections[end]):
        end += 1
    return range(start + 1, end + 1)


def _near(a: TextLine, b: TextLine) -> bool:
    if not a.polygon or not b.polygon:  # text that was read elsewhere has no position
        return True
    (a_left, a_top), (a_right, a_bottom) = _bounds(a.polygon)
    (b_left, b_top), (b_right, b_bottom) = _bounds(b.polygon)
    gap = max(a_left - b_right, b_left - a_right, a_top - b_bottom, b_top - a_bottom)
    return gap <= _MAX_GAP * min(_height(a), _height(b))


def _height(line: TextLine) -> float:
    """Return the shorter side of a line's box, or 0 if the line has no position."""
    if not line.polygon:
        return 0
    a, b, _, d = (complex(*corner) for corner in line.polygon)
    return min(abs(b - a), abs(d - a))


def _joined(parts: Sequence[TextLine]) -> str:
    text = parts[0].text
    for part in parts[1:]:
        text += part.text if unspaced(text[-1:] + part.text[:1]) else f" {part.text}"
    return text


def _outline(parts: Sequence[TextLine]) -> Polygon | None:
    if len(parts) == 1 or not parts[0].polygon:
        return parts[0].polygon
    (x0, y0), (x1, y1) = _bounds(tuple(corner for part in parts for corner in part.polygon or ()))
    return (x0, y0), (x1, y0), (x1, y1), (x0, y1)


def _bounds(polygon: Polygon) -> tuple[tuple[float, float], tuple[float, float]]:
    xs, ys = zip(*polygon, strict=True)
    return (min(xs), min(ys)), (max(xs), max(ys))
