"""`glyphgate calibrate` on a set whose wrongly drawn words are labelled."""

import re
from pathlib import Path

import pytest
from support import glyphgate, jsonl, picture

DRAWN = {"fine": "tea room", "misread": "tea rom", "caught": "tea rom", "missed": "tea room"}


def calibrate(labels, *options):
    for name, text in DRAWN.items():
        picture(text).save(f"{name}.png")
    rows = [{"id": name, "text": "Tea room"} | label for name, label in labels.items()]
    return glyphgate("calibrate", jsonl("m.jsonl", rows), "--ocr=rapidocr", *options)


def test_the_four_figures_overall_and_for_each_subset():
    done = calibrate(
        {
            "fine": {"wrong": [], "subset": "a"},
            "misread": {"wrong": [], "subset": "b"},
            "caught": {"wrong": ["room"], "subset": "a"},
            "missed": {"wrong": ["Tea", "ROOM"], "subset": "b"},
        }
    ).exits(0, "misread (room)", "missed (tea")
    rows = [re.findall(r"\d+ of \d+", line) for line in done.text.splitlines()]
    assert [row for row in rows if row] == [
        ["1 of 2", "1 of 5", "2 of 3", "1 of 2"],
        ["0 of 1", "0 of 3", "0 of 1", "0 of 1"],
        ["1 of 1", "1 of 2", "2 of 2", "1 of 1"],
    ]


@pytest.mark.parametrize(
    ("label", "options", "cause"),
    [
        ({}, [], "empty list"),
        ({"wrong": ["rom"]}, [], "as it was asked"),
        ({"wrong": ["room", "room"]}, [], "more often"),
        ({"wrong": ["-"]}, [], "more often"),
        ({"wrong": True}, [], "list of words"),
        ({"wrong": []}, ["--requested=m.jsonl"], "drop --requested"),
    ],
)
def test_labels_that_cannot_be_right_are_refused(label, options, cause):
    calibrate({"fine": {"wrong": []}, "caught": label}, *options).exits(2, cause)


@pytest.mark.parametrize("cell", ['"[""tea"", ""room""]"', "\"['tea', 'room']\"", "tea room"])
def test_labels_in_a_spreadsheet(cell):
    for name in ("fine", "caught"):
        picture(DRAWN[name]).save(f"{name}.png")
    Path("m.csv").write_text(f"id,text,Wrong\nfine,Tea room,\ncaught,Tea room,{cell}\n")
    done = glyphgate("calibrate", "m.csv", "--ocr=rapidocr").exits(0)
    assert re.findall(r"\d+ of \d+", done.text) == ["0 of 1", "0 of 2", "1 of 2", "0 of 1"]
