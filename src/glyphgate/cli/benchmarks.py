"""`glyphgate benchmarks`: list the benchmarks."""

import argparse

from glyphgate.benchmarks.benchmark import Benchmark
from glyphgate.benchmarks.sources import BENCHMARKS, benchmark_named
from glyphgate.errors import GlyphgateError
from glyphgate.publish.diffs import printable
from glyphgate.scoring.registry import protocol_class
from glyphgate.scoring.settings import ScoringSettings


def main(args: argparse.Namespace) -> int:
    """Describe each benchmark. No samples are loaded, so nothing is downloaded."""
    for name in BENCHMARKS.names():
        try:
            lines = _describe(benchmark_named(name))
        except GlyphgateError as error:
            lines = [name, f"  {error}"]
        print(*map(printable, lines), "", sep="\n")
    return 0


def _describe(benchmark: Benchmark) -> list[str]:
    protocol = protocol_class(benchmark.protocol or ScoringSettings().protocol)
    size = benchmark.size
    if benchmark.prompts:
        size = f"{benchmark.prompts * max(1, len(benchmark.parts)):,} prompts"
        if benchmark.variants:
            size += " each"
        if benchmark.repeats > 1:
            size += f", {benchmark.repeats} outputs for each"
    official = protocol.official if benchmark.prompts else None
    facts = {
        "size": size,
        "languages": benchmark.languages,
        "licence": benchmark.licence,
        "metrics": ", ".join(metric.name for metric in protocol.metrics),
        "official reader": official.reader if official else "none",
    }
    names = ", ".join(f"{benchmark.name}:{variant}" for variant in benchmark.variants)
    lines = [f"  {key:17}{fact}" for key, fact in facts.items() if fact]
    return [names or benchmark.name, *lines]
