"""Step 1: decide what a run measures, and refuse it before any work if it cannot succeed."""

from collections.abc import Collection
from math import ceil
from pathlib import Path

from glyphgate.devices import choose_device
from glyphgate.errors import GlyphgateError, list_some
from glyphgate.files import short
from glyphgate.generate.origin import Origin
from glyphgate.generate.sources import Source
from glyphgate.outputs.locate import reference_files
from glyphgate.report.skipped import Skipped
from glyphgate.run.unused_options import unused_options
from glyphgate.scoring.plan import Plan
from glyphgate.scoring.readable import unreadable
from glyphgate.scoring.scorer import Scorer
from glyphgate.suite.suite import Suite

_PER_SERVER_CHECK = 8  # the fewest samples that share the cost of one check of a reader's server


class RunPlan(Plan):
    """The core's plan, and what a run adds to it."""

    origin: Origin | None = None  # the model that generates the outputs, if one does
    left_out: dict[str, int] = {}  # how many samples each option has left out
    skipped: list[Skipped] = []
    idle: list[str] = []  # options that were set, and have no effect
    label: str | None = None
    remote: bool = False  # whether the reader is a server
    batch: int = 1  # how many samples are scored together
    listed: dict[str, str] | None = None  # with `match = order`, the text of each prompt by its id
    notes: list[str] = []


def plan_run(
    suite: Suite, scorer: Scorer, generator: Source | None, needed: Collection[str], workers: int
) -> RunPlan:
    """Return the run's plan, or raise if the run cannot succeed.

    `needed` are the metrics that a gate or a baseline requires.
    """
    settings = suite.settings
    generating = bool(generator)
    choose_device(settings.device)  # it raises if the device is not there
    plan = scorer.plan(suite.samples, needed)
    reading = "text" in plan.families and not settings.readings
    if generating and "text" in plan.families:
        _check_readable(suite, scorer)
    if plan.distances and settings.references:
        reference_files(settings.references)  # it raises if there are none
    if generator and generator.ignores_positions:
        _check_no_positions(suite, scorer)

    notes = []
    if not settings.readings and suite.outputs(generating) == suite.own_outputs:
        notes.append(f"The outputs are in {short(suite.outputs(generating))}.")
    fields = {name: getattr(plan, name) for name in Plan.model_fields}
    fields["differences"] = [*suite.differences, *(plan.differences or ())]
    return RunPlan(
        **fields,
        left_out=suite.left_out_counts,
        skipped=list(suite.skipped),
        idle=unused_options(suite, plan, generating),
        label=_label(suite, generator),
        remote=reading and scorer.models.ocr.reader.remote,
        batch=_batch_size(suite, plan, scorer, generator, workers),
        listed=suite.listed,
        notes=notes,
    )


def _check_readable(suite: Suite, scorer: Scorer) -> None:
    """Raise if the reader cannot read some sample, before any time goes into generating."""
    reasons = unreadable(suite.samples, scorer.models)
    if reasons:
        first, *others = reasons
        also = f". Also unreadable: {list_some(others)}" if others else ""
        raise GlyphgateError(f"{first}: {reasons[first]}{also}")


def _check_no_positions(suite: Suite, scorer: Scorer) -> None:
    """Raise if a generator that is told no positions would be scored at them by default."""
    if "positions" in suite.given:
        return
    if any(scorer.needs(sample).regions for sample in suite.samples):
        raise GlyphgateError(
            "the text would be scored at positions that this generator is never told; set "
            "--positions ignore to score it wherever it is, or --positions use if you mean it"
        )


def _batch_size(
    suite: Suite, plan: Plan, scorer: Scorer, generator: Source | None, workers: int
) -> int:
    settings = suite.settings
    reader = None
    if "text" in plan.families and not settings.readings:
        reader = scorer.models.ocr.reader
    if reader and reader.remote:
        return max(settings.concurrency, _PER_SERVER_CHECK)
    if generator:
        return settings.concurrency if generator.remote else 1
    if "frames" in plan.signature:  # a clip's own frames fill a network's batches
        return 1
    embedder_batch = settings.batch if plan.embedded else 1
    reader_batch = reader.batch if reader else 1
    largest = max(embedder_batch, reader_batch)
    return min(largest, ceil(len(suite.part) / workers))  # so that every worker gets a batch


def _label(suite: Suite, generator: Source | None) -> str | None:
    """Return a name for the run. With None, a comparison uses the name of the run folder."""
    settings = suite.settings
    if settings.label:
        return settings.label
    if generator:
        kind, _, rest = generator.label.partition(":")
        return Path(rest).name if rest else kind.split()[0]
    return settings.outputs.resolve().name if "outputs" in suite.given else None
