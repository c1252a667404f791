"""Caches whole scores, since counting a dense page is the slowest step of a run that is cached."""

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
_SCORING_CODE = ("sample.py", "metrics", "outputs", "read", "observe", "scoring", "protocols")


@cache
def _code() -> str:
    """Return a digest of the scoring code, so that any edit of it invalidates the cached scores."""
    files = [content_digest(_PACKAGE / name) for name in _SCORING_CODE]
    return digest([files, rapidfuzz.__version__, unicodedata.unidata_version])


class ScoreCache:
    """Caches the text scores of one plan.

    Nothing is cached for another package's protocol, whose code could change without our noticing.
    """

    def __init__(self, plan: Plan, protocol: Protocol, cache: Cache) -> None:
        self.plan = plan
        self._cache = Cache(cache.folder, SCORES)
        self._method: str | None = None  # a digest of how the scores are made
        is_built_in = type(protocol).__module__.startswith("glyphgate.")
        if is_built_in and not plan.embedded:
            method = {key: value for key, value in plan.signature.items() if key != "samples"}
            self._method = digest([_code(), method, plan.metrics])

    def key(self, sample: Sample, reading: str) -> str | None:
        """Return a score's key, or None if this plan's scores are not cached.

        `reading` identifies the output, and the device and runtime that read it.
        """
        if self._method is None:
            return None
        fields = sample.digest, sample.texts, sample.prompt, sample.other_subsets, sample.tile
        return digest([self._method, reading, fields])

    def get(self, key: str) -> Score | None:
        cached = self._cache.get(key, Observation)
        return Score.from_json(cached.blob) if cached else None

    def put(self, key: str, score: Score) -> None:
        self._cache.put(key, Observation(blob=score.to_json()))
