"""The text-animator protocol, read by the real engine."""

import json

import numpy as np
import pytest
from PIL import Image
from support import assert_says, jsonl, open_run, picture, scores, video

from glyphgate.publish.diffs import explain

BOX = [70, 100, 310, 156]


def one(text, size=None, **settings):
    row = {"id": "a", "text": text, "size": size, "camera": settings.pop("camera", None)}
    return scores(jsonl("m.jsonl", [row]), protocol="text-animator", **settings)["a"]


def drawn(text, options, **settings):
    return one(text, generator="synthetic", generator_options=options, **settings)


@pytest.mark.parametrize("line", ["GARDEN", {"text": "GARDEN", "box": BOX}], ids=["free", "box"])
@pytest.mark.parametrize("at", [1, 7, 15])
def test_the_collapse_frame_is_the_planted_one(line, at):
    score = drawn([line], {"fault": "collapse", "at": at})
    assert (score.lines[0].collapse, score.sen_acc, score.sen_acc_held) == (at, at / 16, 0)
    assert f"collapses at frame {at}" in explain(score)[0]


def test_flicker_lowers_stability():
    score = drawn([{"text": "GARDEN", "box": BOX}], {"fault": "flicker", "amount": 0.25})
    assert score.sen_acc == 0.75
    assert score.text_stability < 0.85


@pytest.mark.parametrize("camera", ["pan left", "pan down", "zoom in"])
def test_a_box_follows_when_told_to(camera):
    line = [{"text": "GARDEN", "box": [120, 110, 250, 140]}]
    assert drawn(line, {}, camera=camera, follow=True).sen_acc_held == 1


def test_a_fixed_box_loses_text_that_drifts():
    line, drift = (
        [{"text": "GARDEN", "box": [20, 110, 150, 140]}],
        {"fault": "drift", "amount": 0.3},
    )
    assert drawn(line, drift).sen_acc < 0.3
    assert drawn(line, drift, follow=True).sen_acc == 1


def test_a_track_is_scaled_from_the_manifests_size():
    frames = [np.roll(picture("GARDEN", (640, 96)), 100 * n - 200, axis=1) for n in range(5)]
    video("a.mp4", frames)
    track = [[10 + 50 * n, 10, 110 + 50 * n, 38] for n in range(5)]
    assert one([{"text": "GARDEN", "track": track}], size=[320, 48]).sen_acc_held == 1
    error = one([{"text": "GARDEN", "track": track[1:]}], [320, 48]).error
    assert_says(error, "'GARDEN'", "4 boxes", "a.mp4", "5 frames")


@pytest.mark.parametrize("degrees", [-30, 20, 90, -90])
def test_a_polygon_is_straightened(degrees):
    picture("GARDEN", (300, 300)).rotate(degrees, Image.BICUBIC, fillcolor="white").save("a.png")
    corners = np.array([-100 - 28j, 100 - 28j, 100 + 28j, -100 + 28j])
    corners = corners * np.exp(-1j * np.radians(degrees)) + 150 + 150j
    polygon = [[point.real, point.imag] for point in corners]
    found = one([{"text": "GARDEN", "polygon": polygon}]).metrics
    assert found.pop("legibility") > 90
    assert found == {"spelling": 100, "verbatim": 100, "sen_acc": 1, "ned": 1}


def test_a_position_partly_outside_is_clipped_and_one_wholly_outside_is_an_error():
    picture("GARDEN").save("a.png")
    assert one([{"text": "GARDEN", "box": [-50, -20, 900, 90]}]).sen_acc == 1
    error = one([{"text": "GARDEN", "box": [400, 0, 500, 50]}]).error
    assert_says(error, "'GARDEN'", "no area", "a.png", "320 x 96", "'size'")


def test_folding_is_a_setting_in_the_signature():
    picture("Garden!").save("a.png")
    assert one("GARDEN").sen_acc == 0
    assert one("GARDEN", fold="case,punctuation").sen_acc == 1
    plans = (open_run("m.jsonl", protocol="text-animator", fold=f).plan for f in ([], "case"))
    assert len({json.dumps(plan.signature) for plan in plans}) == 2


@pytest.mark.parametrize(
    ("reading", "lines", "expected"),
    [
        (["SOUP", "noise", "FRESH"], ["FRESH", "SOUP"], 1),
        (["OPEN"], ["OPEN", "OPEN"], 0.5),  # one detection serves one line
        (["REOPENED"], ["OPEN"], 0),  # no credit for a substring
    ],
)
def test_detections_go_to_lines_one_to_one(reading, lines, expected):
    assert (
        one(lines, readings=jsonl("r.jsonl", [{"id": "a", "reading": reading}])).sen_acc == expected
    )


def test_a_line_may_span_neighbouring_detections():
    picture("FRESH\nSOUP", (320, 160)).save("a.png")
    assert one(["FRESH SOUP"]).sen_acc == 1


def test_a_frozen_clip_is_flagged():
    np.save("a.npy", [picture("GARDEN")] * 3)
    run = open_run(jsonl("m.jsonl", [{"id": "a", "text": "GARDEN"}]), protocol="text-animator")
    assert run.report.motion == 0
    assert "Frozen" in run.report.notes[0]


@pytest.mark.full
def test_real_clips_without_positions(real_data):
    found = scores(real_data / "data/videos/unpositioned.jsonl", protocol="text-animator")
    assert min(found[name].sen_acc for name in ("hello", "cafe", "welcome")) >= 15 / 16
    assert found["christmas_text_animator"].sen_acc >= 14 / 16
    assert found["christmas_gen2"].sen_acc == found["christmas_pika"].sen_acc == 0
    assert found["wan22_5b_i2v"].lines[1].collapse is not None
    assert [line.collapse for line in found["wan21_14b_i2v"].lines] == [None, None]


def test_real_clips_with_positions(real_data):
    manifest = real_data / "data/videos/tracked.jsonl"
    run = open_run(manifest, protocol="text-animator")
    assert run.report.sen_acc >= 0.95
    (line,) = run.suite.samples[run.suite.numbers["cafe"]].lines
    row = {"id": "cafe", "text": [{"text": line.text, "box": line.track[0]}]}
    settings = {"protocol": "text-animator", "outputs": manifest.parent, "follow": True}
    assert scores(jsonl("m.jsonl", [row]), **settings)["cafe"].sen_acc >= 0.9
