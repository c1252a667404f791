"""The reading order of a page on which some text may be turned, or set in columns of Han."""

from collections.abc import Sequence

import numpy as np

from glyphgate.read.columns import column_order
from glyphgate.read.geometry import box_quad, connected_groups
from glyphgate.read.lines import Detection

_NEAR = 2.0  # line heights between the lines of one block


def reading_order(detections: Sequence[Detection]) -> list[Detection]:
    """A block of turned lines is read as if the page were turned for it, and has one place.

    Columns of Han run downward as lines turned clockwise do, and so go from right to left.
    """
    lines = sorted(detections, key=lambda line: (line.polygon, line.text))
    quads = np.array([line.polygon for line in lines], np.float64).reshape(-1, 4, 2)
    along = (quads[:, 1] - quads[:, 0]) @ (1, 1j)
    turned = np.flatnonzero(abs(np.angle(along)) > np.pi / 4)
    if not len(turned):
        return column_order(lines)

    low, high = quads[turned].min(axis=1), quads[turned].max(axis=1)
    gaps = np.maximum(low[:, None] - high, low - high[:, None]).max(axis=2)
    heights = np.hypot(*(quads[turned, 3] - quads[turned, 0]).T)
    parallel = abs(np.angle(along[turned, None] * along[turned].conj())) < np.pi / 4
    near = gaps <= _NEAR * np.maximum.outer(heights, heights)
    places = {line: [line] for n, line in enumerate(lines) if n not in turned}
    for group in connected_groups(parallel & (near | (len(turned) == len(lines)))):
        members = turned[group]
        back = np.exp(-1j * np.angle(along[members].sum()))
        upright = {}
        for n in members.tolist():
            corners = quads[n] @ (1, 1j) * back
            polygon = tuple(zip(corners.real.tolist(), corners.imag.tolist(), strict=True))
            upright[Detection(lines[n].text, polygon)] = lines[n]
        box = box_quad([*low[group].min(axis=0), *high[group].max(axis=0)])
        block = Detection("", tuple(map(tuple, box.tolist())))
        places[block] = [upright[line] for line in column_order(list(upright))]
    return [line for place in column_order(list(places)) for line in places[place]]
