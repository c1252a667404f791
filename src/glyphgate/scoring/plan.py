"""Decide, before any work, what is measured and under which signature."""

from collections.abc import Collection, Sequence
from functools import cached_property

from pydantic import JsonValue

from glyphgate.devices import choose_device, why_not_torch
from glyphgate.errors import GlyphgateError, RunError, some
from glyphgate.metrics.common import LEGIBILITY
from glyphgate.metrics.metric import Catalog, Metric
from glyphgate.observe.models import Models
from glyphgate.read.calls import can_read_crops
from glyphgate.sample import Sample, identity
from glyphgate.scoring.definition import ScoreDefinition
from glyphgate.scoring.protocol import Protocol
from glyphgate.scoring.settings import ScoringSettings
from glyphgate.scoring.signature import FAMILIES, LANGUAGES, section

_NO_DOUBTS = "only the default engine gives a confidence for each character"
_TRIED = ("text", "clip", "fid")  # when no family is named


class Plan(ScoreDefinition):
    """Which of a protocol's metrics are measured, and why others cannot be."""

    metrics: list[str]
    not_measured: dict[str, str] = {}
    differences: list[str] | None = None  # from the way of the published numbers
    runtime: str = ""  # that the reader runs on
    why_not_gpu: str = ""  # if there is one, for the case that the reader stays off it
    why_not_torch: str = ""  # the same for the networks that embed

    @cached_property
    def measured(self) -> Catalog:
        return {name: self.catalog[name] for name in self.metrics}

    @cached_property
    def families(self) -> list[str]:
        return list(dict.fromkeys(metric.family for metric in self.measured.values()))

    @cached_property
    def embedded(self) -> list[str]:
        """The families that need a network's embeddings."""
        return [family for family in self.families if family != "text"]

    @cached_property
    def distances(self) -> list[str]:
        """The families that hold outputs against references."""
        return list(dict.fromkeys(m.family for m in self.measured.values() if not m.per_sample))


def protocol_signature(protocol: Protocol, sample: Sample) -> dict[str, JsonValue]:
    """The protocol's part of a signature. The sampling stands apart: every family depends on it."""
    options = protocol.options.model_dump(mode="json", exclude={"frames"})
    frames = protocol.needs(sample).frames
    sampling: dict[str, JsonValue] = {} if frames is None else {"frames": frames}
    return {"protocol": protocol.name, "version": protocol.version, **sampling, "text": options}


def make_plan(
    protocol: Protocol,
    samples: Sequence[Sample],
    settings: ScoringSettings,
    models: Models,
    needed: Collection[str] = (),
) -> Plan:
    """`needed` are the metrics that a gate or a baseline cannot do without."""
    catalog, signature = protocol.catalog, protocol_signature(protocol, samples[0])
    required = {*settings.metrics, *(catalog[name].family for name in needed if name in catalog)}
    options = signature.pop("text")
    signature["samples"] = identity(samples)
    metrics: list[str] = []
    not_measured: dict[str, str] = {}

    for family in FAMILIES:
        if family not in required and (settings.metrics or family not in _TRIED):
            continue
        names = [name for name, metric in catalog.items() if metric.family == family]
        if not names and family in required:
            raise RunError(f"the {protocol.name} protocol has no metric of the family {family}")
        reasons = {n: _lack(catalog[n], samples, settings, family in required) for n in names}
        lacking = {name: why for name, why in reasons.items() if why}
        if family == "text":
            assert isinstance(options, dict)
            signature[family] = _reader(protocol, samples, settings, models) | options
            if settings.positions == "ignore":
                section(signature, family)["positions"] = "ignore"
            if settings.readings or not models.ocr.reader.doubts:
                if LEGIBILITY.name in needed:
                    raise RunError(
                        f"{LEGIBILITY.name} is needed, but cannot be measured: {_NO_DOUBTS}"
                    )
                names.remove(LEGIBILITY.name)
        elif len(lacking) < len(names):
            try:
                signature[family] = _network(family, settings, models)
            except GlyphgateError as error:
                lacking = dict.fromkeys(names, str(error))
        for name, why in lacking.items():
            if name in needed or (family in required and len(lacking) == len(names)):
                raise RunError(f"{name} is needed, but cannot be measured: {why}")
        not_measured |= lacking
        metrics += [name for name in names if name not in lacking]
    backend = models.ocr.backend if "text" in signature and not settings.readings else None
    embedding = any(catalog[name].family != "text" for name in metrics)
    offered = (backend or embedding) and choose_device(settings.device) != "cpu"
    unpublished = ["the protocol has no published way of reading"]
    return Plan(
        differences=protocol.official.differences(signature) if protocol.official else unpublished,
        runtime=backend.runtime if backend else "",
        why_not_gpu=backend.why_not_gpu if backend and offered else "",
        why_not_torch=why_not_torch(settings.device) if embedding and offered else "",
        signature=signature,
        primary=protocol.primary,
        catalog=catalog,
        metrics=metrics,
        not_measured=not_measured,
    )


def _lack(
    metric: Metric, samples: Sequence[Sample], settings: ScoringSettings, required: bool
) -> str | None:
    """What the samples lack for a metric, and how to supply it."""
    if metric.family != "text" and settings.readings and not required:
        return f"--readings opens no media; add --metrics text,{metric.family} if they are there"
    needs_prompts = metric.against == "prompt" and settings.clip_text == "prompt"
    if needs_prompts and not any(sample.prompt for sample in samples):
        return "no sample has a prompt; add them, or set --clip-text target"
    if not metric.per_sample and not settings.references:
        bare = [sample.id for sample in samples if sample.reference is None]
        who = "no sample has a" if len(bare) == len(samples) else f"{some(bare, 3)} lack a"
        return f"{who} reference; add them, or set --references DIR" if bare else None
    return None


def _reader(
    protocol: Protocol, samples: Sequence[Sample], settings: ScoringSettings, models: Models
) -> dict[str, JsonValue]:
    if settings.readings:
        return {"engine": "readings"}
    ocr = models.ocr
    if not can_read_crops(ocr.reader) and (
        placed := [
            sample.id for sample in samples if protocol.needs(settings.as_scored(sample)).regions
        ]
    ):
        raise RunError(
            f"{ocr.name} reads whole images only, but {protocol.name} reads {some(placed, 3)} at "
            "their positions; choose another --ocr, or --positions ignore"
        )
    langs = sorted({sample.lang for sample in samples if sample.lang})
    others = {lang: own for lang in langs if (own := models.ocr_for(lang)) is not ocr}
    weights: dict[str, JsonValue] = {
        k: v.signature["weights"] for k, v in others.items() if not v.fault
    }
    return {**ocr.signature, **({LANGUAGES: weights} if weights else {})}


def _network(family: str, settings: ScoringSettings, models: Models) -> dict[str, JsonValue]:
    signature: dict[str, JsonValue] = {**models.embedder(family).model.signature}
    if family == "clip":
        signature |= {"text": settings.clip_text, "truncation": settings.clip_truncation}
    return signature
