"""Give an output the source's reading wherever the model has left a line untouched.

The reader's search takes another course once any part of a picture has changed. It may then
overlook or misread small print that the model never touched.
"""

import cv2
import numpy as np

from glyphgate.read.geometry import Quad, middle_band
from glyphgate.read.lines import TextLine
from glyphgate.scoring.layout import Layout
from glyphgate.scoring.source.pairs import FramePair
from glyphgate.scoring.source.zones import centre_of

_MARGIN = 0.2  # of an outline, in its heights. Another line may stand there


def output_lines(pair: FramePair) -> list[TextLine]:
    """Return the lines of the output, with the source's own in the place of each intact one."""
    lines = pair.output.read
    for intact in (line for line in pair.source.read if line.polygon in pair.intact):
        outline = np.array(intact.polygon, np.float32)
        band = middle_band(outline, _MARGIN)
        nearby = (n for n, line in enumerate(lines) if _overlaps(band, line))
        there = [n for n in nearby if any(_letters_within(band, lines[n]))]
        is_longer = sum(len(lines[n].text) for n in there) > len(intact.text)
        if is_longer and not all(all(_letters_within(outline, lines[n])) for n in there):
            continue  # the model has added to the line
        row = outline[:, 1].mean()
        below = (n for n, line in enumerate(lines) if (centre_of(line.polygon) or 0j).imag > row)
        position = there[0] if there else next(below, len(lines))
        lines = [line for n, line in enumerate(lines) if n not in there]
        lines.insert(position, intact)
    return lines


def _overlaps(quad: Quad, line: TextLine) -> bool:
    return cv2.intersectConvexConvex(quad, np.array(line.polygon or quad, np.float32))[0] > 0


def _letters_within(quad: Quad, line: TextLine) -> list[bool]:
    layout = Layout([line])
    centres = (centre_of(layout.polygon((n, n + 1))) for n in range(len(line.text)))
    return [
        cv2.pointPolygonTest(quad, (centre.real, centre.imag), measureDist=False) >= 0
        for centre in centres
        if centre
    ]
