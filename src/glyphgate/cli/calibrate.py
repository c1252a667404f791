"""`glyphgate calibrate`: how well each engine reads text that is known."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import fmean

from glyphgate.benchmarks import sources
from glyphgate.cli.calibration import CONTRASTS, FAIR, SIZES, Known, Trial, rendered
from glyphgate.cli.doctor import bare_settings, for_engine
from glyphgate.errors import GlyphgateError, count
from glyphgate.observe.cache import Cache
from glyphgate.observe.engines.registry import ENGINES
from glyphgate.observe.models import Models
from glyphgate.observe.ocr import Ocr
from glyphgate.outputs.clips import open_clip
from glyphgate.outputs.locate import OutputFolder
from glyphgate.publish.text import plain
from glyphgate.suite.settings import Settings

_HEAD = ["engine", "device", "word F1", "CER", "misspellings kept", "s/image"]


def main(args: argparse.Namespace) -> int:
    rows, notes = [], []
    for name, reader in _readers(bare_settings(args), args.ocr):
        print(f"Reading with {name} ...", file=sys.stderr)
        trial = Trial()
        if args.manifest:
            spelling = trial.add(reader, _pictures(args))
            if not trial.misspellings:
                spelling = Trial().add(reader, rendered(_texts(), 24, 1.0))
                notes = ["Misspellings are planted ones; for real ones, give --requested."]
        else:
            notes += _grid(name, reader, spelling := trial)
        share = spelling.kept / spelling.misspellings
        kept = f"{share:.0%} of {spelling.misspellings}"
        figures = f"{trial.f1:.3f}", f"{fmean(trial.cers or [0]):.3f}", kept
        rows.append([name, reader.device, *figures, f"{fmean(trial.seconds):.2f}"])
    if not rows:
        raise GlyphgateError("no engine works; see glyphgate doctor")
    what = args.manifest or "the synthetic renderer"
    print(f"\n{count(len(trial.f1s), 'picture')} from {what}\n")
    print(*plain([_HEAD, *rows]), "", *notes, sep="\n")
    print("Word F1 is over words and Han characters, with order, case and punctuation aside.")
    return 0


def _readers(settings: Settings, named: list[str] | None) -> Iterator[tuple[str, Ocr]]:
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
            yield name, models.ocr


def _pictures(args: argparse.Namespace) -> Iterator[Known]:
    """Of a clip, the middle frame."""
    benchmark = sources.load([args.manifest], {}, None)
    folder = OutputFolder(Path(args.outputs or benchmark.folder or "outputs"))
    requested = sources.load([args.requested], {}, None).samples if args.requested else []
    asked = {sample.id: sample.text for sample in requested}
    for sample in benchmark.samples:
        frames = open_clip(folder.find(sample)).frames("middle")
        (pixels,) = [frame.pixels() for frame in frames if frame.samples]
        yield Known(pixels, sample.text, asked.get(sample.id, ""))


def _texts() -> list[str]:
    notices = [s.text for s in sources.load(["demo-pages"], {}, None).samples if len(s.lines) == 1]
    return [" ".join(notices[start::2]) for start in (0, 1)]


def _grid(name: str, reader: Ocr, whole: Trial) -> list[str]:
    table = [["contrast", *(f"{size} px" for size in SIZES), "smallest fair size"]]
    for contrast in CONTRASTS:
        f1s = []
        for size in SIZES:
            before = len(whole.f1s)
            f1s.append(fmean(whole.add(reader, rendered(_texts(), size, contrast)).f1s[before:]))
        fair = [f"{size} px" for n, size in enumerate(SIZES) if min(f1s[n:]) >= FAIR]
        table.append([f"{contrast:.0%}", *(f"{f1:.3f}" for f1 in f1s), next(iter(fair), "none")])
    return [f"Word F1 of {name} by font size; fair means {FAIR} or more", *plain(table), ""]
