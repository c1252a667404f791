"""Write the closing summary: plain text for the terminal, and Markdown for a pull request."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from textwrap import shorten

from tabulate import tabulate

from glyphgate.errors import count, list_some
from glyphgate.publish import overview
from glyphgate.publish.diffs import printable
from glyphgate.publish.tables import (
    Table,
    breakdown_tables,
    change_table,
    metric_tables,
    moved_tables,
    ranking_table,
)
from glyphgate.report.model import Report
from glyphgate.verdict.comparison import Comparison
from glyphgate.verdict.verdict import Verdict

_MAX_ERRORS = 5
_MARKUP = re.compile(r"[\\`*\[\]<>|~#&!$]|(?<![^\W_])_|_(?![^\W_])")
# A zero-width space after one of these stops a mention or an address from becoming a link.
_AUTOLINK = re.compile(r"@|:(?=//)|(?<=www)(?=\.)")

Block = Table | str  # a table or a paragraph


def _blocks(verdict: Verdict, drops: Sequence[Table] = ()) -> Iterator[Block]:
    """Yield the summary's tables and paragraphs, in order."""
    many = overview.compares_many_runs(verdict)
    if not verdict.comparisons:
        yield from _metric_blocks(verdict.report)
    if many:
        yield from _ranking_blocks(verdict)
    else:
        yield from _comparison_blocks(verdict)
    yield from drops
    if not verdict.comparisons:
        yield from _worst_samples(verdict.report)
    yield from _failures_and_errors(verdict)
    if verdict.gates and verdict.report.samples and not many:
        gates = ([gate.name, gate.status, shorten(gate.detail, 160)] for gate in verdict.gates)
        yield [["gate", "result", ""], *gates]
    yield from overview.notes(verdict)


def _metric_blocks(report: Report) -> Iterator[Block]:
    yield from metric_tables(report)
    misses = overview.misses(report)
    kinds = breakdown_tables(report).get("missed", [])
    if misses and len(kinds) > 2:  # a header, and more than one kind of text
        yield kinds
    yield from misses


def _ranking_blocks(verdict: Verdict) -> Iterator[Block]:
    yield ranking_table(verdict.runs)
    first = verdict.runs[0].label
    yield f"Changes are from {first}. The intervals share one level of false alarms."
    yield from overview.diagnosis(verdict)
    for comparison in verdict.comparisons:
        if not comparison.passed:
            yield from moved_tables(comparison)[:1]


def _comparison_blocks(verdict: Verdict) -> Iterator[Block]:
    for comparison in verdict.comparisons:
        yield change_table(comparison)
    yield from overview.diagnosis(verdict)
    for comparison in verdict.comparisons:
        yield from moved_tables(comparison)


def _worst_samples(report: Report) -> Iterator[str]:
    metrics = overview.ranking(report)
    samples = []
    for name, values in overview.worst(report):
        shown = (metric.show(value) for metric, value in zip(metrics, values, strict=True))
        samples.append(f"{name} {' / '.join(shown)}")
    if samples:
        yield f"Worst by {' / '.join(metric.name for metric in metrics)}: {', '.join(samples)}"


def _failures_and_errors(verdict: Verdict) -> Iterator[str]:
    failed = verdict.samples("failed")
    if failed:
        names = list_some(case.name for case in failed)
        yield f"{count(len(failed), 'sample case')} failed: {names}"
    errors = list(dict.fromkeys(case.detail for case in verdict.samples("error")))
    if errors != [verdict.reason]:  # the headline may give the only error already
        for error in errors[:_MAX_ERRORS]:
            yield f"Error: {error}"
    if len(errors) > _MAX_ERRORS:
        yield f"... and {len(errors) - _MAX_ERRORS:,} more errors, which are in samples.jsonl"


def terminal_table(table: Table) -> list[str]:
    """Format a table as lines for the terminal."""
    header, *rows = ([printable(cell) for cell in row] for row in table)
    return tabulate(rows, header, disable_numparse=True, colalign=_alignment(table)).splitlines()


def _alignment(table: Table) -> list[str]:
    """Align columns of numbers on the right, except the first column and those with no heading."""
    header, *rows = table
    sides = []
    for index, column in enumerate(zip(*rows, strict=True)):
        numeric = all(re.match(r"[-+]?\d|$", cell) for cell in column)
        sides.append("right" if numeric and index > 0 and header[index] else "left")
    return sides


def comparison_lines(comparison: Comparison) -> list[str]:
    """Format a comparison's tables and diagnosis, for the report of a failing test."""
    lines = []
    for table in (change_table(comparison), *moved_tables(comparison)):
        lines += ["", *terminal_table(table)]
    if comparison.diagnosis:
        lines += ["", comparison.diagnosis]
    return lines


def terminal(verdict: Verdict) -> list[str]:
    """Return the summary's lines without the headline, which the caller prints last, in colour."""
    lines = [printable(overview.title(verdict)), ""]
    # A blank line follows each table, and each group of consecutive paragraphs.
    for is_text, blocks in groupby(_blocks(verdict), lambda block: isinstance(block, str)):
        for block in blocks:
            if isinstance(block, str):
                lines.append(printable(block))
            else:
                lines += [*terminal_table(block), ""]
        if is_text:
            lines.append("")
    return lines


def heading(headline: str) -> str:
    """Return the first line of `summary.md`."""
    return f"## glyphgate {_escaped(headline)}\n"


def markdown(verdict: Verdict, drops: Sequence[Table] = ()) -> str:
    """Return the text of `summary.md`."""
    lines = [heading(str(verdict)), _escaped(overview.title(verdict)), ""]
    for block in _blocks(verdict, drops):
        if isinstance(block, str):
            lines.append(_escaped(block))
        else:
            lines += markdown_table(block)
        lines.append("")
    return "\n".join(lines)


def markdown_table(table: Table) -> list[str]:
    """Format a table as lines of Markdown, with every cell escaped."""
    rule = ["---:" if side == "right" else "---" for side in _alignment(table)]
    header, *rows = ([_escaped(cell) for cell in row] for row in table)
    return [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]


def _escaped(text: str) -> str:
    """Escape text for Markdown, so that it makes no markup or links, and mentions nobody."""
    text = _MARKUP.sub(lambda match: "\\" + match[0], printable(text))
    return _AUTOLINK.sub(lambda match: match[0] + "&#8203;", text)
