"""Time glyphgate beside its peers, as whole processes on the same cores, and print the ratios.

python perf/speed.py [real --real MANIFEST] [pages] [clips] [evaluator] [warm] [dormant]
                     [scale] [engines] [frechet]
"""

import argparse
import json
import shutil
import statistics
import sys
import time
from functools import cache, partial
from pathlib import Path
from timeit import timeit

import workloads
from usage import measured

HERE = Path(__file__).resolve().parent
BROUGHT = "-pxdist.plugin", "-psyrupy"


def timed(*command, cwd=None):
    return measured(command, cwd or WORK)


def glyphgate(manifest, *options, cold=True):
    for folder in ("out", "cache") if cold else ("out",):
        shutil.rmtree(WORK / folder, ignore_errors=True)
    common = "--metrics=text", "--cache=cache", "--out=out"
    return timed(sys.executable, "-m", "glyphgate", "run", manifest, *common, *options)


def score(name):
    return f"{name} {json.loads((WORK / 'out/report.json').read_text())['metrics'][name]:.3f}"


@cache
def peer(name, manifest, models="", python=sys.executable):
    return timed(python, HERE / "peers.py", name, manifest, models).seconds


def row(work, ours, theirs, ratio, note=""):
    print(f"| {work} | {ours:.2f} s | {theirs:.2f} s | {ratio} | {note} |", flush=True)


def faster(work, ours, theirs, note=""):
    row(work, ours, theirs, f"{theirs / ours:.1f} x as fast", note)


def real():
    """40 pictures at even steps through a manifest. The runs take turns, and medians are shown."""
    if not ARGS.real:
        return
    manifest = workloads.spread(WORK / "real", ARGS.real.resolve(), 40)
    two, one, theirs = alternating(
        ARGS.rounds,
        lambda: glyphgate(manifest, "-n2").seconds,
        lambda: glyphgate(manifest).seconds,
        lambda: timed(sys.executable, HERE / "peers.py", "flushed", manifest).seconds,
    )
    faster("40 real pictures", one, theirs, score("spelling"))
    faster("The same, with -n 2", two, theirs)


def pages():
    manifest = workloads.pages(WORK / f"pages{ARGS.pages}", ARGS.pages)
    for profile in (
        ("default", "fast") if "bf16" in Path("/proc/cpuinfo").read_text() else ("default",)
    ):
        ours = glyphgate(manifest, "-n2", f"--profile={profile}").seconds
        work = f"{ARGS.pages} dense pages, {profile} profile"
        faster(work, ours, peer("rapidocr", manifest), score("word_acc_exact"))


def clips():
    free, placed = workloads.clips(WORK / f"clips{ARGS.clips}", ARGS.clips)
    for label, manifest in (("without", free), ("with", placed)):
        ours = glyphgate(manifest, "-n2", "--protocol=text-animator", "--follow").seconds
        work = f"{ARGS.clips} clips, {label} positions"
        faster(work, ours, peer("rapidocr", free), score("sen_acc"))


def evaluator():
    """In one process, with the models loaded."""
    from glyphgate import EngineOptions, Evaluator
    from glyphgate.devices import cores
    from glyphgate.read.checked_reader import CheckedReader
    from glyphgate.read.prompted import Instruction

    images, texts = zip(*map(workloads.dense_page, range(16)), strict=True)
    scorer, alone = Evaluator(), CheckedReader("rapidocr", EngineOptions(threads=cores()))

    def read_as_a_batch():
        for queued in [alone.queue(image, Instruction()) for image in images]:
            queued.result()

    ours, theirs = alternating(
        3,
        lambda: timeit(lambda: scorer.score(images, texts), number=1),
        lambda: timeit(read_as_a_batch, number=1),
    )
    row(
        "16 pages in Evaluator, against its reader", ours, theirs, f"{ours / theirs:.2f} x the time"
    )


def engines():
    peers = (
        ("PaddleOCR", ARGS.pages, ARGS.paddle_models, ARGS.paddle_python),
        ("EasyOCR", 20, ARGS.easyocr_models, sys.executable),
    )
    for name, number, models, python in peers:
        if models:
            manifest = workloads.pages(WORK / f"pages{number}", number)
            ours, theirs = glyphgate(manifest, "-n2"), peer(name.lower(), manifest, models, python)
            faster(f"{number} dense pages, against {name}", ours.seconds, theirs)


def empty_cases(number, *options):
    (folder := WORK / "empty").mkdir(exist_ok=True)
    (folder / "pytest.ini").write_text("[pytest]\n")
    case = f"@pytest.mark.parametrize('n', range({number}))\ndef test_nothing(n):\n    pass\n"
    (folder / "test_empty.py").write_text(f"import pytest\n{case}")
    plugins = "--disable-plugin-autoload", *options  # whatever else is installed
    return timed(sys.executable, "-m", "pytest", "-q", *plugins, cwd=folder).seconds


def alternating(times, *measures):
    rounds = [[measure() for measure in measures] for _ in range(times)]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


@cache
def warmed(number):
    manifest = workloads.many(WORK / f"many{number}", number)
    glyphgate(manifest, "-n2", cold=False)
    return manifest


def warm():
    manifest = warmed(4000)
    ours, theirs = alternating(
        5, lambda: glyphgate(manifest, cold=False).seconds, lambda: empty_cases(4000, *BROUGHT)
    )
    row("4,000 samples, warm cache", ours, theirs, f"{ours / theirs:.1f} x the time")


def dormant():
    """Against the plugins that glyphgate depends on, and against none."""
    for number, times in ((1, 61), (4000, 21)):
        plugins = ((*BROUGHT, "-pglyphgate.plugin.hooks"), BROUGHT, ())
        ours, *others = alternating(times, *(partial(empty_cases, number, *p) for p in plugins))
        for label, theirs in zip(("with xdist and syrupy", "alone"), others, strict=True):
            row(
                f"{number:,} other cases, pytest {label}", ours, theirs, f"{ours / theirs - 1:+.0%}"
            )


def scale():
    small, large = (glyphgate(warmed(number), cold=False) for number in (4000, 40_000))
    ratio = f"{large.seconds / small.seconds:.1f} x the time"
    row("40,000 against 4,000", large.seconds, small.seconds, ratio)


def frechet():
    import numpy as np
    from scipy.linalg import sqrtm

    from glyphgate.metrics import frechet_distance

    def textbook(a, b):
        first, second = np.cov(a.T), np.cov(b.T)
        root = np.trace(sqrtm(first @ second).real)
        return np.sum((a.mean(0) - b.mean(0)) ** 2) + np.trace(first + second) - 2 * root

    def seconds(distance):
        start = time.perf_counter()
        distance(*np.random.default_rng(0).random((2, 90, 2048)))
        return time.perf_counter() - start

    ours, theirs = alternating(3, lambda: seconds(frechet_distance), lambda: seconds(textbook))
    faster("Frechet distance, 90 x 2,048", ours, theirs)


PARTS = {
    part.__name__: part
    for part in (real, pages, clips, evaluator, engines, warm, dormant, scale, frechet)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--work", type=Path, default="glyphgate-runs/perf")
    parser.add_argument("--real", type=Path, help="a manifest of real pictures")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--pages", type=int, default=200)
    parser.add_argument("--clips", type=int, default=90)
    parser.add_argument("--paddle-python", default=sys.executable)
    parser.add_argument("--paddle-models", help="a folder with det/ and rec/, as for --ocr-models")
    parser.add_argument("--easyocr-models")
    ARGS = parser.parse_args()
    (WORK := ARGS.work.resolve()).mkdir(parents=True, exist_ok=True)
    print("| work | glyphgate | the other | ratio | |\n|---|--:|--:|---|---|")
    for name in ARGS.parts:
        PARTS[name]()
