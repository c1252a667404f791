"""The baseline as a syrupy snapshot."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

import pytest
from syrupy.assertion import SnapshotAssertion
from syrupy.extensions.json import JSONSnapshotExtension
from syrupy.location import PyTestLocation

from glyphgate.errors import GlyphgateError
from glyphgate.publish.tables import what_failed
from glyphgate.publish.text import comparison_lines
from glyphgate.report.model import Report
from glyphgate.run.results import baseline_entry, gating_of
from glyphgate.run.run import Run
from glyphgate.verdict.baseline import Baseline, check_replaceable
from glyphgate.verdict.comparison import compare
from glyphgate.verdict.thresholds import Finding


class BaselineGate:
    def __init__(self, run: Run, path: Path) -> None:
        self._run, self.path = run, path

    def judge(self, report: Report) -> Finding:
        """An update is only noted here. The director writes it, if the session ends well."""
        ledger, new = self._run.ledger, Baseline.of(report)
        if self._run.settings.snapshot_update:
            check_replaceable(self.path)
            ledger.put(baseline_entry("accepted", self.path), new.text().encode())
            return Finding(True, "this run is offered as the new baseline")
        gating = gating_of(self._run.settings)
        comparison = compare(Baseline.read(self.path), new, gating, f"the baseline {self.path}")
        ledger.put(baseline_entry("comparison", self.path), comparison.model_dump_json().encode())
        table = [] if comparison.passed else comparison_lines(comparison)
        return Finding(comparison.passed, "\n".join([what_failed(comparison), *table]))


class ReportSnapshot(SnapshotAssertion):
    """syrupy supplies `--snapshot-update` and shows the diff, but never touches the file.

    Left to itself it would write after a crash, and delete the baseline of a test that did not run.
    """

    def __init__(self, item: pytest.Item, gate: BaselineGate) -> None:
        session = item.config._syrupy  # type: ignore[attr-defined]
        super().__init__(session, JSONSnapshotExtension, PyTestLocation(item), False)
        self._gate = gate
        self.finding: Finding | None = None

    def __post_init__(self) -> None:
        """Does not register with syrupy's session."""

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Report):
            raise GlyphgateError(f"report_snapshot is compared with `report`, not with {other!r}")
        self.finding = self._gate.judge(other)
        return self.finding.held

    def __repr__(self) -> str:
        return f"<baseline {self._gate.path}>"

    def get_assert_diff(self, **_: Any) -> list[str]:
        return self.finding.detail.splitlines()[:1] if self.finding else []


def baseline_path(run: Run, item: pytest.Function) -> Path:
    """The suite's baseline, or else one beside the module, named after the test."""
    if run.settings.baseline:
        return run.settings.baseline
    names = (node.name for node in item.listchain() if isinstance(node, pytest.Class))
    name = quote(".".join([*names, item.name]), safe="[]")
    return item.path.parent / "__baselines__" / item.path.stem / f"{name}.json"
