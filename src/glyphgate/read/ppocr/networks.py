"""Prepare the inputs of PP-OCR's detector and recogniser, and decode their outputs."""

from collections.abc import Collection, Sequence
from math import ceil
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from glyphgate.outputs.images import Pixels

LINE_HEIGHT = 48  # every recogniser takes lines of this many pixels
LOW_LINE = 32  # the shipped one reads these nearly as well, in two thirds of the time
END_PADDING = 16
_WIDTH_STEP = 16  # widths are rounded up, because the runtimes prepare kernels for each new width

Heat = NDArray[np.float32]  # for each pixel, the chance that it is in the core of a line
# The recogniser reads a line in steps from left to right. This holds the likeliest class at each
# step, and that class's probability.
Steps = tuple[NDArray[np.integer], NDArray[np.float32]]


class Character(NamedTuple):
    text: str
    confidence: float
    position: float  # its middle, as a share of the line's width


class Recognition(NamedTuple):
    """The recogniser's reading of one line."""

    characters: tuple[Character, ...] = ()
    # The start and end of any writing that was not read, as shares of the line's width.
    skipped: tuple[tuple[float, float], ...] = ()
    # A lost letter leaves no doubtful character. But it may leave a blank step that is doubtful, or
    # a character that lasts for the steps of two.
    least_blank: float = 1.0  # the lowest probability of a blank step
    longest_run: int = 0  # the most steps that one letter lasts
    steps_per_character: float = 0.0

    @property
    def text(self) -> str:
        return "".join(character.text for character in self.characters)

    @property
    def confidence(self) -> float:
        """The mean confidence of its characters, spaces aside."""
        written = [c.confidence for c in self.characters if c.text != " "]
        return sum(written) / len(written) if written else 0.0


class Runtime(Protocol):
    """Runs the two networks on 8-bit RGB pixels."""

    device: str
    threads: int  # how many threads may call it at once

    @property
    def execution(self) -> str:
        """A phrase for the report on how the networks run, or "" if that cannot vary."""

    def warm_up(self, line_heights: Collection[int]) -> None:
        """Prepare for every shape of input now, instead of when each first occurs."""

    def detect(self, image: Pixels) -> Heat: ...

    def classify(self, lines: Sequence[Pixels]) -> list[Steps]:
        """Run the recogniser. Each line is read at its own `padded_width`, whatever its batch."""


def padded_width(line: Pixels) -> int:
    """The width at which a line goes into the recogniser. Its last letter needs room after it."""
    return max(4, ceil((line.shape[1] + END_PADDING) / _WIDTH_STEP)) * _WIDTH_STEP


class PPNetworks:
    """The two networks as the search uses them: pixels go in, and heat or text comes out."""

    def __init__(self, runtime: Runtime, alphabet: Sequence[str], least_height: int) -> None:
        self.least_height = least_height  # of the lines that the recogniser reads well
        self.runtime = runtime
        self._classes = ["", *alphabet, " "]  # class 0 is the blank

    def heat(self, image: Pixels) -> Heat:
        """Run the detector on an image whose sides are multiples of 32."""
        return self.runtime.detect(image)

    def recognise(self, lines: Sequence[Pixels]) -> list[Recognition]:
        """Read lines that are upright, and either `least_height` or `LINE_HEIGHT` pixels high."""
        steps_by_line = self.runtime.classify(lines)
        return [self._decode(line, steps) for line, steps in zip(lines, steps_by_line, strict=True)]

    def _decode(self, line: Pixels, steps: Steps) -> Recognition:
        """Decode by CTC: each run of steps with one class is a character, unless it is blank."""
        classes, probabilities = steps
        run_starts = np.flatnonzero(np.diff(classes, prepend=-1))
        run_ends = np.append(run_starts[1:], len(classes))
        # A character's confidence is that of its best step.
        confidences = np.maximum.reduceat(probabilities, run_starts)
        middles = (run_starts + run_ends) / 2 * padded_width(line) / len(classes)
        runs = zip(
            classes[run_starts].tolist(), confidences.tolist(), middles.tolist(), strict=True
        )
        characters = tuple(
            Character(text, confidence, min(1.0, middle / line.shape[1]))
            for index, confidence, middle in runs
            for text in self._classes[index]
        )
        written = [c.position * line.shape[1] for c in characters if c.text != " "]
        if not written:
            return Recognition()
        is_letter = ~np.isin(classes[run_starts], (0, len(self._classes) - 1))
        span = run_ends[is_letter][-1] - run_starts[is_letter][0] + 1
        return Recognition(
            characters,
            skipped=_skipped_stretches(line, np.array(written)),
            least_blank=float(probabilities[classes == 0].min(initial=1)),
            longest_run=int((run_ends - run_starts)[is_letter].max()),
            steps_per_character=float(span / len(characters)),
        )


def _skipped_stretches(
    line: Pixels, positions: NDArray[np.floating]
) -> tuple[tuple[float, float], ...]:
    """Find where the recogniser has skipped letters, as it does with those it does not know.

    `positions` has the x of each character that was read. A stretch was skipped if it is a wide
    gap between those that still has strokes in it. Returns each one's start and end, as shares
    of the line's width.
    """
    height, width = line.shape[:2]
    reach = LINE_HEIGHT // 2  # a low line is stretched to about the same width
    starts = [0, *(positions + reach)]
    ends = [*(positions - reach), width]
    gaps = np.column_stack([starts, ends]).clip(0, width).astype(int)
    wide_gaps = gaps[np.diff(gaps)[:, 0] >= 2.2 * reach]
    if not len(wide_gaps):
        return ()
    # Strokes show as changes from one column of pixels to the next, in the line's middle third.
    strokes = abs(np.diff(line[height // 3 : -height // 3].astype(np.int16), axis=1)).mean(
        axis=(0, 2)
    )
    usual = np.mean([strokes[max(0, x - 10) : x + 10].sum() / 20 for x in positions.astype(int)])
    return tuple(
        (start / width, end / width)
        for start, end in wide_gaps.tolist()
        if strokes[start:end].mean() > 0.65 * usual > 0
    )
