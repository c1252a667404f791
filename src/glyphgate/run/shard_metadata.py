"""What a shard tells the merge, and how that meets the merge's own settings."""

import os
import re
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, JsonValue

from glyphgate.errors import GlyphgateError, some
from glyphgate.files import digest
from glyphgate.run.plan import RunPlan
from glyphgate.scoring.plan import protocol_signature
from glyphgate.scoring.signature import differences, section
from glyphgate.suite.layers import Layer
from glyphgate.suite.settings import Settings
from glyphgate.suite.suite import Suite
from glyphgate.verdict.gating import Gating
from glyphgate.verdict.thresholds import level_of

_UNSET = Gating().model_dump(mode="json")


class ShardMetadata(BaseModel):
    """What a shard's `report.json` holds under `merge`."""

    plan: RunPlan
    settings: dict[str, JsonValue]  # the gates
    generating: str | None = None  # a digest of the generator's settings
    sources: dict[
        Annotated[str, Field(pattern="^[0-9a-f]{16}$")], dict[str, str]
    ] = {}  # the tables that its scores name

    @classmethod
    def of(
        cls, plan: RunPlan, settings: Settings, sources: dict[str, dict[str, str]]
    ) -> "ShardMetadata":
        gates = settings.model_dump(mode="json", include=set(Gating.model_fields))
        if settings.baseline:  # the merge may run in another checkout
            gates["baseline"] = os.path.relpath(settings.baseline)
        origin = plan.origin and plan.origin.model_copy(
            update={"epoch": "", "ticket": None, "resumed": False}
        )
        plan = plan.model_copy(update={"origin": origin})
        return cls(plan=plan, settings=gates, generating=_generating(settings), sources=sources)

    @property
    def gates(self) -> Layer:
        """Those that the shards were given."""
        return {k: v for k, v in self.settings.items() if v != _UNSET.get(k)}

    def check_made_under(self, suite: Suite, where: str) -> None:
        """The suite's own tests must not judge scores that it would have made otherwise."""
        settings, signature = suite.settings, self.plan.signature
        wanted = protocol_signature(settings.make_protocol(), suite.samples[0])
        section(wanted, "text")["engine"] = "readings" if settings.readings else settings.engine
        section(wanted, "text")["positions"] = None if settings.positions == "use" else "ignore"
        if settings.ocr_language and "language" in section(signature, "text"):
            section(wanted, "text")["language"] = settings.ocr_language
        wanted["clip"] = {"text": settings.clip_text, "truncation": settings.clip_truncation}
        wanted["fid"] = {"model": f"inception-{settings.fid_variant}"}
        theirs: dict[str, JsonValue] = (
            {"frames": signature["frames"]} if "frames" in signature else {}
        )
        for name, part in list(wanted.items()):
            if not isinstance(part, dict):
                theirs[name] = signature.get(name)
            elif name in signature:
                theirs[name] = {key: section(signature, name).get(key) for key in part}
            else:
                del wanted[name]
        found = differences(theirs, wanted)
        precision = section(signature, "text").get("precision", "fp32")
        if (precision != "fp32") != (settings.profile == "fast") and not settings.readings:
            found.append(f"text.precision was {precision}, and the profile is {settings.profile}")
        found += [f"{name} was not measured" for name in settings.metrics if name not in signature]
        if settings.seed != self.settings.get("seed", 0):
            found.append(f"seed was {self.settings.get('seed', 0)} and is {settings.seed}")
        if settings.generator and self.generating not in (None, _generating(settings)):
            found.append(
                "they had another generator, generator_options, checkpoint, size or length"
            )
        if found:
            raise GlyphgateError(
                f"the shards were made under other settings than {where}: {some(found, 3)}"
            )

    def joined_gates(self, suite: Suite | None, flags: Layer, home: str) -> Layer:
        """The shards' gates beside the suite's, the stricter where both bound one metric.

        Only the merge's command line, `flags`, replaces a gate.
        """
        gates = self.gates
        if baseline := gates.get("baseline"):
            gates["baseline"] = str(Path(home, baseline).resolve())
        for key, theirs in gates.items():
            ours = getattr(suite.settings, key) if suite and key in suite.given else None
            if not ours or (key in flags and not isinstance(theirs, dict)):
                continue
            if isinstance(theirs, dict):
                gates[key] = {
                    k: self._stricter(key, k, v, ours.get(k, v)) for k, v in theirs.items()
                }
            elif isinstance(theirs, list):
                gates[key] = [*ours, *theirs]
            elif theirs != (str(ours.resolve()) if isinstance(ours, Path) else ours):
                raise GlyphgateError(
                    f"the shards have {key} {theirs}, and the suite has {ours}; "
                    f"choose one with --glyphgate-{key.replace('_', '-')}"
                )
        return gates

    def _stricter(self, key: str, name: str, *levels: float | str) -> float | str:
        metric = self.plan.catalog[name.rpartition(".")[2]]
        return (max if key.endswith("min") else min)(levels, key=lambda x: level_of(x, metric))


def _generating(settings: Settings) -> str:
    """Without folders, which differ between checkouts."""
    names = [settings.generator, settings.generator_options, settings.checkpoint]
    told = re.sub(r"[^\s:'\"]*[/\\]", "", str(names))
    return digest([told, settings.size, settings.length])[:16]
