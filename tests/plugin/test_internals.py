"""The private names of pytest and syrupy. If an upgrade breaks one, it shows here first."""

import pytest

from glyphgate.plugin import internals

MODULE = """
import pytest

@pytest.fixture
def mine(): ...

def test_plain(): ...

@pytest.mark.skipif("1 + 1 == 2", reason="")
def test_skipped(): ...

@pytest.mark.skipif(False, reason="")
def test_not_skipped(): ...

@pytest.mark.xfail
@pytest.mark.parametrize("n", [1])
def test_xfailed(n): ...
"""


@pytest.fixture
def items(pytester):
    pytester.makepyfile(MODULE)
    return pytester.inline_genitems()[0]


def test_marks_are_evaluated(items):
    assert list(map(internals.is_skipped_or_xfailed, items)) == [False, True, False, True]


def test_a_function_of_any_name_is_collected(items):
    module = items[0].parent
    module.obj.gate = lambda: None
    assert [one.name for one in internals.collect_function(module, "gate", module.obj.gate)] == [
        "gate"
    ]


def test_a_fixture_is_found(items):
    assert internals.fixture_definition(items[0], "mine").func.__name__ == "mine"
    assert internals.fixture_definition(items[0], "absent") is None


def test_last_failed_counts_the_files_that_it_skips(items):
    assert not internals.last_failed_skipped_files(items[0].config)
    items[0].config.pluginmanager.get_plugin("lfplugin")._skipped_files += 1
    assert internals.last_failed_skipped_files(items[0].config)


def test_a_skip_is_reported_at_the_test(items):
    def skip():
        raise internals.skip_at_the_test("nothing to count")

    report = pytest.TestReport.from_item_and_call(items[0], pytest.CallInfo.from_call(skip, "call"))
    assert report.longrepr[0] == str(items[0].path)


def test_an_item_has_what_is_freed(items):
    assert all(hasattr(items[-1], name) for name in internals.ATTRIBUTES_FOR_RUNNING)
    internals.free_item(items[-1])
    assert not any(hasattr(items[-1], name) for name in internals.ATTRIBUTES_FOR_RUNNING)


def test_syrupy(pytester):
    pytester.makepyfile("""
        from glyphgate.plugin import internals
        from syrupy.filters import props

        def test_it(snapshot, request):
            assert internals.syrupy_session(request.config) is snapshot.session
            assert not internals.has_filter(snapshot)
            assert internals.has_filter(snapshot(exclude=props("a")))
            internals.record_assertion(snapshot, 1)
            assert snapshot.num_executions == 1
    """)
    pytester.runpytest("-pno:glyphgate", "--snapshot-update").assert_outcomes(passed=1)
