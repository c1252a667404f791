"""Check a reader on a picture whose text is known. A broken one must not pass for a bad model."""

import os
import re
from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from glyphgate.errors import RunError
from glyphgate.metrics.characters import cer
from glyphgate.outputs.images import Pixels
from glyphgate.read import calls
from glyphgate.read.answers import NoReadingError, without_reasoning
from glyphgate.read.prompted import Instruction, PromptedReader
from glyphgate.read.reader import Engine, Reader

# Digits, which the models of nearly all languages read.
KNOWN, OTHER = "2748 5936", "6315 9082"
SIZE = 320, 96
_ERRORS = 0.15  # the share of the digits that may be misread
_FEW_TOKENS = 64


def check_reader(name: str, reader: Reader | Engine) -> None:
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
        found = calls.read_images(reader, [pixels])
        if calls.can_read_crops(reader):
            found.append(calls.read_crops(reader, [pixels[18:78, 40:280].copy()]))
        readings = [[one.text for one in lines if one.reaches(reader.cutoff)] for lines in found]
    allowed = 0.5 if reader.options.language else _ERRORS  # some scripts have digits of their own
    for lines in readings:
        if _error_rate(reading := " ".join(lines), KNOWN) > allowed:
            advice = "choose another model" if reader.options.source else "install it again"
            raise _broken(name, f"it read {reading!r:.200}", KNOWN, advice)


def check_server(
    name: str, reader: PromptedReader, tokens: int, known: str, size: tuple[int, int]
) -> None:
    """Its reading must be the known text and nothing else, or its own words would be scored."""
    pixels = picture_of(known, size).copy()
    # Faint noise in a corner, so that no cache can answer in the model's place.
    pixels[0, :16] = 254 + np.frombuffer(os.urandom(48), np.uint8).reshape(16, 3) % 2
    told = replace(reader.instructed(Instruction()), tokens=max(tokens, _FEW_TOKENS))
    advice = "check that the server runs a model that takes images and follows instructions"
    answer, cut = reader.answer(pixels, told)
    reader.reasons = without_reasoning(answer).reasoned
    try:
        lines = reader.lines_of(answer, cut, told)
    except NoReadingError as error:
        if cut:
            raise RunError(f"the {name} engine did not finish its test image: {error}") from error
        raise _broken(name, f"it answered {answer!r:.200}", known, advice) from error
    if _error_rate(reading := " ".join(line.text for line in lines), known) > _ERRORS:
        raise _broken(name, f"it read {reading!r:.200}", known, advice)


def digits_of(text: str) -> str:
    """The text without anything but its digits."""
    return re.sub(r"\D", "", text)


def picture_of(text: str, size: tuple[int, int] = SIZE) -> Pixels:
    """The test image. It is at least as large as `SIZE`."""
    width, height = max(size[0], SIZE[0]), max(size[1], SIZE[1])
    font = ImageFont.load_default(44 * min(width // SIZE[0], height // SIZE[1]))
    page = Image.new("RGB", (width, height), "white")
    ImageDraw.Draw(page).text((width // 2, height // 2), text, "black", font, "mm")
    return np.asarray(page)


def _error_rate(reading: str, known: str) -> float:
    return cer(re.sub(r"\W", "", reading), digits_of(known))


def _broken(name: str, what: str, known: str, advice: str) -> RunError:
    return RunError(
        f"the {name} engine is broken: given a test image that says {known!r}, {what}; {advice}"
    )
