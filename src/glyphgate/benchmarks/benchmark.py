"""What a benchmark is: a named list of samples, and the way that it is scored."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from glyphgate.sample import Sample


class Layout(NamedTuple):
    """What is known of how the outputs lie."""

    folder: Path | None  # None if glyphgate names them, as it does for a generator
    seeds: int | None  # outputs for each prompt, if the user said
    grid: tuple[int, int] | None  # columns and rows, if the user said


@dataclass(frozen=True, kw_only=True)
class Benchmark:
    """`glyphgate run NAME:PART --dataset DIR` calls `load(PART, DIR)`; "" and None if not given."""

    name: str
    load: Callable[[str, str | None], Iterable[Sample]]
    protocol: str | None = None  # by name, if not the default one
    defaults: Mapping[str, object] = field(default_factory=dict)  # keys of a suite file
    parts: tuple[str, ...] = ()  # the name alone stands for all of these, each as a subset
    variants: tuple[str, ...] = ()  # parts that are scored apart, so that one must be named
    # From prompts to a sample for each output, where the authors lay those out in their own way.
    arrange: Callable[[list[Sample], Layout], list[Sample]] | None = None
    # For `glyphgate benchmarks`, and to tell whether a run is the published one.
    prompts: int | None = None  # in each part
    repeats: int = 1  # outputs for each prompt
    size: str = ""  # in words, for one that has no published numbers
    languages: str = ""
    licence: str = ""
