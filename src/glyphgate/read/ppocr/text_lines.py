"""Turn the lines that the search has chosen into what a reader returns."""

import re

import numpy as np

from glyphgate.metrics.characters import unspaced
from glyphgate.read.geometry import LEAST_CONFIDENCE, Quad
from glyphgate.read.lines import Detection, Polygon
from glyphgate.read.ppocr.networks import Character
from glyphgate.read.ppocr.search.candidate import Candidate
from glyphgate.read.ppocr.search.tuning import TUNING

_CJK = re.compile("[\u3040-\u9fff]")
# The recogniser has one character for a degree sign with its C or F, and may read the sign as well.
_DOUBLED_DEGREE = re.compile("\u00b0[\u2103\u2109]")
_FULL_WIDTH_TO_ASCII = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
# In Arabic, numbers and Latin words keep their order. Every other character is a run of its own.
_LEFT_TO_RIGHT = re.compile(
    r"[0-9A-Za-z\u0660-\u0669\u06f0-\u06f9]+(?:[ .,:/%-][0-9A-Za-z]+)*|.", re.S
)
_LATE = 0.13  # in heights of the line


def detections(line: Candidate, arabic: bool) -> list[Detection]:
    """Return the line, and an unread detection for each stretch that the recogniser skipped.

    `arabic` says whether the recogniser is the one for Arabic.
    """
    characters = _written(line)
    text = "".join(character.text for character in characters)
    # Widely spaced Latin letters are read as their full-width forms.
    if not text.isascii() and not _CJK.search(text):
        text = text.translate(_FULL_WIDTH_TO_ASCII)
    order = list(range(len(text)))
    # A recogniser goes from left to right, even through Arabic.
    if arabic and re.search("[\u0621-\u064a]", text):
        runs = list(_LEFT_TO_RIGHT.finditer(text))
        order = [n for run in reversed(runs) for n in range(run.start(), run.end())]
    places = line.crop.places(_spans(characters, 1 / line.crop.aspect))
    found = Detection(
        text="".join(text[n] for n in order),
        polygon=_polygon(_outline(line)),
        confidence=line.confidence,
        characters=tuple(round(characters[n].confidence, 3) for n in order),
        character_polygons=tuple(_polygon(places[n]) for n in order),
        unread=_is_illegible(line),
    )
    if line.confidence < LEAST_CONFIDENCE or found.unread or not line.strip.straight:
        return [found]
    skipped = line.crop.places(line.recognition.skipped)
    return [found, *(Detection("", _polygon(quad), 0.0, unread=True) for quad in skipped)]


def _written(line: Candidate) -> tuple[Character, ...]:
    """Return a line's characters without outer spaces, and without a degree sign read twice."""
    start = len(line.text) - len(line.text.lstrip())
    doubled = {match.start() for match in _DOUBLED_DEGREE.finditer(line.text)}
    kept = (n for n in range(start, len(line.text.rstrip())) if n not in doubled)
    return tuple(line.recognition.characters[n] for n in kept)


def _spans(characters: tuple[Character, ...], height: float) -> list[tuple[float, float]]:
    """Return each character's start and end. All lengths are shares of the line's width.

    The recogniser gives only a character's middle. It reaches halfway to its neighbours, but no
    farther than the letters of its line usually do. A word's first letter is reported late, so it
    also takes some of the space before it.
    """
    if not characters:
        return []
    middles = np.array([character.position for character in characters])
    pitch = np.percentile(np.diff(middles), 75) if len(middles) > 1 else height
    reach = 0.65 * min(pitch, 1.5 * height)
    halfway = (middles[1:] + middles[:-1]) / 2
    starts = np.maximum(middles - reach, [0, *halfway])
    ends = np.minimum(middles + reach, [*halfway, 1])
    opens_a_word = [before.text == " " for before in characters[:-1]]
    starts -= _LATE * height * np.array([not unspaced(characters[0].text), *opens_a_word])
    return list(zip(starts.clip(0).tolist(), ends.tolist(), strict=True))


def _outline(line: Candidate) -> Quad:
    """Return a line's rectangle. That of stacked Han characters runs downward."""
    quad = line.strip.outline
    left, top, right, bottom = line.strip.box
    if not line.strip.straight and unspaced(line.text) and bottom - top > right - left:
        return np.roll(quad, -1, axis=0)
    return quad


def _polygon(quad: Quad) -> Polygon:
    return tuple(map(tuple, quad.tolist()))


def _is_illegible(line: Candidate) -> bool:
    """Whether the detector is sure of a long and large enough line that reads as nothing."""
    short = line.strip.thickness
    long = line.strip.area / short
    reads_as_nothing = line.confidence < LEAST_CONFIDENCE or (
        not line.letters and len(line.text) < 0.5 * long / short
    )
    is_a_line = long >= TUNING.shortest_illegible * short and short > TUNING.thin_line
    return reads_as_nothing and line.strip.heat >= TUNING.firm_heat and is_a_line
