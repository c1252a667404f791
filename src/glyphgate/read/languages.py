"""Languages, their scripts, and the recognisers that RapidOCR publishes for them."""

import re
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from glyphgate.errors import GlyphgateError

RAPIDOCR = Path(str(getattr(find_spec("rapidocr"), "origin", ""))).parent

# A key is RapidOCR's recogniser and its script. The value lists the languages, the commonest first,
# each as its ISO 639-1 code and Tesseract's name for it.
_LANGUAGES = {
    ("eslav", "Cyrillic"): "ru:rus uk:ukr be:bel",
    ("cyrillic", "Cyrillic"): "bg:bul sr:srp mk:mkd kk:kaz ky:kir mn:mon tg:tgk",
    ("korean", "Hangul"): "ko:kor",
    ("arabic", "Arabic"): "ar:ara fa:fas ur:urd ps:pus ug:uig",
    ("th", "Thai"): "th:tha",
    ("el", "Greek"): "el:ell",
    ("devanagari", "Devanagari"): "hi:hin mr:mar ne:nep sa:san",
    ("ta", "Tamil"): "ta:tam",
    ("te", "Telugu"): "te:tel",
    ("", "Hebrew"): "he:heb",
    ("", "Bengali"): "bn:ben",
    ("", "Georgian"): "ka:kat",
    ("", "Armenian"): "hy:hye",
    ("", "Vietnamese"): "vi:vie",
    ("", "Han"): "zh:chi_sim ch:chi_sim ja:jpn",
    ("", "Latin"): "en:eng es:spa fr:fra de:deu it:ita pt:por nl:nld pl:pol cs:ces tr:tur id:ind "
    "sv:swe da:dan no:nor fi:fin hu:hun ro:ron",
}


class Language(NamedTuple):
    """A language, and what each reader needs to read it."""

    code: str
    script: str
    recogniser: str  # the one to download from RapidOCR, or "" if there is none to download
    tesseract: str  # the name of Tesseract's language pack


LANGUAGES = {
    code: Language(code, script, recogniser, name)
    for (recogniser, script), pairs in _LANGUAGES.items()
    for code, name in (pair.split(":") for pair in pairs.split())
}
RECOGNISERS = [recogniser for recogniser, _ in _LANGUAGES if recogniser]


def find_language(name: str) -> Language | None:
    """Look a language up by a code such as `ru` or `pt-BR`, or Tesseract's or RapidOCR's name."""
    name = name.strip().lower()
    if not name:
        return None
    code = re.split("[-_]", name)[0]
    if code in LANGUAGES:
        return LANGUAGES[code]
    for language in LANGUAGES.values():
        if name in (language.tesseract, language.recogniser):
            return language
    return None


def commonest_languages(scripts: Iterable[str]) -> list[Language]:
    """Return the commonest language of each script. Unknown scripts are left out."""
    commonest: dict[str, Language] = {}
    for language in LANGUAGES.values():
        commonest.setdefault(language.script, language)
    return [commonest[script] for script in scripts if script in commonest]


@cache
def published(recogniser: str) -> tuple[str, str]:
    """Return a recogniser's URL and SHA-256, from the list that `rapidocr` ships."""
    listing = (RAPIDOCR / "default_models.yaml").read_text(encoding="utf-8")
    entry = rf"model_dir: (\S+/{recogniser}_PP-OCRv5_rec_mobile\.onnx)\s+SHA256: ([0-9a-f]{{64}})"
    match = re.search(entry, listing)
    if not match:
        raise GlyphgateError(f"this release of rapidocr lists no recogniser named {recogniser}")
    return match[1], match[2]
