"""What the plugin's two halves share, and how each is started when it is first needed.

`Cases` lives wherever tests are collected and run. The `Director` lives in the process that
reports. Under xdist those are different processes, which meet in a work folder.
"""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypedDict

import pytest

if TYPE_CHECKING:
    from glyphgate.devices import Seat
    from glyphgate.plugin.cases import Cases
    from glyphgate.plugin.director import Director
    from glyphgate.publish.outcome import Status

MARKER = "glyphgate"
PREFIX = "glyphgate_"
ROSTER = "roster"

_SEAT = pytest.StashKey["Seat"]()
_CASES = pytest.StashKey["Cases"]()
_DIRECTOR = pytest.StashKey["Director"]()


class Briefing(TypedDict):
    """What the controller tells an xdist worker."""

    work: str
    home: str
    seat: tuple[int, int]


class Result(NamedTuple):
    """How a case ended. It rides on pytest's report, as a plain tuple."""

    status: "Status"
    detail: str = ""
    fatal: bool = False

    @classmethod
    def on(cls, report: pytest.TestReport | pytest.CollectReport) -> "Result | None":
        found = getattr(report, MARKER, None)
        return cls(*found) if found else None

    def attach(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        setattr(report, MARKER, tuple(self))


def briefing(config: pytest.Config) -> Briefing | None:
    found: Briefing | None = getattr(config, "workerinput", {}).get(MARKER)
    return found


def home(config: pytest.Config) -> Path:
    """Where the user started the run. A remote worker's own directory is elsewhere."""
    return Path(told["home"]) if (told := briefing(config)) else config.invocation_params.dir


def take_seat(config: pytest.Config) -> "Seat":
    if _SEAT not in config.stash:
        from glyphgate.devices import Seat, pin

        config.stash[_SEAT] = Seat(*told["seat"]) if (told := briefing(config)) else Seat()
        pin(config.stash[_SEAT])
    return config.stash[_SEAT]


def cases(config: pytest.Config) -> "Cases":
    if _CASES not in config.stash:
        take_seat(config)
        from glyphgate.plugin.cases import Cases

        config.stash[_CASES] = Cases(config)
        config.pluginmanager.register(config.stash[_CASES])
    return config.stash[_CASES]


def director(config: pytest.Config) -> "Director":
    if _DIRECTOR not in config.stash:
        from glyphgate.plugin.director import Director

        config.stash[_DIRECTOR] = Director(config)
        config.pluginmanager.register(config.stash[_DIRECTOR])
    return config.stash[_DIRECTOR]


def only_listing(config: pytest.Config) -> bool:
    """Whether pytest was asked to show what it would do, and to run nothing."""
    names = ("collectonly", "setuponly", "show_fixtures_per_test", "showfixtures")
    return any(config.getoption(name, False) for name in names)
