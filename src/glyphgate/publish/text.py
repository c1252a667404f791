"""The closing summary, as plain text for the terminal and as Markdown for a pull request."""

import re
from collections.abc import Iterator
from itertools import groupby
from textwrap import shorten

from tabulate import tabulate

from glyphgate.errors import count, some
from glyphgate.metrics.catalog import METRICS
from glyphgate.publish.diffs import printable
from glyphgate.publish.outcome import Outcome
from glyphgate.publish.tables import Table, change_table, metric_tables, moved_tables
from glyphgate.verdict.comparison import Comparison

_SHOWN = 5
_MARKS = re.compile(r"[\\`*\[\]<>|~#&!$]|(?<![^\W_])_|_(?![^\W_])")

Block = Table | str


def _blocks(outcome: Outcome) -> Iterator[Block]:
    if not outcome.comparisons:
        yield from metric_tables(outcome.report)
    for comparison in outcome.comparisons:
        yield change_table(comparison)
        yield from moved_tables(comparison)
    if not outcome.comparisons and (name := outcome.metric) and (worst := outcome.worst(_SHOWN)):
        show = METRICS[name].show
        yield f"Worst by {name}: " + ", ".join(f"{sample} {show(value)}" for sample, value in worst)
    if failed := outcome.samples("failed"):
        yield f"{count(len(failed), 'sample case')} failed: {some(case.name for case in failed)}"
    errors = list(dict.fromkeys(case.detail for case in outcome.samples("error")))
    if errors != [outcome.reason]:
        yield from (f"Error: {error}" for error in errors[:_SHOWN])
    if len(errors) > _SHOWN:
        yield f"... and {len(errors) - _SHOWN:,} more errors, which are in samples.jsonl"
    if outcome.gates and outcome.report.samples:
        gates = ([g.name, g.status, shorten(g.detail, 160)] for g in outcome.gates)
        yield [["gate", "result", ""], *gates]
    yield from outcome.all_notes()


def plain(table: Table) -> list[str]:
    header, *rows = ([printable(cell) for cell in row] for row in table)
    return tabulate(rows, header, disable_numparse=True, colalign=_alignment(table)).splitlines()


def _alignment(table: Table) -> list[str]:
    columns = zip(*table[1:], strict=True)
    figures = [all(re.match(r"[-+]?\d|$", cell) for cell in column) for column in columns]
    return [
        "right" if numeric and n and table[0][n] else "left" for n, numeric in enumerate(figures)
    ]


def comparison_lines(comparison: Comparison) -> list[str]:
    tables = [change_table(comparison), *moved_tables(comparison)]
    return [line for table in tables for line in ("", *plain(table))]


def terminal(outcome: Outcome) -> list[str]:
    """All but the headline, which the caller prints last, in colour."""
    lines = [printable(outcome.title), ""]
    for is_text, blocks in groupby(_blocks(outcome), lambda block: isinstance(block, str)):
        for block in blocks:
            lines += [printable(block)] if isinstance(block, str) else [*plain(block), ""]
        lines += [""] * is_text
    return lines


def markdown(outcome: Outcome) -> str:
    lines = [f"## glyphgate {_escaped(outcome.headline)}", "", _escaped(outcome.title), ""]
    for block in _blocks(outcome):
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
