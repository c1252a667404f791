"""From what was read to a sample's text counts, under each protocol."""

from typing import Any

import numpy as np

from glyphgate.benchmarks.sample import Line, Sample
from glyphgate.metrics.animator import clip_counts, collapse, folded
from glyphgate.metrics.textatlas import text_counts
from glyphgate.scoring.assign import Found, assign
from glyphgate.scoring.score import Corners, FrameReading, LineScore
from glyphgate.suite.settings import Settings

Frames = list[dict[str, Any]]  # as `TextWatcher` observes them


def requested_lines(sample: Sample) -> list[Line]:
    """Text without a position is one line for each line break."""
    return [
        part
        for line in sample.lines
        for part in (
            [line]
            if line.positioned
            else [Line(text=text) for text in line.text.splitlines() if text.strip()]
        )
    ]


def textatlas(sample: Sample, frames: Frames, settings: Settings) -> dict[str, Any]:
    detections = frames[0]["detections"]
    reading = " ".join(text for text, _ in detections)
    return {
        "reading": reading,
        "counts": text_counts(reading, sample.text, settings.word_similarity),
        "detections": [found for found in detections if found[1]],
    }


def animator(sample: Sample, frames: Frames, settings: Settings) -> dict[str, Any]:
    lines = requested_lines(sample)
    targets = [folded(line.text, settings.fold) for line in lines]
    by_line = list(zip(*(_frame(f, lines, targets, settings) for f in frames), strict=True))
    readings = [[folded(found.text, settings.fold) for found in seen] for seen in by_line]
    numbers = [frame["number"] for frame in frames]
    scored = []
    for line, target, seen, read in zip(lines, targets, by_line, readings, strict=True):
        right = [reading == target for reading in read]
        place = collapse(right)
        each = [
            FrameReading(frame=number, reading=found.text, polygon=found.polygon, right=good)
            for number, found, good in zip(numbers, seen, right, strict=True)
        ]
        fell = None if place is None else numbers[place]
        scored.append(LineScore(text=line.text, collapse=fell, frames=each))
    middle = frames[len(frames) // 2]
    return {
        "reading": " ".join(text for text, _ in middle["crops"] + middle["detections"] if text),
        "counts": clip_counts(readings, targets) or {"sen_acc": (0, 0), "ned": (0, 0)},
        "lines": scored,
    }


def _frame(
    frame: dict[str, Any], lines: list[Line], targets: list[str], settings: Settings
) -> list[Found]:
    crops = [Found(*crop) for crop in frame["crops"]]
    cropped = [line.positioned and bool(crops) for line in lines]
    free = [target for target, has in zip(targets, cropped, strict=True) if not has]
    found = [
        Found(text, polygon)
        for text, polygon in frame["detections"]
        if not any(crop.polygon and _within(polygon, crop.polygon) for crop in crops)
    ]
    placed, assigned = iter(crops), iter(assign(found, free, settings.fold) if free else ())
    return [next(placed if has else assigned) for has in cropped]


def _within(polygon: Corners, outer: Corners) -> bool:
    """Text at a line's position is that line's, and cannot also serve one without a position."""
    centre = np.mean(polygon, axis=0)
    return bool((np.min(outer, axis=0) <= centre).all() and (centre <= np.max(outer, axis=0)).all())
