"""The metadata that a shard stores for the merge, and its checks against the merge's settings."""

import os
import re
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, JsonValue

from glyphgate.errors import GlyphgateError, list_some
from glyphgate.files import digest
from glyphgate.run.plan import RunPlan
from glyphgate.scoring.plan import protocol_signature
from glyphgate.scoring.signature import differences, section
from glyphgate.suite.layers import Layer
from glyphgate.suite.settings import Settings
from glyphgate.suite.suite import Suite
from glyphgate.verdict.gating import Gating
from glyphgate.verdict.thresholds import threshold_value

_DEFAULT_GATES = Gating().model_dump(mode="json")

_SourcesDigest = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]


class ShardMetadata(BaseModel):
    """What a shard's `report.json` holds under `merge`."""

    plan: RunPlan
    settings: dict[str, JsonValue]  # the gates
    generating: str | None = None  # a digest of the generator's settings
    sources: dict[_SourcesDigest, dict[str, str]] = {}  # the generator's tables of source files

    @classmethod
    def of(
        cls, plan: RunPlan, settings: Settings, sources: dict[str, dict[str, str]]
    ) -> "ShardMetadata":
        gates = settings.model_dump(mode="json", include=set(Gating.model_fields))
        if settings.baseline:  # the merge may run in another checkout
            gates["baseline"] = os.path.relpath(settings.baseline)
        origin = plan.origin
        if origin:
            origin = origin.model_copy(update={"epoch": "", "ticket": None, "resumed": False})
        plan = plan.model_copy(update={"origin": origin})
        return cls(
            plan=plan, settings=gates, generating=_generator_digest(settings), sources=sources
        )

    @property
    def gates(self) -> Layer:
        """The gate settings that the shards were given, without those left at their defaults."""
        return {
            key: value for key, value in self.settings.items() if value != _DEFAULT_GATES.get(key)
        }

    def check_made_under(self, suite: Suite, where: str) -> None:
        """Raise if the shards were scored under other settings than the suite's.

        The suite's tests must not judge scores that the suite itself would not have produced.
        `where` names the suite in the error.
        """
        settings = suite.settings
        signature = self.plan.signature
        mismatches = _signature_differences(signature, suite)
        precision = section(signature, "text").get("precision", "fp32")
        if (precision != "fp32") != (settings.profile == "fast") and not settings.readings:
            mismatches.append(
                f"text.precision was {precision}, and the profile is {settings.profile}"
            )
        for name in settings.metrics:
            if name not in signature:
                mismatches.append(f"{name} was not measured")
        seed = self.settings.get("seed", 0)
        if settings.seed != seed:
            mismatches.append(f"seed was {seed} and is {settings.seed}")
        if settings.generator and self.generating not in (None, _generator_digest(settings)):
            mismatches.append(
                "they had another generator, generator_options, checkpoint, size or length"
            )
        if mismatches:
            raise GlyphgateError(
                f"the shards were made under other settings than {where}: "
                f"{list_some(mismatches, 3)}"
            )

    def joined_gates(self, suite: Suite | None, flags: Layer, home: str) -> Layer:
        """Return the shards' gates, combined with the suite's.

        Where both bound one metric, the stricter level is kept. Only the merge's command line,
        `flags`, can replace a gate.
        """
        gates = self.gates
        baseline = gates.get("baseline")
        if baseline:
            gates["baseline"] = str(Path(home, baseline).resolve())
        for key, in_shards in gates.items():
            in_suite = getattr(suite.settings, key) if suite and key in suite.given else None
            if not in_suite or (key in flags and not isinstance(in_shards, dict)):
                continue
            if isinstance(in_shards, dict):
                gates[key] = {
                    name: self._stricter(key, name, level, in_suite.get(name, level))
                    for name, level in in_shards.items()
                }
            elif isinstance(in_shards, list):
                gates[key] = [*in_suite, *in_shards]
            elif in_shards != (str(in_suite.resolve()) if isinstance(in_suite, Path) else in_suite):
                raise GlyphgateError(
                    f"the shards have {key} {in_shards}, and the suite has {in_suite}; "
                    f"choose one with --glyphgate-{key.replace('_', '-')}"
                )
        return gates

    def _stricter(self, key: str, name: str, *levels: float | str) -> float | str:
        """Return the highest of the levels for a minimum, and otherwise the lowest."""
        metric = self.plan.catalog[name.rpartition(".")[2]]
        strictest = max if key.endswith("min") else min
        return strictest(levels, key=lambda level: threshold_value(level, metric))


def _signature_differences(signature: dict[str, JsonValue], suite: Suite) -> list[str]:
    """Compare the shards' signature with those parts of it that the suite's settings decide."""
    settings = suite.settings
    wanted = protocol_signature(settings.make_protocol(), suite.samples[0])
    section(wanted, "text")["engine"] = "readings" if settings.readings else settings.engine
    section(wanted, "text")["positions"] = None if settings.positions == "use" else "ignore"
    if settings.ocr_language and "language" in section(signature, "text"):
        section(wanted, "text")["language"] = settings.ocr_language
    wanted["clip"] = {"text": settings.clip_text, "truncation": settings.clip_truncation}
    wanted["fid"] = {"model": f"inception-{settings.fid_variant}"}

    actual: dict[str, JsonValue] = {}
    if "frames" in signature:
        actual["frames"] = signature["frames"]
    for name, part in list(wanted.items()):
        if not isinstance(part, dict):
            actual[name] = signature.get(name)
        elif name in signature:
            actual[name] = {key: section(signature, name).get(key) for key in part}
        else:  # the shards did not measure it
            del wanted[name]
    return differences(actual, wanted)


def _generator_digest(settings: Settings) -> str:
    """Digest the generator's settings. Folders are left out, as they differ between checkouts."""
    names = [settings.generator, settings.generator_options, settings.checkpoint]
    without_folders = re.sub(r"[^\s:'\"]*[/\\]", "", str(names))
    return digest([without_folders, settings.size, settings.length])[:16]
