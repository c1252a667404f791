"""A line that has been read, and what the search knows of an image so far."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from glyphgate.metrics.units import is_significant
from glyphgate.outputs.images import Pixels
from glyphgate.read.ppocr.networks import Recognition
from glyphgate.read.ppocr.search.chains import Blobs
from glyphgate.read.ppocr.search.ink import Ink
from glyphgate.read.ppocr.search.regions import Outline
from glyphgate.read.ppocr.search.strips import Strip
from glyphgate.read.ppocr.search.tuning import TUNING

# An accent may be a piece of something else, however sure the recogniser is of it.
_ACCENTED = re.compile("[\u00c0-\u017f]")


@dataclass(frozen=True, eq=False)
class Candidate:
    """A strip and its reading. The selector may prefer another reading of the same place."""

    strip: Strip
    crop: Strip  # the strip with the margins that it was read with
    recognition: Recognition

    @property
    def text(self) -> str:
        return self.recognition.text

    @cached_property
    def confidence(self) -> float:
        return self.recognition.confidence

    @cached_property
    def letters(self) -> list[float]:
        """The confidence of each letter, digit and sign."""
        return [c.confidence for c in self.recognition.characters if is_significant(c.text)]

    @property
    def sure(self) -> bool:
        """Whether this is a confident reading of two or more letters."""
        return len(self.letters) > 1 and fmean(self.letters) >= TUNING.sure

    @property
    def doubtful(self) -> bool:
        """Whether another crop might read otherwise. A lone character has no context to help it."""
        recognition = self.recognition
        may_lack_a_letter = (
            recognition.least_blank < TUNING.doubtful_blank
            or recognition.longest_run > TUNING.longest_run
            or recognition.steps_per_character < TUNING.least_steps
        )
        if len(self.letters) < 2:
            return bool(self.letters)
        return (
            may_lack_a_letter
            or bool(_ACCENTED.search(self.text))
            or min(self.letters) < TUNING.sure
        )

    @cached_property
    def centres(self) -> NDArray[np.float32]:
        """The middle of each letter, digit and sign, in the image."""
        middles = [c.position for c in self.recognition.characters if is_significant(c.text)]
        return np.asarray(self.crop.places([(x, x) for x in middles]).mean(axis=1))

    @property
    def clear(self) -> bool:
        """Whether it has letters, and none of them is in any doubt."""
        return min(self.letters, default=0) >= TUNING.clear


@dataclass(frozen=True, eq=False)
class Known:
    """All that a pass may go by."""

    image: Pixels
    ink: Ink
    blobs: list[Blobs]
    lines: list[Candidate] = field(default_factory=list)  # those that are chosen so far
    outlines: list[Outline] = field(default_factory=list)  # all that the detector has given
    first_zoom: float = 0.0

    @property
    def has_words(self) -> bool:
        return any(line.sure for line in self.lines)

    @property
    def settled(self) -> list[Strip]:
        """The strips that were read with confidence."""
        return [line.strip for line in self.lines if line.sure or line.clear]
