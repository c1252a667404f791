"""Choose the places that get a closer look: around the lines that have changed."""

import numpy as np
from numpy.typing import ArrayLike

from glyphgate.observe.closer_look import Box, Place
from glyphgate.read.geometry import sides
from glyphgate.scoring.source.comparison import Comparison
from glyphgate.scoring.source.pairs import FramePair
from glyphgate.scoring.source.zones import near

_MOST_PLACES = 8


def changed_places(pair: FramePair) -> list[Place]:
    """Return the surroundings of the largest lines that only the source or the output has."""
    comparison = Comparison(pair)
    zones, size = comparison.zones, pair.sizes[0]
    if not (zones and size):
        return []
    before, after = set(pair.source.texts), {line.text for line in comparison.output.lines}
    occupied = comparison.places_at([(0, len(comparison.output.text))])
    changed = [
        (np.array(line.polygon, np.float32), None if number in occupied else line)
        for number, line in enumerate(pair.source.read)
        if line.text not in after
    ]
    for line in pair.output.read:
        if line.text not in before:
            corners = [zones.in_source(complex(*corner)) for corner in line.polygon or ()]
            quad = np.array([(corner.real, corner.imag) for corner in corners], np.float32)
            if not any(_holds(_box(other), quad.mean(axis=0)) for other, _ in changed):
                changed.append((quad, None))
    changed.sort(key=lambda each: -min(sides(each[0])))
    places = []
    for quad, missing in changed[:_MOST_PLACES]:
        margin = near(min(sides(quad)), size)
        left, top, right, bottom = box = _box(np.clip([quad - margin, quad + margin], 0, size))
        ends = zones.in_output(complex(left, top)), zones.in_output(complex(right, bottom))
        in_output = _box([(end.real, end.imag) for end in ends])
        if all(x0 < x1 and y0 < y1 for x0, y0, x1, y1 in (box, in_output)):
            places.append(Place(box, in_output, missing))
    return places


def _box(points: ArrayLike) -> Box:
    corners = np.rint(points).astype(int).reshape(-1, 2)
    (left, top), (right, bottom) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    return left, top, right, bottom


def _holds(box: Box, point: ArrayLike) -> bool:
    return bool(np.less_equal(box[:2], point).all() and np.less_equal(point, box[2:]).all())
