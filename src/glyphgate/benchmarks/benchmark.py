"""What a benchmark is: a named list of samples, and the way that it is scored."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from glyphgate.sample import Sample


class Layout(NamedTuple):
    """Where the outputs are, and how many of them each prompt has."""

    folder: Path | None  # None if glyphgate names the outputs, as it does for a generator
    seeds: int | None  # the number of outputs for each prompt, if the user gave it
    grid: tuple[int, int] | None  # the columns and rows of tiles in a file, if the user gave them


@dataclass(frozen=True, kw_only=True)
class Benchmark:
    """A named list of samples, and the way that it is scored.

    `glyphgate run NAME:PART --dataset DIR` calls `load(PART, DIR)`. If the user leaves them out,
    PART is "" and DIR is None.
    """

    name: str
    load: Callable[[str, str | None], Iterable[Sample]]
    protocol: str | None = None  # the protocol's name, or None for the default protocol
    defaults: Mapping[str, object] = field(default_factory=dict)  # settings, as in a suite file
    parts: tuple[str, ...] = ()  # NAME without a PART runs all of these, each as a subset
    variants: tuple[str, ...] = ()  # parts that are scored separately, so the user must name one
    # Turns a sample for each prompt into a sample for each output. It is needed only if the
    # benchmark's authors name the output files in a way of their own.
    arrange: Callable[[list[Sample], Layout], list[Sample]] | None = None
    # `glyphgate benchmarks` lists the fields below. The two counts also tell whether a run
    # covers the published benchmark.
    prompts: int | None = None  # the number of prompts in each part
    repeats: int = 1  # the number of outputs for each prompt
    size: str = ""  # the size in words, for a benchmark that has no published numbers
    languages: str = ""
    licence: str = ""
