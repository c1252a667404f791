"""Tesseract, as the program that the system has installed. It has the most scripts."""

import io
import os
import re
import shutil
import struct
import subprocess
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path
from statistics import fmean

from PIL import Image

from glyphgate.errors import GlyphgateError
from glyphgate.files import sha256
from glyphgate.metrics.characters import unspaced
from glyphgate.outputs.images import Pixels
from glyphgate.read.languages import language
from glyphgate.read.lines import TextLine
from glyphgate.read.reader import CropReader

_BLOCK, _LINE = "6", "7"  # its modes of segmenting a page
_CHARACTERS = 21  # the place of the network's character set in a language pack


class Tesseract(CropReader):
    """`ocr_language` is a code such as `ru`, or Tesseract's own names, as in `rus+eng`."""

    reader_version = "1"
    unsupported_options = ("profile", "runtime", "extra", "source")

    @cached_property
    def _languages(self) -> list[str]:
        names = (self.options.language or "eng").split("+")
        known = (language(name) if "_" not in name else None for name in names)
        return [one.tesseract if one else name for one, name in zip(known, names, strict=True)]

    def language_for(self, lang: str) -> str | None:
        known = language(lang)
        return (
            known.tesseract
            if known and known.tesseract not in self._languages
            else self.options.language
        )

    @cached_property
    def _packs(self) -> list[Path]:
        listing = re.search(r'"(.*)"', self._run("--list-langs"))
        folder = self.options.models or Path(listing[1] if listing else "")
        for name in self._languages:
            if not (folder / f"{name}.traineddata").is_file():
                package = f"tesseract-ocr-{name.replace('_', '-')}"
                raise GlyphgateError(
                    f"{folder} has no language pack {name}; on Debian, install {package}"
                )
        return [folder / f"{name}.traineddata" for name in self._languages]

    def signature(self) -> dict[str, str]:
        return {
            "version": self._run("--version").split()[1],
            "weights": "+".join(sha256(pack)[:12] for pack in self._packs),
            "language": "+".join(self._languages),
            "precision": "fp32",
        }

    def alphabet(self) -> Collection[str]:
        return [character for pack in self._packs for character in _characters(pack)]

    def read(self, images: Sequence[Pixels]) -> list[list[TextLine]]:
        return [self._lines(image, _BLOCK) for image in images]

    def read_crops(self, crops: Sequence[Pixels]) -> list[TextLine]:
        found = (self._lines(crop, _LINE) for crop in crops)
        return [
            TextLine(own[0].text, None, own[0].confidence) if own else TextLine("") for own in found
        ]

    def _lines(self, image: Pixels, mode: str) -> list[TextLine]:
        Image.fromarray(image).save(picture := io.BytesIO(), "PPM")
        words = ["stdin", "stdout", "--tessdata-dir", str(self._packs[0].parent), "--psm", mode]
        words += ["-l", "+".join(self._languages), "--dpi", "150", "-c", "tessedit_create_tsv=1"]
        rows = (
            row.split("\t") for row in self._run(*words, picture=picture.getvalue()).split("\n")
        )
        found = (row for row in rows if row[0] == "5" and row[11].strip())  # level 5 is a word
        return [_line(list(own)) for _, own in groupby(found, lambda row: row[1:5])]

    def _run(self, *words: str, picture: bytes = b"") -> str:
        if not (program := shutil.which("tesseract")):
            raise GlyphgateError("tesseract is not installed; on Debian, install tesseract-ocr")
        environment = {**os.environ, "OMP_THREAD_LIMIT": "1"}  # more only slow it
        done = subprocess.run(
            [program, *words],
            input=picture,
            capture_output=True,
            env=environment,
            timeout=self.options.timeout,
        )
        if done.returncode:
            last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise GlyphgateError(f"tesseract ended with code {done.returncode}: {last}")
        return done.stdout.decode()


def _line(words: list[list[str]]) -> TextLine:
    text = words[0][11]
    for word in (row[11] for row in words[1:]):
        text += word if unspaced(text[-1] + word[0]) else f" {word}"
    boxes = [[int(number) for number in row[6:10]] for row in words]
    left, top = min(box[0] for box in boxes), min(box[1] for box in boxes)
    right, bottom = max(x + w for x, _, w, _ in boxes), max(y + h for _, y, _, h in boxes)
    polygon = (left, top), (right, top), (right, bottom), (left, bottom)
    return TextLine(text, polygon, fmean(float(row[10]) for row in words) / 100)


def _characters(pack: Path) -> list[str]:
    """A pack starts with its parts' number and offsets. This part has a line for each character."""
    with pack.open("rb") as stream:
        (parts,) = struct.unpack("<i", stream.read(4))
        offset = struct.unpack(f"<{parts}q", stream.read(8 * parts))[_CHARACTERS]
        stream.seek(offset)
        lines = [stream.readline() for _ in range(int(stream.readline()))]
    return [line.split()[0].decode() for line in lines[3:]]  # the first three are no characters
