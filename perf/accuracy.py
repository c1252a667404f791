"""The default reader's verdicts on labelled real pictures, and what each pass of its search earns.

python perf/accuracy.py FOLDER [--passes] [--renders MANIFEST]

FOLDER holds labelled.jsonl, and sources.jsonl with the `repo` that each picture came from.
"""

import argparse
import hashlib
import json
import time
from collections import Counter
from pathlib import Path

from glyphgate import EngineOptions, load_samples
from glyphgate.cli import labels
from glyphgate.devices import cores
from glyphgate.observe.observed import FrameText
from glyphgate.outputs.clips import open_clip
from glyphgate.outputs.locate import OutputFolder
from glyphgate.read.checked_reader import CheckedReader
from glyphgate.read.ppocr.search import search
from glyphgate.read.prompted import Instruction
from glyphgate.scoring.aligned import align_sample


def set_aside(folder):
    """The ids of a third of the pictures. Whole sources are taken, in the order of their hashes."""
    rows = list(map(json.loads, (folder / "sources.jsonl").read_text("utf-8").splitlines()))
    sizes = Counter(row["repo"] for row in rows)
    taken = set()
    for source in sorted(sizes, key=lambda name: hashlib.sha256(name.encode()).hexdigest()):
        if 3 * sum(sizes[name] for name in (source, *taken)) < len(rows) + 3:
            taken.add(source)
    return {row["id"] for row in rows if row["repo"] in taken}


def pictures(manifest):
    samples, folder = load_samples(manifest), OutputFolder(manifest.parent)
    wrong = labels.wrong_units(samples)
    for sample in samples:
        (frame,) = open_clip(folder.find(sample)).frames("first")
        yield sample, wrong.get(sample.id, Counter()), frame.pixels()


def judged(pictures):
    return [
        labels.judge(sample, wrong, "\n".join(line.text for line in READER.read(pixels)))
        for sample, wrong, pixels in pictures
    ]


def unasked(pictures):
    """For each flawless picture: its id, whether it is labelled as gibberish, and its alignment."""
    for sample, wrong, pixels in pictures:
        if not wrong:
            frame = FrameText(0, tuple(READER.queue(pixels, Instruction()).result()))
            (aligned,) = align_sample(sample, [frame.above(READER.reader.cutoff, 0)])
            yield sample.id, sample.extra.get("other") == "gibberish", aligned


def unasked_figures(flawless):
    junk = [aligned.gibberish() > 0 for _, labelled, aligned in flawless if labelled]
    clean = [aligned.gibberish() > 0 for _, labelled, aligned in flawless if not labelled]
    disordered = [aligned.verbatim() < 1 for *_, aligned in flawless if aligned.spelling() == 1]
    return [f"{sum(flags)} of {len(flags)}" for flags in (junk, clean, disordered)]


def split(results, aside):
    held = [one for one in results if one.sample.id in aside]
    return held, [one for one in results if one.sample.id not in aside]


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def main():
    everything, aside = list(pictures(ARGS.folder / "labelled.jsonl")), set_aside(ARGS.folder)
    results = judged(everything)
    row("pictures", *labels.HEAD)
    row("All", *labels.figures(results))
    for name, part in zip(("Set aside", "Tuned on"), split(results, aside), strict=True):
        row(name, *labels.figures(part))
    print()
    flawless = list(unasked(everything))
    row("flawless pictures", "gibberish seen", "others flagged", "right spelling, not verbatim")
    row("All", *unasked_figures(flawless))
    row("Set aside", *unasked_figures([one for one in flawless if one[0] in aside]))
    row("Tuned on", *unasked_figures([one for one in flawless if one[0] not in aside]))
    if not ARGS.passes:
        return
    renders = list(pictures(ARGS.renders)) if ARGS.renders else []
    print()
    failed = "right words failed, set aside", "right words failed, tuned on"
    row("without", *failed, "wrong words passed", "renders under 100", "seconds")
    first, *others = search.PASSES
    for left_out in (None, *others):
        search.PASSES = [first, *(other for other in others if other is not left_out)]
        start = time.perf_counter()
        results = judged(everything)
        seconds = time.perf_counter() - start
        row(
            getattr(left_out, "__name__", "nothing"),
            *(labels.figures(part)[1] for part in split(results, aside)),
            labels.figures(results)[2],
            labels.figures(judged(renders))[0],
            f"{seconds:.1f}",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--passes", action="store_true", help="also leave out each pass in turn")
    parser.add_argument("--renders", type=Path, help="a manifest of rightly drawn hard cases")
    ARGS = parser.parse_args()
    READER = CheckedReader("rapidocr", EngineOptions(threads=cores()))
    main()
