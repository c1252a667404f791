"""`glyphgate run --dry-run`: the samples, their targets and their files. No model is loaded."""

import argparse
import sys

from glyphgate.benchmarks.readings import load_readings
from glyphgate.cli.console import Console
from glyphgate.cli.many_suites import resolve_suites
from glyphgate.errors import GlyphgateError, count, list_some
from glyphgate.files import short
from glyphgate.generate.store import stem_of
from glyphgate.options.flags import typed_options
from glyphgate.outputs.locate import OutputFolder
from glyphgate.publish.diffs import printable
from glyphgate.publish.text import terminal_table
from glyphgate.run.clashes import check_apart
from glyphgate.suite.load import load_suite
from glyphgate.suite.suite import Suite


def main(args: argparse.Namespace) -> int:
    """List each suite's samples. Returns 2 if the run would lack an output."""
    console = Console(sys.stdout)
    suites = [load_suite(spec) for spec in resolve_suites(args.suites, typed_options(args))]
    check_apart([(suite, None) for suite in suites])
    lacking = [_show(suite, console) for suite in suites]
    console.line("Dry run: nothing was generated, read or judged.")
    return 2 if any(lacking) else 0


def _show(suite: Suite, console: Console) -> bool:
    """Print a table of a suite's samples. Returns whether any output is missing."""
    settings = suite.settings
    rows = [["id", "target", "file"]]
    missing = {}  # the error, by sample id
    root = settings.outputs if settings.readings else suite.outputs(bool(settings.generator))
    folder = OutputFolder(root)
    readings = load_readings(settings.readings).by_id if settings.readings else None
    for sample in suite.part:
        try:
            if readings is not None and sample.id not in readings:
                raise GlyphgateError(f"{settings.readings} holds no reading for it")
            if settings.generator and not folder.candidates(sample):
                file = f"to be generated: {short(folder.root / stem_of(sample))}"
            else:
                file = str(short(settings.readings or folder.find(sample)))
        except GlyphgateError as error:
            file = "MISSING"
            missing[sample.id] = str(error)
        tile = f", tile {sample.tile.place + 1}" if sample.tile else ""
        target = " / ".join(sample.texts)
        if len(target) > 60:
            target = f"{target[:57]}..."
        rows.append([sample.id, target, file + tile])
    lines = [*terminal_table(rows), "", *suite.notes]
    lines += [f"{name}: {why}" for name, why in list(missing.items())[:5]]
    state = f"{len(missing):,} missing: {list_some(missing)}" if missing else "none missing"
    lines.append(f"{suite.name}: {count(len(rows) - 1, 'sample')}, {settings.protocol}; {state}")
    console.line("\n".join(map(printable, lines)))
    return bool(missing)
