"""Judge an OCR engine on pictures whose text is known."""

import random
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from statistics import fmean

from rapidfuzz import fuzz, process

from glyphgate.generate.request import Request
from glyphgate.generate.synthetic import misspelt, render
from glyphgate.metrics.characters import cer, composed
from glyphgate.observe.ocr import Ocr
from glyphgate.outputs.images import Pixels
from glyphgate.sample import Line

SIZES = (6, 7, 8, 10, 12, 16, 24, 48)  # of the font, in pixels
CONTRASTS = (1.0, 0.5, 0.2)
FAIR = 0.98  # the F1 from which what is scored is the model, not the reader

_NEAR = 70  # the similarity from which a word that was not asked for counts as a misspelling
_TOKEN = re.compile(r"[\u4e00-\u9fff]|[^\W_\u4e00-\u9fff]+")


@dataclass(frozen=True)
class Known:
    """A picture, the text that it shows, and the text that was asked for."""

    pixels: Pixels
    drawn: str
    asked: str = ""


@dataclass
class Trial:
    """How a reader did on some pictures."""

    f1s: list[float] = field(default_factory=list)
    cers: list[float] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    misspellings: int = 0
    kept: int = 0

    @property
    def f1(self) -> float:
        return fmean(self.f1s)

    def add(self, reader: Ocr, pictures: Iterable[Known]) -> "Trial":
        _ = reader.device  # loading is no part of its speed
        for known in pictures:
            start = time.perf_counter()
            reading = " ".join(line.text for line in reader.read(known.pixels))
            self.seconds.append(time.perf_counter() - start)
            self.f1s.append(token_f1(reading, known.drawn))
            if known.drawn.strip():
                self.cers.append(cer(reading, known.drawn))
            wrong = misspellings(known.drawn, known.asked)
            self.misspellings += len(wrong)
            self.kept += len(wrong & set(tokens(reading)))
        return self


def tokens(text: str) -> list[str]:
    """Words and Han characters, case and punctuation aside."""
    return _TOKEN.findall(composed(text).casefold())


def token_f1(reading: str, drawn: str) -> float:
    read, there = Counter(tokens(reading)), Counter(tokens(drawn))
    both = read.total() + there.total()
    return 2 * (read & there).total() / both if both else 1.0


def misspellings(drawn: str, asked: str) -> set[str]:
    wanted = set(tokens(asked))
    return {
        word
        for word in set(tokens(drawn)) - wanted
        if process.extractOne(word, wanted, scorer=fuzz.ratio, score_cutoff=_NEAR)
    }


def rendered(texts: Iterable[str], size: int, contrast: float) -> Iterator[Known]:
    """Pages of 1024 x 1024 on which a quarter of the words have a wrong letter."""
    for number, asked in enumerate(texts):
        drawn = misspelt(asked, 0.25, random.Random(number))
        request = Request(
            id=str(number),
            prompt="",
            seed=number,
            size=(1024, 1024),
            frames=1,
            lines=(Line(text=drawn),),
            options={"font_size": size, "contrast": contrast},
        )
        yield Known(render(request)[0], drawn, asked)
