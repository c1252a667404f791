"""The reading order of a page on which some text may be turned, or set in columns of Han."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from glyphgate.read.columns import column_order
from glyphgate.read.geometry import box_quad, connected_groups
from glyphgate.read.lines import Detection

_NEAR = 2.0  # the widest gap between the lines of one block, in line heights


def reading_order(detections: Sequence[Detection]) -> list[Detection]:
    """Put lines in reading order.

    Turned lines that are parallel and close together form a block. The block takes one place
    among the level lines, and is ordered as if the page were turned to read it. Columns of Han
    run downward like lines turned clockwise, so they come out from right to left.
    """
    lines = sorted(detections, key=lambda line: (line.polygon, line.text))
    quads = np.array([line.polygon for line in lines], np.float64).reshape(-1, 4, 2)
    directions = (quads[:, 1] - quads[:, 0]) @ (1, 1j)  # as complex numbers, x + iy
    turned = np.flatnonzero(abs(np.angle(directions)) > np.pi / 4)
    if not len(turned):
        return column_order(lines)

    low, high = quads[turned].min(axis=1), quads[turned].max(axis=1)
    gaps = np.maximum(low[:, None] - high, low - high[:, None]).max(axis=2)
    heights = np.hypot(*(quads[turned, 3] - quads[turned, 0]).T)
    near = gaps <= _NEAR * np.maximum.outer(heights, heights)
    parallel = abs(np.angle(directions[turned, None] * directions[turned].conj())) < np.pi / 4
    # If every line is turned then so is the page, and distance does not matter.
    same_block = parallel if len(turned) == len(lines) else parallel & near

    # A level line stands for itself, and the box around a block stands for the block's lines.
    contents = {line: [line] for n, line in enumerate(lines) if n not in turned}
    for group in connected_groups(same_block):
        members = turned[group]
        box = box_quad([*low[group].min(axis=0), *high[group].max(axis=0)])
        block = Detection("", tuple(map(tuple, box.tolist())))
        contents[block] = _order_turned_block(
            [lines[n] for n in members.tolist()], quads[members], directions[members].sum()
        )
    return [line for item in column_order(list(contents)) for line in contents[item]]


def _order_turned_block(
    lines: list[Detection], quads: NDArray[np.float64], direction: complex
) -> list[Detection]:
    """Order lines that run in `direction`, by turning them until they are level."""
    rotation = np.exp(-1j * np.angle(direction))
    originals = {}
    for line, quad in zip(lines, quads, strict=True):
        corners = quad @ (1, 1j) * rotation
        polygon = tuple(zip(corners.real.tolist(), corners.imag.tolist(), strict=True))
        originals[Detection(line.text, polygon)] = line
    return [originals[levelled] for levelled in column_order(list(originals))]
