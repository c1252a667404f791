"""Read a run folder."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from pydantic import BaseModel, ValidationError

from glyphgate import limits
from glyphgate.errors import GlyphgateError, invalid, some
from glyphgate.files import reading
from glyphgate.report.model import Report
from glyphgate.scoring.common_counts import Matched
from glyphgate.scoring.score import Score

REPORT, SAMPLES, FEATURES, PREVIEWS = "report.json", "samples.jsonl", "features.zip", "media"

Stored = TypeVar("Stored", bound=BaseModel)


def _whole(path: Path) -> object:
    return json.loads(path.read_text("utf-8-sig"))


def read_document(
    path: Path, what: str, newest: int = 1, load: Callable[[Path], object] = _whole
) -> dict[str, Any]:
    """One of our JSON files, in a format that this release knows."""
    try:
        with reading(path, limits.TABLE_BYTES):
            document = load(path)
    except (ValueError, RecursionError) as error:
        raise GlyphgateError(f"{path} is damaged, or not a {what}: {error}") from error
    if not isinstance(document, dict) or not {"format", "glyphgate"} <= set(document):
        raise GlyphgateError(f"{path} is not a {what}")
    if document["format"] not in range(1, newest + 1):
        raise GlyphgateError(f"{path} has format {document['format']!r}; upgrade glyphgate")
    return document


def validated(model: type[Stored], document: object, where: object) -> Stored:
    """A stored document, as JSON or already parsed, checked against its model."""
    try:
        if isinstance(document, bytes):
            return model.model_validate_json(document)
        return model.model_validate(document)
    except ValidationError as error:
        raise GlyphgateError(f"{where} is damaged: {invalid(error)}") from error


def preview_of(score: Score, run: Path) -> Path | None:
    """Where a run folder keeps a sample's picture."""
    return run / PREVIEWS / score.media.preview if score.media else None


class RunFolder:
    """A stored run: its report, and its scores one at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.document = read_document(path / REPORT, "glyphgate report")
        if "signature" not in self.document:  # it holds only the word that there is no verdict
            raise GlyphgateError(f"the run in {path} did not finish; run it again")
        self.report = validated(Report, self.document, path / REPORT)
        self._starts: dict[str, int] = {}  # of each sample's line
        for start, score in self._located():
            self._starts[score.id] = start
            if score.error is None:
                self.report.tallies.append(score.tally())
        if len({tally.id for tally in self.report.tallies}) != self.report.samples:
            raise GlyphgateError(f"{path / SAMPLES} does not hold the samples of its {REPORT}")

    def check_current(self) -> None:
        """Refuse scores that a later run set out to replace. They may be an earlier model's."""
        withdrawn = self.document.get("withdrawn")
        if isinstance(withdrawn, dict) and withdrawn.get("outdated"):
            raise GlyphgateError(
                f"the last run in {self.path} did not finish, so the scores there are an earlier "
                "run's; run it again"
            )

    @property
    def ids(self) -> Iterable[str]:
        """Of its samples, in their order."""
        return self._starts.keys()

    def scores(self) -> Iterator[Score]:
        return (score for _, score in self._located())

    def scores_of(self, ids: Iterable[str]) -> Iterator[Score | None]:
        """In the order of `ids`, with None for a sample that this run lacks."""
        with self._opened() as lines:
            for name in ids:
                if name in self._starts:
                    lines.seek(self._starts[name])
                    yield _parsed(lines.readline(), f"{self.path / SAMPLES}, sample {name}")
                else:
                    yield None

    def _located(self) -> Iterator[tuple[int, Score]]:
        with self._opened() as lines:
            start = 0
            for number, line in enumerate(lines, 1):
                if line.strip():
                    yield start, _parsed(line, f"{self.path / SAMPLES}, line {number}")
                start += len(line)

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        try:
            with (self.path / SAMPLES).open("rb") as lines:
                yield lines
        except OSError as error:
            raise GlyphgateError(f"cannot read {self.path / SAMPLES}: {error.strerror}") from error


def withdrawn_note(runs: Iterable[RunFolder]) -> str:
    """What a verdict must add if it rests on scores whose own verdict was withdrawn."""
    paths = dict.fromkeys(str(run.path) for run in runs if "withdrawn" in run.document)
    return f" (the scores in {some(paths)} are from before a command that failed)" if paths else ""


def _parsed(line: bytes, where: str) -> Score:
    score = validated(Score, line, where)
    if "units" not in score.model_fields_set and score.reading is not None:
        Matched(score.text, [score.reading]).diagnose(score)  # release 0.1 stored no diagnosis
    return score
