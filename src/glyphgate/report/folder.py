"""Read a run folder."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from pydantic import ValidationError

from glyphgate.errors import GlyphgateError, describe_invalid, list_some
from glyphgate.formats import upgrade
from glyphgate.formats.documents import read_document, validated
from glyphgate.report.model import Report
from glyphgate.scoring.score import Score
from glyphgate.scoring.signature import section

REPORT = "report.json"
SAMPLES = "samples.jsonl"
FEATURES = "features.zip"
PREVIEWS = "media"


def previews_of(score: Score, run: Path) -> dict[str, bytes]:
    """Read those of a score's pictures that a run folder has."""
    paths = (run / PREVIEWS / name for name in score.previews)
    return {path.name: path.read_bytes() for path in paths if path.is_file()}


class RunFolder:
    """A stored run: its report, and its scores one at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        stored = read_document(path / REPORT, "glyphgate report", upgrade.RUN_FORMAT)
        if "signature" not in stored:  # the file says only that there is no verdict
            raise GlyphgateError(f"the run in {path} did not finish; run it again")
        self.document = upgrade.report(stored)
        self.report = validated(Report, self.document, path / REPORT)
        self.withdrawn = "withdrawn" in self.document  # a later command in this folder has failed
        self._starts: dict[str, int] = {}  # the byte offset of each sample's line
        for start, score in self._located():
            self._starts[score.id] = start
            if score.error is None:
                self.report.tallies.append(score.tally())
        if len({tally.id for tally in self.report.tallies}) != self.report.samples:
            raise GlyphgateError(f"{path / SAMPLES} does not hold the samples of its {REPORT}")

    def check_current(self) -> None:
        """Refuse scores that a later run set out to replace. They may be an earlier model's."""
        if section(self.document, "withdrawn").get("outdated"):
            raise GlyphgateError(
                f"the last run in {self.path} did not finish, so the scores there are an earlier "
                "run's; run it again"
            )

    @property
    def ids(self) -> Iterable[str]:
        """The ids of the run's samples, in their stored order."""
        return self._starts.keys()

    def scores(self) -> Iterator[Score]:
        return (score for _, score in self._located())

    def scores_of(self, ids: Iterable[str]) -> Iterator[Score | None]:
        """Yield the scores in the order of `ids`, and None for a sample that this run lacks."""
        with self._opened() as lines:
            for name in ids:
                if name in self._starts:
                    lines.seek(self._starts[name])
                    yield _parsed(lines.readline(), f"{self.path / SAMPLES}, sample {name}")
                else:
                    yield None

    def _located(self) -> Iterator[tuple[int, Score]]:
        """Yield each score with the byte offset of its line."""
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
    """Return the words to add to a verdict that uses scores whose own verdict was withdrawn."""
    paths = dict.fromkeys(str(run.path) for run in runs if run.withdrawn)
    return (
        f" (the scores in {list_some(paths)} are from before a command that failed)"
        if paths
        else ""
    )


def _parsed(line: bytes, where: str) -> Score:
    try:
        return upgrade.score(Score.from_json(line), line)
    except ValidationError as error:
        raise GlyphgateError(f"{where} is damaged: {describe_invalid(error)}") from error
