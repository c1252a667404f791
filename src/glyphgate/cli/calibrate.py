"""`glyphgate calibrate`: how well each engine reads text that is known."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import fmean

from glyphgate.benchmarks import sources
from glyphgate.cache import Cache
from glyphgate.cli.calibration import CONTRASTS, FAIR, SIZES, Known, Trial, notices, rendered
from glyphgate.cli.doctor import bare_settings, for_engine
from glyphgate.errors import GlyphgateError, count, some
from glyphgate.observe.models import Models
from glyphgate.outputs.locate import OutputFolder
from glyphgate.outputs.output import from_file
from glyphgate.paths import user_path
from glyphgate.publish.diffs import printable
from glyphgate.publish.text import plain
from glyphgate.read.registry import ENGINES
from glyphgate.suite.layers import anchored
from glyphgate.suite.settings import Settings

_PLANTED = "Misspellings are planted ones; for real ones, give --requested."
_HEAD = ["engine", "device", "spelling", "perfect", "extra_text", "legibility", "word F1", "CER"]


def main(args: argparse.Namespace) -> int:
    """Prints a row for each engine."""
    rows, notes = [], []
    for name, models in _engines(bare_settings(args), args.ocr):
        print(f"Reading with {name} ...", file=sys.stderr)
        trial = Trial()
        if args.manifest:
            typos = trial.add(models, _pictures(args))
            notes += _findings(name, trial)
            if not trial.misspellings and trial.values:
                typos = Trial().add(models, rendered(notices(), 24, 1.0))
                notes += [_PLANTED] * (_PLANTED not in notes)
        else:
            notes += _grid(name, models, typos := trial)
        kept = (
            f"{typos.kept / typos.misspellings:.0%} of {typos.misspellings}"
            if typos.misspellings
            else ""
        )
        if typos.repaired:
            notes.append(
                f"{name} repaired {typos.repaired} of the misspellings, which a gate would pass."
            )
        rows.append([name, models.ocr.device, *_figures(trial), kept, _shown(trial, "seconds", 2)])
    if not rows:
        raise GlyphgateError("no engine works; see glyphgate doctor")
    pictures = count(len(trial.values.get("f1", ())) + len(trial.refused), "picture")
    print(f"\n{pictures} from {args.manifest or 'the synthetic renderer'}\n")
    print(*plain([[*_HEAD, "misspellings kept", "s/image"], *rows]), "", sep="\n")
    print(*map(printable, notes), sep="\n")
    print("Word F1 is over words and Han characters, with order, case and punctuation aside.")
    return 0


def _shown(trial: Trial, measure: str, digits: int = 1) -> str:
    return "" if (mean := trial.mean(measure)) is None else f"{mean:.{digits}f}"


def _figures(trial: Trial) -> list[str]:
    spelt = list(trial.values.get("spelling", {}).values())
    return [
        _shown(trial, "spelling"),
        f"{spelt.count(100)} of {len(spelt)}",
        *(_shown(trial, name) for name in ("extra_text", "legibility")),
        *(_shown(trial, name, 3) for name in ("f1", "cer")),
    ]


def _findings(name: str, trial: Trial) -> list[str]:
    spelt = sorted(trial.values.get("spelling", {}).items(), key=lambda pair: pair[1])
    missed = [f"{sample} {value:.0f}" for sample, value in spelt if value < 100]
    refused = [f"Refused {sample}: {why}" for sample, why in trial.refused.items()]
    more = [f"... and {len(refused) - 20:,} more"] * (len(refused) > 20)
    return [f"Worst spelling by {name}: {some(missed)}"] * bool(missed) + refused[:20] + more


def _engines(settings: Settings, named: list[str] | None) -> Iterator[tuple[str, Models]]:
    for name in named or ENGINES.names():
        own = for_engine(settings, name, only=len(named or ()) == 1)
        with closing(Models(own, Cache(own.cache))) as models:
            try:
                _ = models.ocr.signature, models.ocr.device
            except GlyphgateError as error:
                if named:
                    raise
                print(f"Left out: {error}", file=sys.stderr)
                continue
            yield own.engine, models


def _pictures(args: argparse.Namespace) -> Iterator[Known]:
    listed = sources.load([anchored(args.manifest, Path())], {}, None)
    folder = OutputFolder(user_path(args.outputs or listed.folder or "outputs"))
    requested = []
    if args.requested:
        requested = sources.load([anchored(args.requested, Path())], {}, None).samples
    asked = {sample.id: sample.text for sample in requested}
    for sample in listed.samples:
        yield Known(from_file(folder.find(sample)), sample, asked.get(sample.id, ""))


def _grid(name: str, models: Models, whole: Trial) -> list[str]:
    table = [["contrast", *(f"{size} px" for size in SIZES), "smallest fair size"]]
    for contrast in CONTRASTS:
        f1s = []
        for size in SIZES:
            pictures = list(rendered(notices(), size, contrast))
            found = whole.add(models, pictures).values.get("f1", {})
            f1s.append(fmean(found.get(known.drawn.id, 0) for known in pictures))
        fair = [f"{size} px" for n, size in enumerate(SIZES) if min(f1s[n:]) >= FAIR]
        table.append([f"{contrast:.0%}", *(f"{f1:.3f}" for f1 in f1s), next(iter(fair), "none")])
    return [f"Word F1 of {name} by font size; fair means {FAIR} or more", *plain(table), ""]
