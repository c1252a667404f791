"""One Markdown table for several benchmarks."""

import re
from collections.abc import Sequence
from pathlib import Path

from glyphgate.files import short
from glyphgate.metrics.common import LEADING, LEGIBILITY
from glyphgate.own_files import OwnFiles
from glyphgate.publish.text import markdown_table
from glyphgate.report.model import Report
from glyphgate.scoring.signature import section

MODEL_CARD = "model-card.md"


def model_card(reports: Sequence[Report]) -> list[str]:
    """A run that is incomplete shows no number."""
    common = [metric.name for metric in LEADING]
    label = next((report.label for report in reports if report.label != report.suite), None)
    rows = [
        [
            "benchmark",
            "metric",
            label or "value",
            "95% interval",
            "samples",
            *common,
            "reader",
            "comparable",
        ]
    ]
    for report in reports:
        if not report.complete:
            rows.append([report.suite, "no result", *[""] * (len(rows[0]) - 2)])
            continue
        text, shown = section(report.signature, "text"), report.measured
        about = [
            f"{report.samples:,}",
            *(shown[name].show(report.metrics[name]) if name in shown else "" for name in common),
            str(text.get("model") or text.get("engine", "")),
            "yes" if report.comparable else "no",
        ]
        own = [metric for name, metric in shown.items() if name not in (*common, LEGIBILITY.name)]
        for number, metric in enumerate(own or shown.values()):
            interval = " to ".join(map(metric.show, report.intervals.get(metric.name, ())))
            figures = [metric.name, metric.show(report.metrics[metric.name]), interval]
            rows.append([report.suite, *figures, *([""] * len(about) if number else about)])
    return markdown_table(rows)


def save_model_card(folder: Path, table: Sequence[str], whole: bool) -> str:
    """Returns a sentence on where the table is. Only a `whole` one replaces an earlier one."""
    path, files = folder / MODEL_CARD, OwnFiles(folder, _is_only_our_table)
    if path.exists() and not files.holds(MODEL_CARD):
        return f"For a model card ({short(path)} is yours, and is left as it is):"
    if path.exists() and not whole:
        return f"So far ({short(path)} still holds the table of an earlier run):"
    files.write(MODEL_CARD, "\n".join([*table, ""]))
    return f"For a model card, and in {short(path)}:"


def _is_only_our_table(path: Path) -> bool:
    rows = rb"\| benchmark \| metric \|.*\| comparable \|\n(\|.*\|\n)+"
    return bool(re.fullmatch(rows, path.read_bytes()))
