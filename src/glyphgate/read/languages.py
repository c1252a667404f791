"""Languages, their scripts, and the recognisers that RapidOCR publishes for them."""

import re
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from glyphgate.errors import GlyphgateError

RAPIDOCR = Path(str(getattr(find_spec("rapidocr"), "origin", ""))).parent

# By recogniser: its script, and its languages as ISO 639-1, each with Tesseract's name for it.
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
    """What reads a language."""

    code: str
    script: str
    recogniser: str  # RapidOCR's; empty where it has none but the one that it ships
    tesseract: str


LANGUAGES = {
    code: Language(code, script, recogniser, name)
    for (recogniser, script), pairs in _LANGUAGES.items()
    for code, name in (pair.split(":") for pair in pairs.split())
}
RECOGNISERS = [recogniser for recogniser, _ in _LANGUAGES if recogniser]


def language(name: str) -> Language | None:
    """By a code such as `ru` or `pt-BR`, or by Tesseract's or RapidOCR's name."""
    name = name.strip().lower()
    aliases = (
        one for one in LANGUAGES.values() if name and name in (one.tesseract, one.recogniser)
    )
    return LANGUAGES.get(re.split("[-_]", name)[0]) or next(aliases, None)


def written_in(scripts: Iterable[str]) -> list[Language]:
    """The commonest language of each script."""
    found = (next((one for one in LANGUAGES.values() if one.script == s), None) for s in scripts)
    return list(filter(None, found))


@cache
def published(recogniser: str) -> tuple[str, str]:
    """A recogniser's address and SHA-256, from the list that `rapidocr` ships."""
    listing = (RAPIDOCR / "default_models.yaml").read_text(encoding="utf-8")
    entry = rf"model_dir: (\S+/{recogniser}_PP-OCRv5_rec_mobile\.onnx)\s+SHA256: ([0-9a-f]{{64}})"
    if not (found := re.search(entry, listing)):
        raise GlyphgateError(f"this release of rapidocr lists no recogniser named {recogniser}")
    return found[1], found[2]
