"""`glyphgate run --dry-run`: the samples, their targets and their files. No model is loaded."""

import argparse
import sys

from glyphgate.benchmarks.readings import load_readings
from glyphgate.cli.console import Console
from glyphgate.cli.many_suites import resolve_suites
from glyphgate.errors import GlyphgateError, count, list_some
from glyphgate.files import short
from glyphgate.generate.ownership import check_is_not_its_source
from glyphgate.generate.store import stem_of
from glyphgate.metrics.characters import plain_spaces
from glyphgate.options.flags import typed_options
from glyphgate.outputs.locate import OutputFolder
from glyphgate.prompts.target import find_target
from glyphgate.publish.diffs import printable
from glyphgate.publish.tables import skipped_table
from glyphgate.publish.text import terminal_table
from glyphgate.report.skipped import count_by_cause
from glyphgate.run.clashes import check_apart
from glyphgate.sample import Sample
from glyphgate.suite.load import load_suite
from glyphgate.suite.suite import Suite

_WIDEST = 60  # characters of a text in the table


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
    rows = [["id", "target", "file", "quotes left out"]]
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
            elif settings.readings:
                file = str(short(settings.readings))
            else:
                check_is_not_its_source(sample, folder.find(sample))
                file = str(short(folder.find(sample)))
        except GlyphgateError as error:
            file = "MISSING"
            missing[sample.id] = str(error)
        tile = f", tile {sample.tile.place + 1}" if sample.tile else ""
        target = _shortened(_target(sample))
        rows.append([sample.id, target, file + tile, _other_quotes(sample)])
    if not any(row[-1] for row in rows[1:]):
        rows = [row[:-1] for row in rows]
    lines = [*terminal_table(rows), ""]
    if suite.skipped:
        lines += [*terminal_table(skipped_table(suite.skipped, len(suite.skipped))), ""]
    lines += suite.notes
    lines += [f"{name}: {why}" for name, why in list(missing.items())[:5]]
    state = f"{len(missing):,} missing: {list_some(missing)}" if missing else "none missing"
    if suite.skipped:
        state += f"; {count_by_cause(suite.skipped)}"
    lines.append(f"{suite.name}: {count(len(rows) - 1, 'sample')}, {settings.protocol}; {state}")
    console.line("\n".join(map(printable, lines)))
    return bool(missing)


def _other_quotes(sample: Sample) -> str:
    """List a prompt's quotes that are not its target, if the target came from the prompt."""
    try:
        target = find_target(sample.prompt or "")
    except GlyphgateError:
        return ""
    if list(map(plain_spaces, target.lines)) != sample.texts:
        return ""
    return "; ".join(f'"{_shortened(text)}" ({meaning})' for text, meaning in target.left_out)


def _shortened(text: str) -> str:
    return text if len(text) <= _WIDEST else f"{text[: _WIDEST - 3]}..."


def _target(sample: Sample) -> str:
    if not sample.source:
        return " / ".join(sample.texts)
    edit = f'"{sample.old}" to "{sample.new}" in ' if sample.old or sample.new else "the text of "
    return edit + sample.source.name
