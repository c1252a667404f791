"""A run whose scores were made elsewhere, in shards."""

import json
import zipfile
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path

from pydantic import JsonValue

from glyphgate.errors import GlyphgateError, RunError, some
from glyphgate.report.folder import FEATURES, RunFolder, preview_of, validated
from glyphgate.run.handover import Handover
from glyphgate.run.ledger import Ledger
from glyphgate.run.provenance import SOURCES, RunPlan
from glyphgate.run.resources import Resources
from glyphgate.run.run import Run
from glyphgate.sample import Sample, identity
from glyphgate.scoring.features import Features, unpack
from glyphgate.scoring.score import Score
from glyphgate.scoring.scorer import Measurement
from glyphgate.scoring.signature import differences, section
from glyphgate.scoring.tally import Tally
from glyphgate.suite import layers
from glyphgate.suite.suite import Suite, SuiteSpec
from glyphgate.verdict.checklist import check_gating


class Shard(RunFolder):
    """The run folder of one part of a suite."""

    @cached_property
    def handover(self) -> Handover:
        if "merge" not in self.document or not self.report.shard:
            raise GlyphgateError(f"{self.path} holds no shard's scores; make it with --shard I/N")
        return validated(Handover, self.document["merge"], self.path)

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
        self.all = [Shard(path) for path in spec.settings().merge]
        for shard in self.all:
            if "withdrawn" in shard.document:
                raise GlyphgateError(
                    f"the last command for {shard.path} failed, so its scores may be an earlier "
                    "model's; run that shard again"
                )
        self.handover = self.all[0].handover
        _check_match(self.all)
        self.scores: dict[str, tuple[Shard, str]] = {}
        self.digests: dict[str, str | None] = {}
        samples: dict[int, Sample] = {}
        for shard in self.all:
            for score in shard.scores():
                self.scores[score.id] = shard, score.model_dump_json()
                self.digests[score.id] = score.digest
                fields = score.model_dump(
                    include={"id", "text", "subset", "other_subsets", "cluster"}
                )
                samples[score.number] = Sample.model_validate(fields)
        plan = self.handover.plan
        total = section(plan.signature, "samples")["count"]
        if not total == len(samples) == len(self.scores) == max(samples, default=0) + 1:
            raise GlyphgateError(
                f"the shards hold {len(self.scores):,} of {total:,} samples: one was "
                "cut short, or read the manifest in another order"
            )
        own = spec.load() if spec.source else None
        if own:
            if identity(own.samples) != plan.signature["samples"]:
                raise GlyphgateError(f"the shards hold other samples than {spec.source}")
            self.handover.check_made_under(own, spec.source)
        *earlier, flags = spec.layers()
        handed = self.handover.joined_gates(own, flags, spec.home)
        protocol = str(plan.signature["protocol"])
        settings = layers.merged([*earlier, handed, flags, {"protocol": protocol}], "merge")
        ordered = [samples[number] for number in sorted(samples)]
        given = frozenset(settings.model_fields_set)
        self.suite = Suite(self.all[0].report.suite, settings, ordered, plan.catalog, given)
        check_gating(settings, protocol, plan.catalog, self.suite.groups, "merge")


def _check_match(shards: list[Shard]) -> None:
    def terms(shard: Shard) -> dict[str, JsonValue]:
        plan = shard.handover.plan
        return {
            **plan.signature,
            "shards": shard.report.shard and shard.report.shard[1],
            "generator": plan.origin.model_dump(include={"label", "model"})
            if plan.origin
            else None,
            "metrics": ", ".join(plan.metrics),
            "settings": shard.handover.gates,
        }

    first, seen = shards[0], dict[int, Shard]()
    for shard in shards:
        if found := differences(terms(first), terms(shard)):
            raise GlyphgateError(f"{shard.path} does not match {first.path}: {some(found, 3)}")
        index, total = shard.report.shard or (1, 1)
        if index in seen:
            raise GlyphgateError(
                f"shard {index}/{total} is given twice: {seen[index].path} and {shard.path}"
            )
        seen[index] = shard
    if missing := [f"{n}/{total}" for n in range(1, total + 1) if n not in seen]:
        raise GlyphgateError(f"missing shard {some(missing)}")


class MergedRun(Run):
    """It needs no media, no models, and not even the protocol."""

    def __init__(self, shards: Shards, ledger: Ledger, resources: Resources, out: Path) -> None:
        super().__init__(shards.suite, ledger, resources, out)
        self._shards = shards

    def _guard(self) -> None:
        pass

    def _make_plan(self, needed: Collection[str]) -> RunPlan:
        plan = self._shards.handover.plan
        if absent := sorted(set(needed) - set(plan.metrics)):
            raise GlyphgateError(f"{absent[0]} is needed, but the shards did not measure it")
        for shard in self._shards.all:
            for key, table in shard.handover.sources.items():
                self.ledger.put(SOURCES + key, json.dumps(table).encode())
        return plan

    def _with_origin(self, plan: RunPlan) -> RunPlan:
        return plan

    def _digests(self) -> Mapping[str, str | None]:
        return self._shards.digests

    def _left_out(self, tally: Tally) -> bool:
        return bool(self._shards.handover.plan.left_out)

    def _measure(self, sample: Sample) -> Measurement:
        shard, line = self._shards.scores[sample.id]
        score = Score.model_validate_json(line)
        preview = preview_of(score, shard.path)
        measured = self.plan.distances and score.error is None
        return Measurement(
            score,
            shard.features(f"features-{score.number}") if measured else {},
            preview.read_bytes() if preview and preview.is_file() else b"",
        )

    @cached_property
    def _together(self) -> int:
        return 1

    def _references(self) -> Features:
        parts = (shard.features("references") for shard in self._shards.all)
        return {key: rows for part in parts for key, rows in part.items()}
