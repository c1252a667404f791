"""What a generator is asked for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from glyphgate.files import digest
from glyphgate.sample import Line, Sample, hinted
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


Generator = Callable[[Request], Any]


def request_for(sample: Sample, settings: Settings, video: bool) -> Request:
    """`video` says that the protocol scores clips."""
    size = settings.size or sample.size or ((384, 256) if video else (1024, 1024))
    lines = sample.lines
    if sample.size and sample.size != size:
        x, y = size[0] / sample.size[0], size[1] / sample.size[1]
        lines = tuple(_scaled(line, x, y) for line in lines)
    return Request(
        id=sample.id,
        prompt=sample.prompt or hinted("A sign", lines),
        seed=int(digest([settings.seed, sample.id]), 16) % 2**31,
        size=size,
        frames=settings.length or (16 if video else 1),
        lines=lines,
        camera=sample.camera,
        subset=sample.subset,
        extra=sample.extra,
        options=settings.generator_options,
    )


def _scaled(line: Line, x: float, y: float) -> Line:
    def box(b: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
        return b[0] * x, b[1] * y, b[2] * x, b[3] * y

    return Line(
        text=line.text,
        box=line.box and box(line.box),
        polygon=line.polygon and tuple((left * x, top * y) for left, top in line.polygon),
        track=line.track and tuple(map(box, line.track)),
    )
