"""Prepare the inputs of PP-OCR's detector and recogniser, and decode their outputs."""

from collections.abc import Sequence
from math import ceil
from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphgate.outputs.images import Pixels
from glyphgate.read.ppocr.search.candidate import Heat, Recognition

LINE_HEIGHT = 48
_WIDEST_LINE = 4800
_NARROWEST_LINE = 320  # short lines read better when they are padded as they were in training
_WIDTH_STEP = 32  # widths are rounded up, because the runtimes prepare kernels for each new width

# The recogniser reads a line in steps from left to right. This holds the likeliest class at each
# step, and that class's probability.
Steps = tuple[NDArray[np.integer], NDArray[np.float32]]


class Runtime(Protocol):
    """Runs the two networks on 8-bit RGB pixels."""

    device: str

    @property
    def execution(self) -> str:
        """A phrase for the report on how the networks run, or "" if that cannot vary."""

    def warm_up(self) -> None:
        """Prepare for every shape of input now, instead of when each first occurs."""

    def detect(self, image: Pixels) -> Heat: ...

    def classify(self, lines: Sequence[Pixels]) -> list[Steps]:
        """Run the recogniser. Each line is read at its own `padded_width`, whatever its batch."""


def padded_width(line: Pixels) -> int:
    """The width at which a line goes into the recogniser."""
    return max(_NARROWEST_LINE, ceil(line.shape[1] / _WIDTH_STEP) * _WIDTH_STEP)


class PPNetworks:
    """The two networks as the search uses them: pixels go in, and heat or text comes out."""

    def __init__(self, runtime: Runtime, alphabet: Sequence[str]) -> None:
        self.runtime = runtime
        self._classes = ["", *alphabet, " "]  # class 0 is the blank

    def heat(self, image: Pixels) -> Heat:
        return self.runtime.detect(image)

    def recognise(self, crops: Sequence[Pixels]) -> list[Recognition]:
        lines = [_resized_to_line_height(crop) for crop in crops]
        steps_by_line = self.runtime.classify(lines)
        return [self._decode(line, steps) for line, steps in zip(lines, steps_by_line, strict=True)]

    def _decode(self, line: Pixels, steps: Steps) -> Recognition:
        """Decode by CTC: each run of steps with one class is a character, unless it is blank."""
        classes, probabilities = steps
        run_starts = np.flatnonzero(np.diff(classes, prepend=-1))
        not_blank = classes[run_starts] != 0
        # A character's confidence is that of its best step.
        confidences = np.maximum.reduceat(probabilities, run_starts)[not_blank]
        tokens = [self._classes[index] for index in classes[run_starts[not_blank]].tolist()]
        text = "".join(tokens)
        if not text.strip():
            return Recognition()
        characters: list[float] = []
        for token, confidence in zip(tokens, confidences.tolist(), strict=True):
            characters += [confidence] * len(token)
        space = len(self._classes) - 1
        written = np.flatnonzero((classes != 0) & (classes != space))
        skipped = _skipped_stretches(line, (written + 0.5) * padded_width(line) / len(classes))
        return Recognition(text, float(confidences.mean()), tuple(characters), skipped)


def _skipped_stretches(
    line: Pixels, positions: NDArray[np.floating]
) -> tuple[tuple[float, float], ...]:
    """Find where the recogniser has skipped letters, as it does with those it does not know.

    `positions` has the x of each character that was read. A stretch was skipped if it is a wide
    gap between those that still has strokes in it. Returns each one's start and end, as shares
    of the line's width.
    """
    width = line.shape[1]
    reach = LINE_HEIGHT // 2
    starts = [0, *(positions + reach)]
    ends = [*(positions - reach), width]
    gaps = np.column_stack([starts, ends]).clip(0, width).astype(int)
    wide_gaps = gaps[np.diff(gaps)[:, 0] >= 1.1 * LINE_HEIGHT]
    if not len(wide_gaps):
        return ()
    # Strokes show as changes from one column of pixels to the next, in the line's middle third.
    strokes = abs(np.diff(line[16:32].astype(np.int16), axis=1)).mean(axis=(0, 2))
    usual = np.mean([strokes[max(0, x - 10) : x + 10].sum() / 20 for x in positions.astype(int)])
    return tuple(
        (start / width, end / width)
        for start, end in wide_gaps.tolist()
        if strokes[start:end].mean() > 0.65 * usual > 0
    )


def _resized_to_line_height(crop: Pixels) -> Pixels:
    width = min(_WIDEST_LINE, max(16, ceil(LINE_HEIGHT * crop.shape[1] / crop.shape[0])))
    filtering = cv2.INTER_AREA if crop.shape[0] > 2 * LINE_HEIGHT else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(crop, (width, LINE_HEIGHT), interpolation=filtering), np.uint8)
