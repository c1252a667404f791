"""`glyphgate compare`: test whether runs are worse than the first."""

import argparse
import sys
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from glyphgate.cli.console import Console
from glyphgate.errors import GlyphgateError, describe_invalid
from glyphgate.options.flags import typed_options
from glyphgate.publish.compare_runs import compare_runs
from glyphgate.suite.layers import layer
from glyphgate.verdict.gating import Gating
from glyphgate.verdict.verdict import Verdict


def main(args: argparse.Namespace) -> int:
    options = {name: value for name, value in typed_options(args).items() if name != "out"}
    verdict = run_comparison([args.old, *args.new], args.out, options)
    Console(sys.stdout).show(verdict, args.out)
    return verdict.exit_code


def run_comparison(runs: list[Path], out: Path, options: dict[str, Any]) -> Verdict:
    """Compare runs with the first, and write the result to `out`.

    `options` are the gates' settings, in the form in which the command line gives them.
    """
    try:
        gating = Gating.model_validate(
            {"baseline_test": "paired", **layer(options, Path.cwd(), "compare")}
        )
    except ValidationError as error:
        raise GlyphgateError(f"compare: {describe_invalid(error)}") from error
    return compare_runs(runs, gating, out)
