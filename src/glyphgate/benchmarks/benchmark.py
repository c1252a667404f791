"""What a benchmark is: a named list of samples, and the way that it is scored."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from glyphgate.sample import Sample


@dataclass(frozen=True, kw_only=True)
class Benchmark:
    """`glyphgate run NAME:PART --dataset DIR` calls `load(PART, DIR)`; "" and None if not given."""

    name: str
    load: Callable[[str, str | None], Iterable[Sample]]
    protocol: str | None = None  # by name, if not the default one
    defaults: Mapping[str, object] = field(default_factory=dict)  # keys of a suite file
    parts: tuple[str, ...] = ()  # the name alone stands for all of these, each as a subset
