"""The pytest entry point.

pytest loads this in every project, so it imports nothing heavy until a `glyphgate` marker is seen.
"""

import os
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from glyphgate.options.declarations import OPTIONS
from glyphgate.options.flags import PYTEST_PREFIX, add_flag
from glyphgate.plugin.invocation import invocation
from glyphgate.plugin.state import AUTO, MARKER, this_worker

if TYPE_CHECKING:
    from glyphgate.plugin.fixtures import Fixtures
    from glyphgate.plugin.snapshot import ReportSnapshot
    from glyphgate.report.model import Report
    from glyphgate.scoring.score import Score

_FIXTURES = pytest.StashKey["Fixtures"]()


def _fixtures(config: pytest.Config) -> "Fixtures":
    if _FIXTURES not in config.stash:
        this_worker(config)
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # a generator may import it before us
        from glyphgate.plugin.fixtures import Fixtures

        config.stash[_FIXTURES] = Fixtures(config)
        config.pluginmanager.register(config.stash[_FIXTURES])
    return config.stash[_FIXTURES]


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("glyphgate", "glyphgate: these override every suite's settings")
    group.addoption("--glyphgate-suite", metavar="SUITE", help="for markers that name no suite")
    for option in OPTIONS.values():
        if "pytest" in option.flag_in:
            add_flag(group.addoption, option, PYTEST_PREFIX)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", f"{MARKER}(suite, **settings): the suite behind `score` and `report`"
    )
    if invocation(config).is_for_glyphgate:
        this_worker(config)


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session: pytest.Session) -> None:
    """Start the session log if glyphgate options were given, to report if no test uses them."""
    if invocation(session.config).is_for_glyphgate and not hasattr(session.config, "workerinput"):
        from glyphgate.plugin.session import session_log

        session_log(session.config)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "score" in metafunc.fixturenames and metafunc.definition.get_closest_marker(MARKER):
        _fixtures(metafunc.config).parametrize(metafunc)


@pytest.hookimpl(wrapper=True, trylast=True)  # innermost, to see what --lf is about to drop
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    report = yield
    if isinstance(collector, pytest.Module | pytest.Class) and any(
        node.get_closest_marker(MARKER) for node in (collector, *report.result)
    ):
        return _fixtures(collector.config).complete(collector, report)
    return report


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    from glyphgate.plugin.xdist import controller

    controller(node.config).configure(node)


@pytest.hookimpl(optionalhook=True, tryfirst=True)
def pytest_xdist_auto_num_workers(config: pytest.Config) -> int | None:
    """Choose the number of workers as `glyphgate run` does, if a glyphgate option was given."""
    config.stash[AUTO] = True
    if not invocation(config).is_for_glyphgate:
        return None
    from glyphgate.errors import GlyphgateError
    from glyphgate.run.workers import workers_for
    from glyphgate.suite.layers import anchored, layer
    from glyphgate.suite.spec import SuiteSpec

    typed = invocation(config)
    home = Path(typed.home)
    try:
        specs = [SuiteSpec(**fields) for fields in typed.specs]
        if not specs:
            source = typed.suite and anchored(typed.suite, home)
            specs = [SuiteSpec.of(source, home, layer(typed.options, home, ""))]
        all_settings = [spec.settings_without_samples() for spec in specs]
    except GlyphgateError:  # the worker will report the error
        return 1
    return min(
        workers_for(settings, unseen_generator=not (settings.readings or settings.merge))
        for settings in all_settings
    )


@pytest.fixture
def score(request: pytest.FixtureRequest) -> "Score":
    """One sample's score. A test that takes it runs once for each sample of the suite."""
    return _fixtures(request.config).score(request)


@pytest.fixture
def report(request: pytest.FixtureRequest) -> "Report":
    """The aggregate over all samples of the suite, whichever workers scored them."""
    return _fixtures(request.config).report(request)


@pytest.fixture
def report_snapshot(request: pytest.FixtureRequest) -> "ReportSnapshot":
    """The committed baseline, for `assert report == report_snapshot`."""
    return _fixtures(request.config).snapshot(request)


@pytest.fixture(scope="session")
def glyphgate_generator() -> None:
    """Override this, at session scope, with a function that turns a `Request` into an output."""
