"""Decide, before any work, what is measured and under which signature."""

from collections.abc import Collection, Sequence
from functools import cached_property

from pydantic import JsonValue

from glyphgate.devices import choose_device, why_not_torch
from glyphgate.errors import GlyphgateError, RunError, list_some
from glyphgate.metrics import word_lists
from glyphgate.metrics.common import LEGIBILITY
from glyphgate.metrics.metric import Catalog, Metric
from glyphgate.observe.models import Models
from glyphgate.read.calls import can_read_crops
from glyphgate.sample import Sample, identity
from glyphgate.scoring.definition import ScoreDefinition
from glyphgate.scoring.protocol import Protocol
from glyphgate.scoring.settings import ScoringSettings
from glyphgate.scoring.signature import FAMILIES, LANGUAGES, WORD_LIST, section

_NO_CONFIDENCES = "only the default engine gives a confidence for each character"
_DEFAULT_FAMILIES = ("text", "clip", "fid")  # measured where possible, if the user names no family


class Plan(ScoreDefinition):
    """Which of a protocol's metrics are measured, and why others cannot be."""

    metrics: list[str]
    not_measured: dict[str, str] = {}
    differences: list[str] | None = None  # from the method behind the published numbers
    runtime: str = ""  # the runtime that the reader uses
    # The reasons to show if there is a GPU, but the work ends up on the CPU.
    why_not_gpu: str = ""  # for the reader
    why_not_torch: str = ""  # for the embedders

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
        """The families with a metric that compares the set of outputs with the references."""
        families = [metric.family for metric in self.measured.values() if not metric.per_sample]
        return list(dict.fromkeys(families))


def protocol_signature(protocol: Protocol, sample: Sample) -> dict[str, JsonValue]:
    """Return the protocol's part of a signature.

    `frames` is kept apart from the protocol's other options, because every family depends on it.
    """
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
    """Choose the metrics to measure, and build the signature.

    `needed` are the metrics that a gate or a baseline uses. Raises `RunError` if one of them
    cannot be measured, or if no metric of a family that the user asked for can be.
    """
    catalog = protocol.catalog
    signature = protocol_signature(protocol, samples[0])
    required = {*settings.metrics, *(catalog[name].family for name in needed if name in catalog)}
    options = signature.pop("text")
    signature["samples"] = identity(samples)
    metrics: list[str] = []
    not_measured: dict[str, str] = {}

    for family in FAMILIES:
        is_required = family in required
        is_default = not settings.metrics and family in _DEFAULT_FAMILIES
        if not (is_required or is_default):
            continue
        names = [name for name, metric in catalog.items() if metric.family == family]
        if not names and is_required:
            raise RunError(f"the {protocol.name} protocol has no metric of the family {family}")
        unmeasurable = {}
        for name in names:
            why = _why_not_measurable(catalog[name], samples, settings, is_required)
            if why:
                unmeasurable[name] = why
        if family == "text":
            assert isinstance(options, dict)
            signature[family] = _reader_signature(protocol, samples, settings, models) | options
            signature[WORD_LIST] = word_lists.signature()
            if settings.positions == "ignore":
                section(signature, family)["positions"] = "ignore"
            if settings.readings or not models.ocr.reader.doubts:
                if LEGIBILITY.name in needed:
                    raise RunError(
                        f"{LEGIBILITY.name} is needed, but cannot be measured: {_NO_CONFIDENCES}"
                    )
                names.remove(LEGIBILITY.name)
        elif len(unmeasurable) < len(names):
            try:
                signature[family] = _network_signature(family, settings, models)
            except GlyphgateError as error:
                unmeasurable = dict.fromkeys(names, str(error))
        for name, why in unmeasurable.items():
            if name in needed or (is_required and len(unmeasurable) == len(names)):
                raise RunError(f"{name} is needed, but cannot be measured: {why}")
        not_measured |= unmeasurable
        metrics += [name for name in names if name not in unmeasurable]

    backend = models.ocr.backend if "text" in signature and not settings.readings else None
    embedding = any(catalog[name].family != "text" for name in metrics)
    has_gpu = (backend or embedding) and choose_device(settings.device) != "cpu"
    unpublished = ["the protocol has no published way of reading"]
    return Plan(
        differences=protocol.official.differences(signature) if protocol.official else unpublished,
        runtime=backend.runtime if backend else "",
        why_not_gpu=backend.why_not_gpu if backend and has_gpu else "",
        why_not_torch=why_not_torch(settings.device) if embedding and has_gpu else "",
        signature=signature,
        primary=protocol.primary,
        catalog=catalog,
        metrics=metrics,
        not_measured=not_measured,
    )


def _why_not_measurable(
    metric: Metric, samples: Sequence[Sample], settings: ScoringSettings, required: bool
) -> str | None:
    """Say what the samples lack for a metric and how to supply it. Returns None if nothing."""
    if metric.family != "text" and settings.readings and not required:
        return f"--readings opens no media; add --metrics text,{metric.family} if they are there"
    needs_prompts = metric.against == "prompt" and settings.clip_text == "prompt"
    if needs_prompts and not any(sample.prompt for sample in samples):
        return "no sample has a prompt; add them, or set --clip-text target"
    if not metric.per_sample and not settings.references:
        lacking = [sample.id for sample in samples if sample.reference is None]
        if lacking:
            all_lack = len(lacking) == len(samples)
            who = "no sample has a" if all_lack else f"{list_some(lacking, 3)} lack a"
            return f"{who} reference; add them, or set --references DIR"
    return None


def _reader_signature(
    protocol: Protocol, samples: Sequence[Sample], settings: ScoringSettings, models: Models
) -> dict[str, JsonValue]:
    """Return the reader's part of the signature. Raises if it cannot read at needed positions."""
    if settings.readings:
        return {"engine": "readings"}
    ocr = models.ocr
    if not can_read_crops(ocr.reader):
        positioned = [
            sample.id for sample in samples if protocol.needs(settings.as_scored(sample)).regions
        ]
        if positioned:
            raise RunError(
                f"{ocr.name} reads whole images only, but {protocol.name} reads "
                f"{list_some(positioned, 3)} at their positions; choose another --ocr, or "
                "--positions ignore"
            )
    langs = sorted({sample.lang for sample in samples if sample.lang})
    readers = {lang: models.ocr_for(lang) for lang in langs}
    weights: dict[str, JsonValue] = {
        lang: reader.signature["weights"]
        for lang, reader in readers.items()
        if reader is not ocr and not reader.fault
    }
    signature: dict[str, JsonValue] = {**ocr.signature}
    if weights:
        signature[LANGUAGES] = weights
    return signature


def _network_signature(
    family: str, settings: ScoringSettings, models: Models
) -> dict[str, JsonValue]:
    signature: dict[str, JsonValue] = {**models.embedder(family).model.signature}
    if family == "clip":
        signature |= {"text": settings.clip_text, "truncation": settings.clip_truncation}
    return signature
