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


def cases_to_add(
    host: Host,
    nodes: list[pytest.Item | pytest.Collector],
    runs: Runs,
    report_for: Callable[[pytest.FixtureRequest], Report],
) -> list[pytest.Function]:
    """Assign the marked tests of a module or class to their runs, and return the cases to add.

    Added cases inherit the marks of the module or class. A skip among those marks must not switch
    off the gates for tests elsewhere. So the cases are added again wherever the marks differ, and
    `selection.arrange` later keeps one copy of each.
    """
    runs.check_one_marker(host)
    tests_by_run: dict[MarkedRun, list[pytest.Function]] = {}
    if any(mark.name == MARKER for mark in host.own_markers):
        tests_by_run[runs.of(host)] = []
    for item in nodes:
        if isinstance(item, pytest.Function) and item.get_closest_marker(MARKER):
            runs.check_one_marker(item)
            marked = runs.of(item)
            tests_by_run.setdefault(marked, []).append(item)
            _assign_role(item, marked, by_user=True)

    added: list[pytest.Function] = []
    for marked, user_tests in tests_by_run.items():
        _check_one_generator(marked, user_tests[0] if user_tests else host)
        copied_marks = [] if _is_marked_for(host, marked, runs) else _shared_marks(user_tests)
        marks = {
            repr(mark) for mark in (*host.iter_markers(), *copied_marks) if mark.name != MARKER
        }
        if any(earlier <= marks for earlier in marked.host_marks):
            continue  # an earlier copy of the cases runs whenever this one would
        marked.host_marks.append(marks)
        functions = [] if marked.has_own_samples else [gates.sample_test()]
        functions.append(gates.gate_test(marked.run, report_for))
        for function in functions:
            vars(function).setdefault("pytestmark", []).extend(copied_marks)
            for item in _collect(host, function, {case.originalname for case in added}):
                _assign_role(item, marked, by_user=False)
                added.append(item)
    return added


def _is_marked_for(host: Host, marked: MarkedRun, runs: Runs) -> bool:
    return bool(host.get_closest_marker(MARKER)) and runs.of(host) is marked


def _shared_marks(tests: list[pytest.Function]) -> list[pytest.Mark]:
    """Return the marks that added cases copy from tests that each have their own marker.

    These are the glyphgate marker and the marks that all the tests have, except for `parametrize`
    and `xfail`.
    """
    marks_by_test = [
        {repr(mark) for mark in test.own_markers if mark.name not in ("parametrize", "xfail")}
        for test in tests
    ]
    shared = set.intersection(*marks_by_test)
    return [mark for mark in tests[0].own_markers if mark.name == MARKER or repr(mark) in shared]


def _assign_role(item: pytest.Function, marked: MarkedRun, by_user: bool) -> None:
    """Record a test's run, and whether the test checks a sample or is a gate."""
    params = item.callspec.params if hasattr(item, "callspec") else {}
    item.stash[RUN] = marked
    marked.tests.append(item)
    sample_id = getattr(params.get("score"), "id", None)
    if sample_id:
        item.stash[ROLE] = Role("sample", sample_id, by_user)
        if by_user:
            marked.has_own_samples = True
    elif not by_user:
        item.stash[ROLE] = Role("gate", str(params["gate"]), own=False)
    elif "report" in item.fixturenames or "report_snapshot" in item.fixturenames:
        item.stash[ROLE] = Role("gate", item.name, own=True)


def _collect(host: Host, test: Callable[..., None], taken: set[str]) -> list[pytest.Function]:
    """Collect a function as if the host defined it, under a name that is not taken."""
    name = test.__name__
    number = 1
    while name in taken or hasattr(host.obj, name):
        number += 1
        name = f"{test.__name__}_{number}"
    setattr(host.obj, name, staticmethod(test) if isinstance(host, pytest.Class) else test)
    try:
        return internals.collect_function(host, name, test)
    finally:  # a subclass, or a later session in this process, must not find it there
        delattr(host.obj, name)


def _check_one_generator(marked: MarkedRun, node: pytest.Item | pytest.Collector) -> None:
    """Record the generator fixture that a node sees. Raises if the run has another already."""
    definition = internals.fixture_definition(node, GENERATOR)
    if definition:
        marked.generator_fixture = marked.generator_fixture or definition
        if marked.generator_fixture is not definition:
            raise GlyphgateError(
                f"the suite {marked.run.suite.name} has two {GENERATOR} fixtures; "
                "give each model its own `outputs` in its marker"
            )
