"""Write the closing summary: plain text for the terminal, and Markdown for a pull request."""

import re
from collections.abc import Iterable, Iterator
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
    height_tables,
    metric_tables,
    moved_tables,
    ranking_table,
    skipped_table,
)
from glyphgate.report.skipped import one_of_each_cause
from glyphgate.verdict.verdict import Listing, Verdict

_MAX_LISTED = 5
_MAX_SKIPPED = 50  # rows in summary.md, which must fit in a comment on a pull request
_MARKUP = re.compile(r"[\\`*\[\]<>|~#&!$]|(?<![^\W_])_|_(?![^\W_])")
# A zero-width space after one of these stops a mention or an address from becoming a link.
_AUTOLINK = re.compile(r"@|:(?=//)|(?<=www)(?=\.)")

Block = Table | Listing | str  # a string is a paragraph


def _summary(verdict: Verdict) -> Iterator[Block]:
    """Yield what a person needs to know at once, the most important first."""
    yield from _errors(verdict)
    if verdict.worst:
        yield verdict.worst
    yield from overview.diagnosis(verdict)
    shown = overview.main_metrics(verdict)
    if overview.compares_many_runs(verdict):
        yield ranking_table(verdict.runs, changes=False)
    elif verdict.comparisons:
        yield from (change_table(comparison, only=shown) for comparison in verdict.comparisons)
    else:
        yield from metric_tables(verdict.report, shown)
    if not overview.compares_many_runs(verdict):
        yield from height_tables(verdict.report)
    yield from _other_gates(verdict)
    skipped = verdict.report.skipped
    if skipped:
        examples = skipped if len(skipped) <= _MAX_LISTED else one_of_each_cause(skipped)
        title = "Left out" if examples is skipped else "Left out, for example (the report has all)"
        yield Listing(title, [[each.file, each.cause, each.detail] for each in examples])
    yield from overview.notes(verdict)


def _details(verdict: Verdict) -> Iterator[Block]:
    """Yield the rest, which only `summary.md` and the page have."""
    report = verdict.report
    if overview.compares_many_runs(verdict):
        yield ranking_table(verdict.runs)
        yield f"Changes are from {verdict.runs[0].label}. The intervals allow for several runs."
    elif verdict.gates and report.samples:
        gates = ([gate.name, gate.status, shorten(gate.detail, 240)] for gate in verdict.gates)
        yield [["gate", "result", ""], *gates]
    for comparison in verdict.comparisons:
        yield change_table(comparison)
        yield from moved_tables(comparison)
    if not verdict.comparisons:
        yield from metric_tables(report)
    misses = overview.misses(report)
    kinds = breakdown_tables(report).get("missed", [])
    if misses and len(kinds) > 2:  # a header, and more than one kind of text
        yield kinds
    yield from misses
    if len(report.skipped) > _MAX_LISTED:
        yield skipped_table(report.skipped, _MAX_SKIPPED)


def _errors(verdict: Verdict) -> Iterator[str]:
    errors = list(dict.fromkeys(case.detail for case in verdict.samples("error")))
    if errors != [verdict.reason]:  # the last line may give the only error already
        for error in errors[:_MAX_LISTED]:
            yield f"Error: {error}"
    if len(errors) > _MAX_LISTED:
        yield f"... and {len(errors) - _MAX_LISTED:,} more errors, which are in samples.jsonl"


def _other_gates(verdict: Verdict) -> Iterator[str]:
    """Name the gates and the failures that the verdict's reason and the worst samples leave out."""
    failed = [case.name for case in verdict.samples("failed")]
    listed = [name for name, *_ in verdict.worst.rows] if verdict.worst else []
    if failed and set(failed).isdisjoint(listed):
        yield f"{count(len(failed), 'sample case')} failed: {list_some(failed)}"
    if verdict.runs:
        return
    gates = [g for g in verdict.gates if g.status == "failed" and g.detail not in verdict.reason]
    for gate in gates[:_MAX_LISTED]:
        yield f"Also failed: {gate.detail}."
    held = [gate.name for gate in verdict.gates if gate.status == "passed" and gate.checked]
    if held:
        yield f"Gates that hold: {list_some(held, 8)}."
    for comparison in verdict.comparisons:
        if comparison.passed and comparison.where("improved") and not comparison.unsettled():
            yield f"{comparison.summary_line()}."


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


def terminal(verdict: Verdict) -> list[str]:
    """Return the summary's lines. The caller prints the verdict around them, in colour."""
    lines = []
    # A blank line follows each table, and each group of consecutive paragraphs.
    for is_text, blocks in groupby(_summary(verdict), lambda block: isinstance(block, str)):
        for block in blocks:
            if isinstance(block, str):
                lines.append(printable(block))
            elif isinstance(block, Listing):
                rows = [list(map(printable, row)) for row in block.rows]
                listed = tabulate(rows, tablefmt="plain", disable_numparse=True).splitlines()
                lines += [f"{printable(block.title)}:", *(f"  {row}" for row in listed), ""]
            else:
                lines += [*terminal_table(block), ""]
        if is_text:
            lines.append("")
    return [*lines, printable(overview.title(verdict))]


def lead(verdict: Verdict) -> str:
    """Return the terminal's first line: the verdict, and the number of flawless samples."""
    return f"{verdict.result.upper()}. {overview.flawless(verdict)}".strip()


def heading(headline: str) -> str:
    """Return the first line of `summary.md`."""
    return f"## glyphgate {_escaped(headline)}\n"


def markdown(verdict: Verdict) -> str:
    """Return the text of `summary.md`."""
    blocks = [*filter(None, [overview.flawless(verdict)]), *_summary(verdict)]
    lines = [heading(str(verdict)), *_markdown_lines([*blocks, overview.title(verdict)])]
    details = list(_markdown_lines(_details(verdict)))
    if details:
        lines += [
            "<details><summary>All gates and metrics</summary>",
            "",
            *details,
            "</details>",
            "",
        ]
    return "\n".join(lines)


def _markdown_lines(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        if isinstance(block, str):
            yield _escaped(block)
        elif isinstance(block, Listing):
            yield from markdown_table([[block.title, "", ""], *block.rows])
        else:
            yield from markdown_table(block)
        yield ""


def markdown_table(table: Table) -> list[str]:
    """Format a table as lines of Markdown, with every cell escaped."""
    rule = ["---:" if side == "right" else "---" for side in _alignment(table)]
    header, *rows = ([_escaped(cell) for cell in row] for row in table)
    return [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]


def _escaped(text: str) -> str:
    """Escape text for Markdown, so that it makes no markup or links, and mentions nobody."""
    text = _MARKUP.sub(lambda match: "\\" + match[0], printable(text))
    return _AUTOLINK.sub(lambda match: match[0] + "&#8203;", text)
