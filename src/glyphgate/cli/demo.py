"""`glyphgate demo`: pass the synthetic renderer, then catch a degraded copy of it."""

import argparse
import shlex
import sys
from pathlib import Path

from glyphgate.cli.compare import run_comparison
from glyphgate.cli.console import Console
from glyphgate.cli.init import copy_templates
from glyphgate.cli.main import main as glyphgate
from glyphgate.errors import GlyphgateError
from glyphgate.publish.names import PAGE

_FAULTS = {"clips": ["fault=collapse", "at=9"], "pages": ["fault=typos", "subset=notices"]}


def main(args: argparse.Namespace) -> int:
    """Run the demo. Raises if a step does not end as it should."""
    out: Path = args.out
    console = Console(sys.stdout)
    copy_templates(out, ["pages.toml", "clips.toml"])

    def step(title: str, suite: str, run: str, options: list[str], expected: int) -> None:
        words = ["run", str(out / f"{suite}.toml"), "--out", str(out / run), *options]
        console.line(f"\n== {title}", bold=True)
        console.line(f"$ glyphgate {shlex.join(words)}")
        status = glyphgate(words)
        if status != expected:
            raise GlyphgateError(f"this step should exit with {expected}, but gave {status}")

    console.line("A synthetic renderer stands in for a model here. The OCR and the gates are real.")
    for suite, run in (("pages", ""), ("clips", "clips")):
        step(f"Score the {suite}, and accept a baseline", suite, run, ["--snapshot-update"], 0)
    for suite, faults in _FAULTS.items():
        run = f"{suite}-degraded"
        options = ["--outputs", str(out / "outputs" / run)]
        options += [f"--generator-options={fault}" for fault in faults]
        step(f"Degrade the {suite}: the gate must fail", suite, run, options, 1)

    if run_comparison([out, out / "pages-degraded"], out / "comparison", {}).result != "failed":
        raise GlyphgateError("the comparison should have found the degraded pages worse")
    console.line("\nThe demo passed: both degraded copies were caught.", green=True, bold=True)
    console.line(f"See old beside new in {out / 'comparison' / PAGE}")
    return 0
