from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import readings, suite

from glyphgate import GlyphgateError
from glyphgate.suite.settings import Settings


def suite_file(text, path="gate/suite.toml"):
    readings(path="gate/read.jsonl")
    Path(path).write_text(f'samples = "read.jsonl"\n{text}', encoding="utf-8")
    return path


def test_the_command_line_wins_key_by_key():
    path = suite_file("seed = 1\nmin = { word_acc = 50, word_f1 = 60, odd.word_acc = 10 }")
    found = suite(path, seed="2", min=["word_acc=70"]).settings
    assert (found.seed, found.min) == (2, {"word_acc": 70, "word_f1": 60, "odd.word_acc": 10})


def test_paths_are_relative_to_the_suite_file():
    found = suite(suite_file('baseline = "b.json"')).settings
    assert (found.baseline, found.outputs) == (Path("gate/b.json"), Path("gate"))


def test_a_suite_file_from_a_windows_editor():
    path = Path(suite_file('sample-max = { cer = 0.5 }\nallowance = "10%"\n'))
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    found = suite(path).settings
    assert (found.sample_max, found.allowance) == ({"cer": 0.5}, 0.1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('basline = "b"', "'basline'.*'baseline'"),
        ("min = { word_ac = 1 }", "'word_ac'.*'word_acc'"),
        ("min = { od.word_acc = 1 }", "'od'.*'odd'"),
        ("min = { sen_acc = 1 }", "sen_acc.*textatlas.*--protocol text-animator"),
        ("max = { cer = 30 }", "cer.*0 to 1.*range"),
        ("max = { cer = nan }", "finite"),
        ("sample_max = { fid = 1 }", "fid.*whole set"),
        ("allowance = 0.1", "allowance.*sample_min"),
        ("margin = { word_acc = 1 }", "margin.*baseline_test"),
        ('shard = "0/2"', "shard.*1/2 to 2/2"),
        ("format = 2", "format"),
        ("seed = ", "not valid TOML"),
    ],
)
def test_a_mistake_in_a_suite_file_is_named(text, message):
    with pytest.raises(GlyphgateError, match=f"suite.toml.*{message}"):
        suite(suite_file(text))


scalars = st.booleans() | st.integers() | st.floats() | st.text("a1.=/x%,:*~\0", max_size=6)


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(sorted(Settings.model_fields)),
    scalars | st.lists(scalars, max_size=2) | st.dictionaries(st.text(max_size=3), scalars),
)
def test_any_value_gives_a_suite_or_our_error(key, value):
    with suppress(GlyphgateError):
        assert suite(readings(2), **{key: value}).samples
