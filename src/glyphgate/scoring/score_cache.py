"""Scores in the cache. Counting a dense page again takes longer than all else in a warm run."""

import unicodedata
from functools import cache
from pathlib import Path

import rapidfuzz

from glyphgate.cache import SCORES, Cache, Observation
from glyphgate.files import content_digest, digest
from glyphgate.sample import Sample
from glyphgate.scoring.plan import Plan
from glyphgate.scoring.protocol import Protocol
from glyphgate.scoring.score import Score

_PACKAGE = Path(__file__).parents[1]
_COUNTING = ("sample.py", "metrics", "outputs", "read", "observe", "scoring", "protocols")


@cache
def _code() -> str:
    """Any edit of the code that counts, released or not, makes its scores new ones."""
    files = [content_digest(_PACKAGE / name) for name in _COUNTING]
    return digest([files, rapidfuzz.__version__, unicodedata.unidata_version])


class ScoreCache:
    """The text scores of one plan. Another package's protocol may change unseen, so has none."""

    def __init__(self, plan: Plan, protocol: Protocol, cache: Cache) -> None:
        self.plan, self._cache = plan, Cache(cache.folder, SCORES)
        ours = type(protocol).__module__.startswith("glyphgate.")
        method = {key: value for key, value in plan.signature.items() if key != "samples"}
        self._method = (
            digest([_code(), method, plan.metrics]) if ours and not plan.embedded else None
        )

    def key(self, sample: Sample, reading: str) -> str | None:
        """`reading` identifies the output, and how it is read."""
        own = sample.digest, sample.texts, sample.prompt, sample.other_subsets, sample.tile
        return self._method and digest([self._method, reading, own])

    def get(self, key: str) -> Score | None:
        found = self._cache.get(key, Observation)
        return Score.model_validate_json(found.blob) if found else None

    def put(self, key: str, score: Score) -> None:
        self._cache.put(key, Observation(blob=score.model_dump_json().encode()))
