"""After pytest has selected: put the cases in order, and list what each run is asked to check."""

from contextlib import suppress
from pathlib import Path

import pytest
from _pytest.skipping import evaluate_skip_marks, evaluate_xfail_marks

from glyphgate.errors import GlyphgateError
from glyphgate.plugin.runs import ROLE, RUN, MarkedRun
from glyphgate.plugin.snapshot import baseline_path, updates
from glyphgate.run.collected import Collected, Role
from glyphgate.verdict.baseline_gate import BASELINE
from glyphgate.verdict.checklist import check_has_baseline, checklist, warnings_on


def drop_spare_samples(items: list[pytest.Item]) -> None:
    """Sample cases were added before a later class or module turned out to have its own."""
    items[:] = [
        item
        for item in items
        if not (
            _added(item) and item.stash[ROLE].kind == "sample" and item.stash[RUN].has_own_samples
        )
    ]


def arrange(session: pytest.Session) -> None:
    """Gates follow their samples. `--lf` gets back those that passed: they rest on all samples."""
    items, option = session.items, session.config.option
    last = {item.stash[RUN]: n for n, item in enumerate(items) if ROLE in item.stash}
    if getattr(option, "lf", False) and not (option.keyword or option.markexpr or option.deselect):
        selected = set(items)
        items += [t for marked in last for t in marked.tests if _is_gate(t) and t not in selected]
    spare = _spare_copies(items) if any(marked.hosts[1:] for marked in last) else set()

    def place(numbered: tuple[int, pytest.Item]) -> tuple[int, bool]:
        number, item = numbered
        return (last[item.stash[RUN]], True) if _is_gate(item) else (number, False)

    items[:] = [item for _, item in sorted(enumerate(items), key=place) if item not in spare]


def _added(item: pytest.Item) -> bool:
    return ROLE in item.stash and not item.stash[ROLE].own


def _is_gate(item: pytest.Item) -> bool:
    return ROLE in item.stash and item.stash[ROLE].kind == "gate"


def _spare_copies(items: list[pytest.Item]) -> set[pytest.Item]:
    """Of each added case, all copies but the first that no mark switches off."""
    copies: dict[tuple[MarkedRun, Role], list[pytest.Item]] = {}
    for item in filter(_added, items):
        copies.setdefault((item.stash[RUN], item.stash[ROLE]), []).append(item)
    return {item for each in copies.values() for item in sorted(each, key=_switched_off)[1:]}


def _switched_off(item: pytest.Item) -> bool:
    with suppress(pytest.fail.Exception):  # a bad condition fails the test that it is on
        return bool(evaluate_skip_marks(item) or evaluate_xfail_marks(item))
    return True


def collected(marked: MarkedRun, items: list[pytest.Item], config: pytest.Config) -> Collected:
    """`items` are the run's selected tests. It also tells the run its baselines."""
    run, chosen = marked.run, set(items)
    suite, settings = run.suite, run.settings
    cases = {item.nodeid: item.stash[ROLE] for item in items if ROLE in item.stash}
    dropped = [t.stash[ROLE] for t in marked.tests if ROLE in t.stash and t not in chosen]
    running = set(cases.values())
    added = dict.fromkeys(r for r in dropped if r.kind == "gate" and not r.own and r not in running)
    deselected = [*(role for role in dropped if role.own), *added]
    if getattr(config.pluginmanager.get_plugin("lfplugin"), "_skipped_files", 0):
        deselected.append(Role("gate", "any in the files that --lf left out", True))

    holders = [test for test in marked.tests if _holds_baseline(test)]
    every = dict.fromkeys(baseline_path(run, test) for test in holders)
    active = dict.fromkeys(baseline_path(run, test) for test in holders if test in chosen)
    if settings.shard and settings.baseline:  # the merge will need what it holds
        active[settings.baseline] = None
    if not settings.shard:
        check_has_baseline(settings, bool(every))
    if settings.snapshot_update and not every and config.option.glyphgate_merge:
        raise GlyphgateError("--snapshot-update needs --baseline PATH, the file to write")
    held = [path for path in every | active if not updates(run, path, config)]
    run.selected = {role.name for role in cases.values() if role.kind == "sample"}
    run.baselines = [path for path in held if path in active]
    run.renewed_baselines = [path for path in active if path not in held]
    run.spare_baselines = [path for path in held if path not in active]
    return Collected(
        name=suite.name,
        settings=settings,
        catalog=suite.catalog,
        out=run.out,
        within=marked.within,
        session=run.session,
        owner=suite.owner.seen_from(run.out),
        schedule=[suite.numbers[sample.id] for sample in suite.schedule],
        cases=cases,
        deselected=deselected,
        others=[item.nodeid for item in items if ROLE not in item.stash],
        baselines=list[Path](active),
        spare_baselines=run.spare_baselines,
        checklist=checklist(settings, suite.catalog, suite.groups, held),
        notes=[*suite.notes, *warnings_on(settings, suite.catalog), *_always_updating(marked)],
    )


def _holds_baseline(test: pytest.Function) -> bool:
    if not _is_gate(test):
        return False
    role = test.stash[ROLE]
    return "report_snapshot" in test.fixturenames if role.own else role.name == BASELINE


def _always_updating(marked: MarkedRun) -> list[str]:
    *stored, _ = marked.spec.layers()
    warning = (
        "Warning: snapshot_update is set in the suite file or the marker, so every run replaces "
        "the baseline and none is ever held against it. Remove it, and use --snapshot-update."
    )
    return [warning] * any(layer.get("snapshot_update") for layer in stored)
