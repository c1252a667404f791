"""`glyphgate benchmarks`."""

import argparse

from glyphgate.benchmarks.benchmark import Benchmark
from glyphgate.benchmarks.sources import BENCHMARKS, benchmark_named
from glyphgate.errors import GlyphgateError
from glyphgate.publish.diffs import printable
from glyphgate.scoring.registry import protocol_class
from glyphgate.scoring.settings import ScoringSettings


def main(args: argparse.Namespace) -> int:
    """It loads no samples, and so downloads nothing."""
    for name in BENCHMARKS.names():
        try:
            lines = _described(benchmark_named(name))
        except GlyphgateError as error:
            lines = [name, f"  {error}"]
        print(*map(printable, lines), "", sep="\n")
    return 0


def _described(benchmark: Benchmark) -> list[str]:
    protocol = protocol_class(benchmark.protocol or ScoringSettings().protocol)
    size = benchmark.size
    if benchmark.prompts:
        size = f"{benchmark.prompts * max(1, len(benchmark.parts)):,} prompts"
        size += " each" * bool(benchmark.variants)
        size += f", {benchmark.repeats} outputs for each" * (benchmark.repeats > 1)
    official = protocol.official if benchmark.prompts else None
    facts = {
        "size": size,
        "languages": benchmark.languages,
        "licence": benchmark.licence,
        "metrics": ", ".join(metric.name for metric in protocol.metrics),
        "official reader": official.reader if official else "none",
    }
    names = ", ".join(f"{benchmark.name}:{one}" for one in benchmark.variants) or benchmark.name
    return [names, *(f"  {key:17}{fact}" for key, fact in facts.items() if fact)]
