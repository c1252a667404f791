"""Check a reader on a picture of known text, so that its faults are not blamed on a generator."""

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

# The test texts are digits, which the models of nearly all languages can read.
TEST_TEXT = "2748 5936"
SECOND_TEST_TEXT = "6315 9082"  # used if a server may only be repeating its answer to the first
SIZE = (320, 96)  # the width and height of the smallest test image
_MOST_ERRORS = 0.15  # the share of the digits that may be misread
_FEW_TOKENS = 64


def check_reader(name: str, reader: Reader | Engine) -> None:
    """Raise a `RunError` if a local reader misreads the test image."""
    pixels = draw_test_image(TEST_TEXT)
    if isinstance(reader, PromptedReader):
        # A small model may talk on until its limit, which takes minutes, so try a low one first.
        for instruction in (Instruction(tokens=_FEW_TOKENS), Instruction()):
            answer, cut = reader.answer(pixels, instruction)
            if digits_of(TEST_TEXT) in digits_of(answer):
                return
            if not cut:
                break
        readings = [answer]
    else:
        results = calls.read_images(reader, [pixels])
        if calls.can_read_crops(reader):
            results.append(calls.read_crops(reader, [pixels[18:78, 40:280].copy()]))
        readings = [
            " ".join(line.text for line in lines if line.reaches(reader.cutoff))
            for lines in results
        ]
    # Some scripts have digits of their own, so a reader for a chosen language may err more.
    allowed = 0.5 if reader.options.language else _MOST_ERRORS
    for reading in readings:
        if _error_rate(reading, TEST_TEXT) > allowed:
            advice = "choose another model" if reader.options.source else "install it again"
            raise _broken_reader_error(name, f"it read {reading!r:.200}", TEST_TEXT, advice)


def check_server(
    name: str, reader: PromptedReader, tokens: int, known: str, size: tuple[int, int]
) -> None:
    """Raise a `RunError` unless a server reads a test image as `known` and nothing else.

    A model that adds words of its own would have those scored too. This also sets `reader.reasons`.
    """
    pixels = draw_test_image(known, size).copy()
    # Add faint noise in a corner, so that no cache can answer in the model's place.
    pixels[0, :16] = 254 + np.frombuffer(os.urandom(48), np.uint8).reshape(16, 3) % 2
    instruction = replace(reader.instructed(Instruction()), tokens=max(tokens, _FEW_TOKENS))
    advice = "check that the server runs a model that takes images and follows instructions"
    answer, cut = reader.answer(pixels, instruction)
    reader.reasons = without_reasoning(answer).reasoned
    try:
        lines = reader.lines_of(answer, cut, instruction)
    except NoReadingError as error:
        if cut:
            raise RunError(f"the {name} engine did not finish its test image: {error}") from error
        raise _broken_reader_error(name, f"it answered {answer!r:.200}", known, advice) from error
    reading = " ".join(line.text for line in lines)
    if _error_rate(reading, known) > _MOST_ERRORS:
        raise _broken_reader_error(name, f"it read {reading!r:.200}", known, advice)


def digits_of(text: str) -> str:
    return re.sub(r"\D", "", text)


def draw_test_image(text: str, size: tuple[int, int] = SIZE) -> Pixels:
    """Draw a test image that says `text`. It is at least as large as `SIZE`."""
    width, height = max(size[0], SIZE[0]), max(size[1], SIZE[1])
    font = ImageFont.load_default(44 * min(width // SIZE[0], height // SIZE[1]))
    page = Image.new("RGB", (width, height), "white")
    ImageDraw.Draw(page).text((width // 2, height // 2), text, "black", font, "mm")
    return np.asarray(page)


def _error_rate(reading: str, known: str) -> float:
    return cer(re.sub(r"\W", "", reading), digits_of(known))


def _broken_reader_error(name: str, outcome: str, known: str, advice: str) -> RunError:
    return RunError(
        f"the {name} engine is broken: given a test image that says {known!r}, {outcome}; {advice}"
    )
