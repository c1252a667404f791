"""Read with the Tesseract program that the system has installed. It covers the most scripts."""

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
from glyphgate.read.languages import find_language
from glyphgate.read.lines import TextLine
from glyphgate.read.reader import CropReader

# Tesseract's page segmentation modes.
_BLOCK_MODE = "6"
_LINE_MODE = "7"
# The columns of its TSV output.
_LEVEL = 0
_LINE_ID = slice(1, 5)  # the numbers of the page, block, paragraph and line
_BOX = slice(6, 10)  # left, top, width and height
_CONFIDENCE = 10
_TEXT = 11
_WORD_LEVEL = "5"  # the level of a row that holds one word
_CHARACTER_SET_PART = 21  # the index of the network's character set among a language pack's parts


class Tesseract(CropReader):
    """`ocr_language` is a code such as `ru`, or Tesseract's own names, as in `rus+eng`."""

    reader_version = "1"
    unsupported_options = ("profile", "runtime", "extra", "source")

    @cached_property
    def _languages(self) -> list[str]:
        """Tesseract's names for the chosen languages."""
        names = []
        for name in (self.options.language or "eng").split("+"):
            # A name such as `chi_tra` is Tesseract's own already.
            known = None if "_" in name else find_language(name)
            names.append(known.tesseract if known else name)
        return names

    def language_for(self, lang: str) -> str | None:
        known = find_language(lang)
        if known and known.tesseract not in self._languages:
            return known.tesseract
        return self.options.language

    @cached_property
    def _packs(self) -> list[Path]:
        """The file of each language's pack."""
        quoted_folder = re.search(r'"(.*)"', self._run("--list-langs"))
        folder = self.options.models or Path(quoted_folder[1] if quoted_folder else "")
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
        return [self._lines(image, _BLOCK_MODE) for image in images]

    def read_crops(self, crops: Sequence[Pixels]) -> list[TextLine]:
        readings = []
        for crop in crops:
            lines = self._lines(crop, _LINE_MODE)
            if lines:
                readings.append(TextLine(lines[0].text, None, lines[0].confidence))
            else:
                readings.append(TextLine(""))
        return readings

    def _lines(self, image: Pixels, mode: str) -> list[TextLine]:
        picture = io.BytesIO()
        Image.fromarray(image).save(picture, "PPM")
        arguments = ["stdin", "stdout", "--tessdata-dir", str(self._packs[0].parent)]
        arguments += ["--psm", mode, "-l", "+".join(self._languages)]
        arguments += ["--dpi", "150", "-c", "tessedit_create_tsv=1"]
        table = self._run(*arguments, picture=picture.getvalue())
        rows = [row.split("\t") for row in table.split("\n")]
        words = [row for row in rows if row[_LEVEL] == _WORD_LEVEL and row[_TEXT].strip()]
        return [_join_words(list(line)) for _, line in groupby(words, lambda row: row[_LINE_ID])]

    def _run(self, *arguments: str, picture: bytes = b"") -> str:
        program = shutil.which("tesseract")
        if not program:
            raise GlyphgateError("tesseract is not installed; on Debian, install tesseract-ocr")
        environment = {**os.environ, "OMP_THREAD_LIMIT": "1"}  # more threads only slow it down
        done = subprocess.run(
            [program, *arguments],
            input=picture,
            capture_output=True,
            env=environment,
            timeout=self.options.timeout,
        )
        if done.returncode:
            last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise GlyphgateError(f"tesseract ended with code {done.returncode}: {last_line}")
        return done.stdout.decode()


def _join_words(words: list[list[str]]) -> TextLine:
    """Make one line from the TSV rows of its words."""
    text = words[0][_TEXT]
    for row in words[1:]:
        word = row[_TEXT]
        text += word if unspaced(text[-1] + word[0]) else f" {word}"
    boxes = [[int(number) for number in row[_BOX]] for row in words]
    left = min(x for x, _, _, _ in boxes)
    top = min(y for _, y, _, _ in boxes)
    right = max(x + width for x, _, width, _ in boxes)
    bottom = max(y + height for _, y, _, height in boxes)
    polygon = (left, top), (right, top), (right, bottom), (left, bottom)
    return TextLine(text, polygon, fmean(float(row[_CONFIDENCE]) for row in words) / 100)


def _characters(pack: Path) -> list[str]:
    """Return the characters that a language pack can read.

    A pack starts with the number of its parts and their offsets. The character set is a count,
    followed by one line for each character.
    """
    with pack.open("rb") as stream:
        (parts,) = struct.unpack("<i", stream.read(4))
        offset = struct.unpack(f"<{parts}q", stream.read(8 * parts))[_CHARACTER_SET_PART]
        stream.seek(offset)
        lines = [stream.readline() for _ in range(int(stream.readline()))]
    return [line.split()[0].decode() for line in lines[3:]]  # the first three are not characters
