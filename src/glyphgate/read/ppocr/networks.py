"""PP-OCR's detector and recogniser: what goes into each, and what is made of its output."""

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
# Lines are padded as in training, which reads short ones better, and to few widths, since the
# runtimes prepare their kernels anew for each.
_NARROWEST, _STEP = 320, 32

Steps = tuple[NDArray[np.integer], NDArray[np.float32]]  # each step's class, and its probability


class Runtime(Protocol):
    """Runs the two graphs on 8-bit RGB pixels."""

    device: str

    @property
    def execution(self) -> str:
        """How the networks run, where that can vary."""

    def warm_up(self) -> None:
        """Prepare for every shape of input now, and not when each first comes."""

    def detect(self, image: Pixels) -> Heat: ...

    def classify(self, lines: Sequence[Pixels]) -> list[Steps]:
        """Each line is padded to its own `padded_width`, and to no other's."""


def padded_width(line: Pixels) -> int:
    """The width at which a line goes into the recogniser."""
    return max(_NARROWEST, ceil(line.shape[1] / _STEP) * _STEP)


class PPNetworks:
    """The two networks as the search uses them: pixels go in, and heat or text comes out."""

    def __init__(self, runtime: Runtime, alphabet: Sequence[str]) -> None:
        self.runtime, self._classes = runtime, ["", *alphabet, " "]

    def heat(self, image: Pixels) -> Heat:
        return self.runtime.detect(image)

    def recognise(self, crops: Sequence[Pixels]) -> list[Recognition]:
        lines = list(map(_line, crops))
        steps = self.runtime.classify(lines)
        return [self._decoded(line, *own) for line, own in zip(lines, steps, strict=True)]

    def _decoded(
        self, line: Pixels, best: NDArray[np.integer], sure: NDArray[np.float32]
    ) -> Recognition:
        # CTC: a character is a run of steps of one class, unless that is the blank.
        starts = np.flatnonzero(np.diff(best, prepend=-1))
        kept = best[starts] != 0
        each = np.maximum.reduceat(sure, starts)[kept]  # a character is as sure as its best step
        parts = [self._classes[index] for index in best[starts[kept]].tolist()]
        if not "".join(parts).strip():
            return Recognition()
        characters = (p for part, p in zip(parts, each.tolist(), strict=True) for _ in part)
        written = np.flatnonzero((best != 0) & (best != len(self._classes) - 1))
        skipped = _skipped(line, (written + 0.5) * padded_width(line) / len(best))
        return Recognition("".join(parts), float(each.mean()), tuple(characters), skipped)


def _skipped(line: Pixels, places: NDArray[np.floating]) -> tuple[tuple[float, float], ...]:
    """A recogniser passes over letters that it does not know. Those stretches have strokes."""
    width, reach = line.shape[1], LINE_HEIGHT // 2
    edges = (
        np.column_stack([[0, *(places + reach)], [*(places - reach), width]])
        .clip(0, width)
        .astype(int)
    )
    if not len(gaps := edges[np.diff(edges)[:, 0] >= 1.1 * LINE_HEIGHT]):
        return ()
    strokes = abs(np.diff(line[16:32].astype(np.int16), axis=1)).mean(axis=(0, 2))
    usual = np.mean([strokes[max(0, x - 10) : x + 10].sum() / 20 for x in places.astype(int)])
    return tuple(
        (a / width, b / width) for a, b in gaps.tolist() if strokes[a:b].mean() > 0.65 * usual > 0
    )


def _line(crop: Pixels) -> Pixels:
    width = min(_WIDEST_LINE, max(16, ceil(LINE_HEIGHT * crop.shape[1] / crop.shape[0])))
    filtering = cv2.INTER_AREA if crop.shape[0] > 2 * LINE_HEIGHT else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(crop, (width, LINE_HEIGHT), interpolation=filtering), np.uint8)
