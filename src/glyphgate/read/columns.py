"""Put detected lines in reading order: columns left to right, and each from top to bottom."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from glyphgate.read.lines import Detection

# These are measured in line heights.
_GUTTER = 0.5  # a wider gap separates two columns
_PARAGRAPH = 2.0  # a taller gap ends a block of columns
_CELL = 7.0  # the widest column that counts as narrow, like a table's cells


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
    # The page's angle is the median of the lines' angles, weighted by their lengths.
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
        if len(columns) == 1:
            ordered += _row_by_row(block)
            continue
        for group in _group_into_tables(columns):
            if len(group) == 1:
                ordered += _ordered(group[0])
            else:
                ordered += _row_by_row([line for column in group for line in column])
    return ordered


def _blocks(lines: list[_Line]) -> list[list[_Line]]:
    """Split the page into horizontal bands, and join those through which one gutter runs."""
    blocks: list[list[_Line]] = []
    for band in _split(lines, lambda line: (line.top, line.bottom), 0):
        if blocks:
            joined = blocks[-1] + band
            gap = min(line.top for line in band) - max(line.bottom for line in blocks[-1])
            if gap <= _PARAGRAPH * _line_height(joined) and len(_columns(joined)) > 1:
                blocks[-1] = joined
                continue
        blocks.append(band)
    return blocks


def _columns(lines: list[_Line]) -> list[list[_Line]]:
    """Split lines into columns that stand side by side. Without a gutter, they are one column."""
    columns = _split(lines, lambda line: (line.left, line.right), _GUTTER * _line_height(lines))
    # Lines that step across the page, one under another, are not columns.
    tops = [min(line.top for line in column) for column in columns]
    bottoms = [max(line.bottom for line in column) for column in columns]
    beside = all(
        max(tops[n], tops[n + 1]) < min(bottoms[n], bottoms[n + 1]) for n in range(len(tops) - 1)
    )
    return columns if beside else [lines]


def _group_into_tables(columns: list[list[_Line]]) -> list[list[list[_Line]]]:
    """Group neighbouring columns that form one table, such as names and their prices.

    A column that is not part of a table is a group of its own.
    """
    groups = [[columns[0]]]
    for column in columns[1:]:
        last = groups[-1]
        # Numbers end a table that began with words, so that two menus side by side stay apart.
        closed = len(last) > 1 and _is_numeric(last[-1]) and not _is_numeric(last[0])
        if _form_table_rows(last[-1], column) and (_is_numeric(column) or not closed):
            last.append(column)
        else:
            groups.append([column])
    return groups


def _form_table_rows(left: list[_Line], right: list[_Line]) -> bool:
    """Whether two columns line up in rows, and look like a table and not like running text."""
    few, many = sorted((left, right), key=len)
    aligned = sum(any(_in_same_row(line, other) for other in many) for line in few)
    if aligned < max(2, 0.8 * len(few)):
        return False
    if _is_numeric(left) or _is_numeric(right):
        return True
    gutter = min(line.left for line in right) - max(line.right for line in left)
    return (
        len(left) == len(right) >= 3
        and gutter > min(_width(left), _width(right))
        and (_is_narrow(left) or _is_narrow(right))
    )


def _is_numeric(column: list[_Line]) -> bool:
    """Whether a column is narrow, and at least half of its lines have a digit."""
    numeric = sum(any(map(str.isdigit, line.detection.text)) for line in column)
    return 2 * numeric >= len(column) and _is_narrow(column)


def _is_narrow(column: list[_Line]) -> bool:
    return _width(column) <= _CELL * _line_height(column)


def _width(column: list[_Line]) -> float:
    return max(line.right - line.left for line in column)


def _row_by_row(lines: list[_Line]) -> list[_Line]:
    rows: list[list[_Line]] = []
    for line in sorted(lines, key=lambda line: line.top + line.bottom):
        if rows and all(_in_same_row(line, other) for other in rows[-1]):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [line for row in rows for line in sorted(row, key=lambda line: line.left)]


def _in_same_row(a: _Line, b: _Line) -> bool:
    vertical_overlap = min(a.bottom, b.bottom) - max(a.top, b.top)
    horizontal_overlap = min(a.right, b.right) - max(a.left, b.left)
    return (
        vertical_overlap > min(a.bottom - a.top, b.bottom - b.top) / 2
        and horizontal_overlap < min(a.right - a.left, b.right - b.left) / 2
    )


def _split(
    lines: list[_Line], span: Callable[[_Line], tuple[float, float]], gap: float
) -> list[list[_Line]]:
    """Split lines along one axis wherever their spans leave a space wider than `gap`."""
    groups: list[list[_Line]] = []
    reach = -np.inf
    for line in sorted(lines, key=span):
        start, end = span(line)
        if start > reach + gap:
            groups.append([])
        groups[-1].append(line)
        reach = max(reach, end)
    return groups


def _line_height(lines: list[_Line]) -> float:
    """Return the median height of the lines, with the padding that `_levelled` took off."""
    return sorted(line.bottom - line.top for line in lines)[len(lines) // 2] * 5 / 3
