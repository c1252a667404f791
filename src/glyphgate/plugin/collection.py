"""Give each marked test its role, and add the cases that a suite's settings call for."""

from collections.abc import Callable

import pytest

from glyphgate.errors import GlyphgateError
from glyphgate.plugin import gates, internals
from glyphgate.plugin.runs import ROLE, RUN, MarkedRun, Runs
from glyphgate.plugin.state import MARKER
from glyphgate.report.model import Report
from glyphgate.run.view import Role

GENERATOR = "glyphgate_generator"

Host = pytest.Module | pytest.Class


def enrol(
    host: Host,
    nodes: list[pytest.Item | pytest.Collector],
    runs: Runs,
    report_for: Callable[[pytest.FixtureRequest], Report],
) -> list[pytest.Function]:
    """Returns the cases to add.

    They take on the marks of their module or class, and a skip among those must not switch off
    the gates for tests elsewhere. So they are added wherever the marks are others than before,
    and one copy is kept once the selection is known.
    """
    runs.check_one_marker(host)
    members: dict[MarkedRun, list[pytest.Function]] = {}
    if any(mark.name == MARKER for mark in host.own_markers):
        members[runs.of(host)] = []
    for item in nodes:
        if isinstance(item, pytest.Function) and item.get_closest_marker(MARKER):
            runs.check_one_marker(item)
            members.setdefault(marked := runs.of(item), []).append(item)
            _cast(item, marked, own=True)

    added: list[pytest.Function] = []
    for marked, own in members.items():
        _check_one_generator(marked, own[0] if own else host)
        lent = [] if _hosts(host, marked, runs) else _shared_marks(own)
        marks = {repr(mark) for mark in (*host.iter_markers(), *lent) if mark.name != MARKER}
        if not any(earlier <= marks for earlier in marked.hosts):
            marked.hosts.append(marks)
            tests = [] if marked.has_own_samples else [gates.sample_test()]
            for test in (*tests, gates.gate_test(marked.run, report_for)):
                vars(test).setdefault("pytestmark", []).extend(lent)
                for item in _collect(host, test, {done.originalname for done in added}):
                    _cast(item, marked, own=False)
                    added.append(item)
    return added


def _hosts(host: Host, marked: MarkedRun, runs: Runs) -> bool:
    return bool(host.get_closest_marker(MARKER)) and runs.of(host) is marked


def _shared_marks(tests: list[pytest.Function]) -> list[pytest.Mark]:
    """The marker of tests that carry their own, and the marks that every one of them has."""
    first = tests[0].own_markers
    shared = set.intersection(
        *({repr(m) for m in t.own_markers if m.name != "parametrize"} for t in tests)
    )
    return [m for m in first if m.name == MARKER or (m.name != "xfail" and repr(m) in shared)]


def _cast(item: pytest.Function, marked: MarkedRun, own: bool) -> None:
    given = item.callspec.params if hasattr(item, "callspec") else {}
    item.stash[RUN] = marked
    marked.tests.append(item)
    if sample := getattr(given.get("score"), "id", None):
        item.stash[ROLE] = Role("sample", sample, own)
        marked.has_own_samples |= own
    elif not own or {"report", "report_snapshot"} & set(item.fixturenames):
        item.stash[ROLE] = Role("gate", item.name if own else str(given["gate"]), own)


def _collect(host: Host, test: Callable[..., None], taken: set[str]) -> list[pytest.Function]:
    name, number = test.__name__, 1
    while name in taken or hasattr(host.obj, name):
        name = f"{test.__name__}_{(number := number + 1)}"
    setattr(host.obj, name, staticmethod(test) if isinstance(host, pytest.Class) else test)
    try:
        return internals.collect_function(host, name, test)
    finally:  # a subclass, or a later session in this process, must not find it there
        delattr(host.obj, name)


def _check_one_generator(marked: MarkedRun, node: pytest.Item | pytest.Collector) -> None:
    definition = internals.fixture_definition(node, GENERATOR)
    if definition:
        marked.generator_fixture = marked.generator_fixture or definition
        if marked.generator_fixture is not definition:
            raise GlyphgateError(
                f"the suite {marked.run.suite.name} has two {GENERATOR} fixtures; "
                "give each model its own `outputs` in its marker"
            )
