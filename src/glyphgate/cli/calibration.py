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
from glyphgate.scoring.aligned import align_sample
from glyphgate.scoring.common_counts import common_counts
from glyphgate.scoring.readable import UnreadableError, check_readable

SIZES = (6, 7, 8, 10, 12, 16, 24, 48)  # of the font, in pixels
CONTRASTS = (1.0, 0.5, 0.2)
FAIR = 0.98  # at this F1 or above, a score measures the model and not the reader's mistakes

_NEAR = 70  # a word that is at least this similar to a requested word is a misspelling of it
_TOKEN = re.compile(r"[\u4e00-\u9fff]|[^\W_\u4e00-\u9fff]+")


@dataclass(frozen=True)
class KnownPicture:
    """A picture, the sample whose text it shows, and the text that was asked for."""

    output: Output
    drawn: Sample
    asked: str = ""


@dataclass
class Trial:
    """How a reader did on some pictures."""

    values: dict[str, dict[str, float]] = field(default_factory=dict)  # by measure, then by id
    readings: dict[str, str] = field(default_factory=dict)  # by id
    refused: dict[str, str] = field(default_factory=dict)  # the reader's reason, by id
    misspellings: int = 0  # the misspelt words in the pictures
    kept: int = 0  # how many of them were read as they are drawn
    repaired: int = 0  # how many were read as the word that was asked for

    def mean(self, measure: str) -> float | None:
        by_id = self.values.get(measure)
        return fmean(by_id.values()) if by_id else None

    def add(self, models: Models, pictures: Iterable[KnownPicture]) -> "Trial":
        """Read the pictures, record the results and return this trial.

        Of a whole clip, only the middle frame is read.
        """
        for picture in pictures:
            sample = picture.drawn
            try:
                check_readable(sample, models)
            except UnreadableError as error:
                self.refused[sample.id] = str(error)
                continue
            ocr = models.ocr_for(sample.lang)
            _ = ocr.device  # load the reader now, so that loading is not timed
            start = time.perf_counter()
            observer = TextObserver(ocr, Needs())
            try:
                observe(picture.output, "middle", [observer], NoCache())
                seen = observer.observed()
            except NoReadingError as error:
                self.refused[sample.id] = str(error)
                continue
            self.readings[sample.id] = seen.text
            measured = {"seconds": time.perf_counter() - start}
            measured["f1"] = token_f1(seen.text, sample.text)
            counts = common_counts(align_sample(sample, seen.frames), ocr.reader.doubts)
            for name, (share, counted) in counts.items():
                if counted:
                    measured[name] = 100 * share
            if sample.text.strip():
                measured["cer"] = cer(seen.text, sample.text)
            for measure, value in measured.items():
                self.values.setdefault(measure, {})[sample.id] = value
            self._count_misspellings(picture, seen.text)
        return self

    def _count_misspellings(self, picture: KnownPicture, reading: str) -> None:
        wrong = misspellings(picture.drawn.text, picture.asked)
        read = set(tokens(reading))
        not_drawn = set(tokens(picture.asked)) - set(tokens(picture.drawn.text))
        read_but_not_drawn = " ".join(not_drawn & read)
        self.misspellings += len(wrong)
        self.kept += len(wrong & read)
        for word in wrong - read:
            if misspellings(word, read_but_not_drawn):
                self.repaired += 1


def tokens(text: str) -> list[str]:
    """Split a text into words and Han characters, ignoring case and punctuation."""
    return _TOKEN.findall(composed(text).casefold())


def token_f1(reading: str, drawn: str) -> float:
    """Return the F1 of a reading's tokens against those of the drawn text, in any order."""
    read = Counter(tokens(reading))
    expected = Counter(tokens(drawn))
    total = read.total() + expected.total()
    return 2 * (read & expected).total() / total if total else 1.0


def misspellings(drawn: str, asked: str) -> set[str]:
    """Return the drawn words that were not asked for, but are close to a word that was."""
    wanted = set(tokens(asked))
    return {
        word
        for word in set(tokens(drawn)) - wanted
        if process.extractOne(word, wanted, scorer=fuzz.ratio, score_cutoff=_NEAR)
    }


def notices() -> list[str]:
    """Return two texts of prose, each long enough for a page."""
    samples = sources.load(["demo-pages"], {}, None).samples
    texts = [sample.text for sample in samples if len(sample.lines) == 1]
    return [" ".join(texts[start::2]) for start in (0, 1)]


def rendered(texts: Iterable[str], size: int, contrast: float) -> Iterator[KnownPicture]:
    """Draw each text on a 1024 x 1024 page, with a wrong letter in a quarter of its words."""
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
        yield KnownPicture(from_value(render(request)), sample, asked)
