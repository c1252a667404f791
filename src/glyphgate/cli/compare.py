"""`glyphgate compare`."""

import argparse
import sys
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from glyphgate.cli.console import Console
from glyphgate.errors import GlyphgateError, invalid
from glyphgate.publish.compared import compare_runs
from glyphgate.publish.outcome import EXIT_CODES, Outcome
from glyphgate.suite.layers import layer
from glyphgate.suite.options import given
from glyphgate.suite.settings import Gating


def main(args: argparse.Namespace) -> int:
    options = {name: value for name, value in given(args).items() if name != "out"}
    outcome = compared(args.old, args.new, args.out, options)
    Console(sys.stdout).show(outcome)
    return EXIT_CODES[outcome.verdict]


def compared(old: Path, new: Path, out: Path, options: dict[str, Any]) -> Outcome:
    try:
        gating = Gating(baseline_test="paired", **layer(options, Path.cwd(), "compare"))
    except ValidationError as error:
        raise GlyphgateError(f"compare: {invalid(error)}") from error
    return compare_runs(old, new, gating, out)
