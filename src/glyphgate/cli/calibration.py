"""Judge a reader on pictures whose text is known."""

import random
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from statistics import fmean

from rapidfuzz import fuzz, process

from glyphgate.benchmarks import sources
from glyphgate.cache import NoCache
from glyphgate.generate.request import Request
from glyphgate.generate.synthetic import misspelt, render
from glyphgate.metrics.characters import cer, composed
from glyphgate.observe.models import Models
from glyphgate.observe.observed import Needs
from glyphgate.observe.observer import observe
from glyphgate.observe.text import TextObserver
from glyphgate.outputs.output import Output, from_value
from glyphgate.read.answers import NoReadingError
from glyphgate.sample import Line, Sample
from glyphgate.scoring.common_counts import common_counts
from glyphgate.scoring.readable import UnreadableError, check_readable

SIZES = (6, 7, 8, 10, 12, 16, 24, 48)  # of the font, in pixels
CONTRASTS = (1.0, 0.5, 0.2)
FAIR = 0.98  # the F1 from which what is scored is the model, not the reader

_NEAR = 70  # the similarity from which a word that was not asked for counts as a misspelling
_TOKEN = re.compile(r"[\u4e00-\u9fff]|[^\W_\u4e00-\u9fff]+")


@dataclass(frozen=True)
class Known:
    """A picture, the sample whose text it shows, and the text that was asked for."""

    output: Output
    drawn: Sample
    asked: str = ""


@dataclass
class Trial:
    """How a reader did on some pictures."""

    values: dict[str, dict[str, float]] = field(default_factory=dict)  # by measure, then by id
    readings: dict[str, str] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)
    misspellings: int = 0
    kept: int = 0
    repaired: int = 0  # read as the word that was asked for

    def mean(self, measure: str) -> float | None:
        return fmean(own.values()) if (own := self.values.get(measure)) else None

    def add(self, models: Models, pictures: Iterable[Known]) -> "Trial":
        """Of a clip, it reads the middle frame."""
        for known in pictures:
            sample = known.drawn
            try:
                check_readable(sample, models)
            except UnreadableError as error:
                self.refused[sample.id] = str(error)
                continue
            ocr = models.ocr_for(sample.lang)
            _ = ocr.device  # loading is no part of its speed
            start, observer = time.perf_counter(), TextObserver(ocr, Needs())
            try:
                observe(known.output, "middle", [observer], NoCache())
                seen = observer.observed()
            except NoReadingError as error:
                self.refused[sample.id] = str(error)
                continue
            self.readings[sample.id] = seen.text
            found = {"seconds": time.perf_counter() - start, "f1": token_f1(seen.text, sample.text)}
            counts = common_counts(sample, seen, ocr.reader.doubts)
            found |= {name: 100 * share for name, (share, counted) in counts.items() if counted}
            found |= {"cer": cer(seen.text, sample.text)} if sample.text.strip() else {}
            for measure, value in found.items():
                self.values.setdefault(measure, {})[sample.id] = value
            wrong = misspellings(sample.text, known.asked)
            self.misspellings += len(wrong)
            read, undrawn = (
                set(tokens(seen.text)),
                set(tokens(known.asked)) - set(tokens(sample.text)),
            )
            self.kept += len(wrong & read)
            self.repaired += sum(
                bool(misspellings(word, " ".join(undrawn & read))) for word in wrong - read
            )
        return self


def tokens(text: str) -> list[str]:
    """Words and Han characters, case and punctuation aside."""
    return _TOKEN.findall(composed(text).casefold())


def token_f1(reading: str, drawn: str) -> float:
    """Of those tokens, in any order."""
    read, there = Counter(tokens(reading)), Counter(tokens(drawn))
    both = read.total() + there.total()
    return 2 * (read & there).total() / both if both else 1.0


def misspellings(drawn: str, asked: str) -> set[str]:
    """The drawn words that nobody asked for, but that are close to one that was."""
    wanted = set(tokens(asked))
    return {
        word
        for word in set(tokens(drawn)) - wanted
        if process.extractOne(word, wanted, scorer=fuzz.ratio, score_cutoff=_NEAR)
    }


def notices() -> list[str]:
    """Two pages' worth of prose."""
    texts = [s.text for s in sources.load(["demo-pages"], {}, None).samples if len(s.lines) == 1]
    return [" ".join(texts[start::2]) for start in (0, 1)]


def rendered(texts: Iterable[str], size: int, contrast: float) -> Iterator[Known]:
    """Pages of 1024 x 1024 on which a quarter of the words have a wrong letter."""
    for number, asked in enumerate(texts):
        drawn = misspelt(asked, 0.25, random.Random(number))
        request = Request(
            id=f"{size} px at {contrast:.0%} #{number}",
            prompt="",
            seed=number,
            size=(1024, 1024),
            frames=1,
            lines=(Line(text=drawn),),
            options={"font_size": size, "contrast": contrast},
        )
        sample = Sample.model_validate({"id": request.id, "text": drawn})
        yield Known(from_value(render(request)), sample, asked)
