"""Decide which detected text belongs to which requested line. It never changes a reading."""

from collections.abc import Callable, Sequence

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from glyphgate.metrics.characters import unspaced
from glyphgate.read.lines import Polygon, TextLine

_SPAN = 8  # detections that one line may run over
_NEAR = 1.5  # line heights


def assign(
    found: Sequence[TextLine], targets: Sequence[str], fold: Callable[[str], str]
) -> list[TextLine]:
    """One to one, closest pair first. `found` is in reading order; a line may span neighbours."""
    spans = [(start, end) for start in range(len(found)) for end in _ends(found, start)]
    texts = [_joined(found[start:end]) for start, end in spans]
    closeness = process.cdist(
        targets, list(map(fold, texts)), scorer=Levenshtein.normalized_similarity
    )
    # Ties go to the shortest span, so that a line takes no more than it needs, then to the largest.
    ranks = [(end - start, -_height(found[start])) for start, end in spans]
    preferred = np.array(sorted(range(len(spans)), key=ranks.__getitem__), int)
    chosen: dict[int, TextLine] = {}
    taken: set[int] = set()
    for place in np.argsort(-closeness[:, preferred], axis=None, kind="stable").tolist():
        line, span = place // len(spans), preferred[place % len(spans)]
        start, end = spans[span]
        if line not in chosen and taken.isdisjoint(range(start, end)):
            chosen[line] = TextLine(texts[span], _outline(found[start:end]))
            taken.update(range(start, end))
            if len(chosen) == len(targets) or len(taken) == len(found):
                break
    return [chosen.get(line, TextLine("")) for line in range(len(targets))]


def _ends(found: Sequence[TextLine], start: int) -> range:
    end = start + 1
    while end < min(len(found), start + _SPAN) and _near(found[end - 1], found[end]):
        end += 1
    return range(start + 1, end + 1)


def _near(a: TextLine, b: TextLine) -> bool:
    if not a.polygon or not b.polygon:  # text that was read elsewhere
        return True
    (a0, a1), (b0, b1) = _bounds(a.polygon), _bounds(b.polygon)
    gap = max(a0[0] - b1[0], b0[0] - a1[0], a0[1] - b1[1], b0[1] - a1[1])
    return gap <= _NEAR * min(_height(a), _height(b))


def _height(found: TextLine) -> float:
    if not found.polygon:
        return 0
    a, b, _, d = (complex(*corner) for corner in found.polygon)
    return min(abs(b - a), abs(d - a))


def _joined(parts: Sequence[TextLine]) -> str:
    text = parts[0].text
    for part in parts[1:]:
        text += part.text if unspaced(text[-1:] + part.text[:1]) else f" {part.text}"
    return text


def _outline(parts: Sequence[TextLine]) -> Polygon | None:
    if len(parts) == 1 or not parts[0].polygon:
        return parts[0].polygon
    (x0, y0), (x1, y1) = _bounds(tuple(at for part in parts for at in part.polygon or ()))
    return (x0, y0), (x1, y0), (x1, y1), (x0, y1)


def _bounds(polygon: Polygon) -> tuple[tuple[float, float], tuple[float, float]]:
    xs, ys = zip(*polygon, strict=True)
    return (min(xs), min(ys)), (max(xs), max(ys))
