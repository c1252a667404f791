"""Put detected lines in reading order: columns left to right, and each from top to bottom."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from glyphgate.read.lines import Detection

# In line heights.
_GUTTER = 0.5
_PARAGRAPH = 2.0
_CELL = 7.0


class _Line(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float
    detection: Detection


def column_order(detections: Sequence[Detection]) -> list[Detection]:
    """Order level lines. Columns of short cells that line up are read row by row."""
    if len(detections) < 2:
        return list(detections)
    lines = sorted(_levelled(detections), key=lambda line: (*line[:4], line.detection.text))
    return [line.detection for line in _ordered(lines)]


def _levelled(detections: Sequence[Detection]) -> list[_Line]:
    """Turn the page until most of its text is level, so that slanted lines do not interleave."""
    quads = np.array([detection.polygon for detection in detections], np.float64)
    along = quads[:, 1] - quads[:, 0]
    angles = np.arctan2(along[:, 1], along[:, 0])
    rank = np.argsort(angles)
    weight = np.hypot(*along.T)[rank].cumsum()
    angle = angles[rank[np.searchsorted(weight, weight[-1] / 2)]]
    turned = quads @ np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    lines = []
    for detection, (left, top), (right, bottom) in zip(
        detections, turned.min(axis=1).tolist(), turned.max(axis=1).tolist(), strict=True
    ):
        padding = (bottom - top) / 5  # detectors pad their boxes, so close lines overlap
        lines.append(_Line(left, top + padding, right, bottom - padding, detection))
    return lines


def _ordered(lines: list[_Line]) -> list[_Line]:
    ordered: list[_Line] = []
    for block in _blocks(lines):
        columns = _columns(block)
        if len(columns) > 1 and len(joined := _tables(columns)) < len(columns):
            for parts in joined:
                own = [line for column in parts for line in column]
                ordered += _rows(own) if parts[1:] else _ordered(own)
        elif len(columns) > 1:
            ordered += [line for column in columns for line in _ordered(column)]
        else:
            ordered += _rows(block)
    return ordered


def _blocks(lines: list[_Line]) -> list[list[_Line]]:
    """Bands across the page, joined for as long as a gutter runs through them."""
    blocks: list[list[_Line]] = []
    for band in _split(lines, lambda line: (line.top, line.bottom), 0):
        if blocks:
            joined = blocks[-1] + band
            gap = min(line.top for line in band) - max(line.bottom for line in blocks[-1])
            if gap <= _PARAGRAPH * _height(joined) and len(_columns(joined)) > 1:
                blocks[-1] = joined
                continue
        blocks.append(band)
    return blocks


def _columns(lines: list[_Line]) -> list[list[_Line]]:
    columns = _split(lines, lambda line: (line.left, line.right), _GUTTER * _height(lines))
    # Lines that step across the page, one under another, are no columns.
    tops = [min(line.top for line in column) for column in columns]
    bottoms = [max(line.bottom for line in column) for column in columns]
    beside = all(
        max(tops[n], tops[n + 1]) < min(bottoms[n], bottoms[n + 1]) for n in range(len(tops) - 1)
    )
    return columns if beside else [lines]


def _tables(columns: list[list[_Line]]) -> list[list[list[_Line]]]:
    """Columns, grouped where they are the sides of one table, as names and their prices are."""
    found = [[columns[0]]]
    for column in columns[1:]:
        last = found[-1]
        # Figures close a table that began with words, so that two menus side by side stay two.
        closed = len(last) > 1 and _figures(last[-1]) and not _figures(last[0])
        if _in_rows(last[-1], column) and (_figures(column) or not closed):
            last.append(column)
        else:
            found.append([column])
    return found


def _in_rows(left: list[_Line], right: list[_Line]) -> bool:
    few, many = sorted((left, right), key=len)
    level = sum(any(_level_with(line, other) for other in many) for line in few)
    if level < max(2, 0.8 * len(few)):
        return False
    if _figures(left) or _figures(right):
        return True
    gutter = min(line.left for line in right) - max(line.right for line in left)
    return (
        len(left) == len(right) >= 3
        and gutter > min(_width(left), _width(right))
        and (_narrow(left) or _narrow(right))
    )


def _figures(column: list[_Line]) -> bool:
    numeric = sum(any(map(str.isdigit, line.detection.text)) for line in column)
    return 2 * numeric >= len(column) and _narrow(column)


def _narrow(column: list[_Line]) -> bool:
    return _width(column) <= _CELL * _height(column)


def _width(column: list[_Line]) -> float:
    return max(line.right - line.left for line in column)


def _rows(lines: list[_Line]) -> list[_Line]:
    rows: list[list[_Line]] = []
    for line in sorted(lines, key=lambda line: line.top + line.bottom):
        if rows and all(_level_with(line, other) for other in rows[-1]):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [line for row in rows for line in sorted(row, key=lambda line: line.left)]


def _level_with(a: _Line, b: _Line) -> bool:
    shared = min(a.bottom, b.bottom) - max(a.top, b.top)
    stacked = min(a.right, b.right) - max(a.left, b.left)
    return (
        shared > min(a.bottom - a.top, b.bottom - b.top) / 2
        and stacked < min(a.right - a.left, b.right - b.left) / 2
    )


def _split(
    lines: list[_Line], span: Callable[[_Line], tuple[float, float]], gap: float
) -> list[list[_Line]]:
    groups: list[list[_Line]] = []
    reach = -np.inf
    for line in sorted(lines, key=span):
        start, end = span(line)
        if start > reach + gap:
            groups.append([])
        groups[-1].append(line)
        reach = max(reach, end)
    return groups


def _height(lines: list[_Line]) -> float:
    return sorted(line.bottom - line.top for line in lines)[len(lines) // 2] * 5 / 3
