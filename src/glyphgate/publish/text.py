"""The closing summary, as plain text for the terminal and as Markdown for a pull request."""

import re
from collections.abc import Iterator
from itertools import groupby
from textwrap import shorten

from tabulate import tabulate

from glyphgate.errors import count, some
from glyphgate.metrics.metric import Metric
from glyphgate.publish import overview
from glyphgate.publish.diffs import printable
from glyphgate.publish.tables import Table, change_table, metric_tables, moved_tables
from glyphgate.verdict.comparison import Comparison
from glyphgate.verdict.verdict import Verdict

_SHOWN = 5
_MARKS = re.compile(r"[\\`*\[\]<>|~#&!$]|(?<![^\W_])_|_(?![^\W_])")

Block = Table | str


def _blocks(verdict: Verdict) -> Iterator[Block]:
    if not verdict.comparisons:
        yield from metric_tables(verdict.report)
    for comparison in verdict.comparisons:
        yield change_table(comparison)
        yield from moved_tables(comparison)
    if not verdict.comparisons and (worst := overview.worst(verdict.report)[:_SHOWN]):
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
    if verdict.gates and verdict.report.samples:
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
    return [line for table in tables for line in ("", *plain(table))]


def terminal(verdict: Verdict) -> list[str]:
    """All but the headline, which the caller prints last, in colour."""
    lines = [printable(overview.title(verdict.report)), ""]
    for is_text, blocks in groupby(_blocks(verdict), lambda block: isinstance(block, str)):
        for block in blocks:
            lines += [printable(block)] if isinstance(block, str) else [*plain(block), ""]
        lines += [""] * is_text
    return lines


def heading(headline: str) -> str:
    """The first line of `summary.md`."""
    return f"## glyphgate {_escaped(headline)}\n"


def markdown(verdict: Verdict) -> str:
    """`summary.md`."""
    lines = [heading(str(verdict)), _escaped(overview.title(verdict.report)), ""]
    for block in _blocks(verdict):
        if isinstance(block, str):
            lines += [_escaped(block), ""]
            continue
        rule = ["---:" if side == "right" else "---" for side in _alignment(block)]
        header, *rows = ([_escaped(cell) for cell in row] for row in block)
        lines += [f"| {' | '.join(row)} |" for row in (header, rule, *rows)] + [""]
    return "\n".join(lines)


def _escaped(text: str) -> str:
    """Text that stays text: no markup, no links, and no one notified."""
    text = _MARKS.sub(lambda mark: "\\" + mark[0], printable(text))
    return re.sub(r"@|:(?=//)|(?<=www)(?=\.)", lambda found: found[0] + "&#8203;", text)
