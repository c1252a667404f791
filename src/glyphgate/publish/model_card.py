"""Put the results of several benchmarks in one Markdown table, for a model card."""

import re
from collections.abc import Sequence
from pathlib import Path

from glyphgate.files import short
from glyphgate.metrics.common import COMMON, LEGIBILITY
from glyphgate.own_files import OwnFiles
from glyphgate.publish.text import markdown_table
from glyphgate.report.model import Report
from glyphgate.scoring.signature import section

MODEL_CARD = "model-card.md"


def model_card(reports: Sequence[Report]) -> list[str]:
    """Return the lines of the table. A run that is incomplete shows no numbers."""
    common = [metric.name for metric in COMMON]
    label = next((report.label for report in reports if report.label != report.suite), None)
    header = ["benchmark", "metric", label or "value", "95% interval", "samples"]
    header += [*common, "reader", "comparable"]
    rows = [header]
    for report in reports:
        if report.complete:
            rows += _rows(report, common)
        else:
            rows.append([report.suite, "no result"] + [""] * (len(header) - 2))
    return markdown_table(rows)


def _rows(report: Report, common: list[str]) -> list[list[str]]:
    """Make a row for each of a benchmark's own metrics. The `common` metrics are columns."""
    reader = section(report.signature, "text")
    measured = report.measured
    run_cells = [
        f"{report.samples:,}",
        *(measured[name].show(report.metrics[name]) if name in measured else "" for name in common),
        str(reader.get("model") or reader.get("engine", "")),
        "yes" if report.comparable else "no",
    ]
    specific = [
        metric for name, metric in measured.items() if name not in (*common, LEGIBILITY.name)
    ]
    rows = []
    for metric in specific or measured.values():
        value = metric.show(report.metrics[metric.name])
        interval = " to ".join(map(metric.show, report.intervals.get(metric.name, ())))
        rows.append([report.suite, metric.name, value, interval, *run_cells])
        run_cells = [""] * len(run_cells)  # only the first row shows them
    return rows


def save_model_card(folder: Path, table: Sequence[str], whole: bool) -> str:
    """Save the table, and return a sentence that says where it is.

    An earlier table is replaced only by a `whole` one, and a file of the user's never is.
    """
    path = folder / MODEL_CARD
    files = OwnFiles(folder, _is_only_our_table)
    if path.exists() and not files.holds(MODEL_CARD):
        return f"For a model card ({short(path)} is yours, and is left as it is):"
    if path.exists() and not whole:
        return f"So far ({short(path)} still holds the table of an earlier run):"
    files.write(MODEL_CARD, "\n".join([*table, ""]))
    return f"For a model card, and in {short(path)}:"


def _is_only_our_table(path: Path) -> bool:
    rows = rb"\| benchmark \| metric \|.*\| comparable \|\n(\|.*\|\n)+"
    return bool(re.fullmatch(rows, path.read_bytes()))
