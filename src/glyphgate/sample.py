"""Samples. A sample is one thing that a model is asked to draw."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from glyphgate import limits
from glyphgate.errors import GlyphgateError, describe_invalid
from glyphgate.files import digest, digest_all
from glyphgate.metrics.characters import composed, joined, plain_spaces


def _corners_in_order(box: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
    if box[2] <= box[0] or box[3] <= box[1]:
        raise ValueError(f"a box is [x0, y0, x1, y1] with x1 > x0 and y1 > y0, not {list(box)}")
    return box


def _within_the_clip(during: tuple[float, float]) -> tuple[float, float]:
    if not 0 <= during[0] < during[1] <= 1:
        raise ValueError(
            f"{list(during)} is no span of the clip; write [start, end] as shares from 0 to 1, "
            "with the start before the end"
        )
    return during


Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
Box = Annotated[
    tuple[Coordinate, Coordinate, Coordinate, Coordinate], AfterValidator(_corners_in_order)
]
Text = Annotated[str, Field(max_length=limits.TEXT_CHARACTERS)]


class Line(BaseModel):
    """A line of requested text and, if known, where and when it belongs."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    text: Annotated[Text, AfterValidator(plain_spaces)]
    box: Box | None = None
    polygon: tuple[tuple[Coordinate, Coordinate], ...] | None = Field(None, min_length=3)
    track: tuple[Box, ...] | None = Field(None, min_length=1, max_length=limits.FRAMES)
    during: Annotated[tuple[float, float], AfterValidator(_within_the_clip)] | None = None

    def __repr_args__(self) -> Iterable[tuple[str | None, Any]]:
        """Leave out an unset `during`. The records of generated outputs hold a digest of this."""
        return [pair for pair in super().__repr_args__() if pair != ("during", None)]

    @model_validator(mode="after")
    def _one_position(self) -> Self:
        if sum(position is not None for position in (self.box, self.polygon, self.track)) > 1:
            raise ValueError("give a line one of box, polygon and track, not several")
        return self

    @property
    def positioned(self) -> bool:
        """Whether it has a box, a polygon or a track."""
        return bool(self.box or self.polygon or self.track)


class Tile(NamedTuple):
    """A cell of a picture that is a grid of outputs."""

    place: int  # row by row, from 0
    columns: int
    rows: int


class Sample(BaseModel):
    """One thing to draw, as a manifest's row gives it: `Sample(id="a", text="Fresh bread")`."""

    model_config = ConfigDict(frozen=True)

    id: str = Field(min_length=1, max_length=limits.ID_CHARACTERS)
    lines: tuple[Line, ...] = Field(validation_alias="text", max_length=limits.LINES)
    prompt: Text | None = None
    output: str | None = None
    reference: Path | Callable[[], bytes] | None = None
    subset: str | None = None
    size: tuple[PositiveInt, PositiveInt] | None = None
    camera: Any = None
    extra: dict[str, Any] = Field(default_factory=dict)
    cluster: str | None = None  # an id shared by samples that are outputs of the same prompt
    other_subsets: tuple[str, ...] = ()  # for a benchmark that divides its samples in several ways
    tile: Tile | None = None  # set if the output is one cell of a grid picture
    source: Path | None = None  # the picture or clip from which the output is made
    old: Text | None = None  # the text that an edit replaces
    new: Text | None = None  # the text that it puts in its place
    is_own_output: bool = False  # whether its row names one file as source and output on purpose
    source_digest: str | None = None  # of the source's content; glyphgate fills it in

    @model_validator(mode="before")
    @classmethod
    def _text_of_an_edit(cls, fields: Any) -> Any:
        """A sample with a source needs no text, since that is read from the source."""
        if isinstance(fields, dict) and "source" in fields and "text" not in fields:
            new = fields.get("new")
            return fields | {"text": new if isinstance(new, str) else ""}
        return fields

    @field_validator("id", "subset", mode="before")
    @classmethod
    def _clean_label(cls, value: Any) -> Any:
        if type(value) is int:
            return str(value)
        if isinstance(value, str) and any(c < " " for c in value.strip()):
            raise ValueError(f"{value!r:.60} holds a control character")
        return composed(value.strip()) if isinstance(value, str) else value

    @field_validator("lines", mode="before")
    @classmethod
    def _parse_lines(cls, value: Any) -> Any:
        lines = value if isinstance(value, list | tuple) else [value]
        if not all(isinstance(line, str | dict | Line) for line in lines):
            raise ValueError(f"must be a string in quotes or a list of lines, not {value!r:.60}")
        return [{"text": line} if isinstance(line, str) else line for line in lines]

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if len(self.text) > limits.TEXT_CHARACTERS:
            raise ValueError(f"text: over the limit of {limits.TEXT_CHARACTERS:,} characters")
        return self

    @property
    def text(self) -> str:
        """The target text. One line is unchanged; several are stripped and joined by spaces."""
        return joined(self.texts)

    @property
    def lang(self) -> str | None:
        """The manifest's `lang`, in lower case."""
        return str(self.extra.get("lang") or "").strip().lower() or None

    @property
    def digest(self) -> str:
        """A short hash that changes when the sample is edited."""
        source = [self.extra["source_text"]] if "source_text" in self.extra else []
        return digest([_request_fields(self), self.cluster, self.lang, *source])[:12]

    @property
    def source_identity(self) -> str:
        """A hash of the source's content and of the edit, or "" if there is no source."""
        edit = [composed(text or "") for text in (self.old, self.new)]
        return digest([self.source_digest, edit])[:16] if self.source_digest else ""

    @property
    def is_timed(self) -> bool:
        """Whether any line is to be shown for only a part of a clip."""
        return any(line.during for line in self.lines)

    @property
    def subsets(self) -> tuple[str | None, ...]:
        """All the subsets that the sample belongs to: `subset`, and then `other_subsets`."""
        return self.subset, *self.other_subsets

    @property
    def texts(self) -> list[str]:
        """The target's lines, as they were given."""
        return [line.text for line in self.lines]


def _request_fields(sample: Sample) -> object:
    """Return the fields that say what the model was asked for. The output's path is not one."""
    lines = [(composed(line.text), line.box, line.polygon, line.track) for line in sample.lines]
    prompt = composed(sample.prompt or "")
    fields: list[object] = [sample.id, sample.subset, prompt, sample.size, sample.camera, lines]
    if sample.is_timed:
        fields.append([line.during for line in sample.lines])
    if sample.source_digest:
        fields.append(sample.source_identity)
    return fields


def identity(samples: Sequence[Sample]) -> dict[str, JsonValue]:
    """Identify a set of samples for a signature. Their order makes no difference."""
    asked = map(_request_fields, sorted(samples, key=lambda sample: sample.id))
    return {"count": len(samples), "digest": digest_all(asked)[:16]}


def prompt_with_hint(caption: str, lines: Iterable[Line]) -> str:
    """Build Text-Animator's prompt: the caption, followed by a hint that quotes the text."""
    quoted = ", ".join(f'"{line.text}"' for line in lines)
    return f"{caption.rstrip(' .,')}, these texts are written on it: {quoted}"


def make_sample(where: str, fields: Mapping[str, Any]) -> Sample:
    """Validate a row and return its sample. `where` names the row in an error message."""
    try:
        sample = Sample.model_validate(fields)
    except ValidationError as error:
        named = f" (sample {fields['id']!r:.60})" if fields.get("id") else ""
        raise GlyphgateError(f"{where}{named}: {describe_invalid(error)}") from error
    # pydantic gives each instance its own set of the fields that were passed. Those sets take a
    # fifth of a sample's memory, so equal ones are shared.
    for model in (sample, *sample.lines):
        object.__setattr__(model, "__pydantic_fields_set__", _shared_set(*model.model_fields_set))
    return sample


@cache
def _shared_set(*names: str) -> set[str]:
    return set(names)
