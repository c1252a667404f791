"""`glyphgate calibrate`: how well each engine reads text that is known."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from statistics import fmean

from glyphgate.benchmarks import sources
from glyphgate.benchmarks.rows import tidy
from glyphgate.benchmarks.sources import SampleList
from glyphgate.cache import Cache
from glyphgate.cli import labels
from glyphgate.cli.calibration import CONTRASTS, FAIR, SIZES, KnownPicture, Trial, notices, rendered
from glyphgate.cli.corrections import picture_of
from glyphgate.cli.doctor import bare_settings, for_engine
from glyphgate.errors import GlyphgateError, count, list_some
from glyphgate.observe.models import Models
from glyphgate.outputs.locate import OutputFolder
from glyphgate.paths import user_path
from glyphgate.publish.diffs import printable
from glyphgate.publish.text import terminal_table
from glyphgate.read.registry import ENGINES
from glyphgate.suite.layers import anchored
from glyphgate.suite.settings import Settings

_PLANTED = "Misspellings are planted ones; for real ones, give --requested."
_HEAD = ["engine", "device", "spelling", "perfect", "extra_text", "legibility", "word F1", "CER"]
_REFUSALS_SHOWN = 20


def main(args: argparse.Namespace) -> int:
    """Measure each engine, and print a table with a row for each."""
    if args.manifest:
        wrong = labels.wrong_units(_manifest(args.manifest).samples)
        if wrong:
            return _judge_by_labels(args, wrong)
    rows = []
    notes = []
    for name, models in _engines(bare_settings(args), args.ocr):
        print(f"Reading with {name} ...", file=sys.stderr)
        trial = Trial()
        typo_trial = trial  # the trial in which misspellings are counted
        if args.manifest:
            trial.add(models, _pictures(args))
            notes += _findings(name, trial)
            if not trial.misspellings and trial.values:
                typo_trial = Trial().add(models, rendered(notices(), 24, 1.0))
                if _PLANTED not in notes:
                    notes.append(_PLANTED)
        else:
            notes += _measure_font_sizes(name, models, trial)
        kept = ""
        if typo_trial.misspellings:
            kept = f"{typo_trial.kept / typo_trial.misspellings:.0%} of {typo_trial.misspellings}"
        if typo_trial.repaired:
            notes.append(
                f"{name} repaired {typo_trial.repaired} of the misspellings, "
                "which a gate would pass."
            )
        seconds = _format_mean(trial, "seconds", 2)
        rows.append([name, models.ocr.device, *_figures(trial), kept, seconds])
    if not rows:
        raise GlyphgateError("no engine works; see glyphgate doctor")
    pictures = count(len(trial.values.get("f1", ())) + len(trial.refused), "picture")
    print(f"\n{pictures} from {args.manifest or 'the synthetic renderer'}\n")
    print(*terminal_table([[*_HEAD, "misspellings kept", "s/image"], *rows]), "", sep="\n")
    print(*map(printable, notes), sep="\n")
    print("Word F1 is over words and Han characters, with order, case and punctuation aside.")
    return 0


def _judge_by_labels(args: argparse.Namespace, wrong: Mapping[str, Counter[str]]) -> int:
    """Print how often each engine's `spelling` disagrees with the labels, in both directions."""
    if args.requested:
        raise GlyphgateError(
            f"{args.manifest} has `wrong`, so its text is what was requested; drop --requested"
        )
    rows = []
    notes = []
    pictures = list(_pictures(args))
    for name, models in _engines(bare_settings(args), args.ocr):
        print(f"Reading with {name} ...", file=sys.stderr)
        trial = Trial().add(models, pictures)
        judged = [
            labels.judge(sample, wrong[sample.id], trial.readings[sample.id])
            for sample in (picture.drawn for picture in pictures)
            if sample.id in trial.readings
        ]
        for subset, some in labels.by_subset(judged).items():
            rows.append([name, printable(subset), *labels.figures(some)])
        notes += [*labels.disagreements(name, judged), *_refusals(trial)]
    if not rows:
        raise GlyphgateError("no engine works; see glyphgate doctor")
    print(f"\n{count(len(pictures), 'labelled picture')} from {args.manifest}\n")
    print(*terminal_table([["engine", "pictures", *labels.HEAD], *rows]), "", sep="\n")
    print(*map(printable, notes), "Lower is better in every column.", sep="\n")
    return 0


def _format_mean(trial: Trial, measure: str, digits: int = 1) -> str:
    mean = trial.mean(measure)
    return "" if mean is None else f"{mean:.{digits}f}"


def _figures(trial: Trial) -> list[str]:
    """Return the table's cells from "spelling" to "CER"."""
    spellings = list(trial.values.get("spelling", {}).values())
    return [
        _format_mean(trial, "spelling"),
        f"{spellings.count(100)} of {len(spellings)}",
        _format_mean(trial, "extra_text"),
        _format_mean(trial, "legibility"),
        _format_mean(trial, "f1", 3),
        _format_mean(trial, "cer", 3),
    ]


def _findings(name: str, trial: Trial) -> list[str]:
    """Return notes on the samples that an engine read worst, and on those that it refused."""
    notes = []
    spellings = sorted(trial.values.get("spelling", {}).items(), key=lambda pair: pair[1])
    imperfect = [f"{sample} {value:.0f}" for sample, value in spellings if value < 100]
    if imperfect:
        notes.append(f"Worst spelling by {name}: {list_some(imperfect)}")
    return notes + _refusals(trial)


def _refusals(trial: Trial) -> list[str]:
    refused = [f"Refused {sample}: {reason}" for sample, reason in trial.refused.items()]
    notes = refused[:_REFUSALS_SHOWN]
    if len(refused) > _REFUSALS_SHOWN:
        notes.append(f"... and {len(refused) - _REFUSALS_SHOWN:,} more")
    return notes


def _engines(settings: Settings, named: list[str] | None) -> Iterator[tuple[str, Models]]:
    """Yield the engines that were `named`, or else all that work, one loaded at a time."""
    for name in named or ENGINES.names():
        engine_settings = for_engine(settings, name, only=len(named or ()) == 1)
        with closing(Models(engine_settings, Cache(engine_settings.cache))) as models:
            try:
                _ = models.ocr.signature, models.ocr.device  # these raise if it cannot start
            except GlyphgateError as error:
                if named:
                    raise
                print(f"Left out: {error}", file=sys.stderr)
                continue
            yield engine_settings.engine, models


def _manifest(path: str) -> SampleList:
    """Load a manifest. The headers of its further columns, such as `wrong`, may have any case."""
    loaded = sources.load([anchored(path, Path())], {}, None)
    for sample in loaded.samples:
        sample.extra.update({tidy(name): value for name, value in sample.extra.items()})
    return loaded


def _pictures(args: argparse.Namespace) -> Iterator[KnownPicture]:
    manifest = _manifest(args.manifest)
    folder = OutputFolder(user_path(args.outputs or manifest.folder or "outputs"))
    requested = []
    if args.requested:
        requested = _manifest(args.requested).samples
    asked = {sample.id: sample.text for sample in requested}
    for sample in manifest.samples:
        yield KnownPicture(picture_of(sample, folder), sample, asked.get(sample.id, ""))


def _measure_font_sizes(name: str, models: Models, trial: Trial) -> list[str]:
    """Add rendered pages of each size and contrast to the trial. Returns a table of their F1."""
    table = [["contrast", *(f"{size} px" for size in SIZES), "smallest fair size"]]
    for contrast in CONTRASTS:
        f1_by_size = []
        for size in SIZES:
            pictures = list(rendered(notices(), size, contrast))
            f1_by_id = trial.add(models, pictures).values.get("f1", {})
            f1_by_size.append(fmean(f1_by_id.get(picture.drawn.id, 0) for picture in pictures))
        cells = [f"{f1:.3f}" for f1 in f1_by_size]
        table.append([f"{contrast:.0%}", *cells, _smallest_fair_size(f1_by_size)])
    return [
        f"Word F1 of {name} by font size; fair means {FAIR} or more",
        *terminal_table(table),
        "",
    ]


def _smallest_fair_size(f1_by_size: list[float]) -> str:
    """Return the smallest size from which on the F1 is fair at every size."""
    for index, size in enumerate(SIZES):
        if min(f1_by_size[index:]) >= FAIR:
            return f"{size} px"
    return "none"
