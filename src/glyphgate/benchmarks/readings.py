"""Load the file that `--readings` names: text that was already read from the outputs."""

from pathlib import Path
from typing import Any, NamedTuple

from glyphgate import limits
from glyphgate.benchmarks.rows import Columns
from glyphgate.benchmarks.tables import read_rows
from glyphgate.errors import GlyphgateError
from glyphgate.metrics.characters import composed
from glyphgate.observe.observed import FrameText, Observed
from glyphgate.read.lines import TextLine
from glyphgate.sample import Sample

_FIELDS = ("id", "reading", "error", "frames", "source_frames", "source_reading")


class Readings(NamedTuple):
    """What a file of readings holds."""

    path: Path
    by_id: dict[str, Observed]
    prompts: dict[str, str]  # each output's prompt by id, if the file is a run's samples.jsonl

    def check_made_for(self, sample: Sample) -> None:
        """Refuse a reading that is known to be of another prompt's output."""
        prompt = self.prompts.get(sample.id)
        if prompt and sample.prompt and composed(prompt) != composed(sample.prompt):
            raise GlyphgateError(
                f"its reading in {self.path} is of an output for another prompt, {prompt!r:.80}"
            )


def load_readings(path: Path) -> Readings:
    """Load a file of readings. A null reading is a failed read: it is left out, and not empty."""
    readings: dict[str, Observed] = {}
    seen: set[str] = set()
    prompts: dict[str, str] = {}
    for where, fields in read_rows(path, Columns(_FIELDS, {})):
        if type(fields.get("id")) not in (str, int) or not {"reading", "frames"} & set(fields):
            raise GlyphgateError(
                f"{where}: a row of readings needs an 'id' and a 'reading', or for a clip 'frames'"
            )
        sample_id = composed(str(fields["id"]).strip())
        if sample_id in seen:
            raise GlyphgateError(f"{where}: duplicate id {sample_id!r}")
        seen.add(sample_id)
        if fields.get("error"):
            continue
        if "counts" in fields and isinstance(fields.get("prompt"), str):
            prompts[sample_id] = fields["prompt"]
        source = _frames(fields, "source_frames", where)
        if not source and fields.get("source_reading") is not None:
            source = (_frame(0, fields["source_reading"], where),)
        if fields.get("reading") is not None and not isinstance(fields.get("frames"), list):
            readings[sample_id] = Observed((_frame(0, fields["reading"], where),), source)
        else:
            frames = _frames(fields, "frames", where)
            if frames:
                readings[sample_id] = Observed(frames, source)
    return Readings(path, readings, prompts)


def _frames(fields: dict[str, Any], name: str, where: str) -> tuple[FrameText, ...] | None:
    frames = fields.get(name)
    if frames in (None, ""):
        return None
    if not isinstance(frames, list) or not 0 < len(frames) <= limits.FRAMES:
        raise GlyphgateError(f"{where}: {name} is a list of 1 to {limits.FRAMES:,} readings")
    return tuple(_frame(number, reading, where) for number, reading in enumerate(frames))


def _frame(number: int, reading: object, where: str) -> FrameText:
    lines: list[Any] = reading if isinstance(reading, list) else [reading]
    if not all(isinstance(line, str) for line in lines):
        raise GlyphgateError(f"{where}: a reading is a string in quotes or a list of them")
    if sum(map(len, lines)) > limits.TEXT_CHARACTERS:
        raise GlyphgateError(f"{where}: over the limit of {limits.TEXT_CHARACTERS:,} characters")
    return FrameText(number, tuple(map(TextLine, lines)))
