"""Find the samples whose text the reader cannot read, however well it is drawn."""

from collections.abc import Iterable

from glyphgate.errors import GlyphgateError, list_some
from glyphgate.observe.models import Models
from glyphgate.read.alphabet import script_of
from glyphgate.read.languages import commonest_languages
from glyphgate.sample import Sample

_LEAVE_OUT = "or leave such samples out with --skip-unreadable"


class UnreadableError(GlyphgateError):
    """The reader cannot read the sample's text, so a score would say nothing about the model."""


def check_readable(sample: Sample, models: Models) -> list[str]:
    """Raise `UnreadableError` if the reader cannot read a substantial part of the target.

    Returns remarks for the score: one if the reader lacks only a few characters, and else none.
    """
    ocr = models.ocr_for(sample.lang)
    text = sample.text
    if ocr is not models.ocr and ocr.fault:
        scripts = dict.fromkeys(script_of(character) for character in text if character.isalpha())
        other = "rapidocr" if ocr.name == "tesseract" else "tesseract"
        raise UnreadableError(
            f"its {list_some(scripts, 2)} text, of lang {sample.lang}, needs a model that is not "
            f"available: {ocr.fault}. Supply that model, try --ocr {other}, {_LEAVE_OUT}"
        )
    if text.isascii() and not (ocr.reader.options.language or ocr.reader.options.models):
        return []  # every reader's default model reads ASCII
    lacking = ocr.alphabet.lacks(text) if ocr.alphabet else None
    if not lacking:
        return []
    if not lacking.substantial:
        return [f"A few characters, which {ocr.name} cannot read, count as misses"]
    advice = "Choose another --ocr or --ocr-language"
    languages = commonest_languages(lacking.scripts[:1])
    if languages:
        language = languages[0]
        engine = "" if language.recogniser and ocr.name == "rapidocr" else "--ocr tesseract "
        example = f"{engine}--ocr-language {language.code}"
        advice = f"Name its language, as in {example} or in the sample's lang"
    raise UnreadableError(
        f"{ocr.name} cannot read its text: it lacks {list_some(lacking.scripts, 2)} "
        f"({lacking.characters[:8]}). {advice}, {_LEAVE_OUT}"
    )


def unreadable(samples: Iterable[Sample], models: Models) -> dict[str, str]:
    """Return, by id, the reason why each unreadable sample cannot be read."""
    reasons = {}
    for sample in samples:
        try:
            check_readable(sample, models)
        except UnreadableError as error:
            reasons[sample.id] = str(error)
    return reasons
