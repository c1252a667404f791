"""After pytest has selected: put the cases in order, and list what each run is asked to check."""

import os
from pathlib import Path

import pytest

from glyphgate.errors import GlyphgateError
from glyphgate.options.flags import PYTEST_PREFIX
from glyphgate.plugin import internals
from glyphgate.plugin.invocation import invocation
from glyphgate.plugin.runs import ROLE, RUN, MarkedRun
from glyphgate.plugin.snapshot import baseline_path, updates
from glyphgate.run.baselines import Baselines, Command
from glyphgate.run.view import CollectedRun, Role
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
    return {
        item
        for each in copies.values()
        for item in sorted(each, key=internals.is_skipped_or_xfailed)[1:]
    }


def collected(marked: MarkedRun, items: list[pytest.Item], config: pytest.Config) -> CollectedRun:
    """`items` are the run's selected tests. It also tells the run its baselines."""
    run, chosen = marked.run, set(items)
    suite, settings = run.suite, run.settings
    cases = {item.nodeid: item.stash[ROLE] for item in items if ROLE in item.stash}
    dropped = [t.stash[ROLE] for t in marked.tests if ROLE in t.stash and t not in chosen]
    running = set(cases.values())
    added = dict.fromkeys(r for r in dropped if r.kind == "gate" and not r.own and r not in running)
    deselected = [*(role for role in dropped if role.own), *added]
    if internals.last_failed_skipped_files(config):
        deselected.append(Role("gate", "any in the files that --lf left out", True))

    holders = [test for test in marked.tests if _holds_baseline(test)]
    every = dict.fromkeys(baseline_path(run, test) for test in holders)
    active = dict.fromkeys(baseline_path(run, test) for test in holders if test in chosen)
    if settings.shard and settings.baseline:  # the merge will need what it holds
        active[settings.baseline] = None
    if not settings.shard:
        check_has_baseline(settings, bool(every))
    if settings.snapshot_update and not every and "merge" in invocation(config).options:
        raise GlyphgateError("--snapshot-update needs --baseline PATH, the file to write")
    held = [path for path in every | active if not updates(run, path, config)]
    run.selected = {role.name for role in cases.values() if role.kind == "sample"}
    run.baselines = Baselines(
        compared=[path for path in held if path in active],
        renewed=[path for path in active if path not in held],
        command=_command(marked, config),
    )
    return CollectedRun(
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
        deselected_baselines=[path for path in held if path not in active],
        checklist=checklist(settings, suite.catalog, suite.groups, held),
        notes=[*suite.notes, *warnings_on(settings, suite.catalog), *_always_updating(marked)],
    )


def _command(marked: MarkedRun, config: pytest.Config) -> Command:
    """The command that runs this suite again. Under pytest it names only the suite's modules."""
    typed = invocation(config)
    if typed.command:
        positional = ("merge",) if typed.command[1] == "merge" else ()
        options = {name: value for name, value in typed.options.items() if name not in positional}
        return Command(typed.command, options)
    modules = dict.fromkeys(os.path.relpath(test.path, typed.home) for test in marked.tests)
    suite = [f"--glyphgate-suite={typed.suite}"] if typed.suite else []
    return Command(["pytest", *modules, *suite], typed.options, PYTEST_PREFIX)


def _holds_baseline(test: pytest.Function) -> bool:
    if not _is_gate(test):
        return False
    role = test.stash[ROLE]
    return "report_snapshot" in test.fixturenames if role.own else role.name == BASELINE


def _always_updating(marked: MarkedRun) -> list[str]:
    if not (marked.spec.stored | marked.spec.marker).get("snapshot_update"):
        return []
    warning = (
        "Warning: snapshot_update is set in the suite file or the marker, so every run replaces "
        "the baseline and none is ever held against it. Remove it, and use --snapshot-update."
    )
    return [warning]
