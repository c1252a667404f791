"""The baseline as a syrupy snapshot.

syrupy supplies the flags, the diff and the summary. It does not write or delete the file: it would
write after a crash or a failed threshold, and delete the baseline of a test that did not run.
"""

import hashlib
import io
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any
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
    """The suite's baseline, or else one beside the module, named after the test."""
    if run.settings.baseline:
        return run.settings.baseline
    names = (node.name for node in item.listchain() if isinstance(node, pytest.Class))
    name = quote(".".join([*names, item.name]), safe="[]")
    return item.path.parent / "__baselines__" / item.path.stem / f"{name}.json"


def updates(run: Run, path: Path, config: pytest.Config) -> bool:
    """Whether the run is to become this baseline, and not to be held against it."""
    new_only = config.getoption("update_new_snapshots_only", False) and not run.settings.shard
    return run.settings.snapshot_update or (new_only and not path.exists())


class ReportSnapshot(SnapshotAssertion):
    """What `report` is compared with. They are equal if the baseline's gates hold."""

    def __init__(self, item: pytest.Item, run: Run) -> None:
        self._run, self.path = run, baseline_path(run, item)
        self.result: GateResult | None = None
        self.comparison: Comparison | None = None
        self.offered = ""  # the hash of the file that an update would write
        session, location = internals.syrupy_session(item.config), PyTestLocation(item)
        super().__init__(session, _extension(self), location, updates(run, self.path, item.config))
        item.stash[SNAPSHOT] = self
        # syrupy seeks unused snapshots only in the formats that a session has used, if it used any.
        chosen = item.config.option.default_extension
        usual = import_module_member(chosen) if chosen else DEFAULT_EXTENSION
        SnapshotAssertion(session, usual, location, False)

    def judge(self, report: Report) -> GateResult:
        """An update is only noted in the ledger. It is written if the session ends well."""
        ledger, settings = self._run.ledger, self._run.settings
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
        baseline, ledger = Baseline.of(report), self._run.ledger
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
    """syrupy asks the class, not an instance, where a snapshot lies. So each has a class."""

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
            """`judge` has put it in the ledger."""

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
            """Only the metrics that failed: the two files differ in many more lines."""
            assert snapshot.comparison
            changes, catalog = dict(snapshot.comparison.changes()), snapshot.comparison.catalog
            new, old = (
                "\n".join(
                    f"{target}: {catalog[target.metric].show(getattr(changes[target], side))}"
                    for target in snapshot.comparison.where("failed")
                )
                for side in ("new", "old")
            )
            return super().diff_lines(new, old)

    return BaselineExtension


def correct_summary(config: pytest.Config, unwritten: Container[Path]) -> None:
    """syrupy counts an update when it is offered. One that was then refused did not happen."""
    report = internals.syrupy_session(config).report
    for kind in ("created", "updated") if report else ():
        kept = SnapshotCollections()
        for collection in getattr(report, kind):
            (report.failed if Path(collection.location) in unwritten else kept).add(collection)
        setattr(report, kind, kept)
