"""The six benchmarks of model cards: their vectors, their files and their folders."""

import hashlib
import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import (
    assert_says,
    glyphgate,
    jsonl,
    open_run,
    picture,
    report,
    run,
    run_readings,
    scores,
    serving,
    suite,
)

from glyphgate import Evaluator, GlyphgateError, load_samples
from glyphgate.benchmarks import cvtg, flow_grpo, published
from glyphgate.sample import identity

VECTORS = {
    name: name.removesuffix("_zh")
    for name in ("cvtg", "longtext", "longtext_zh", "oneig", "oneig_zh", "mario", "vitex")
}
SIZES = {
    "cvtg": 2000,
    "longtext:en": 640,
    "longtext:zh": 640,
    "oneig:en": 800,
    "oneig:zh": 800,
    "vitex": 105,
    "flow-grpo": 1018,
}


@pytest.mark.parametrize(("name", "protocol"), [*VECTORS.items(), ("flowgrpo", "flow-grpo")])
def test_the_authors_vectors(real_data, name, protocol):
    path = real_data / f"vectors/{name}.jsonl"
    scored = open_run(path, readings=path, protocol=protocol)
    for sample in scored.suite.samples:
        expected, found = sample.extra["expected"], scored.score(sample).metrics
        assert {key: found.get(key) for key in expected} == pytest.approx(expected, abs=1e-9)
    totals = json.loads(path.with_name(f"{name}_totals.json").read_text())
    assert {key: scored.report.metrics[key] for key in totals} == pytest.approx(totals, abs=1e-9)
    assert {"spelling", "extra_text", *totals} <= set(scored.report.intervals)


@pytest.mark.parametrize("protocol", ["cvtg", "longtext", "oneig", "mario", "vitex", "flow-grpo"])
def test_each_protocol_has_baselines_the_paired_test_and_shards(protocol):
    def made(path, reading):
        jsonl(
            path,
            (
                {"id": n, "text": f"harbour {n} garden", "reading": reading.format(n)}
                for n in range(8)
            ),
        )
        return {"path": path}

    words = f"--protocol={protocol}", "--baseline=b.json", "--baseline-test=paired"
    run_readings(*words, "--snapshot-update", **made("old.jsonl", "harbour {} garden")).exits(0)
    for n in (1, 2):
        run_readings(*words, f"--shard={n}/2", out=n, **made("new.jsonl", "horbour {}")).exits(0)
    glyphgate("merge", "1", "2", "--out=out").exits(1)
    changes = json.loads(Path("out/comparison.json").read_text())["metrics"]
    assert changes[report()["primary"]]["gate"] == changes["spelling"]["gate"] == "failed"
    found = Evaluator(protocol=protocol).score([picture("garden")], ["garden"])
    assert found.metrics[found.primary] == pytest.approx(1)


def test_a_reading_may_have_frames_for_any_video_protocol():
    path = jsonl("m.jsonl", [{"id": "a", "text": "OPEN", "frames": ["OPEN", "OPEN", "OPEM", ""]}])
    assert scores(path, readings=path, protocol="text-animator")["a"].sen_acc == 0.5
    assert scores(path, readings=path, protocol="text-animator", frames="first")["a"].sen_acc == 1
    assert_says(scores(path, readings=path)["a"].error, "has frames", "--protocol")


def test_chinese_needs_its_language_named():
    path = jsonl("m.jsonl", [{"id": "a", "text": "欢迎光临", "reading": "欢迎"}])
    assert_says(scores(path, readings=path, protocol="longtext")["a"].error, "Chinese", "lang=zh")
    chinese = {"protocol": "longtext", "protocol_options": {"lang": "zh"}}
    assert scores(path, readings=path, **chinese)["a"].text_score == 0.5


@pytest.mark.parametrize("name", SIZES)
def test_the_authors_files_load_and_run_with_a_generator(real_data, name):
    dataset = real_data / "data/benchmarks"
    assert len(load_samples(name, dataset=dataset)) == SIZES[name]
    small = {"size": "640x360", "length": 2} if name == "vitex" else {"seeds": 1}
    found = open_run(name, dataset=dataset, generator="synthetic", limit=1, **small).report
    assert (found.complete, found.comparable) == (True, False)
    assert found.spelling > 85


def test_the_targets_are_the_authors(real_data):
    dataset = real_data / "data/benchmarks"
    samples = load_samples("cvtg", dataset=dataset)
    assert sum(len(sample.text.split()) for sample in samples) == 16_206
    assert identity(samples)["digest"] == cvtg._DIGEST
    for lang, name, long in (("en", "oneig", 10), ("zh", "oneig_zh", 0)):
        targets = {
            s.cluster: s.texts for s in load_samples(f"oneig:{lang}", dataset=dataset, seeds=1)
        }
        assert sum(len(" ".join(lines).split()) > 60 for lines in targets.values()) == long
        for row in map(json.loads, (real_data / f"vectors/{name}.jsonl").read_text().splitlines()):
            assert targets[row["id"][:3]] == row["text"]


def longtext(*words):
    rows = (
        {
            "prompt_id": 3 * n,
            "prompt": "p",
            "text": [word],
            "category": "sign",
            "length": ("short", "long")[n % 2],
        }
        for n, word in enumerate(words)
    )
    return jsonl("data/text_prompts.jsonl", rows).parent


def test_longtext_takes_every_file_of_a_prompt_and_divides_in_two_ways():
    Path("made").mkdir()
    for name, word in {
        "0_a": "garden",
        "00_b": "garden",
        "0003_1": "market",
        "3": "monkey",
    }.items():
        picture(word).save(f"made/{name}.png")
    words = "longtext:en", f"--dataset={longtext('garden', 'market')}", "--outputs=made"
    run(*words, "--min=short.text_score=1", "--baseline=b.json", "--snapshot-update").exits(0)
    by_subset = {name: part["metrics"]["text_score"] for name, part in report()["subsets"].items()}
    assert by_subset == {"sign": 0.75, "short": 1, "long": 0.5}
    run(*words, "--baseline=b.json", "--sample-min=long.spelling=50").exits(1, "0003_")
    Path("made/3.png").unlink()
    run(*words).exits(2, "no output", "0003_2")


def test_oneig_cuts_grids_and_leaves_black_tiles_out():
    Path("text_content.csv").write_text(
        """,id,prompt_en,text_content\n0,000,p,"['garden']"\n1,001,p,"['a']"\n"""
    )
    folder = Path("made/text/model")
    folder.mkdir(parents=True)
    grid = Image.new("RGB", (641, 192))
    for place, word in {(0, 0): "garden", (320, 0): "gordon", (0, 96): "garden"}.items():
        grid.paste(picture(word), place)
    grid.save(folder / "000-anything.webp", lossless=True)
    Image.new("RGB", (64, 64)).save(folder / "001.webp", lossless=True)
    found = scores("oneig:en", dataset=".", outputs="made")
    assert [found[f"000_{n}"].metrics.get("oneig_ed") for n in range(4)] == [0, 2, 0, None]
    assert found["000_3"].spelling == 0
    assert "every tile" in found["001_0"].error


def test_mario_finds_its_repeats_in_their_folders():
    folder = Path("data/DrawBenchText")
    folder.mkdir(parents=True)
    (folder / "DrawBenchText.txt").write_text("A sign 'garden' by a wall\n")
    for k in range(4):
        images = Path(f"made/DrawBenchText/images_{k}")
        images.mkdir(parents=True)
        picture("garden" if k else "market").save(images / f"0_{k}.jpg")
    found = open_run("mario", dataset="data", outputs="made").report
    assert (found.mario_acc, list(found.subsets)) == (0.75, ["DrawBenchText"])
    assert open_run("mario", dataset="data", generator="synthetic").report.mario_acc == 1


def test_vitex_reads_under_the_mask_in_frames_where_the_source_shows_its_text():
    def frame(word):
        return np.vstack([picture(word), picture("OTHER")])

    folder = Path("data/eval")
    folder.mkdir(parents=True)
    mask = np.zeros((1, 192, 320, 3), np.uint8)
    mask[0, 15:80, 30:290] = 255
    np.save(folder / "mask.npy", mask)
    np.save(folder / "source.npy", [frame(word) for word in ("FRUIT", "FRUIT", "", "FRUIT")])
    record = {"id": "a", "source_text": "FRUIT", "target_text": "APPLE"}
    record |= {"original_video": "source.npy", "mask_video": "mask.npy"}
    (folder / "parsed_records.json").write_text(json.dumps([record]))
    edited = (frame(word) for word in ("APPLE", "APPLE", "FRUIT", "AMPLE"))
    np.save("a.npy", [Image.fromarray(one).resize((640, 384)) for one in edited])
    score = scores("vitex", dataset="data", outputs=".")["a"]
    assert (score.seq_acc, score.char_acc, score.tts) == pytest.approx((2 / 3, 2.8 / 3, 1))
    assert "OTHER" not in score.reading


@pytest.mark.parametrize("name", ["mario", "vitex"])
def test_what_cannot_be_downloaded_says_what_to_fetch(name):
    run(name).exits(2, "Fetch", "--dataset")


def test_a_download_is_pinned_and_made_once(monkeypatch):
    content = b'A sign "garden"\n'
    with serving(lambda _: (200, {}, content)) as server:
        monkeypatch.setattr(published, "GITHUB", server.url)
        with pytest.raises(GlyphgateError, match=r"wrong checksum.*--dataset"):
            load_samples("flow-grpo")
        monkeypatch.setattr(flow_grpo, "_CHECKSUM", hashlib.sha256(content).hexdigest())
        assert [load_samples("flow-grpo")[0].text for _ in range(2)] == ["garden"] * 2
        assert [asked.path for asked in server.asked] == [f"/{flow_grpo._HOME}"] * 2


def test_cvtg_comes_from_its_archive_only_if_the_prompts_are_the_published_ones(monkeypatch):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in (
            f"CVTG-2K/{kind}/{n}.json" for kind in ("CVTG", "CVTG-style") for n in range(2, 6)
        ):
            archive.writestr(
                name, json.dumps({"data_list": [{"index": 0, "prompt": "'a' and 'b' it's"}]})
            )
    with serving(lambda _: (200, {}, content.getvalue())) as server:
        monkeypatch.setattr(cvtg, "URL", f"{server.url}/CVTG-2K.zip")
        with pytest.raises(GlyphgateError, match=r"other prompts.*--dataset"):
            load_samples("cvtg")
    Path("made/CVTG-style").mkdir(parents=True)
    last = suite("cvtg", dataset="cache/benchmarks/cvtg/CVTG-2K.zip", outputs="made").samples[-1]
    assert (last.texts, last.subsets, last.output) == (
        ["a", "b"],
        ("regions-5", "CVTG-Style"),
        "CVTG-style/5/0",
    )


def test_the_list_of_benchmarks():
    glyphgate("benchmarks").exits(0, "oneig:zh", "2,000 prompts", "CC BY-NC", "Qwen2.5-VL", "tts")


def test_outputs_made_elsewhere_from_the_prompts_are_found():
    common = "longtext:en", f"--dataset={longtext('garden')}"
    glyphgate("prompts", *common, "--out=asked.jsonl").exits(0)
    asked = list(map(json.loads, Path("asked.jsonl").read_text().splitlines()))
    assert [row["output"] for row in asked] == [f"0000_{n}.png" for n in range(1, 5)]
    assert len({row["seed"] for row in asked}) == 4
    for row in asked:
        picture(*row["text"]).save(row["output"])
    run(*common, "--outputs=.", "--min=text_score=1").exits(0, "PASSED")


@pytest.mark.parametrize("workers", ["-n0", pytest.param("-n1", marks=pytest.mark.full)])
def test_several_benchmarks_load_the_model_once_and_end_in_one_table(workers):
    Path("model.py").write_text(
        "from glyphgate.generate.synthetic import render\nprint('load', file=open('log', 'a'))"
    )
    (longtext("garden") / "test.txt").write_text('A sign "market"\n')
    words = [
        "run",
        "longtext:en",
        "flow-grpo",
        "--dataset=data",
        "--generator=python:model.py:render",
    ]
    words += ["--size=320x200", "--metrics=text", "--out=out", "--label=mine", workers]
    done = glyphgate(*words, "--min=ocr_reward=0.9", "--min=text_score=0.9").exits(0)
    table = Path("out/model-card.md").read_text()
    assert table in done.text
    assert "| flow-grpo | ocr_reward | 1.0000 |" in table
    assert "| longtext-en | text_score | 1.0000 |" in table
    assert (Path("log").read_text(), done.last) == ("load\n", "PASSED: longtext-en, flow-grpo")
    glyphgate(*words, "--min=tts=0.9").exits(2).says("min tts", "none", "suites")
    assert Path("out/model-card.md").read_text() == table
    assert report("out/flow-grpo")["verdict"] == "no verdict"


def test_official_says_what_to_install_or_that_it_cannot_be_had():
    Path("test.txt").write_text('A sign "market"\n')
    run("flow-grpo", "--dataset=.", "--official").exits(2, "paddleocr==2.9.1", "--ocr-python")
    run("demo-pages", "--protocol=mario", "--official").exits(2, "MaskTextSpotterV3", "--readings")


def test_a_report_says_what_keeps_it_from_the_published_numbers():
    Path("test.txt").write_text('A sign "market"\n')
    run("flow-grpo", "--dataset=.", "--generator=synthetic").exits(0, "Not comparable")
    assert report()["comparable"] is False
    size, reader = report()["differences"]
    assert_says(size, "1 prompt", "1,018")
    assert_says(reader, "rapidocr", "PaddleOCR 2.9.1", "--official")


def test_the_authors_reader_on_their_samples_is_comparable(monkeypatch):
    """Only Paddle's child is replaced: its own weights are not needed to see what is signed."""
    from glyphgate.read.paddle import Paddle

    answer = {"version": "2.9.1", "weights": "the defaults of paddleocr 2.9.1", "language": "en"}
    monkeypatch.setattr(Paddle, "_ask", lambda *_: answer)
    Path("test.txt").write_text('A sign "market"\n' * 1018)
    official = {"dataset": ".", "official": True}
    assert open_run("flow-grpo", **official).plan.differences == []
    changed = open_run("flow-grpo", **official, ocr_options={"colours": "bgr"})
    (difference,) = changed.plan.differences
    assert_says(difference, "text.colours", "unset", "rgb")


@pytest.mark.parametrize(("value", "code"), [("false", 0), ("yes", 1)])
def test_hf_hub_offline_is_interpreted_as_huggingface_hub_does(monkeypatch, value, code):
    pytest.importorskip("huggingface_hub")
    monkeypatch.setenv("HF_HUB_OFFLINE", value)
    program = "import sys, glyphgate.benchmarks.published as p; p.fetched(sys.argv[1], '', 'a')"
    with serving(lambda _: (200, {}, b"x")) as server:
        assert subprocess.run([sys.executable, "-c", program, f"{server.url}/a"]).returncode == code
    assert len(server.asked) == 1 - code
