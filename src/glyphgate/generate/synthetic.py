"""A text renderer that stands in for a model in the demo, in calibration and in tests.

It is no model, and its scores say nothing about one. It draws what is asked, or a chosen fault.
"""

import random
import re
import string
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from typing import Any, Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from glyphgate.errors import GlyphgateError, invalid
from glyphgate.generate.request import Request
from glyphgate.metrics.characters import UNSPACED
from glyphgate.outputs.images import Pixels

LABEL = "synthetic renderer (not a model)"
VERSION = 2
# Pillow's own font has only ASCII. It finds these by name among the system's.
_WIDE_FONTS = ("NotoSansCJK-Regular.ttc", "msyh.ttc", "Hiragino Sans GB.ttc", "DejaVuSans.ttf")

_PAPERS = [(250, 246, 235), (232, 240, 247), (238, 246, 234), (250, 236, 232), (242, 238, 248)]
# Across the whole clip: shift as a share of the frame, and zoom.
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
    subset: str | None = None  # the only one to get the fault
    amount: float = Field(0.5, ge=0, le=1)  # of words with typos, or of frames that flicker
    at: int = Field(8, ge=0)  # the frame at which text collapses
    font_size: int | None = Field(None, ge=4, le=500)
    contrast: float = Field(1.0, ge=0, le=1)

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Style":
        try:
            return cls.model_validate(options)
        except ValidationError as error:
            raise GlyphgateError(f"the synthetic renderer: {invalid(error)}") from error


class _Placed(NamedTuple):
    text: str
    boxes: tuple[Box, ...]  # one, which the camera moves, or one for each frame
    font_size: int | None  # None fills the box


def render(request: Request) -> list[Pixels]:
    """The frames for a request, in the `Style` that its options give."""
    style = Style.of(request.options)
    fault = style.fault if style.subset in (None, request.subset) else "none"
    chance = random.Random(request.seed)
    paper = np.array(chance.choice(_PAPERS), np.float32)
    ink = paper + (np.array([chance.randrange(60) for _ in range(3)]) - paper) * style.contrast
    lines = _layout(request, style)
    if fault == "typos":
        lines = [line._replace(text=misspelt(line.text, style.amount, chance)) for line in lines]
    if fault == "digits":
        wrong_numbers = partial(misspelt, share=style.amount, chance=chance, only=str.isdigit)
        lines = [line._replace(text=wrong_numbers(line.text)) for line in lines]
    broken = [line._replace(text=misspelt(line.text, 1, chance, letters=3)) for line in lines]
    palette = np.rint(paper + np.linspace(0, 1, 256)[:, None] * (ink - paper)).astype(np.uint8)

    frames = []
    for number in range(request.frames):
        progress = number / max(1, request.frames - 1)
        wrong = (fault == "collapse" and number >= style.at) or (
            fault == "flicker" and int((number + 1) * style.amount) > int(number * style.amount)
        )
        cover = np.zeros(request.size[::-1], np.uint8)
        for line in broken if wrong else lines:
            box = np.array(line.boxes[number % len(line.boxes)]).reshape(2, 2)
            if len(line.boxes) == 1:
                box = _filmed(box, request, progress)
            if fault == "drift":
                box[:, 0] += progress * style.amount * 1.6 * request.size[0]
            _draw(cover, line, box)
        if fault == "blur":
            cv2.GaussianBlur(cover, (0, 0), 0.3 + 8 * style.amount, cover)
        frames.append(palette[cover])
    return frames


def misspelt(
    text: str,
    share: float,
    chance: random.Random,
    letters: int = 1,
    only: Callable[[str], bool] = str.isalnum,
) -> str:
    """Swap letters or digits for others in a share of the words."""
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
    placed, flowing = [], []
    for line in request.lines:
        if line.polygon:
            xs, ys = zip(*line.polygon, strict=True)
            placed.append(_Placed(line.text, ((min(xs), min(ys), max(xs), max(ys)),), None))
        elif line.positioned:
            placed.append(_Placed(line.text, (line.box,) if line.box else line.track or (), None))
        else:
            flowing += line.text.splitlines()
    width, height = request.size
    room = width * (0.86 if request.frames == 1 else 0.7)
    letters = max(1, sum(len(text) + 2 * len(_UNSPACED.findall(text)) for text in flowing))
    size = style.font_size or int(min(height / 7, (0.5 * room * height / letters) ** 0.5))
    if request.frames > 1 and flowing and not style.font_size:  # a line of a clip stays one line
        size = min(size, int(room * 100 / max(1, *(_length(text, 100) for text in flowing))))
    rows = [row for text in flowing for row in _wrapped(text, max(4, size), room)]
    top = (height - len(rows) * size * 1.5) / 2
    for number, row in enumerate(rows):
        left, y = (width - room) / 2, round(top + number * size * 1.5)
        rows_size = _sprite(row, max(4, size)).shape
        box = (round(left), y, round(left) + rows_size[1], y + rows_size[0])
        placed.append(_Placed(row, (box,), max(4, size)))
    return placed


def _wrapped(text: str, size: int, room: float) -> list[str]:
    rows: list[str] = []
    for space, word in re.findall(rf"(\s*)([{UNSPACED}]|[^\s{UNSPACED}]+)", text):
        if rows and _length(longer := rows[-1] + " " * bool(space) + word, size) <= room:
            rows[-1] = longer
        else:
            rows.append(word)
    return rows


def _filmed(box: NDArray[np.float64], request: Request, progress: float) -> NDArray[np.float64]:
    x, y, zoom = _CAMERAS.get(str(request.camera), (0.0, 0.0, 1.0))
    size = np.array(request.size, np.float64)
    return np.asarray((box - size / 2) * zoom**progress + size / 2 + size * (x, y) * progress)


def _draw(cover: NDArray[np.uint8], line: _Placed, box: NDArray[np.float64]) -> None:
    room = box[1] - box[0]
    sprite = _sprite(line.text, line.font_size or max(4, round(room[1] / 1.25)))
    extent = np.array(sprite.shape[::-1])
    scale = room[1] / extent[1] if line.font_size else min(room * (0.94, 1) / extent)
    x, y = box[0] if line.font_size else box[0] + (room - extent * scale) / 2
    move = np.array([[scale, 0, x], [0, scale, y]])
    top, bottom = np.clip([int(y) - 1, int(y + extent[1] * scale) + 2], 0, len(cover)).tolist()
    if bottom > top:
        move[1, 2] -= top
        band = cv2.warpAffine(sprite, move, (cover.shape[1], bottom - top))
        np.maximum(cover[top:bottom], band, out=cover[top:bottom])


def _sprite(text: str, size: int) -> NDArray[np.uint8]:
    image = Image.new("L", (int(_length(text, size)) + 2, round(size * 1.25)))
    ImageDraw.Draw(image).text((1, round(size * 0.96)), text, 255, _font_for(text, size), "ls")
    return np.asarray(image)


def _length(text: str, size: int) -> float:
    return float(_font_for(text, size).getlength(text))


def _font_for(text: str, size: int) -> Any:
    return _font(size, not text.isascii())


@cache
def _font(size: int, wide: bool) -> Any:
    for name in _WIDE_FONTS if wide else ():
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)
