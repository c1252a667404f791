"""The default reader on difficult lettering. Every picture here is drawn rightly."""

import json
import re
from pathlib import Path

import pytest
from drawing import arc, column, page, sprite, with_mirrored
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import ImageDraw
from support import WORDS, glyphgate, jsonl, run, scores, signs

from glyphgate import Evaluator


@pytest.fixture(scope="module")
def read():
    evaluator = Evaluator()
    return lambda image, text: evaluator.score([image], [text]).scores[0]


def ring_beside_words():
    image = page((sprite("Evening swim", 48), (380, 320)))
    ImageDraw.Draw(image).ellipse((60, 270, 160, 370), outline="black", width=9)
    return image


def white_under_dark_art():
    clear = {"ink": "white", "background": (0, 0, 0, 0), "mode": "RGBA"}
    image = page((sprite("Paper boats", 60, "bold"), (320, 540)), **clear)
    ImageDraw.Draw(image).ellipse((120, 30, 520, 430), fill=(20, 20, 60, 255))
    return image


def menu():
    cells = [("Lentil soup", "4.20"), ("Rye toast", "2.90"), ("Plum cake", "3.60")]
    placed = (
        (sprite(cell, 34), (x, 200 + 80 * n))
        for n, row in enumerate(cells)
        for cell, x in zip(row, (170, 520), strict=True)
    )
    return page(*placed)


KINDS = {
    "MILK": lambda: page((sprite("MILK", 340, "bold"), (512, 512)), size=(1024, 1024)),
    "R": lambda: page((sprite("R", 700, "bold"), (320, 320))),
    "7": lambda: page((sprite("7", 90), (320, 320))),
    "Quiet please": lambda: page((sprite("Quiet please", 30), (700, 900)), size=(1536, 1536)),
    "MOTEL": lambda: page(*column("MOTEL", 90, 320, face="bold")),
    "VISION": lambda: page(*column("VISION", 46, 450, face="serif")),
    "LONDON": lambda: page(*((sprite(c, 50), (70 + 100 * n, 320)) for n, c in enumerate("LONDON"))),
    "HARBOUR SAILING SCHOOL": lambda: page(*arc("HARBOUR SAILING SCHOOL", 38, 240)),
    "Closed on Sundays and holidays": lambda: page(
        (sprite("Closed on\nSundays and\nholidays", 44, angle=190), (320, 320))
    ),
    "明月照高楼 清风过竹林": lambda: page(
        *column("明月照高楼", 70, 400, face="cjk"), *column("清风过竹林", 70, 260, face="cjk")
    ),
    "Lentil soup 4.20 Rye toast 2.90 Plum cake 3.60": menu,
    "Paper boats": white_under_dark_art,
    "Evening swim": ring_beside_words,
}


@pytest.mark.parametrize("text", KINDS)
def test_each_kind_is_read_whole_and_in_order(text, read):
    score = read(KINDS[text](), text)
    assert "".join(score.reading.split()) == "".join(text.split())
    assert (score.spelling, score.extra_text) == (100, 0)


@settings(max_examples=25)
@given(
    words=st.lists(st.sampled_from(WORDS), min_size=1, max_size=2),
    case=st.sampled_from([str.upper, str.title, str.lower]),
    size=st.integers(16, 150),
    face=st.sampled_from(["sans", "bold", "serif"]),
    angle=st.integers(0, 359),
    place=st.tuples(st.floats(0, 1), st.floats(0, 1)),
)
@example(words=["garden"] * 2, case=str.upper, size=46, face="sans", angle=130, place=(0, 0))
def test_words_of_any_size_place_and_angle(read, words, case, size, face, angle, place):
    text = case(" ".join(words))
    mask = sprite(text, size, face, angle)
    side = max(640, max(mask.size) + 40)
    centre = [
        side / 2 + (at - 0.5) * (side - 20 - own) for at, own in zip(place, mask.size, strict=True)
    ]
    score = read(page((mask, centre), size=(side, side)), text)
    assert (score.spelling, score.extra_text) == (100, 0), score.reading


def test_the_reading_does_not_depend_on_the_target(read):
    image = page(*column("MOTEL", 90, 320, face="bold"))
    assert read(image, "HOTEL").reading == read(image, "MOTEL").reading
    assert read(image, "HOTEL").spelling == 0


def test_writing_that_cannot_be_read_is_extra_text(read):
    junk = sprite("ႠႡႢႣႤႥ" * 2, 48)
    score = read(page((sprite("Tea garden", 56), (320, 200)), (junk, (320, 400))), "Tea garden")
    assert score.spelling == 100
    assert score.extra_text >= 25


def test_a_mirrored_letter_lowers_legibility_and_is_marked(read):
    clean, flawed = (read(with_mirrored("BAKERY", place), "BAKERY") for place in (None, 4))
    assert clean.legibility > 97
    assert not clean.doubtful
    assert flawed.legibility < 90
    assert flawed.doubtful or flawed.spelling == 0


def test_legibility_gates_only_when_asked():
    manifest = signs(["BAKERY"])
    run(manifest, "--baseline=b.json", "--snapshot-update").exits(0)
    with_mirrored("BAKERY", 3).save("BAKERY.png")
    run(manifest, "--baseline=b.json", "--tolerance=legibility=1").exits(1)
    run(manifest, "--min=legibility=99").exits(1, "legibility is")
    run(manifest, "--baseline=b.json")
    assert (
        json.loads(Path("out/comparison.json").read_text())["metrics"]["legibility"]["gate"] is None
    )


def verdicts(manifest, *options):
    """The four counts that `calibrate` prints for a labelled set, each with its whole."""
    done = glyphgate("calibrate", manifest, "--ocr=rapidocr", *options).exits(0)
    (row,) = (line for line in done.text.splitlines() if line.startswith("rapidocr"))
    return [tuple(map(int, pair)) for pair in re.findall(r"(\d+) of (\d+)", row)]


def test_a_quarter_of_the_real_pictures(real_data):
    """In both directions: a flawless picture should score 100, and a flawed one should not."""
    folder = real_data / "data/real"
    lines = (folder / "labelled.jsonl").read_text("utf-8").splitlines()
    found = verdicts(jsonl("m.jsonl", map(json.loads, lines[::4])), f"--outputs={folder}")
    (marked_down, flawless), _, _, (passed, flawed) = found
    assert (flawless, flawed) == (12, 16)
    assert marked_down <= 1
    assert passed <= 1


@pytest.mark.full
def test_all_the_real_pictures(real_data):
    found = verdicts(real_data / "data/real/labelled.jsonl")
    assert [whole for _, whole in found[2:]] == [150, 46]
    assert all(count <= most for (count, _), most in zip(found, (5, 13, 8, 2), strict=True)), found


@pytest.mark.full
def test_the_hard_images(real_data):
    found = scores(real_data / "data/hard/readable.jsonl").values()
    assert [(score.spelling, score.extra_text) for score in found] == [(100, 0)] * 45
    for score in scores(real_data / "data/hard/flawed.jsonl").values():
        assert score.extra_text > 0 or score.legibility < 95, score.id


@pytest.mark.full
def test_images_of_real_models(real_data):
    images = real_data / "data/images"
    words = images / "drawn.jsonl", "--ocr=rapidocr", f"--requested={images}/requested.jsonl"
    done = glyphgate("calibrate", *words).exits(0, "100% of 10")
    (row,) = (line.split() for line in done.text.splitlines() if line.startswith("rapidocr"))
    assert float(row[2]) >= 98.5
    assert float(row[6]) <= 2.0
