"""A folder of pictures, as generators leave it."""

import json
from pathlib import Path

import pytest
from carried_prompts import asking, comfyui_clips, every_program, graph, parameters, png
from support import assert_says, glyphgate, jsonl, report, run, suite

from glyphgate import Evaluator, GlyphgateError


def mixed():
    png("made/good.png", parameters=parameters(asking("garden")))
    png("made/int8/day 2/also.png", parameters=parameters(asking("garden")))
    png("made/holiday.png")
    png("made/int8/cat.png", parameters=parameters("A cat"))
    png("made/either.png", parameters='A sign that says "<b>A" or "B"')
    Path("made/workflow.json").write_text(json.dumps({"id": "1", "nodes": [{"text": "x"}]}))


def test_every_programs_files_and_textless_ones_get_one_verdict():
    mixed()
    every_program("made/programs")
    comfyui_clips("made")
    done = run("made", "--min=spelling=100").exits(0, "PASSED")
    assert_says(
        done.last, "3 files left out", "1 with no prompt", "1 with no text", "1 with an ambiguous"
    )
    done.says("workflow.json", "manifest")
    assert (report()["samples"], set(report()["subsets"])) == (24, {"programs", "int8/day 2"})
    assert [each["file"] for each in report()["skipped"]] == [
        "either.png",
        "holiday.png",
        "int8/cat.png",
    ]
    page = Path("out/report.html").read_text()
    assert "int8/cat.png" in page
    assert "int8/cat.png" in Path("out/summary.md").read_text()
    comfyui_clips("made", drawn="gardem")
    run("made", "--min=spelling=100").exits(1)


def test_a_dry_run_lists_what_is_left_out():
    mixed()
    done = run("made", "--dry-run").exits(0).says("int8/day 2/also", "garden")
    done.says("either.png", "ambiguous", "alternative")
    done.says("2 samples", "3 files left out")


def test_clips_are_left_out_under_a_protocol_for_pictures():
    mixed()
    comfyui_clips("made")
    loaded = suite("made", protocol="textatlas")
    assert len(loaded.samples) == 2
    assert {each.id for each in loaded.skipped} > {"saved", "saved-webm", "helper"}


def test_a_folder_with_nothing_to_score_has_no_verdict():
    png("made/a.png")
    png("made/sub/b.png", parameters=parameters("A cat"))
    run("made").exits(2).says("nothing", "1 with no prompt", "1 with no text", "a.txt")


def test_a_picture_of_the_baseline_cannot_be_left_out():
    mixed()
    run("made", "--baseline=b.json", "--snapshot-update", out="old").exits(0)
    png("made/new.png")
    run("made", "--baseline=b.json").exits(0, "PASSED")
    accepted = Path("b.json").read_bytes()
    png("made/good.png", "gardem")
    for options in ([], ["--ignore-changed"]):
        run("made", "--baseline=b.json", *options).exits(2).says("good.png", "no prompt")
    run("made", "--baseline=b.json", "--snapshot-update").exits(2, "good")
    assert Path("b.json").read_bytes() == accepted
    run("made", out="new").exits(0)
    glyphgate("compare", "old", "new", "--ignore-changed").exits(2, "good.png")
    with Evaluator("made") as evaluator:
        scored = evaluator.score(["made/int8/day 2/also.png"], evaluator.samples)
    with pytest.raises(GlyphgateError, match=r"good\.png"):
        scored.judge(baseline="b.json", ignore_changed=True)
    for shard in (1, 2):
        png(f"made/more{shard}.png", parameters=asking("garden"))
    for shard in (1, 2):
        run("made", f"--shard={shard}/2", out=f"s{shard}").exits(0)
    glyphgate("merge", "s1", "s2", "--out=m").exits(0, "5 files left out")
    glyphgate("merge", "s1", "s2", "--out=m", "--baseline=b.json").exits(2, "good.png")


def test_a_damaged_picture_is_an_error_and_is_not_left_out():
    mixed()
    Path("made/good.png").write_bytes(Path("made/good.png").read_bytes()[:900])
    with pytest.raises(GlyphgateError, match=r"good\.png is truncated"):
        suite("made")


def test_files_are_found_once_and_glyphgates_own_are_not():
    for name in ("a.png", "a.jpg", "sub/a.png", ".cache/a.png", "x" * 230 + ".png"):
        png(f"made/{name}", parameters=asking("garden"))
    Path("made/a.txt").write_text(asking("garden"))
    Path("made/sub/loop").symlink_to("..")
    Path("made/latest").symlink_to("sub")
    run("made", out="made/run").exits(0)
    loaded = suite("made")
    assert [sample.id[:6] for sample in loaded.samples] == ["a.jpg", "a.png", "xxxxxx", "sub/a"]
    assert not loaded.skipped


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("workflow_api.json", json.dumps(graph(asking("other")))),
        ("settings.json", '{"prompt": "A sign \'other\'", "steps": 20}'),
        ("broken.json", '{"nodes": ['),
        ("sizes.json", "[512, 768]"),
        ("log.csv", "prompt,seed,filename\nA cat,1,a.png\n"),
        ("history.json", '[{"prompt": "A cat"}]'),
        ("timings.csv", "step,seconds\n1,2\n"),
    ],
)
def test_a_stray_table_is_not_the_manifest_but_a_manifest_is(name, content):
    png("made/a.png", parameters=asking("garden"))
    Path("made", name).write_text(content)
    assert [sample.text for sample in suite("made").samples] == ["garden"]
    jsonl("made/list.jsonl", [{"id": "a", "text": "listed"}])
    assert [sample.text for sample in suite("made").samples] == ["listed"]
    Path("made/list.jsonl").write_text('{"id": "a", "text": ')
    with pytest.raises(GlyphgateError, match=r"list\.jsonl"):
        suite("made")


def test_odd_files_beside_the_pictures_cost_only_their_own_picture():
    for name in "abc":
        png(f"made/{name}.png", parameters=asking("garden"))
    Path("made/a.txt").write_text(" ")
    Path("made/b.txt").write_text(asking("other"), "utf-16")
    Path("made/d.heic").write_bytes(b"...")
    loaded = suite("made")
    assert [sample.id for sample in loaded.samples] == ["a", "c"]
    assert {each.id: each.cause for each in loaded.skipped} == {
        "b": "an unknown prompt",
        "d": "an unknown format",
    }
