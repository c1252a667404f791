"""The kinds of lettering that OCR engines are known to stumble on."""

import math
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

FONTS = {
    "sans": "truetype/dejavu/DejaVuSans.ttf",
    "bold": "truetype/dejavu/DejaVuSans-Bold.ttf",
    "serif": "truetype/dejavu/DejaVuSerif.ttf",
    "cjk": "opentype/noto/NotoSansCJK-Regular.ttc",
}


def font(size, face="sans"):
    path = Path("/usr/share/fonts", FONTS[face])
    if not path.exists():
        pytest.skip(f"{path} is not installed")
    return ImageFont.truetype(path, size)


def sprite(text, size, face="sans", angle=0):
    """The ink of some lines, as a mask."""
    style = {"font": font(size, face), "spacing": size // 2, "align": "center"}
    left, top, right, bottom = ImageDraw.Draw(Image.new("L", (1, 1))).textbbox(
        (0, 0), text, **style
    )
    mask = Image.new("L", (math.ceil(right - left) + 4, math.ceil(bottom - top) + 4))
    ImageDraw.Draw(mask).text((2 - left, 2 - top), text, 255, **style)
    return mask.rotate(angle, Image.Resampling.BICUBIC, expand=True)


def page(*placed, size=(640, 640), ink="black", background="white", mode="RGB"):
    """Each of `placed` is a sprite and its centre."""
    image = Image.new(mode, size, background)
    for mask, (x, y) in placed:
        image.paste(ink, (round(x - mask.width / 2), round(y - mask.height / 2)), mask)
    return image


def column(text, size, x, top=90, face="sans"):
    return [(sprite(c, size, face), (x, top + n * size * 1.15)) for n, c in enumerate(text)]


def arc(text, size, radius, centre=(320, 340)):
    widths = np.array([font(size, "bold").getlength(letter) for letter in text])
    turns = (widths.cumsum() - widths / 2 - widths.sum() / 2) * 1.15 / radius
    return [
        (
            sprite(letter, size, "bold", -math.degrees(turn)),
            (centre[0] + radius * math.sin(turn), centre[1] - radius * math.cos(turn)),
        )
        for letter, turn in zip(text, turns, strict=True)
    ]


def with_mirrored(word, place, size=64, face="sans"):
    """A word, of which one letter faces the wrong way."""
    image, style = page(size=(640, 200)), font(size, face)
    ImageDraw.Draw(image).text((30, 60), word, "black", style)
    if place is not None:
        left, right = (30 + round(style.getlength(word[:n])) for n in (place, place + 1))
        image.paste(ImageOps.mirror(image.crop((left, 0, right, 200))), (left, 0))
    return image
