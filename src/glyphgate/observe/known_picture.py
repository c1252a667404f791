"""Check a reader on a picture whose text is known. A broken one must not pass for a bad model."""

import os
import re

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from glyphgate.errors import RunError
from glyphgate.metrics.characters import cer
from glyphgate.observe.answers import NoReadingError
from glyphgate.observe.observed import Instruction
from glyphgate.observe.reader import CropReader, PromptedReader, Reader
from glyphgate.outputs.images import Pixels

# Digits, which the models of nearly all languages read.
KNOWN, OTHER = "2748 5936", "6315 9082"
_ERRORS = 0.15  # the share of the digits that may be misread
_FEW_TOKENS = 64


def check_reader(name: str, reader: Reader) -> None:
    """For a reader on this machine."""
    pixels = picture_of(KNOWN)
    if isinstance(reader, PromptedReader):
        # A small model may talk on until its limit, which takes minutes, so try a low one first.
        for instruction in (Instruction(tokens=_FEW_TOKENS), Instruction()):
            answer, cut = reader.answer(pixels, instruction)
            if digits_of(KNOWN) in digits_of(answer):
                return
            if not cut:
                break
        readings = [[answer]]
    else:
        found = reader.read([pixels])
        if isinstance(reader, CropReader):
            found.append(reader.read_crops([pixels[18:78, 40:280].copy()]))
        readings = [[one.text for one in lines if one.reaches(reader.cutoff)] for lines in found]
    allowed = 0.5 if reader.options.language else _ERRORS  # some scripts have digits of their own
    for lines in readings:
        if _error_rate(reading := " ".join(lines), KNOWN) > allowed:
            advice = "choose another model" if reader.options.source else "install it again"
            raise _broken(name, f"it read {reading!r:.200}", KNOWN, advice)


def check_server(name: str, reader: PromptedReader, tokens: int, known: str = KNOWN) -> None:
    """Its reading must be the known text and nothing else, or its own words would be scored."""
    pixels = picture_of(known).copy()
    # Faint noise in a corner, so that no cache can answer in the model's place.
    pixels[0, :16] = 254 + np.frombuffer(os.urandom(48), np.uint8).reshape(16, 3) % 2
    advice = "check that the server runs a model that takes images and follows instructions"
    try:
        lines = reader.read_as_asked(pixels, Instruction(tokens=max(tokens, _FEW_TOKENS)))
    except NoReadingError as error:
        raise _broken(name, str(error), known, advice) from error
    if _error_rate(reading := " ".join(line.text for line in lines), known) > _ERRORS:
        raise _broken(name, f"it read {reading!r:.200}", known, advice)


def digits_of(text: str) -> str:
    """The text without anything but its digits."""
    return re.sub(r"\D", "", text)


def picture_of(text: str) -> Pixels:
    """The test image."""
    page = Image.new("RGB", (320, 96), "white")
    ImageDraw.Draw(page).text((160, 48), text, "black", ImageFont.load_default(44), "mm")
    return np.asarray(page)


def _error_rate(reading: str, known: str) -> float:
    return cer(re.sub(r"\W", "", reading), digits_of(known))


def _broken(name: str, what: str, known: str, advice: str) -> RunError:
    return RunError(
        f"the {name} engine is broken: given a test image that says {known!r}, {what}; {advice}"
    )
