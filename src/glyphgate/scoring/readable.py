"""Samples whose text the reader could not read, however well it were drawn."""

from collections.abc import Iterable

from glyphgate.errors import GlyphgateError, some
from glyphgate.observe.models import Models
from glyphgate.read.alphabet import script_of
from glyphgate.read.languages import written_in
from glyphgate.sample import Sample

_LEAVE_OUT = "or leave such samples out with --skip-unreadable"


class UnreadableError(GlyphgateError):
    """No score of this sample would say anything about the model."""


def check_readable(sample: Sample, models: Models) -> list[str]:
    """Raises if the target is substantially beyond the reader. Returns remarks on stray letters."""
    ocr, text = models.ocr_for(sample.lang), sample.text
    if fault := ocr is not models.ocr and ocr.fault:
        scripts = dict.fromkeys(script_of(character) for character in text if character.isalpha())
        other = "rapidocr" if ocr.name == "tesseract" else "tesseract"
        raise UnreadableError(
            f"its {some(scripts, 2)} text, of lang {sample.lang}, needs a model that is not at "
            f"hand: {fault}. Supply that, try --ocr {other}, {_LEAVE_OUT}"
        )
    usual = text.isascii() and not (ocr.reader.options.language or ocr.reader.options.models)
    if usual or not ocr.alphabet or not (lacking := ocr.alphabet.lacks(text)):
        return []
    if not lacking.substantial:
        return [f"A few characters, which {ocr.name} cannot read, count as misses"]
    ways = "Choose another --ocr or --ocr-language"
    if known := written_in(lacking.scripts[:1]):
        engine = "" if known[0].recogniser and ocr.name == "rapidocr" else "--ocr tesseract "
        example = f"--ocr-language {known[0].code}"
        ways = f"Name its language, as in {engine}{example} or in the sample's lang"
    raise UnreadableError(
        f"{ocr.name} cannot read its text: it lacks {some(lacking.scripts, 2)} "
        f"({lacking.characters[:8]}). {ways}, {_LEAVE_OUT}"
    )


def unreadable(samples: Iterable[Sample], models: Models) -> dict[str, str]:
    """By id, why each such sample cannot be read."""
    found = {}
    for sample in samples:
        try:
            check_readable(sample, models)
        except UnreadableError as error:
            found[sample.id] = str(error)
    return found
