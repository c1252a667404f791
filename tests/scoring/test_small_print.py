"""Print at the edge of what the reader finds, beside a text that is edited."""

import numpy as np
import pytest
from drawing import page, sprite
from PIL import Image, ImageFilter

from glyphgate import EngineOptions, Evaluator
from glyphgate.observe.observed import FrameText
from glyphgate.read.checked_reader import CheckedReader
from glyphgate.read.lines import TextLine
from glyphgate.read.ppocr.engine import PPOCR
from glyphgate.scoring.source.comparison import Comparison
from glyphgate.scoring.source.intact import output_lines
from glyphgate.scoring.source.pairs import FramePair

PRINT = "closed on holidays"


def sign(title, small=PRINT, face="sans", at=(200, 300)):
    """A sign in a cloudy scene, with one line of small print right under its title."""
    clouds = np.random.default_rng(1).integers(0, 255, (24, 24, 3), np.uint8)
    scene = Image.fromarray(clouds).resize((768, 768), Image.Resampling.BICUBIC)
    lines = (sprite(title, 100), (240, 70)), (sprite(small, 14, face), (240, 133))
    scene.paste(page(*lines, size=(480, 180)).reduce(2), at)
    return scene


def edit(source, *outputs, **options):
    edits = {"old": ["OPEN"] * len(outputs), "new": ["SHUT"] * len(outputs)}
    with Evaluator(protocol="edit", **options) as evaluator:
        return evaluator.score(outputs, sources=[source] * len(outputs), **edits).scores


def test_print_that_a_first_reading_misses_is_lost_only_if_it_is_erased(tmp_path):
    source = sign("OPEN")
    first_reading = CheckedReader("rapidocr", EngineOptions()).read(np.asarray(source))
    assert [line.text for line in first_reading] == ["OPEN"]
    outputs = [sign("SHUT"), sign("SHUT", face="serif"), sign("SHUT").resize((384, 384))]
    erased = sign("SHUT", "")
    scores = edit(source, *outputs, erased, erased.resize((1024, 1024)), cache=tmp_path)
    assert [score.metrics.get("text_kept") for score in scores] == [None, None, None, 0, 0]
    assert all(score.edit_done == 100 for score in scores)
    corners = [corner for word in scores[3].source.frames[0].lost for corner in word.polygon]
    assert np.allclose(np.mean(corners, axis=0), (320, 366), atol=8)
    (cached,) = edit(source, erased, cache=tmp_path)
    assert cached.metrics == scores[3].metrics


def test_print_that_is_only_softened_is_not_erased():
    (score,) = edit(sign("OPEN"), sign("SHUT").filter(ImageFilter.GaussianBlur(1.2)))
    assert score.source.frames[0].lost == []


@pytest.mark.parametrize("at", [(100, 100), (264, 340)])
def test_a_title_may_be_erased_from_above_its_small_print_but_not_with_it(at):
    source = sign("OPEN", at=at)
    with Evaluator(protocol="edit") as evaluator:
        outputs = sign("", at=at), sign("", "", at=at), sign("EN", at=at)
        report = evaluator.score(outputs, sources=[source] * 3, old=["OPEN"] * 3, new=[""] * 3)
    assert [score.edit_done for score in report.scores] == [100, 100, 0]
    assert [score.metrics.get("text_kept") for score in report.scores] == [None, 0, None]


def test_stripes_over_a_line_do_not_cancel_out():
    source = page((sprite(PRINT, 12), (256, 200)), ink=(100,) * 3, background=(150,) * 3)
    stripes = np.resize([100, -100], source.width)[:, None]
    striped = (np.asarray(source) + stripes).astype(np.uint8)
    with Evaluator(protocol="preserve") as evaluator:
        assert evaluator.score([striped], sources=[source]).scores[0].text_kept == 0


def test_words_that_stand_elsewhere_do_not_shift_the_places_of_all_others():
    def frame(*rows):
        return FrameText(0, tuple(row(text, top) for text, top in rows))

    source = frame(("one two", 0), ("red green", 100))
    output = frame(("one two", 0), ("red green", 260))
    pair = FramePair(source, output, ((1000, 1000), (1000, 1000)), (), (), ())
    assert [word.text for word in Comparison(pair).compare().words if word.kept] == ["one", "two"]


def test_print_that_only_the_first_reading_of_the_output_overlooks_is_still_judged(monkeypatch):
    def poster(title, small=PRINT, face="sans"):
        lines = (sprite(title, 60), (240, 70)), (sprite(small, 14, face), (240, 190))
        return page(*lines, size=(480, 256))

    def read(self, image, read=PPOCR.read):
        lines = read(self, image)
        headline = [line for line in lines if line.text == "SHUT"]
        return headline if headline and image.shape[:2] == (256, 480) else lines

    monkeypatch.setattr(PPOCR, "read", read)
    untouched, redrawn = poster("SHUT"), poster("SHUT", face="serif")
    outputs = untouched, redrawn, poster("SHUT", "closed on holldays"), poster("SHUT", "")
    scores = edit(poster("OPEN"), *outputs)
    assert [round(score.text_kept) for score in scores] == [100, 100, 67, 0]
    assert scores[0].verbatim == scores[1].verbatim == 100


@pytest.mark.parametrize(
    ("before", "after"),
    [("3.50 each", "3,50 each"), ("Cafe Noir", "Café Noir"), ("room 8", "room 6")],
)
def test_the_least_change_to_a_line_is_not_taken_for_its_very_pixels(before, after):
    def poster(title, text):
        line = sprite(text, 30)
        placed = (line, (100 + line.width / 2, 200 - line.height / 2))
        return page((sprite(title, 60), (240, 70)), placed, size=(480, 256))

    (score,) = edit(poster("OPEN", before), poster("SHUT", after))
    assert score.text_kept == 50


def row(text, top, right=100):
    return TextLine(text, ((0, top), (right, top), (right, top + 20), (0, top + 20)))


@pytest.mark.parametrize(
    ("middle", "expected"),
    [
        ([], "500 ml"),
        ([row("S00 ml", 52)], "500 ml"),
        ([row("500 ml jars", 50, 180)], "500 ml jars"),
    ],
    ids=["overlooked", "misread", "made longer"],
)
def test_an_intact_line_has_the_reading_of_the_source(middle, expected):
    intact = row("500 ml", 50)
    output = FrameText(0, (row("MILK", 0), *middle, row("fresh", 100)))
    pair = FramePair(FrameText(0, (intact,)), output, (None, None), (), [intact.polygon], ())
    assert [line.text for line in output_lines(pair)] == ["MILK", expected, "fresh"]
