"""Samples are scored in batches, which workers share out among themselves."""

import time
from contextlib import closing
from pathlib import Path

import pytest
from support import WORDS, signs, suite

from glyphgate.devices import Worker
from glyphgate.files import BusyError, locked
from glyphgate.read import calls
from glyphgate.read.ppocr.engine import PPOCR
from glyphgate.run.ledger import SharedLedger, score_entry
from glyphgate.run.resources import Resources
from glyphgate.run.run import Run


@pytest.fixture
def run(monkeypatch):
    """One of two workers, on eight samples, with a reader that takes three images at once."""
    monkeypatch.setattr(PPOCR, "batch", 3)
    loaded = suite(signs(WORDS), metrics="text")
    opened = Run(loaded, SharedLedger(Path("ledger")), Resources(Worker(0, 2)), Path("out"))
    yield opened
    opened.close()


def scored(run):
    return [number for number in range(8) if run.ledger.get(score_entry(number))]


def test_a_case_scores_its_batch_and_a_bad_file_is_one_samples_error(run):
    Path(f"{WORDS[3]}.png").write_text("no picture")
    assert run.score(run.suite.samples[4]).reading == WORDS[4]
    assert scored(run) == [3, 4, 5]
    assert [run.score(one).error is None for one in run.suite.samples[3:6]] == [False, True, True]


def test_a_worker_whose_batch_is_taken_scores_the_next_one(run):
    with locked(Path("ledger/batch-0.lock"), 0), pytest.raises(BusyError):
        run._sample_scorer.ensure_scored(run.suite.samples[0], patience=0)
    assert scored(run) == [3, 4, 5]


def test_a_batch_that_outlasts_the_timeout_is_scored_one_by_one(monkeypatch):
    def slowly(reader, images):
        time.sleep(60 * (len(images) > 1))
        return read_images(reader, images)

    read_images = calls.read_images
    monkeypatch.setattr(calls, "read_images", slowly)
    monkeypatch.setattr(PPOCR, "batch", 3)
    loaded = suite(signs(), metrics="text", timeout=4)
    with closing(
        Run(loaded, SharedLedger(Path("ledger")), Resources(Worker()), Path("out"))
    ) as run:
        assert [run.score(sample).spelling for sample in loaded.samples] == [100] * 3
