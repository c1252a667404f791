"""The word lists of the `wordfreq` package, which tell words from junk.

The package's files are read directly, and only hashes of their words are kept. Its own functions
take several times as long to start, and keep every word in memory.
"""

import gzip
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.metadata import distribution
from itertools import chain
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

# The languages that have a list, by script. The lists of Chinese, Japanese and Korean cannot judge
# a single word without a program that cuts text into words.
LANGUAGES = {
    "Latin": "en es fr de it pt nl pl tr id ms fil vi sv da nb fi is cs sk sl sh hu ro ca lt lv",
    "Cyrillic": "ru uk bg mk",
    "Greek": "el",
    "Arabic": "ar fa ur",
    "Hebrew": "he",
    "Devanagari": "hi",
    "Bengali": "bn",
    "Tamil": "ta",
}
ALIASES = {"no": "nb", "hr": "sh", "bs": "sh", "tl": "fil"}
_BAND_BITS = 10


class WordList:
    """The words of one language, each with its frequency on the Zipf scale.

    That is the logarithm of how often a word occurs in a billion: 3 for once in a million.
    """

    def __init__(self, content: bytes) -> None:
        # After a header, the file lists the words for each hundredth of the scale, from 9 down.
        _, *bands = msgspec.msgpack.decode(content)
        numbers = np.repeat(np.arange(len(bands)), list(map(len, bands)))
        self._entries = np.sort(_hashes(chain.from_iterable(bands)) | numbers)

    def zipf(self, words: Sequence[str]) -> NDArray[np.float64]:
        """Return each word's frequency, or 0 if it is not listed. Words are in lower case."""
        hashes = _hashes(words)
        places = np.searchsorted(self._entries, hashes).clip(max=len(self._entries) - 1)
        bands = self._entries[places] ^ hashes  # if the hashes agree, only the band is left
        return np.where((bands >= 0) & (bands < 1 << _BAND_BITS), 9 - bands / 100, 0.0)


def _hashes(words: Iterable[str]) -> NDArray[np.int64]:
    """Hash the words, and leave room in the last bits for the number of a band."""
    return np.fromiter(map(hash, words), np.int64) << _BAND_BITS


@cache
def _folder() -> Path:
    return Path(str(distribution("wordfreq").locate_file("wordfreq/data")))


@cache
def _common(language: str) -> bytes:
    return gzip.decompress((_folder() / f"small_{language}.msgpack.gz").read_bytes())


def is_common(word: str, language: str) -> bool:
    """Whether a word occurs at least once in a million. This parses no list, and so is quick."""
    return msgspec.msgpack.encode(word) in _common(language)


def has_a_han_word(characters: str) -> bool:
    """Whether two to four neighbours among some Han characters are a Chinese or Japanese word."""
    parts = [
        characters[start : start + length]
        for length in (2, 3, 4)
        for start in range(len(characters) - length + 1)
    ]
    simplified = [part.translate(_simplified()) for part in parts]
    return bool(all_words("zh").zipf(simplified).any()) or any(is_common(p, "ja") for p in parts)


@cache
def _simplified() -> dict[int, str]:
    """Return the table from traditional characters to the simplified ones that the list has."""
    content = gzip.decompress((_folder() / "_chinese_mapping.msgpack.gz").read_bytes())
    return msgspec.msgpack.decode(content, type=dict[int, str])


@cache
def all_words(language: str) -> WordList:
    """Return the longest list that there is for a language."""
    path = _folder() / f"large_{language}.msgpack.gz"
    return WordList(gzip.decompress(path.read_bytes()) if path.exists() else _common(language))


@cache
def signature() -> str:
    """Name the lists and their version."""
    return f"wordfreq {distribution('wordfreq').version}"
