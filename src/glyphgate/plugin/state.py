"""What the plugin's two halves share.

`Fixtures` lives wherever tests are collected and run. `SessionLog` lives in the process that
reports. Under xdist those are different processes, which meet in a work folder.
"""

from typing import TYPE_CHECKING, NamedTuple, TypedDict

import pytest

from glyphgate.plugin.invocation import invocation

if TYPE_CHECKING:
    from glyphgate.devices import Worker
    from glyphgate.verdict.verdict import Status

MARKER = "glyphgate"

AUTO = pytest.StashKey[bool]()  # in the controller, once it has been asked for a number of workers
_WORKER = pytest.StashKey["Worker"]()


class WorkerInput(TypedDict):
    """What the controller tells an xdist worker."""

    work: str
    place: tuple[int, int]
    auto: bool  # whether the number of workers was left to `-n auto`


class CaseReport(NamedTuple):
    """How a case ended. It rides on pytest's own report, as a plain tuple."""

    status: "Status"
    detail: str = ""
    fatal: bool = False
    checked: tuple[str, ...] = ()  # items of the checklist
    folders: tuple[str, ...] = ()  # of the runs that a failed collection keeps from starting

    @classmethod
    def on(cls, report: pytest.TestReport | pytest.CollectReport) -> "CaseReport | None":
        found = getattr(report, MARKER, None)
        return cls(*found) if found else None

    def attach(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        setattr(report, MARKER, tuple(self))


def worker_input(config: pytest.Config) -> WorkerInput | None:
    """None outside an xdist worker."""
    found: WorkerInput | None = getattr(config, "workerinput", {}).get(MARKER)
    return found


def this_worker(config: pytest.Config) -> "Worker":
    """The first call pins the process to its GPU."""
    if _WORKER not in config.stash:
        from glyphgate.devices import Worker, pin

        told = worker_input(config)
        config.stash[_WORKER] = Worker(*told["place"]) if told else Worker()
        if ":" not in invocation(config).options.get("device", ""):  # cuda:N means that one for all
            pin(config.stash[_WORKER])
    return config.stash[_WORKER]


def only_listing(config: pytest.Config) -> bool:
    """Whether pytest was asked to show what it would do, and to run nothing."""
    names = ("collectonly", "setuponly", "show_fixtures_per_test", "showfixtures")
    return any(config.getoption(name, False) for name in names)
