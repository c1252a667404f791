"""Every use of a private name of pytest or syrupy, so that an upgrade of either is mended here."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pytest
from _pytest.skipping import evaluate_skip_marks, evaluate_xfail_marks

# What an item needs only in order to run. `_store` is a second name for its stash.
ATTRIBUTES_FOR_RUNNING = ("callspec", "extra_keyword_matches", "keywords", "stash", "_store")


def is_skipped_or_xfailed(item: pytest.Item) -> bool:
    """Return whether a mark will skip a test or excuse its failure. Conditions are evaluated."""
    try:
        return bool(evaluate_skip_marks(item) or evaluate_xfail_marks(item))
    except pytest.fail.Exception:  # a bad condition fails the test that it is on
        return True


def collect_function(
    host: pytest.Module | pytest.Class, name: str, function: Callable[..., None]
) -> list[pytest.Function]:
    """Make the items of a test function.

    The public hook for this obeys `python_functions`, which could silently drop a gate.
    """
    return list(host._genfunctions(name, function))


def fixture_definition(node: pytest.Item | pytest.Collector, name: str) -> object:
    """Return the fixture definition that applies to a node, or None. Its `func` is the function."""
    definitions = node.session._fixturemanager.getfixturedefs(name, node)
    return definitions[-1] if definitions else None


def last_failed_skipped_files(config: pytest.Config) -> bool:
    """Return whether `--lf` has left whole files uncollected."""
    plugin = config.pluginmanager.get_plugin("lfplugin")
    return bool(plugin and plugin._skipped_files)


def skip_at_the_test(reason: str) -> BaseException:
    """Return a skip exception that pytest reports at the test's own line, and not at ours."""
    return pytest.skip.Exception(reason, _use_item_location=True)


def free_item(item: pytest.Item) -> None:
    """Free most of a finished item's memory. No plugin may look at the item afterwards."""
    for name in ATTRIBUTES_FOR_RUNNING:
        with suppress(AttributeError):
            delattr(item, name)


def syrupy_session(config: pytest.Config) -> Any:
    return config._syrupy  # type: ignore[attr-defined]


def record_assertion(snapshot: Any, value: object) -> None:
    """Have a syrupy assertion compare a value, so that it is in syrupy's diff and summary."""
    snapshot._assert(value)


def has_filter(snapshot: Any) -> bool:
    """Return whether a syrupy assertion was given `include`, `exclude` or `matcher`."""
    return bool(snapshot._exclude or snapshot._include or snapshot._matcher)
