"""What a generator is asked for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from glyphgate.errors import GlyphgateError
from glyphgate.files import digest
from glyphgate.outputs.clips import open_clip
from glyphgate.outputs.images import Pixels
from glyphgate.outputs.output import naming_source
from glyphgate.sample import Line, Sample, prompt_with_hint
from glyphgate.suite.settings import Settings


@dataclass(frozen=True, kw_only=True)
class Request:
    """One output to make. `lines` holds the text, with positions that refer to `size`."""

    id: str
    prompt: str
    seed: int
    size: tuple[int, int]  # width, height
    frames: int  # 1 for an image
    lines: tuple[Line, ...]
    camera: Any = None
    subset: str | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)  # the manifest's other fields
    options: Mapping[str, Any] = field(default_factory=dict)  # generator_options
    device: str = "cpu"
    source: Path | None = None  # the picture or clip to start from
    old: str | None = None  # the text that an edit replaces
    new: str | None = None  # the text that it puts in its place

    @property
    def source_size(self) -> tuple[int, int] | None:
        """The width and height of the source, if there is one."""
        return _shape(self.source)[0] if self.source else None

    def source_frames(self) -> list[Pixels]:
        """Decode the source to upright RGB arrays, one for a picture. They are as it is scored."""
        if not self.source:
            raise GlyphgateError("the sample has no source; see --protocol edit and preserve")
        return [frame.pixels() for frame in open_clip(self.source).frames("all")]


Generator = Callable[[Request], Any]


def request_for(sample: Sample, settings: Settings, video: bool) -> Request:
    """Make the request for a sample's output. `video` says whether the protocol scores clips."""
    default_size, length = ((384, 256), 16) if video else ((1024, 1024), 1)
    if sample.source:
        default_size, length = _shape(sample.source)
    size = settings.size or sample.size or default_size
    lines = sample.lines
    if sample.size and sample.size != size:
        x_scale = size[0] / sample.size[0]
        y_scale = size[1] / sample.size[1]
        lines = tuple(_scaled(line, x_scale, y_scale) for line in lines)
    return Request(
        id=sample.id,
        prompt=sample.prompt or _default_prompt(sample),
        seed=int(digest([settings.seed, sample.id]), 16) % 2**31,
        size=size,
        frames=settings.length or length,
        lines=lines,
        camera=sample.camera,
        subset=sample.subset,
        extra=sample.extra,
        options=settings.generator_options,
        source=sample.source,
        old=sample.old,
        new=sample.new,
    )


def _shape(source: Path) -> tuple[tuple[int, int], int]:
    """Return a source's width and height, and its number of frames."""
    with naming_source():
        clip = open_clip(source)
        height, width = next(clip.frames("first")).picture().shape[:2]
    return (width, height), len(clip.times)


def _default_prompt(sample: Sample) -> str:
    if not sample.source:
        return prompt_with_hint("A sign", sample.lines)
    if sample.old and sample.new:
        return f'Replace the text "{sample.old}" with "{sample.new}".'
    if sample.old:
        return f'Remove the text "{sample.old}".'
    return f'Add the text "{sample.new}".' if sample.new else ""


def _scaled(line: Line, x_scale: float, y_scale: float) -> Line:
    def scale_box(box: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
        left, top, right, bottom = box
        return left * x_scale, top * y_scale, right * x_scale, bottom * y_scale

    return Line(
        text=line.text,
        during=line.during,
        box=line.box and scale_box(line.box),
        polygon=line.polygon and tuple((x * x_scale, y * y_scale) for x, y in line.polygon),
        track=line.track and tuple(map(scale_box, line.track)),
    )
