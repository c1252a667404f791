"""Add the cases that a suite calls for, put them in order, and list them in a roster."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pytest

from glyphgate.errors import GlyphgateError
from glyphgate.plugin import gates
from glyphgate.plugin.link import MARKER
from glyphgate.plugin.runs import Entry, Runs
from glyphgate.plugin.snapshot import baseline_path
from glyphgate.report.model import Report
from glyphgate.run.results import Roster

GENERATOR = "glyphgate_generator"


class Role(NamedTuple):
    entry: Entry
    kind: Literal["sample", "gate"]
    name: str
    added: bool  # by the plugin


ROLE = pytest.StashKey[Role]()


def enrol(
    collector: pytest.Module | pytest.Class,
    nodes: list[pytest.Item | pytest.Collector],
    runs: Runs,
    report_for: Callable[[pytest.FixtureRequest], Report],
) -> list[pytest.Function]:
    """Give each marked test its role. Returns the cases to add."""
    marked = [n for n in nodes if isinstance(n, pytest.Function) and n.get_closest_marker(MARKER)]
    # The first node of each run lends its marks to the cases that are added.
    patterns: dict[Entry, pytest.Function | None] = {}
    if any(mark.name == MARKER for mark in collector.own_markers):
        patterns[runs.of(collector)] = None
    sampled = set()
    for item in marked:
        entry = runs.of(item)
        patterns.setdefault(entry, item)
        if (role := _cast(item, entry, added=False)) and role.kind == "sample":
            sampled.add(entry)

    added: list[pytest.Function] = []
    for entry, pattern in patterns.items():
        _check_one_generator(entry, pattern or collector)
        if not entry.equipped:
            entry.equipped = True
            tests = [] if entry in sampled else [gates.sample_test()]
            tests.append(gates.gate_test(gates.gates_of(entry.run), report_for))
            for test in tests:
                for item in _collect(
                    collector, test, pattern, {done.originalname for done in added}
                ):
                    _cast(item, entry, added=True)
                    added.append(item)
    return added


def _cast(item: pytest.Function, entry: Entry, added: bool) -> Role | None:
    given: dict[str, Any] = item.callspec.params if hasattr(item, "callspec") else {}
    if "score" in given:
        role = Role(entry, "sample", given["score"].id, added)
    elif added or {"report", "report_snapshot"} & set(item.fixturenames):
        role = Role(entry, "gate", given["gate"] if added else item.name, added)
        entry.gates.append(item)
    else:
        return None
    item.stash[ROLE] = role
    return role


def _collect(
    collector: pytest.Module | pytest.Class,
    test: Callable[..., None],
    pattern: pytest.Function | None,
    taken: set[str],
) -> list[pytest.Function]:
    if pattern and any(mark.name == MARKER for mark in pattern.own_markers):
        lent = [mark for mark in pattern.own_markers if mark.name not in ("parametrize", "xfail")]
        vars(test).setdefault("pytestmark", []).extend(lent)
    name, number = test.__name__, 1
    while name in taken or hasattr(collector.obj, name):
        name = f"{test.__name__}_{(number := number + 1)}"
    in_class = isinstance(collector, pytest.Class)
    setattr(collector.obj, name, staticmethod(test) if in_class else test)
    try:
        # Not through pytest_pycollect_makeitem, where `python_functions` could drop a gate unseen.
        return list(collector._genfunctions(name, test))
    finally:  # a subclass, or a later session in this process, must not find it there
        delattr(collector.obj, name)


def _check_one_generator(entry: Entry, node: pytest.Item | pytest.Collector) -> None:
    definitions = node.session._fixturemanager.getfixturedefs(GENERATOR, node)
    if definitions:
        entry.generator_fixture = entry.generator_fixture or definitions[-1]
        if entry.generator_fixture is not definitions[-1]:
            raise GlyphgateError(
                f"the suite {entry.run.suite.name} has two {GENERATOR} fixtures; "
                "give each model its own `outputs` in its marker"
            )


def drop_spare_samples(items: list[pytest.Item]) -> None:
    """Sample cases were added before a later class or module turned out to have its own."""
    roles = [item.stash.get(ROLE, None) for item in items]
    own = {role.entry for role in roles if role and role.kind == "sample" and not role.added}
    items[:] = [
        item
        for item, role in zip(items, roles, strict=True)
        if not (role and role.kind == "sample" and role.added and role.entry in own)
    ]


def arrange(session: pytest.Session) -> None:
    """Gates follow their samples. `--lf` gets back those that passed: they rest on all samples."""
    items, option = session.items, session.config.option
    last = {item.stash[ROLE].entry: n for n, item in enumerate(items) if ROLE in item.stash}
    if getattr(option, "lf", False) and not (option.keyword or option.markexpr or option.deselect):
        selected = set(items)
        items += [gate for entry in last for gate in entry.gates if gate not in selected]

    def place(numbered: tuple[int, pytest.Item]) -> tuple[int, bool]:
        role = numbered[1].stash.get(ROLE, None)
        return (last[role.entry], True) if role and role.kind == "gate" else (numbered[0], False)

    items[:] = [item for _, item in sorted(enumerate(items), key=place)]


def rosters(items: list[pytest.Item]) -> dict[Entry, Roster]:
    members: dict[Entry, list[pytest.Item]] = {}
    for item in items:
        if role := item.stash.get(ROLE, None):
            members.setdefault(role.entry, []).append(item)
    return {entry: _roster(entry, own) for entry, own in members.items()}


def _roster(entry: Entry, items: list[pytest.Item]) -> Roster:
    run, selected = entry.run, set(items)
    baselines: dict[Path, None] = {}
    for gate in entry.gates:
        role = gate.stash[ROLE]
        holds = (
            role.name == gates.BASELINE if role.added else "report_snapshot" in gate.fixturenames
        )
        if holds and gate in selected:
            baselines[baseline_path(run, gate)] = None
    if run.settings.shard and run.settings.baseline:  # the merge will need what it holds
        baselines[run.settings.baseline] = None
    run.baselines = [] if run.settings.snapshot_update else list(baselines)
    return Roster(
        name=run.suite.name,
        settings=run.settings,
        out=run.out,
        schedule=[run.suite.numbers[sample.id] for sample in run.suite.schedule],
        cases={item.nodeid: item.stash[ROLE][1:] for item in items},
        deselected_gates=[gate.stash[ROLE].name for gate in entry.gates if gate not in selected],
        baselines=list(baselines),
    )
