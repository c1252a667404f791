"""Read a run folder."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, JsonValue, ValidationError

from glyphgate import limits
from glyphgate.errors import GlyphgateError, invalid
from glyphgate.files import read_text
from glyphgate.report.model import Report
from glyphgate.scoring.common_counts import Matched
from glyphgate.scoring.score import Score

REPORT, SAMPLES, FEATURES, PREVIEWS = "report.json", "samples.jsonl", "features.zip", "media"

Stored = TypeVar("Stored", bound=BaseModel)


def read_document(path: Path, what: str, newest: int = 1) -> dict[str, JsonValue]:
    """One of our JSON files, in a format that this release knows."""
    try:
        document = json.loads(read_text(path, limits.TABLE_BYTES))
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
        self.report.tallies = [score.tally() for score in self.scores() if score.error is None]
        if len({tally.id for tally in self.report.tallies}) != self.report.samples:
            raise GlyphgateError(f"{path / SAMPLES} does not hold the samples of its {REPORT}")

    def scores(self) -> Iterator[Score]:
        path = self.path / SAMPLES
        try:
            with path.open("rb") as lines:
                for number, line in enumerate(lines, 1):
                    if line.strip():
                        score = validated(Score, line, f"{path}, line {number}")
                        if "units" not in score.model_fields_set and score.reading is not None:
                            Matched(score.text, [score.reading]).diagnose(score)  # release 0.1's
                        yield score
        except OSError as error:
            raise GlyphgateError(f"cannot read {path}: {error.strerror}") from error
