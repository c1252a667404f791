"""The demo's pages and a part of signs90, drawn by the synthetic renderer and read for real."""

import pytest


@pytest.mark.glyphgate("pages.toml")
class TestPages:
    def test_sample(self, score):
        assert score.spelling >= 95

    def test_report(self, report, report_snapshot):
        assert report.spelling >= 95
        assert report == report_snapshot


@pytest.mark.glyphgate("signs.toml")
class TestSigns:
    def test_sample(self, score):
        assert score.sen_acc >= 0.5

    def test_report(self, report, report_snapshot):
        assert report.sen_acc >= 0.9
        assert report == report_snapshot
