"""Decide, before any work, what a run measures and under which signature."""

from collections.abc import Collection
from typing import Any

from pydantic import BaseModel

from glyphgate.errors import GlyphgateError, RunError, some
from glyphgate.generate.supplier import Origin
from glyphgate.metrics.catalog import DISTANCES, METRICS, metrics_of
from glyphgate.observe.text import METHOD
from glyphgate.scoring.instruments import Instruments
from glyphgate.suite.suite import Suite

_TRIED = ("text", "clip", "fid")  # when no family is named


class Plan(BaseModel):
    signature: dict[str, Any]
    metrics: list[str]
    not_measured: dict[str, str] = {}
    origin: Origin | None = None

    @property
    def families(self) -> list[str]:
        return list(dict.fromkeys(METRICS[name].family for name in self.metrics))

    @property
    def distances(self) -> list[str]:
        """The families that hold outputs against references."""
        return [family for family, names in DISTANCES.items() if names[0] in self.metrics]


def make_plan(suite: Suite, needed: Collection[str], instruments: Instruments) -> Plan:
    """`needed` are the metrics that a gate or a baseline cannot do without."""
    settings = suite.settings
    required = {*settings.metrics, *(METRICS[name].family for name in needed)}
    signature: dict[str, Any] = {"protocol": settings.protocol, "samples": suite.identity}
    if settings.protocol == "text-animator":
        signature["frames"] = settings.frames
    plan = Plan(signature=signature, metrics=[])

    for family in ("text", "clip", "fid", "dino"):
        if family not in required and (settings.metrics or family not in _TRIED):
            continue
        names = metrics_of(settings.protocol, family)
        lacking = {name: why for name in names if (why := _lack(name, suite, family in required))}
        if len(lacking) < len(names):
            try:
                plan.signature[family] = _signature(family, suite, instruments)
            except GlyphgateError as error:
                if family == "text":
                    raise
                lacking = dict.fromkeys(names, str(error))
        for name, why in lacking.items():
            if name in needed or (family in required and len(lacking) == len(names)):
                raise RunError(f"{name} is needed, but cannot be measured: {why}")
        plan.not_measured |= lacking
        plan.metrics += [name for name in names if name not in lacking]
    return plan


def _lack(metric: str, suite: Suite, required: bool) -> str | None:
    """What the suite lacks for a metric, and how to supply it."""
    settings, family = suite.settings, METRICS[metric].family
    if family != "text" and settings.readings and not required:
        return f"--readings opens no media; add --metrics text,{family} if they are there"
    needs_prompts = metric in ("clip_score", "prompt_sim") and settings.clip_text == "prompt"
    if needs_prompts and not any(sample.prompt for sample in suite.samples):
        return "no sample has a prompt; add them, or set --clip-text target"
    if not METRICS[metric].per_sample and not settings.references:
        bare = [sample.id for sample in suite.samples if sample.reference is None]
        who = "no sample has a" if len(bare) == len(suite.samples) else f"{some(bare, 3)} lack a"
        return f"{who} reference; add them, or set --references DIR" if bare else None
    return None


def _signature(family: str, suite: Suite, instruments: Instruments) -> dict[str, Any]:
    settings = suite.settings
    if family != "text":
        signature: dict[str, Any] = instruments.embedder(family).model.signature
        if family == "clip":
            signature |= {"text": settings.clip_text, "truncation": settings.clip_truncation}
        return signature
    reader = {"engine": "readings"}
    if not settings.readings:
        reader = {**instruments.reader.signature, "method": METHOD}
    if settings.protocol == "textatlas":
        return {**reader, "word_similarity": settings.word_similarity}
    return {**reader, "fold": sorted(set(settings.fold)), "follow": settings.follow}
