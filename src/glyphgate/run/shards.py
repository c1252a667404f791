"""A run whose scores were made elsewhere, in shards."""

import os
import zipfile
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from glyphgate.benchmarks.sample import Sample
from glyphgate.devices import Seat
from glyphgate.errors import GlyphgateError, RunError, some
from glyphgate.files import write
from glyphgate.report.folder import FEATURES, PREVIEWS, RunFolder, preview_of, validated
from glyphgate.run.ledger import Ledger
from glyphgate.run.run import Run
from glyphgate.scoring.features import Features, unpack
from glyphgate.scoring.plan import Plan
from glyphgate.scoring.score import Score
from glyphgate.suite.settings import Gating, Settings
from glyphgate.suite.suite import Suite, SuiteSpec
from glyphgate.suite.targets import check_targets
from glyphgate.verdict.baseline import differences


class Handover(BaseModel):
    """What a shard's `report.json` holds for the merge, under `merge`."""

    plan: Plan
    settings: dict[str, Any]

    @classmethod
    def of(cls, plan: Plan, settings: Settings) -> "Handover":
        keys = {*Gating.model_fields, "protocol", "clip_text", "clip_truncation"}
        kept = settings.model_dump(mode="json", include=keys)
        if settings.baseline:  # the merge may run in another checkout
            kept["baseline"] = os.path.relpath(settings.baseline)
        origin = plan.origin and plan.origin.model_copy(
            update={"epoch": "", "ticket": None, "resumed": False}
        )
        return cls(plan=plan.model_copy(update={"origin": origin}), settings=kept)


class Shard(RunFolder):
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
    """All the shards of one run, checked against each other."""

    def __init__(self, spec: SuiteSpec) -> None:
        self.all = [Shard(path) for path in spec.settings().merge]
        self.handover = self.all[0].handover
        _check_match(self.all)
        self.scores: dict[str, tuple[Shard, str]] = {}
        samples: dict[int, Sample] = {}
        for shard in self.all:
            for score in shard.scores():
                self.scores[score.id] = shard, score.model_dump_json()
                fields = score.model_dump(include={"id", "text", "subset", "cluster"})
                samples[score.number] = Sample.model_validate(fields)
        identity = self.handover.plan.signature["samples"]
        if sorted(samples) != list(range(identity["count"])) or len(self.scores) != len(samples):
            raise GlyphgateError(
                f"the shards hold {len(self.scores):,} of {identity['count']:,} samples: one was "
                "cut short, or read the manifest in another order"
            )
        if spec.source and spec.load().identity != identity:
            raise GlyphgateError(f"the shards hold other samples than {spec.source}")
        handed = dict(self.handover.settings)
        if spec.source:  # the suite has its own gates
            handed = {k: v for k, v in handed.items() if k not in Gating.model_fields}
        elif handed["baseline"]:
            handed["baseline"] = Path(spec.home, handed["baseline"])
        ordered = [samples[number] for number in sorted(samples)]
        self.suite = Suite(self.all[0].report.suite, spec.settings(handed), ordered, identity)
        check_targets(self.suite.settings, self.suite.subsets, "merge")


def _check_match(shards: list[Shard]) -> None:
    first, seen = shards[0], dict[int, Shard]()
    for shard in shards:
        ours, theirs = (
            {
                **part.handover.plan.signature,
                "shards": part.report.shard and part.report.shard[1],
                "generator": part.report.generator,
                "settings": part.handover.settings,
            }
            for part in (first, shard)
        )
        if found := differences(ours, theirs):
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
    def __init__(self, shards: Shards, ledger: Ledger, seat: Seat, out: Path) -> None:
        super().__init__(shards.suite, ledger, seat, out)
        self._shards = shards

    def _make_plan(self, needed: Collection[str]) -> Plan:
        plan = self._shards.handover.plan
        if absent := sorted(set(needed) - set(plan.metrics)):
            raise GlyphgateError(f"{absent[0]} is needed, but the shards did not measure it")
        return plan

    def _measure(self, sample: Sample) -> tuple[Score, Features]:
        shard, line = self._shards.scores[sample.id]
        score = Score.model_validate_json(line)
        if (preview := preview_of(score, shard.path)) and preview.is_file():
            write(self.out / PREVIEWS / preview.name, preview.read_bytes())
        measured = self.plan.distances and score.error is None
        return score, shard.features(f"features-{score.number}") if measured else {}

    def _references(self) -> Features:
        parts = (shard.features("references") for shard in self._shards.all)
        return {key: rows for part in parts for key, rows in part.items()}
