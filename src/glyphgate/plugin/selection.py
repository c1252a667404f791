"""After pytest has selected: put the cases in order, and list what each run is asked to check."""

import os
from pathlib import Path

import pytest

from glyphgate.errors import GlyphgateError
from glyphgate.options.flags import PYTEST_PREFIX
from glyphgate.plugin import internals
from glyphgate.plugin.invocation import invocation
from glyphgate.plugin.runs import ROLE, RUN, MarkedRun
from glyphgate.plugin.snapshot import baseline_path, will_update
from glyphgate.run.baselines import Baselines, Command
from glyphgate.run.view import CollectedRun, Role
from glyphgate.verdict.baseline_gate import BASELINE
from glyphgate.verdict.checklist import check_has_baseline, checklist, threshold_warnings


def drop_spare_samples(items: list[pytest.Item]) -> None:
    """Drop the added sample cases of runs for which the user has written a test of each sample.

    That test may be in a class or module that was collected after the cases were added.
    """
    items[:] = [item for item in items if not _is_spare_sample(item)]


def _is_spare_sample(item: pytest.Item) -> bool:
    return _is_added(item) and item.stash[ROLE].kind == "sample" and item.stash[RUN].has_own_samples


def arrange(session: pytest.Session) -> None:
    """Put each run's gates after its samples, and drop the spare copies of added cases.

    Under `--lf`, the gates that passed last time are put back, since they depend on all samples.
    """
    items = session.items
    option = session.config.option
    last_place = {item.stash[RUN]: place for place, item in enumerate(items) if ROLE in item.stash}
    if getattr(option, "lf", False) and not (option.keyword or option.markexpr or option.deselect):
        selected = set(items)
        for marked in last_place:
            items += [test for test in marked.tests if _is_gate(test) and test not in selected]
    has_copies = any(len(marked.host_marks) > 1 for marked in last_place)
    spare = _spare_copies(items) if has_copies else set()

    def sort_key(numbered: tuple[int, pytest.Item]) -> tuple[int, bool]:
        place, item = numbered
        if _is_gate(item):
            return last_place[item.stash[RUN]], True
        return place, False

    items[:] = [item for _, item in sorted(enumerate(items), key=sort_key) if item not in spare]


def _is_added(item: pytest.Item) -> bool:
    return ROLE in item.stash and not item.stash[ROLE].own


def _is_gate(item: pytest.Item) -> bool:
    return ROLE in item.stash and item.stash[ROLE].kind == "gate"


def _spare_copies(items: list[pytest.Item]) -> set[pytest.Item]:
    """Return all copies but one of each added case.

    The copy that is kept is the first that no mark skips or xfails, or else the very first.
    """
    copies_by_case: dict[tuple[MarkedRun, Role], list[pytest.Item]] = {}
    for item in filter(_is_added, items):
        copies_by_case.setdefault((item.stash[RUN], item.stash[ROLE]), []).append(item)
    spare = set()
    for copies in copies_by_case.values():
        _kept, *others = sorted(copies, key=internals.is_skipped_or_xfailed)
        spare.update(others)
    return spare


def describe_run(
    marked: MarkedRun, items: list[pytest.Item], config: pytest.Config
) -> CollectedRun:
    """Describe a run for the reporting process. `items` are the run's selected tests.

    This also sets the run's `selected` and `baselines`.
    """
    run = marked.run
    suite = run.suite
    settings = run.settings
    chosen = set(items)
    cases = {item.nodeid: item.stash[ROLE] for item in items if ROLE in item.stash}
    deselected = _deselected(marked, chosen, set(cases.values()))
    if internals.last_failed_skipped_files(config):
        deselected.append(Role("gate", "any in the files that --lf left out", own=True))

    # These dictionaries of baseline files serve as ordered sets.
    baseline_tests = [test for test in marked.tests if _is_baseline_gate(test)]
    all_paths = dict.fromkeys(baseline_path(run, test) for test in baseline_tests)
    active = dict.fromkeys(baseline_path(run, test) for test in baseline_tests if test in chosen)
    if settings.shard and settings.baseline:  # the merge will need the baseline's metrics
        active[settings.baseline] = None
    if not settings.shard:
        check_has_baseline(settings, bool(all_paths))
    if settings.snapshot_update and not all_paths and "merge" in invocation(config).options:
        raise GlyphgateError("--snapshot-update needs --baseline PATH, the file to write")
    unchanged = [path for path in all_paths | active if not will_update(run, path, config)]
    run.selected = {role.name for role in cases.values() if role.kind == "sample"}
    run.baselines = Baselines(
        compared=[path for path in unchanged if path in active],
        renewed=[path for path in active if path not in unchanged],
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
        deselected_baselines=[path for path in unchanged if path not in active],
        checklist=checklist(settings, suite.catalog, suite.groups, unchanged),
        notes=[
            *suite.notes,
            *threshold_warnings(settings, suite.catalog),
            *_update_warnings(marked),
        ],
    )


def _deselected(marked: MarkedRun, chosen: set[pytest.Item], running: set[Role]) -> list[Role]:
    """Return the user's deselected cases, and the added gates of which no copy will run."""
    dropped = [
        test.stash[ROLE] for test in marked.tests if ROLE in test.stash and test not in chosen
    ]
    by_user = [role for role in dropped if role.own]
    added_gates = [
        role for role in dropped if role.kind == "gate" and not role.own and role not in running
    ]
    return [*by_user, *dict.fromkeys(added_gates)]


def _command(marked: MarkedRun, config: pytest.Config) -> Command:
    """Return a command that runs this suite again, and nothing else.

    The user will add `--snapshot-update` to it, which would also replace the baselines and the
    snapshots of any other suite or test that it selected.
    """
    typed = invocation(config)
    if not typed.command:
        suite = [f"--glyphgate-suite={typed.suite}"] if typed.suite else []
        tests = dict.fromkeys(
            _selector(test, typed.home) for test in marked.tests if ROLE in test.stash
        )
        return Command(["pytest", *tests, *suite], typed.options, PYTEST_PREFIX)
    program, command, *inputs = typed.command
    if command == "merge":  # the shards' folders are among the inputs
        options = {name: value for name, value in typed.options.items() if name != "merge"}
        return Command(typed.command, options)
    if len(inputs) == 1:
        return Command(typed.command, typed.options)
    # Each of several suites has its own folders, and only the gates that fit it.
    number = [spec["source"] for spec in typed.specs].index(marked.spec.source)
    options = {**marked.spec.typed, "out": str(marked.run.out)}
    return Command([program, command, inputs[number]], options)


def _selector(test: pytest.Function, home: str) -> str:
    """Return the argument with which pytest selects all cases of a test function."""
    classes = [node.name for node in test.listchain() if isinstance(node, pytest.Class)]
    return "::".join([os.path.relpath(test.path, home), *classes, test.originalname])


def _is_baseline_gate(test: pytest.Function) -> bool:
    if not _is_gate(test):
        return False
    role = test.stash[ROLE]
    return "report_snapshot" in test.fixturenames if role.own else role.name == BASELINE


def _update_warnings(marked: MarkedRun) -> list[str]:
    if not (marked.spec.stored | marked.spec.marker).get("snapshot_update"):
        return []
    warning = (
        "Warning: snapshot_update is set in the suite file or the marker, so every run replaces "
        "the baseline and none is ever compared with it. Remove it, and use --snapshot-update."
    )
    return [warning]
