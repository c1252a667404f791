"""Merge shards: check that they are the parts of one run, and copy their scores into a ledger."""

import json
import zipfile
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path

from pydantic import JsonValue

from glyphgate.errors import GlyphgateError, RunError, list_some
from glyphgate.formats.documents import validated
from glyphgate.report.folder import FEATURES, RunFolder, previews_of
from glyphgate.run.ledger import REFERENCES, Ledger, features_entry, score_entry, sources_entry
from glyphgate.run.score import store
from glyphgate.run.shard_metadata import ShardMetadata
from glyphgate.sample import Sample, identity
from glyphgate.scoring.features import Features, pack, unpack
from glyphgate.scoring.score import Score
from glyphgate.scoring.scorer import Measurement
from glyphgate.scoring.signature import differences, section
from glyphgate.scoring.tally import Tally
from glyphgate.suite import layers
from glyphgate.suite.load import load_suite
from glyphgate.suite.spec import SuiteSpec
from glyphgate.suite.suite import Suite
from glyphgate.verdict.checklist import check_gating


class Shard(RunFolder):
    """The run folder of one part of a suite."""

    @cached_property
    def metadata(self) -> ShardMetadata:
        if "merge" not in self.document or not self.report.shard:
            raise GlyphgateError(f"{self.path} holds no shard's scores; make it with --shard I/N")
        return validated(ShardMetadata, self.document["merge"], self.path)

    def measurement(self, score: Score, with_features: bool) -> Measurement:
        """Return one of the shard's scores together with the sample's features and preview."""
        features: Features = {}
        if with_features and score.error is None:
            features = self.features(features_entry(score.number))
        return Measurement(score, features, previews_of(score, self.path))

    def features(self, name: str) -> Features:
        try:
            return unpack(self._archive.read(name))
        except (OSError, KeyError, ValueError, zipfile.BadZipFile) as error:
            raise RunError(f"{self.path / FEATURES} is missing or damaged: {error}") from error

    @cached_property
    def _archive(self) -> zipfile.ZipFile:
        return zipfile.ZipFile(self.path / FEATURES)


class Shards:
    """All the shards of one run, checked against each other and against the merge's suite."""

    def __init__(self, spec: SuiteSpec) -> None:
        self.all = [Shard(path) for path in spec.chosen.merge]
        for shard in self.all:
            if shard.withdrawn:
                raise GlyphgateError(
                    f"the last command for {shard.path} failed, so its scores may be an earlier "
                    "model's; run that shard again"
                )
        self.metadata = self.all[0].metadata
        _check_match(self.all)
        self._digests: dict[str, str | None] = {}
        samples: dict[int, Sample] = {}
        for shard in self.all:
            for score in shard.scores():
                self._digests[score.id] = score.digest
                fields = score.model_dump(
                    include={"id", "text", "subset", "other_subsets", "cluster"}
                )
                samples[score.number] = Sample.model_validate(fields)
        plan = self.metadata.plan
        total = section(plan.signature, "samples")["count"]
        if not total == len(samples) == len(self._digests) == max(samples, default=0) + 1:
            raise GlyphgateError(
                f"the shards hold {len(self._digests):,} of {total:,} samples: one was "
                "cut short, or read the manifest in another order"
            )
        suite = load_suite(spec) if spec.source else None
        if suite:
            if identity(suite.samples) != plan.signature["samples"]:
                raise GlyphgateError(f"the shards hold other samples than {spec.source}")
            self.metadata.check_made_under(suite, spec.source)
        shard_gates = self.metadata.joined_gates(suite, spec.typed, spec.home)
        protocol = str(plan.signature["protocol"])
        stack = [spec.stored, spec.marker, shard_gates, spec.typed, {"protocol": protocol}]
        settings = layers.merged(stack, "merge")
        ordered = [samples[number] for number in sorted(samples)]
        given = frozenset(settings.model_fields_set)
        self.suite = Suite(self.all[0].report.suite, settings, ordered, plan.catalog, given)
        check_gating(settings, protocol, plan.catalog, self.suite.groups, "merge")

    def digests(self) -> Mapping[str, str | None]:
        return self._digests

    def is_left_out(self, tally: Tally) -> bool:
        """Excuse any absent sample if an option left some out, as shards do not record which."""
        return bool(self.metadata.plan.left_out)

    def check_measured(self, needed: Collection[str]) -> None:
        """Raise if the shards did not measure all the `needed` metrics."""
        absent = sorted(set(needed) - set(self.metadata.plan.metrics))
        if absent:
            raise GlyphgateError(f"{absent[0]} is needed, but the shards did not measure it")

    def copy_into(self, ledger: Ledger, out: Path) -> None:
        """Fill the ledger and the run folder `out`, as scoring the samples would have done."""
        distances = self.metadata.plan.distances
        references: Features = {}
        for shard in self.all:
            for key, table in shard.metadata.sources.items():
                ledger.put(sources_entry(key), json.dumps(table).encode())
            for score in shard.scores():
                measured = shard.measurement(score, with_features=bool(distances))
                ledger.put(score_entry(score.number), store(measured, ledger, out))
            if distances and not shard.report.errors:
                references |= shard.features(REFERENCES)
        ledger.put(REFERENCES, pack(references))


def _must_match(shard: Shard) -> dict[str, JsonValue]:
    """Return the facts about a shard that must be the same in all shards of a run."""
    plan = shard.metadata.plan
    generator = plan.origin.model_dump(include={"label", "model"}) if plan.origin else None
    return {
        **plan.signature,
        "shards": shard.report.shard and shard.report.shard[1],
        "generator": generator,
        "metrics": ", ".join(plan.metrics),
        "versions": {name: metric.version for name, metric in plan.measured.items()},
        "settings": shard.metadata.gates,
    }


def _check_match(shards: list[Shard]) -> None:
    """Raise unless the shards are all the parts of one run, each given once."""
    first = shards[0]
    seen: dict[int, Shard] = {}
    for shard in shards:
        mismatches = differences(_must_match(first), _must_match(shard))
        if mismatches:
            raise GlyphgateError(
                f"{shard.path} does not match {first.path}: {list_some(mismatches, 3)}"
            )
        index, total = shard.report.shard or (1, 1)
        if index in seen:
            raise GlyphgateError(
                f"shard {index}/{total} is given twice: {seen[index].path} and {shard.path}"
            )
        seen[index] = shard
    missing = [f"{index}/{total}" for index in range(1, total + 1) if index not in seen]
    if missing:
        raise GlyphgateError(f"missing shard {list_some(missing)}")
