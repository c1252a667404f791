"""The baseline as a syrupy snapshot.

syrupy supplies the flags, the diff and the summary. It does not write or delete the file: it would
write after a crash or a failed threshold, and delete the baseline of a test that did not run.
"""

import hashlib
import io
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

import pytest
from syrupy.assertion import SnapshotAssertion
from syrupy.data import SnapshotCollections
from syrupy.extensions import DEFAULT_EXTENSION
from syrupy.extensions.single_file import SingleFileSnapshotExtension
from syrupy.location import PyTestLocation
from syrupy.utils import import_module_member

from glyphgate.errors import GlyphgateError
from glyphgate.files import sha256
from glyphgate.plugin import internals
from glyphgate.report.model import Report
from glyphgate.run.ledger import baseline_entry
from glyphgate.run.run import Run
from glyphgate.run.view import gating_of
from glyphgate.verdict.baseline import Baseline
from glyphgate.verdict.baseline_gate import compare_with_baseline
from glyphgate.verdict.comparison import Comparison
from glyphgate.verdict.renewal import describe_renewal
from glyphgate.verdict.thresholds import GateResult


def baseline_path(run: Run, item: pytest.Item) -> Path:
    """Return the suite's baseline file, or else a file beside the module, named after the test."""
    if run.settings.baseline:
        return run.settings.baseline
    names = (node.name for node in item.listchain() if isinstance(node, pytest.Class))
    name = quote(".".join([*names, item.name]), safe="[]")
    return item.path.parent / "__baselines__" / item.path.stem / f"{name}.json"


def will_update(run: Run, path: Path, config: pytest.Config) -> bool:
    """Return whether the run will be written to this baseline, instead of compared with it."""
    new_only = config.getoption("update_new_snapshots_only", False) and not run.settings.shard
    return run.settings.snapshot_update or (new_only and not path.exists())


class ReportSnapshot(SnapshotAssertion):
    """The value of `report_snapshot`. It equals a report that passes the baseline's gates."""

    def __init__(self, item: pytest.Item, run: Run) -> None:
        self._run = run
        self.path = baseline_path(run, item)
        self.result: GateResult | None = None
        self.comparison: Comparison | None = None
        self.offered = ""  # the hash of the file that an update would write
        session = internals.syrupy_session(item.config)
        location = PyTestLocation(item)
        super().__init__(
            session, _extension(self), location, will_update(run, self.path, item.config)
        )
        item.stash[SNAPSHOT] = self
        # Once a session has used some formats, syrupy looks for unused snapshots only in those.
        # So make an assertion in the default format too, or the user's would be overlooked.
        chosen = item.config.option.default_extension
        usual = import_module_member(chosen) if chosen else DEFAULT_EXTENSION
        SnapshotAssertion(session, usual, location, False)

    def judge(self, report: Report) -> GateResult:
        """Compare the report with the baseline, or offer the report as the new baseline.

        An offer is only stored in the ledger. The file is written if the session ends well.
        """
        ledger = self._run.ledger
        settings = self._run.settings
        if self.update_snapshots:
            self._offer(report)
            self.result = GateResult(True, "this run is offered as the new baseline")
        else:
            self.result, self.comparison = compare_with_baseline(
                report, self.path, gating_of(settings)
            )
        if self.comparison:
            content = self.comparison.model_dump_json().encode()
            ledger.put(baseline_entry("comparison", self.path), content)
        internals.record_assertion(self, report)
        return self.result

    def _offer(self, report: Report) -> None:
        baseline = Baseline.of(report)
        ledger = self._run.ledger
        self._store(baseline)
        renewal = describe_renewal(baseline, self.path, self._run.settings.seed)
        if renewal:
            self.comparison = renewal.comparison
            ledger.put(baseline_entry("renewal", self.path), renewal.outputs.encode())

    def _store(self, baseline: Baseline) -> None:
        content = io.BytesIO()
        content.writelines(piece.encode() for piece in baseline.pieces())
        self.offered = hashlib.sha256(content.getvalue()).hexdigest()
        self._run.ledger.put(baseline_entry("accepted", self.path), content.getvalue())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Report):
            raise GlyphgateError(f"report_snapshot is compared with `report`, not with {other!r}")
        if internals.has_filter(self):
            raise GlyphgateError("report_snapshot takes no filter or matcher; set a tolerance")
        return self.judge(other).held

    def __repr__(self) -> str:
        return f"<baseline {self.path}>"


SNAPSHOT = pytest.StashKey[ReportSnapshot]()


def _extension(snapshot: ReportSnapshot) -> type[SingleFileSnapshotExtension]:
    """Make a syrupy extension for one snapshot. syrupy asks the class where the file is."""

    class BaselineExtension(SingleFileSnapshotExtension):
        @classmethod
        def get_location(cls, **_: Any) -> str:
            return str(snapshot.path)

        @classmethod
        def get_snapshot_name(cls, **_: Any) -> str:
            return snapshot.path.stem

        def discover_snapshots(self, **_: Any) -> SnapshotCollections:
            return SnapshotCollections()  # what syrupy does not find, it cannot clean up

        @classmethod
        def write_snapshot(cls, **_: Any) -> None:
            """Write nothing: `judge` has put the new baseline in the ledger."""

        # syrupy keeps both sides to the end of the session, so it is given only their hashes.
        def serialize(self, data: Report, **_: Any) -> str:
            return snapshot.offered

        def read_snapshot_data_from_location(self, **_: Any) -> str | None:
            return sha256(snapshot.path) if snapshot.path.exists() else None

        def matches(self, *, serialized_data: Any, snapshot_data: Any) -> bool:
            if snapshot.update_snapshots:
                return bool(serialized_data == snapshot_data)
            return bool(snapshot.result and snapshot.result.held)

        def diff_lines(self, serialized_data: Any, snapshot_data: Any) -> Iterator[str]:
            """Show only the metrics that failed. The two files differ in many more lines."""
            assert snapshot.comparison
            new = _failed_metrics(snapshot.comparison, "new")
            old = _failed_metrics(snapshot.comparison, "old")
            return super().diff_lines(new, old)

    return BaselineExtension


def _failed_metrics(comparison: Comparison, side: Literal["new", "old"]) -> str:
    """Return a line for each metric that failed, with its new or its old value."""
    changes = dict(comparison.changes())
    lines = []
    for target in comparison.where("failed"):
        value = getattr(changes[target], side)
        lines.append(f"{target}: {comparison.catalog[target.metric].show(value)}")
    return "\n".join(lines)


def correct_summary(config: pytest.Config, unwritten: Container[Path]) -> None:
    """Count the baselines that were not written as failed in syrupy's summary.

    syrupy counts an update as soon as it is offered, but it may be refused later.
    """
    report = internals.syrupy_session(config).report
    if not report:
        return
    for kind in ("created", "updated"):
        kept = SnapshotCollections()
        for collection in getattr(report, kind):
            if Path(collection.location) in unwritten:
                report.failed.add(collection)
            else:
                kept.add(collection)
        setattr(report, kind, kept)
