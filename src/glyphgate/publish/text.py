"""The closing summary, as plain text for the terminal and as Markdown for a pull request."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from textwrap import shorten

from tabulate import tabulate

from glyphgate.errors import count, some
from glyphgate.metrics.metric import Metric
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
from glyphgate.verdict.comparison import Comparison
from glyphgate.verdict.verdict import Verdict

_SHOWN = 5
_MARKS = re.compile(r"[\\`*\[\]<>|~#&!$]|(?<![^\W_])_|_(?![^\W_])")

Block = Table | str


def _blocks(verdict: Verdict, drops: Sequence[Table] = ()) -> Iterator[Block]:
    if not verdict.comparisons:
        yield from metric_tables(verdict.report)
        kinds = breakdown_tables(verdict.report).get("missed", [])
        if (told := overview.misses(verdict.report)) and kinds[2:]:
            yield kinds
        yield from told
    if many := verdict.runs[2:] and verdict.runs:
        yield ranking_table(many)
        yield f"Changes are from {many[0].label}. The intervals share one level of false alarms."
    for comparison in () if many else verdict.comparisons:
        yield change_table(comparison)
    yield from overview.diagnosis(verdict)
    for comparison in verdict.comparisons:
        if not many:
            yield from moved_tables(comparison)
        elif not comparison.passed:
            yield from moved_tables(comparison)[:1]
    yield from drops
    if not verdict.comparisons and (worst := overview.worst(verdict.report)):
        metrics = overview.ranking(verdict.report)
        each = (f"{name} {' / '.join(map(Metric.show, metrics, own))}" for name, own in worst)
        yield f"Worst by {' / '.join(metric.name for metric in metrics)}: {', '.join(each)}"
    if failed := verdict.samples("failed"):
        yield f"{count(len(failed), 'sample case')} failed: {some(case.name for case in failed)}"
    errors = list(dict.fromkeys(case.detail for case in verdict.samples("error")))
    if errors != [verdict.reason]:
        yield from (f"Error: {error}" for error in errors[:_SHOWN])
    if len(errors) > _SHOWN:
        yield f"... and {len(errors) - _SHOWN:,} more errors, which are in samples.jsonl"
    if verdict.gates and verdict.report.samples and not many:
        gates = ([g.name, g.status, shorten(g.detail, 160)] for g in verdict.gates)
        yield [["gate", "result", ""], *gates]
    yield from overview.notes(verdict)


def plain(table: Table) -> list[str]:
    """A table's lines, for the terminal."""
    header, *rows = ([printable(cell) for cell in row] for row in table)
    return tabulate(rows, header, disable_numparse=True, colalign=_alignment(table)).splitlines()


def _alignment(table: Table) -> list[str]:
    columns = zip(*table[1:], strict=True)
    figures = [all(re.match(r"[-+]?\d|$", cell) for cell in column) for column in columns]
    return [
        "right" if numeric and n and table[0][n] else "left" for n, numeric in enumerate(figures)
    ]


def comparison_lines(comparison: Comparison) -> list[str]:
    """A comparison's tables, for a failing test's report."""
    tables = [change_table(comparison), *moved_tables(comparison)]
    lines = [line for table in tables for line in ("", *plain(table))]
    return lines + ["", comparison.diagnosis] * bool(comparison.diagnosis)


def terminal(verdict: Verdict) -> list[str]:
    """All but the headline, which the caller prints last, in colour."""
    lines = [printable(overview.title(verdict)), ""]
    for is_text, blocks in groupby(_blocks(verdict), lambda block: isinstance(block, str)):
        for block in blocks:
            lines += [printable(block)] if isinstance(block, str) else [*plain(block), ""]
        lines += [""] * is_text
    return lines


def heading(headline: str) -> str:
    """The first line of `summary.md`."""
    return f"## glyphgate {_escaped(headline)}\n"


def markdown(verdict: Verdict, drops: Sequence[Table] = ()) -> str:
    """`summary.md`."""
    lines = [heading(str(verdict)), _escaped(overview.title(verdict)), ""]
    for block in _blocks(verdict, drops):
        lines += [*([_escaped(block)] if isinstance(block, str) else markdown_table(block)), ""]
    return "\n".join(lines)


def markdown_table(table: Table) -> list[str]:
    """A table's lines, in which no cell is markup."""
    rule = ["---:" if side == "right" else "---" for side in _alignment(table)]
    header, *rows = ([_escaped(cell) for cell in row] for row in table)
    return [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]


def _escaped(text: str) -> str:
    """Text that stays text: no markup, no links, and no one notified."""
    text = _MARKS.sub(lambda mark: "\\" + mark[0], printable(text))
    return re.sub(r"@|:(?=//)|(?<=www)(?=\.)", lambda found: found[0] + "&#8203;", text)
