"""The record of each word: its status, its place and its confidence."""

import json
import pickle
from pathlib import Path

import cv2
import numpy as np
import pytest
from drawing import arc, column, font, page, sprite
from PIL import Image, ImageDraw
from support import jsonl, open_run, picture, report, rows, run, run_readings, scores

from glyphgate import Evaluator, Sample
from glyphgate.observe.observed import FrameText
from glyphgate.read.lines import TextLine
from glyphgate.scoring.aligned import align_sample
from glyphgate.scoring.registry import PROTOCOLS
from glyphgate.scoring.score import Score


@pytest.fixture(scope="module")
def read():
    evaluator = Evaluator()
    return lambda image, text: evaluator.score([image], [text]).scores[0]


def align(target, frames):
    return align_sample(Sample(id="a", text=target), frames)


def in_a_row(words, angle=0, size=48, face="sans", gap=" "):
    """The ink of each word of a line, each on a page of its own."""
    style = font(size, face)
    left = 320 - style.getlength(gap.join(words)) / 2
    inks = []
    for number, word in enumerate(words):
        ink = Image.new("L", (640, 640))
        before = style.getlength("".join(each + gap for each in words[:number]))
        ImageDraw.Draw(ink).text((left + before, 290), word, 255, style)
        inks.append(ink.rotate(angle, Image.Resampling.BICUBIC))
    return inks


def inks_of(placed, groups):
    return [page(*placed[start:end], ink=255, background=0, mode="L") for start, end in groups]


WORDS = ["Warm", "milk", "tonight"]
LAYOUTS = {
    "level": (WORDS, lambda: in_a_row(WORDS)),
    "slanted": (WORDS, lambda: in_a_row(WORDS, 30)),
    "sideways": (WORDS, lambda: in_a_row(WORDS, 90)),
    "upside down": (WORDS, lambda: in_a_row(WORDS, 180)),
    "curved": (
        ["HARBOUR", "SAILING", "SCHOOL"],
        lambda: inks_of(arc("HARBOUR SAILING SCHOOL", 38, 240), [(0, 7), (8, 15), (16, 22)]),
    ),
    "stacked": (["MOTEL"], lambda: inks_of(column("MOTEL", 90, 320, face="bold"), [(0, 5)])),
    "Chinese": (list("欢迎光临"), lambda: in_a_row("欢迎光临", size=90, face="cjk", gap="")),
    "Chinese column": (
        list("明月照高楼"),
        lambda: inks_of(column("明月照高楼", 70, 400, face="cjk"), [(n, n + 1) for n in range(5)]),
    ),
}


def assert_outlines(words, inks, least=0.85, most=0.12):
    """Each polygon must hold nearly all the ink of its own word, and hardly any of another."""
    for word, own in zip(words, inks, strict=True):
        inside = cv2.fillPoly(np.zeros((640, 640), np.uint8), [np.array(word.polygon)], 1)
        for ink in inks:
            share = (np.asarray(ink) * inside).sum() / np.asarray(ink).sum()
            assert share >= least if ink is own else share <= most, (word, share)


def drawn(inks):
    return page(*((ink, (320, 320)) for ink in inks))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_words_polygon_lies_on_that_word(read, layout):
    words, make = LAYOUTS[layout]
    inks = make()
    score = read(drawn(inks), " ".join(words))
    assert [(word.asked, word.status) for word in score.words] == [(w, "right") for w in words]
    assert_outlines(score.words, inks)
    assert all(0.5 < word.confidence <= 1 for word in score.words)
    assert score.verbatim == 100


def test_a_reader_without_places_for_characters_gives_estimated_ones():
    inks = in_a_row(WORDS)
    left, top, right, bottom = Image.fromarray(
        np.maximum.reduce(list(map(np.asarray, inks)))
    ).getbbox()
    line = TextLine(" ".join(WORDS), ((left, top), (right, top), (right, bottom), (left, bottom)))
    (aligned,) = align(WORDS, [FrameText(0, (line,))])
    words = list(aligned.words(None))
    assert_outlines(words, inks)
    assert [word.confidence for word in words] == [None] * 3


def test_every_status_in_one_picture(read):
    lines = ["Fresh bred daily", "since 1921", "Xqzvk Wrbtnm"]
    image = page(*((sprite(line, 48), (320, 150 + 150 * n)) for n, line in enumerate(lines)))
    score = read(image, ["Fresh bread, daily!", "OPEN"])
    assert [(word.asked, word.read, word.status) for word in score.words] == [
        ("Fresh", "Fresh", "right"),
        ("bread", "bred", "misspelt"),
        ("daily", "daily", "right"),
        ("OPEN", None, "absent"),
        (None, "since", "extra"),
        (None, "1921", "extra"),
        (None, "Xqzvk", "gibberish"),
        (None, "Wrbtnm", "gibberish"),
    ]
    assert (score.words[3].polygon, score.words[3].confidence) == (None, None)
    assert (score.gibberish, score.verbatim) == (pytest.approx(200 / 7), 0)
    assert [score.text[start:end] for start, end in score.marks[0]] == ["bread,", "OPEN"]


def line_at(text, left, top, right, bottom, **fields):
    return TextLine(text, ((left, top), (right, top), (right, bottom), (left, bottom)), **fields)


@pytest.mark.parametrize(
    ("between", "expected"),
    [((500, 0, 600, 40), 1), ((110, 0, 200, 40), 0), ((0, 42, 100, 58), 0)],
    ids=["far to the side", "next in its row", "between the rows"],
)
def test_a_line_may_wrap_past_text_that_stands_apart(between, expected):
    lines = line_at("Buy", 0, 0, 100, 40), line_at("not", *between), line_at("now", 0, 60, 100, 100)
    (aligned,) = align(["Buy now"], [FrameText(0, lines)])
    assert aligned.verbatim() == expected


def test_a_hyphenated_word_is_outlined_in_one_row():
    lines = line_at("a quiet neighbour-", 0, 0, 400, 40), line_at("hood shop", 0, 50, 200, 90)
    (aligned,) = align(["a quiet neighbourhood shop"], [FrameText(0, lines)])
    word = list(aligned.words(None))[2]
    assert (word.status, max(y for _, y in word.polygon)) == ("right", 40)


def test_writing_that_cannot_be_read_is_gibberish():
    frame = FrameText(0, (line_at("OPEN", 0, 0, 90, 30), line_at("", 0, 50, 90, 80, unread=True)))
    (aligned,) = align(["OPEN"], [frame.above(0.5, 0.5)])
    last = list(aligned.words(None))[-1]
    assert (last.asked, last.read, last.status, last.polygon[0]) == (None, "", "gibberish", (0, 50))
    assert aligned.gibberish() == 0.5


def test_each_record_of_a_clip_names_its_frame():
    np.save("a.npy", [picture(text) for text in ("GARDEN", "GARDEN", "GORDON")])
    run(jsonl("m.jsonl", [{"id": "a", "text": "Garden"}]), "--protocol=text-animator")
    words = rows()["a"]["words"]
    assert [(word["frame"], word["status"]) for word in words] == [
        (0, "right"),
        (1, "right"),
        (2, "misspelt"),
    ]
    assert all(len(word["polygon"]) == 4 for word in words)


@pytest.mark.parametrize("protocol", PROTOCOLS.built_in)
def test_every_protocol_has_words_verbatim_and_gibberish(protocol):
    row = {"id": "a", "lang": "en", "text": "Buy 2 get 1", "reading": "Buy 1 get 2 xqzvk"}
    if protocol in ("edit", "preserve"):
        row |= {"source": "a.png", "source_reading": row["text"]}
    path = jsonl("read.jsonl", [row])
    score = scores(path, readings=path, protocol=protocol)["a"]
    assert (score.spelling, score.verbatim, score.gibberish) == (100, 0, 20)
    assert [word.asked for word in score.words if word.misplaced] == ["2", "1"]
    assert {(word.polygon, word.confidence) for word in score.words} == {(None, None)}


def test_the_word_list_is_in_the_signature_and_a_missing_one_is_named():
    jsonl("read.jsonl", [{"id": "a", "text": "欢迎", "reading": "欢迎\n新鲜面包"}])
    run_readings("--baseline=b.json", "--snapshot-update").exits(0).says("no word list for Han")
    assert report()["signature"]["word_list"] == "wordfreq 3.1.1"
    baseline = Path("b.json")
    baseline.write_text(baseline.read_text().replace("wordfreq 3.1.1", "wordfreq 2"))
    run_readings("--baseline=b.json").exits(2).says("word_list was wordfreq 2")


def test_the_wrong_one_of_two_equal_words_in_a_real_picture(real_data):
    folder = real_data / "data/real"
    opened = open_run(folder / "labelled.jsonl")
    score = opened.score(next(one for one in opened.suite.samples if one.id == "nb-sweet"))
    opened.close()
    stray, in_its_line = (word for word in score.words[::-1] if (word.read or "").lower() == "the")
    assert (stray.status, in_its_line.status) == ("extra", "right")
    assert stray.polygon[0][1] < score.media.size[1] / 4 < in_its_line.polygon[0][1]


def test_words_survive_every_way_of_storing_a_score():
    path = jsonl("read.jsonl", [{"id": "a", "text": 'b,  "words":[]}', "reading": "b wrds"}])
    score = scores(path, readings=path)["a"]
    assert [word.status for word in score.words][:1] == ["right"]
    sorted_keys = json.dumps(json.loads(score.to_json()), sort_keys=True).encode()
    copies = Score.from_json(score.to_json() + b"\r\n"), Score.from_json(sorted_keys)
    assert copies == (score, score)
    assert Score(**score.model_dump()) == pickle.loads(pickle.dumps(score)) == score


@pytest.mark.full
def test_gibberish_in_real_pictures(real_data):
    labels = real_data / "data/real/labelled.jsonl"
    found = scores(labels)
    flagged = {True: [], False: []}
    for row in map(json.loads, labels.read_text("utf-8").splitlines()):
        if not row["wrong"]:
            flagged[row.get("other") == "gibberish"].append(found[row["id"]].gibberish > 0)
    assert np.mean(flagged[True]) >= 0.6
    assert np.mean(flagged[False]) <= 0.1
