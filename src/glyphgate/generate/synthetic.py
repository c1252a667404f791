"""A text renderer that stands in for a model in the demo, in calibration and in tests.

It is not a model, and its scores say nothing about one. It draws the text that is asked for,
either correctly or with a chosen fault.
"""

import random
import re
import string
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from glyphgate.errors import GlyphgateError, describe_invalid
from glyphgate.generate.request import Request
from glyphgate.metrics.characters import UNSPACED
from glyphgate.outputs.images import Pixels
from glyphgate.scoring.timed import Due, due_at

LABEL = "synthetic renderer (not a model)"
VERSION = 2
# Pillow's own font has only ASCII. For other text, Pillow looks for these among the system's fonts.
_WIDE_FONTS = ("NotoSansCJK-Regular.ttc", "msyh.ttc", "Hiragino Sans GB.ttc", "DejaVuSans.ttf")

_PAPERS = [(250, 246, 235), (232, 240, 247), (238, 246, 234), (250, 236, 232), (242, 238, 248)]
# A camera's move over the whole clip: the shift in x and y as a share of the frame, and the zoom.
_CAMERAS = {
    "pan left": (0.1, 0.0, 1.0),
    "pan right": (-0.1, 0.0, 1.0),
    "pan up": (0.0, 0.08, 1.0),
    "pan down": (0.0, -0.08, 1.0),
    "zoom in": (0.0, 0.0, 1.2),
    "zoom out": (0.0, 0.0, 0.82),
}

_UNSPACED = re.compile(f"[{UNSPACED}]")

Box = tuple[float, float, float, float]


class Style(BaseModel):
    """The renderer's `generator_options`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    fault: Literal["none", "typos", "digits", "blur", "flicker", "drift", "collapse"] = "none"
    subset: str | None = None  # if it is set, only this subset gets the fault
    # The fault's strength, such as the share of words with typos or of frames that flicker.
    amount: float = Field(0.5, ge=0, le=1)
    at: int = Field(8, ge=0)  # the frame at which text collapses
    font_size: int | None = Field(None, ge=4, le=500)
    contrast: float = Field(1.0, ge=0, le=1)

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Style":
        try:
            return cls.model_validate(options)
        except ValidationError as error:
            raise GlyphgateError(f"the synthetic renderer: {describe_invalid(error)}") from error


class _Placed(NamedTuple):
    """A line of text, and where it is drawn."""

    text: str
    boxes: tuple[Box, ...]  # a single box, which the camera moves, or a box for each frame
    font_size: int | None  # None means that the text is scaled to fill the box


def render(request: Request) -> list[Pixels]:
    """Draw the frames for a request, in the `Style` that its options give."""
    style = Style.of(request.options)
    fault = style.fault if style.subset in (None, request.subset) else "none"
    rng = random.Random(request.seed)
    paper = np.array(rng.choice(_PAPERS), np.float32)
    ink = paper + (np.array([rng.randrange(60) for _ in range(3)]) - paper) * style.contrast

    @cache
    def placed(due: Due) -> tuple[list[_Placed], list[_Placed]]:
        """Lay out the lines that are due, as they are drawn and as they are when garbled."""
        lines = _layout(replace(request, lines=tuple(request.lines[n] for n in due)), style)
        if fault in ("typos", "digits"):
            only = str.isdigit if fault == "digits" else str.isalnum
            lines = [
                line._replace(text=misspelt(line.text, style.amount, rng, only=only))
                for line in lines
            ]
        return lines, [line._replace(text=misspelt(line.text, 1, rng, letters=3)) for line in lines]

    palette = np.rint(paper + np.linspace(0, 1, 256)[:, None] * (ink - paper)).astype(np.uint8)

    width, height = request.size
    frames = []
    for number in range(request.frames):
        progress = number / max(1, request.frames - 1)
        lines, garbled = placed(due_at(request.lines, (number + 0.5) / request.frames))
        frame_lines = garbled if _is_garbled(number, fault, style) else lines
        coverage = np.zeros((height, width), np.uint8)  # 0 is paper, and 255 is ink
        for line in frame_lines:
            box = np.array(line.boxes[number % len(line.boxes)]).reshape(2, 2)
            if len(line.boxes) == 1:
                box = _moved_by_camera(box, request, progress)
            if fault == "drift":
                box[:, 0] += progress * style.amount * 1.6 * width
            _draw(coverage, line, box)
        if fault == "blur":
            cv2.GaussianBlur(coverage, (0, 0), 0.3 + 8 * style.amount, coverage)
        frames.append(palette[coverage])
    return frames


def _is_garbled(frame: int, fault: str, style: Style) -> bool:
    if fault == "collapse":
        return frame >= style.at
    if fault == "flicker":  # this picks a share of the frames, evenly spaced
        return int((frame + 1) * style.amount) > int(frame * style.amount)
    return False


def misspelt(
    text: str,
    share: float,
    chance: random.Random,
    letters: int = 1,
    only: Callable[[str], bool] = str.isalnum,
) -> str:
    """Misspell each word with the probability `share`.

    In such a word, up to `letters` of the characters that `only` accepts are replaced by others.
    """
    words = []
    for word in text.split(" "):
        spelling = list(word)
        places = [n for n, character in enumerate(word) if only(character)]
        if chance.random() < share:
            for n in chance.sample(places, min(letters, len(places))):
                pool = "2346789" if word[n].isdigit() else "abdefghkmnrt"
                other = chance.choice([c for c in pool if c != word[n].lower()])
                spelling[n] = other.upper() if word[n] in string.ascii_uppercase else other
        words.append("".join(spelling))
    return " ".join(words)


def _layout(request: Request, style: Style) -> list[_Placed]:
    """Place each line where the request says. Lines without a position form a paragraph."""
    placed = []
    unpositioned = []
    for line in request.lines:
        if line.polygon:
            xs, ys = zip(*line.polygon, strict=True)
            placed.append(_Placed(line.text, ((min(xs), min(ys), max(xs), max(ys)),), None))
        elif line.positioned:
            boxes = (line.box,) if line.box else line.track or ()
            placed.append(_Placed(line.text, boxes, None))
        else:
            unpositioned += line.text.splitlines()
    return placed + _paragraph(unpositioned, request, style)


def _paragraph(texts: list[str], request: Request, style: Style) -> list[_Placed]:
    """Wrap texts into rows that are aligned on the left, as a block in the middle of the frame."""
    width, height = request.size
    max_width = width * (0.86 if request.frames == 1 else 0.7)
    size = style.font_size or _fitting_size(texts, request, max_width)
    font_size = max(4, size)
    rows = [row for text in texts for row in _wrapped(text, font_size, max_width)]
    x = round((width - max_width) / 2)
    top = (height - len(rows) * size * 1.5) / 2
    placed = []
    for number, row in enumerate(rows):
        y = round(top + number * size * 1.5)
        row_height, row_width = _sprite(row, font_size).shape
        placed.append(_Placed(row, ((x, y, x + row_width, y + row_height),), font_size))
    return placed


def _fitting_size(texts: list[str], request: Request, max_width: float) -> int:
    """Choose a font size at which the texts fit in the frame."""
    height = request.size[1]
    # A character of a script without spaces, such as Chinese, counts as three letters.
    letters = max(1, sum(len(text) + 2 * len(_UNSPACED.findall(text)) for text in texts))
    size = int(min(height / 7, (0.5 * max_width * height / letters) ** 0.5))
    if request.frames > 1 and texts:  # in a clip, a line must fit without wrapping
        widest = max(1, *(_length(text, 100) for text in texts))
        size = min(size, int(max_width * 100 / widest))
    return size


def _wrapped(text: str, size: int, max_width: float) -> list[str]:
    rows: list[str] = []
    for space, word in re.findall(rf"(\s*)([{UNSPACED}]|[^\s{UNSPACED}]+)", text):
        addition = f" {word}" if space else word
        if rows and _length(rows[-1] + addition, size) <= max_width:
            rows[-1] += addition
        else:
            rows.append(word)
    return rows


def _moved_by_camera(
    box: NDArray[np.float64], request: Request, progress: float
) -> NDArray[np.float64]:
    """Return where a box is at `progress`, which runs from 0 to 1 over the clip."""
    x, y, zoom = _CAMERAS.get(str(request.camera), (0.0, 0.0, 1.0))
    size = np.array(request.size, np.float64)
    return np.asarray((box - size / 2) * zoom**progress + size / 2 + size * (x, y) * progress)


def _draw(coverage: NDArray[np.uint8], line: _Placed, box: NDArray[np.float64]) -> None:
    """Add a line's ink to `coverage`. `box` holds its top left and bottom right corners."""
    box_size = box[1] - box[0]
    sprite = _sprite(line.text, line.font_size or max(4, round(box_size[1] / 1.25)))
    sprite_size = np.array(sprite.shape[::-1])
    if line.font_size:  # match the box's height, and start at its corner
        scale = box_size[1] / sprite_size[1]
        x, y = box[0]
    else:  # fit inside the box, and centre it there
        scale = min(box_size * (0.94, 1) / sprite_size)
        x, y = box[0] + (box_size - sprite_size * scale) / 2
    transform = np.array([[scale, 0, x], [0, scale, y]])
    # Only the band of rows that the text touches is drawn.
    edges = [int(y) - 1, int(y + sprite_size[1] * scale) + 2]
    top, bottom = np.clip(edges, 0, len(coverage)).tolist()
    if bottom > top:
        transform[1, 2] -= top
        band = cv2.warpAffine(sprite, transform, (coverage.shape[1], bottom - top))
        np.maximum(coverage[top:bottom], band, out=coverage[top:bottom])


def _sprite(text: str, size: int) -> NDArray[np.uint8]:
    """Draw a text in white on black, in an image that is just large enough for it."""
    image = Image.new("L", (int(_length(text, size)) + 2, round(size * 1.25)))
    ImageDraw.Draw(image).text((1, round(size * 0.96)), text, 255, _font_for(text, size), "ls")
    return np.asarray(image)


def _length(text: str, size: int) -> float:
    return float(_font_for(text, size).getlength(text))


def _font_for(text: str, size: int) -> Any:
    return _font(size, not text.isascii())


@cache
def _font(size: int, wide: bool) -> Any:
    if wide:
        for name in _WIDE_FONTS:
            with suppress(OSError):
                return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)
