"""Outputs that are compared with their sources: the protocols `edit` and `preserve`."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from drawing import page, sprite
from PIL import Image, ImageFilter
from support import WORDS, figures, glyphgate, jsonl, picture, report, run, scores, suite, video

from glyphgate import Evaluator, GlyphgateError


def poster(title="OPEN", small="closed on holidays"):
    return page((sprite(title, 60), (240, 70)), (sprite(small, 18), (240, 190)), size=(480, 256))


def edits(**outputs):
    poster().save("source.png")
    for name, image in outputs.items():
        image.save(f"{name}.png")
    edit = {"source": "source.png", "old": "OPEN", "new": "SHUT"}
    return jsonl("m.jsonl", ({"id": name} | edit for name in outputs))


def test_an_edit_is_told_from_no_edit_and_from_one_that_wrecks_the_rest():
    manifest = edits(
        good=poster("SHUT").resize((720, 384)), same=poster(), wrecked=poster("SHUT", "clxsed on")
    )
    found = scores(manifest, protocol="edit")
    values = {name: (score.edit_done, round(score.text_kept)) for name, score in found.items()}
    assert values == {"good": (100, 100), "same": (0, 100), "wrecked": (100, 33)}
    assert {score.text for score in found.values()} == {"SHUT closed on holidays"}
    assert (found["good"].spelling, found["good"].extra_text) == (100, 0)
    lost = found["wrecked"].source.frames[0].lost
    assert [(word.text, word.read) for word in lost] == [("closed", "clxsed"), ("holidays", None)]


def test_both_metrics_of_an_edit_are_gated_by_default_however_the_run_is_split():
    names = [f"s{n}" for n in range(8)]
    manifest = edits(**dict.fromkeys(names, poster("SHUT")))
    words = manifest, "--protocol=edit", "--baseline=b.json"
    run(*words, "--snapshot-update", out="old").exits(0, "8 of 8 samples flawless")
    edits(**dict.fromkeys(names, poster("SHUT", "clxsed on holidays")))
    run(*words, "-n2").exits(1).says("FAILED", "text_kept")
    for shard in (1, 2):
        run(*words, f"--shard={shard}/2", out=f"part{shard}").exits(0)
    glyphgate("merge", "part1", "part2", "--out=merged").exits(1)
    assert figures("merged") == figures()
    glyphgate("compare", "old", "merged", "--out=both").exits(1).says("FAILED", "text_kept")
    assert len(list(Path("both/media").iterdir())) == 3
    poster(small="closed on holidays!").save("source.png")
    run(*words).exits(2, "8 samples edited")


def test_two_folders_are_a_suite_and_the_report_says_which_heights_survive():
    for folder in ("sources/sub", "blurred/sub"):
        Path(folder).mkdir(parents=True)
    for name, size in (("sub/small", 10), ("large", 44)):
        image = picture("harbour garden", font=size)
        image.save(f"sources/{name}.png")
        image.filter(ImageFilter.GaussianBlur(2.2)).save(f"blurred/{name}.jpg")
    for folder in ("sources", "blurred"):
        picture("").save(f"{folder}/blank.png")
    words = "sources", "--protocol=preserve"
    done = run(*words, "--outputs=blurred", "--min=text_kept=90").exits(
        1, "1 of 2 samples flawless"
    )
    assert "1 sample left out with no text in the source" in done.last
    heights = report()["breakdown"]["letter_height"]
    assert {label: part["text_kept"] for label, part in heights.items()} == {
        "8-11": 0,
        "32-47": 100,
    }
    done.says("8-11 px", "0.0")
    for mistake in ([], ["--outputs=sources"], ["--dry-run"]):
        run(*words, *mistake).exits(2).says("large", "is its source")
    shutil.rmtree("sources/sub")
    Path("sources/large.png").unlink()
    run(*words, "--outputs=blurred").exits(2, "no text in the source")


def test_outputs_inside_the_folder_of_sources_are_no_sources():
    Path("photos/upscaled").mkdir(parents=True)
    poster().save("photos/a.png")
    poster().resize((720, 384)).save("photos/upscaled/a.png")
    assert list(scores("photos", protocol="preserve", outputs="photos/upscaled")) == ["a"]


def test_the_verdict_counts_what_was_not_judged():
    poster("Привет мир").save("source.png")
    poster("").save("a.png")
    jsonl("m.jsonl", [{"id": "a", "source": "source.png"}])
    last = run("m.jsonl", "--protocol=edit", "--min=text_kept=100").exits(0).last
    assert "1 sample with writing in the source that was not judged" in last
    assert "1 sample with no old and new" in last


def test_a_clip_of_more_frames_is_paired_by_time():
    video("source.mp4", [picture(word) for word in WORDS[:4]])
    video("a.mp4", [picture(word) for word in WORDS[:4] for _ in range(8)])
    manifest = jsonl("m.jsonl", [{"id": "a", "source": "source.mp4"}])
    assert scores(manifest, protocol="preserve")["a"].text_kept == 100


def test_copies_of_real_pictures_lose_nothing_and_gain_nothing(real_data):
    """They have text on a curve, lines that are only a sign, and print that is hard to find."""
    names = "real/imagen-23", "real/imagen-15", "real/td2-ideo-jolly"
    sources = [next((real_data / "data").glob(f"{name}.*")) for name in names]
    Image.open(sources[-1]).convert("RGB").save("copy.jpg", quality=98, subsampling=0)
    with Evaluator(protocol="preserve") as evaluator:
        copies = evaluator.score([*sources[:-1], "copy.jpg"], sources=sources)
    assert (copies.text_kept, copies.spelling, copies.extra_text) == (100, 100, 0)


def test_writing_that_the_output_adds_is_extra():
    with Evaluator(protocol="preserve") as evaluator:
        assert evaluator.score(poster(), sources=poster("")).extra_text == 25


def test_a_clip_is_compared_frame_by_frame():
    video("source.mp4", [picture(word) for word in WORDS[:4]])
    video("a.mp4", [picture(word) for word in [*WORDS[:3], "wxndxw"]])
    video("backwards.mp4", [picture(word) for word in WORDS[3::-1]])
    picture("harbour").save("still.png")
    rows = ({"id": name, "source": "source.mp4"} for name in ("a", "backwards", "still"))
    found = scores(jsonl("m.jsonl", rows), protocol="preserve")
    assert (found["a"].text_kept, found["a"].spelling, found["backwards"].text_kept) == (75, 75, 0)
    assert "source is a clip" in found["still"].error


def test_a_row_may_name_one_file_as_source_and_output():
    poster().save("a.png")
    Path("m.csv").write_text("Source,Output,Old,New\na.png,./a.png,OPEN,SHUT\na.png,a.png,OPEN,\n")
    for score in scores("m.csv", protocol="edit").values():
        assert (score.edit_done, score.text_kept) == (0, 100)


@pytest.mark.parametrize(
    ("row", "why"),
    [
        ({"source": "absent.png"}, "source.*absent.png does not exist"),
        ({"source": ""}, "no 'source'"),
        ({"source": "broken.png"}, "source.*broken.png is not an image"),
        ({"old": "LATE"}, "does not show 'LATE'.*OPEN"),
        ({"old": "holi"}, "only within longer words"),
        ({"new": None}, "both old and new"),
        ({"new": "Open!"}, "only in case"),
        ({"source": "sign.png"}, "is its source"),
    ],
)
def test_bad_input_names_its_sample(row, why):
    edits(sign=poster("SHUT"))
    Path("broken.png").write_text("...")
    jsonl("m.jsonl", [json.loads(Path("m.jsonl").read_text()) | row])
    assert re.search(f"sign.*{why}", run("m.jsonl", "--protocol=edit").exits(2).last)


def test_under_other_protocols_a_source_is_an_ordinary_field():
    plain = {"id": "a", "text": "OPEN"}
    with_label, without = (
        suite(jsonl("m.jsonl", [row])) for row in (plain | {"source": "web"}, plain)
    )
    assert with_label.samples[0].extra == {"source": "web"}
    assert with_label.samples[0].digest == without.samples[0].digest
    with pytest.raises(GlyphgateError, match="--protocol edit"):
        suite(edits(a=poster()))


def test_text_that_was_read_elsewhere_has_no_places():
    row = {"id": "a", "source": "a.png", "source_reading": "OPEN daily", "reading": "SHUT daily"}
    jsonl("m.jsonl", [row | {"old": "OPEN", "new": "SHUT"}])
    gates = "--min=edit_done=100", "--min=text_kept=100"
    run("m.jsonl", "--protocol=edit", "--readings=m.jsonl", *gates).exits(0, "wherever it is")


def test_an_evaluator_takes_sources():
    manifest = edits(good=poster("SHUT"), same=poster())
    with Evaluator(manifest, protocol="edit") as evaluator:
        from_files = evaluator.score(["good.png", "same.png"], evaluator.samples)
        batch = np.stack([poster("SHUT"), poster()]).transpose(0, 3, 1, 2) / 255
        both = {"old": ["OPEN"] * 2, "new": ["SHUT"] * 2}
        in_memory = evaluator.score(batch, sources=[poster()] * 2, **both)
        assert from_files.metrics == in_memory.metrics
        assert (in_memory.edit_done, in_memory.text_kept) == (50, 100)
        assert evaluator.score(poster(), sources=poster(), old="OPEN", new="").edit_done == 0
        in_memory.save("out")
        assert len(list(Path("out/media").iterdir())) == 2
        with pytest.raises(GlyphgateError, match=r"needs a source.*sources="):
            evaluator.score([poster()], ["OPEN"])
    with pytest.raises(GlyphgateError, match="no sources"):
        Evaluator().score([poster()], ["OPEN"], sources=[poster()])


@pytest.mark.full
def test_most_labels_of_real_edits_are_matched(real_data):
    manifest = real_data / "data/edits/labelled.jsonl"
    found = scores(manifest, protocol="edit")
    matches = []
    for row in map(json.loads, manifest.read_text("utf-8").splitlines()):
        metrics = found[row["id"]].metrics
        matches.append((metrics.get("text_kept", 100) == 100) == row["rest_kept"])
        if "edit_done" in row:
            matches.append((metrics["edit_done"] == 100) == row["edit_done"])
    assert sum(matches) / len(matches) >= 0.85


def test_a_real_edit_that_erases_the_small_print_is_told_from_one_that_keeps_it(real_data):
    stems = [real_data / f"data/edits/te-nestle-{model}" for model in ("internvlu", "bagel")]
    with Evaluator(protocol="edit") as evaluator:
        kept, erased = evaluator.score(
            [f"{stem}.webp" for stem in stems],
            sources=[f"{stem}-source.webp" for stem in stems],
            old=["Nestle"] * 2,
            new=["Aquafina"] * 2,
        ).scores
    assert erased.text_kept < kept.text_kept == kept.edit_done == erased.edit_done == 100
