"""A suite: settings and the samples that they select."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from glyphgate.benchmarks import selection
from glyphgate.errors import GlyphgateError
from glyphgate.files import short
from glyphgate.metrics.metric import Catalog
from glyphgate.report.model import groups_of
from glyphgate.report.skipped import Skipped
from glyphgate.sample import Sample
from glyphgate.scoring.tally import Tally
from glyphgate.suite.ownership import Owner
from glyphgate.suite.settings import Settings


@dataclass(frozen=True)
class Suite:
    """What a run scores, and under which settings."""

    name: str
    settings: Settings
    samples: list[Sample]  # all of them, also in a shard
    catalog: Catalog
    given: frozenset[str] = frozenset()  # the settings that the user chose
    retired: tuple[str, ...] = ()  # keys of the suite file that no longer exist
    left_out: dict[str, set[str]] = field(default_factory=dict)  # prompts' ids, by the option
    repeats: int = 1  # outputs for each prompt
    differences: tuple[str, ...] = ()  # from the benchmark as it was published
    notes: tuple[str, ...] = ()
    skipped: tuple[Skipped, ...] = ()  # the files of a folder that are no samples
    owner: Owner = field(default_factory=Owner)
    own_outputs: Path | None = None  # where a generator writes, unless the user named a folder
    other_output: Path | None = None  # a file of the user's, beside outputs that were generated
    fixture: Path | None = None  # the file whose `glyphgate_generator` makes its outputs
    listed: dict[str, str] | None = None  # with `match = order`: each prompt's text

    def with_fixture(self, file: Path) -> "Suite":
        """Return the suite with its outputs made by the `glyphgate_generator` fixture in `file`.

        Test modules may bring different models for the same samples, so each gets its own folder.
        """
        folder = self.own_outputs
        if folder and file.name != "conftest.py":
            folder = folder.with_name(f"{folder.name}-{file.stem}")
        return replace(self, own_outputs=folder, fixture=file)

    @property
    def maker(self) -> Owner:
        """The owner of the outputs that the suite generates. It includes the fixture's file."""
        return Owner.of([*self.owner.sources, str(self.fixture)]) if self.fixture else self.owner

    def outputs(self, generating: bool) -> Path:
        """Return the folder that a generator fills, or whose files are scored as they are."""
        if generating and self.own_outputs and not self.settings.reuse_existing:
            return self.own_outputs
        if self.other_output and self.own_outputs:
            raise GlyphgateError(
                f"there are generated outputs in {short(self.own_outputs)}, and others such as "
                f"{short(self.other_output)}; say which to score with --outputs"
            )
        return self.settings.outputs

    @cached_property
    def part(self) -> list[Sample]:
        """The samples that this run scores, in manifest order."""
        index, total = self.settings.shard or (1, 1)
        if total > len(self.samples):
            raise GlyphgateError(f"{len(self.samples)} samples cannot fill {total} shards")
        return self.samples[index - 1 :: total]

    @cached_property
    def schedule(self) -> list[Sample]:
        """The samples that this run scores, in the order in which they run."""
        if self.settings.stops_early:
            return selection.shuffled(self.part, self.settings.seed)
        return self.part

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {sample.id: number for number, sample in enumerate(self.samples)}

    @property
    def left_out_counts(self) -> dict[str, int]:
        return {key: len(ids) * self.repeats for key, ids in self.left_out.items()}

    @cached_property
    def groups(self) -> list[str]:
        return groups_of(sample.subsets for sample in self.samples)

    def digests(self) -> Mapping[str, str | None]:
        """Each sample's digest, by its id."""
        return {sample.id: sample.digest for sample in self.samples}

    def is_left_out(self, tally: Tally) -> bool:
        """Whether a sample of a baseline is absent here because an option left it out."""
        return any((tally.cluster or tally.id) in ids for ids in self.left_out.values())
