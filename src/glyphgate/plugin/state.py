"""What the plugin's two halves share.

`Fixtures` lives wherever tests are collected and run. `SessionLog` lives in the process that
reports. Under xdist those are different processes, which share a work folder.
"""

from typing import TYPE_CHECKING, NamedTuple, TypedDict

import pytest

from glyphgate.plugin.invocation import invocation

if TYPE_CHECKING:
    from glyphgate.devices import Worker
    from glyphgate.verdict.verdict import Status

MARKER = "glyphgate"

AUTO = pytest.StashKey[bool]()  # set in the controller if the session has `-n auto`
_WORKER = pytest.StashKey["Worker"]()


class WorkerInput(TypedDict):
    """What the controller tells an xdist worker."""

    work: str  # the work folder
    place: tuple[int, int]  # the worker's index on its host, and the number of workers there
    auto: bool  # whether the number of workers was left to `-n auto`


class CaseReport(NamedTuple):
    """How a case ended. It is attached to pytest's report as a plain tuple, for xdist to send."""

    status: "Status"
    detail: str = ""
    fatal: bool = False  # whether the whole session must stop
    checked: tuple[str, ...] = ()  # the items of the run's checklist that the case has checked
    folders: tuple[str, ...] = ()  # the folders of runs that cannot start, after a collection error

    @classmethod
    def on(cls, report: pytest.TestReport | pytest.CollectReport) -> "CaseReport | None":
        """Return the `CaseReport` that is attached to pytest's report, if there is one."""
        fields = getattr(report, MARKER, None)
        return cls(*fields) if fields else None

    def attach(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        setattr(report, MARKER, tuple(self))


def worker_input(config: pytest.Config) -> WorkerInput | None:
    """Return what the controller has sent to this xdist worker, or None outside a worker."""
    from_controller: WorkerInput | None = getattr(config, "workerinput", {}).get(MARKER)
    return from_controller


def this_worker(config: pytest.Config) -> "Worker":
    """Return this process's place among the workers. The first call pins the process to its GPU."""
    if _WORKER not in config.stash:
        from glyphgate.devices import Worker, pin

        from_controller = worker_input(config)
        config.stash[_WORKER] = Worker(*from_controller["place"]) if from_controller else Worker()
        # A device such as cuda:1 means that all workers use that GPU.
        if ":" not in invocation(config).options.get("device", ""):
            pin(config.stash[_WORKER])
    return config.stash[_WORKER]


def only_listing(config: pytest.Config) -> bool:
    """Return whether pytest was asked to show what it would do, and to run nothing."""
    names = ("collectonly", "setuponly", "show_fixtures_per_test", "showfixtures")
    return any(config.getoption(name, False) for name in names)
