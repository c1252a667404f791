"""A run folder's files change only when a new run has them ready, and only if they are ours."""

import json
import shutil
from pathlib import Path

import pytest
from support import (
    ROOT,
    glyphgate,
    jsonl,
    picture,
    readings,
    report,
    rows,
    run,
    run_readings,
    signs,
)

SHOWING_A_VERDICT = ("report.json", "report.html", "summary.md", "junit.xml")


def kept(out="out"):
    """All of a run but its verdict."""
    pictures = {path.name: path.read_bytes() for path in Path(out).glob("media/*")}
    scores = {key: report(out)[key] for key in ("metrics", "intervals", "signature", "complete")}
    return Path(out, "samples.jsonl").read_bytes(), pictures, scores


@pytest.mark.parametrize(
    "mistake",
    [
        ["--readings=out/samples.jsonl"],
        ["--baseline=out"],
        ["--outputs=out/media"],
        ["--no-such-flag"],
        ["--outputs=absent"],
        ["--baseline=absent.json"],
        ["--generator=python:absent.py:draw"],
    ],
)
def test_a_command_that_fails_withdraws_the_verdict_and_nothing_else(mistake):
    run(signs(["garden"]), "--min=spelling=90").exits(0, "PASSED")
    before = kept()
    assert before[1]
    run("signs.jsonl", *mistake).exits(2)
    assert kept() == before
    assert (report()["verdict"], report()["withdrawn"]["verdict"]) == ("no verdict", "passed")
    assert not [name for name in SHOWING_A_VERDICT if "PASSED" in Path("out", name).read_text()]
    assert "garden" in Path("out/report.html").read_text()
    glyphgate("compare", "out", "out").exits(0, "NOT JUDGED")
    assert not list(Path("out").glob(".glyphgate-draft*"))


def test_an_input_file_in_the_run_folder_is_left_untouched():
    readings()
    run_readings().exits(0)
    before = Path("out/report.json").read_bytes()
    run_readings("--baseline", "out/report.json").exits(2).says(
        "input", "out/report.json", "another --out"
    )
    assert Path("out/report.json").read_bytes() == before
    assert "NO VERDICT" in Path("out/summary.md").read_text()


def test_a_run_without_a_verdict_is_kept_beside_the_last_one_until_the_next():
    run(signs()).exits(0)
    shutil.copytree("out", "old")
    before = kept()
    picture("mankot").save("market.png")
    Path("garden.png").unlink()
    run("signs.jsonl").exits(2, "out/last-attempt/report.html")
    assert kept()[0] == before[0]
    assert before[1].items() <= kept()[1].items()
    assert rows("out/last-attempt")["market"]["reading"] == "mankot"
    assert len(kept("out/last-attempt")[1]) == 2
    assert "garden: no output" in Path("out/summary.md").read_text()
    glyphgate("compare", "old", "out").exits(2, "did not finish")
    glyphgate("compare", "out", "old").exits(0).says("scores in out", "before", "failed")

    run(signs()).exits(0)
    assert kept() == before
    assert "withdrawn" not in report()
    assert not Path("out/last-attempt").exists()


def test_a_shard_whose_last_command_failed_is_not_merged():
    readings()
    for number in (1, 2):
        run_readings(f"--shard={number}/2", out=f"s{number}").exits(0)
    run_readings("--shard=2/2", "--no-such-flag", out="s2").exits(2)
    glyphgate("merge", "s1", "s2", "--out=merged").exits(2).says("s2", "failed", "again")


@pytest.mark.parametrize("name", ["comparison.json", "features.zip", "summary.md", "samples.jsonl"])
def test_a_file_that_the_user_added_or_edited_is_never_replaced(name):
    readings()
    run_readings().exits(0)
    with Path("out", name).open("a") as file:
        file.write("\nmy notes")
    mine = Path("out", name).read_bytes()
    run_readings().exits(2).says(name, "edited", "another --out")
    assert Path("out", name).read_bytes() == mine
    assert report()["verdict"] == "no verdict"


def test_only_our_own_pictures_are_tidied_away():
    Path("out/media").mkdir(parents=True)
    mine = Path("out/media", f"{'0' * 32}.jpg")
    picture("mine").save(mine)
    for word in ("garden", "market"):
        run(signs([word])).exits(0)
    assert {path.name for path in Path("out/media").iterdir()} == {
        mine.name,
        rows()["market"]["media"]["preview"],
    }


def test_a_released_run_folder_is_withdrawn_and_replaced_as_any_other():
    (stored,) = (path.parent for path in ROOT.glob("fixtures/format-1/run*/report.json"))
    shutil.copytree(stored, "out")
    readings()
    before = kept()
    run_readings("--no-such-flag").exits(2)
    assert (kept(), report()["verdict"]) == (before, "no verdict")
    run_readings().exits(0)
    assert len(rows()) == 10


def test_a_folder_that_was_copied_without_its_hidden_files_is_still_ours():
    readings()
    run_readings("--baseline=b.json", "--snapshot-update").exits(0)
    for _ in range(2):
        run_readings("--baseline=b.json").exits(0)
        glyphgate("compare", "out", "out", "--out=compared").exits(0)
        for record in Path().glob("*/.glyphgate-files.json"):
            record.unlink()


def test_suites_of_one_name_get_a_run_folder_each():
    paths = [readings(number, path=name) for number, name in ((2, "x/p.jsonl"), (3, "y/p.jsonl"))]
    for path in paths * 2:
        glyphgate("run", path, f"--readings={path}").exits(0)
    plain, marked = sorted(Path("glyphgate-runs").iterdir())
    assert (plain.name, report(plain)["samples"], report(marked)["samples"]) == ("p", 2, 3)
    glyphgate("run", paths[1], "--no-such-flag").exits(2)
    assert (report(plain)["verdict"], report(marked)["verdict"]) == ("not judged", "no verdict")


@pytest.mark.parametrize("edited", [False, True])
def test_the_users_model_card_stays(edited):
    for name in "ab":
        jsonl(f"{name}.jsonl", [{"id": name, "text": "garden", "reading": "garden"}])
        Path(f"{name}.toml").write_text(f'samples = "{name}.jsonl"\nreadings = "{name}.jsonl"')
    words = "run", "a.toml", "b.toml", "--out=."
    if edited:
        glyphgate(*words).exits(0, "and in model-card.md")
    with Path("model-card.md").open("a") as card:
        card.write("# My model\n")
    mine = Path("model-card.md").read_text()
    glyphgate(*words).exits(0, "| benchmark |", "model-card.md is yours")
    glyphgate(*words, "--no-such-flag").exits(2)
    assert Path("model-card.md").read_text() == mine


def test_a_comparison_that_fails_keeps_the_last_ones_figures():
    readings()
    run_readings().exits(0)
    glyphgate("compare", "out", "out", "--out=compared").exits(0)
    before = json.loads(Path("compared/comparison.json").read_text())
    glyphgate("compare", "out", "absent", "--out=compared").exits(2)
    after = json.loads(Path("compared/comparison.json").read_text())
    assert (after["passed"], after["metrics"]) == (False, before["metrics"])
    assert "PASSED" not in Path("compared/report.html").read_text()


def test_a_run_of_several_suites_withdraws_the_verdict_in_their_parent_folder():
    for name in "ab":
        jsonl(f"{name}.jsonl", [{"id": name, "text": "garden", "reading": "garden"}])
        Path(f"{name}.toml").write_text(f'samples = "{name}.jsonl"\nreadings = "{name}.jsonl"')
    run("a.toml", "--min=spelling=90").exits(0)
    glyphgate("run", "a.toml", "b.toml", "--out=out").exits(0)
    assert (report()["verdict"], report()["samples"]) == ("no verdict", 1)


def test_a_mistyped_command_finds_its_folder_wherever_the_suite_stands():
    words = "run", "--metrics", "text", "--resume", readings(), "--readings", "read.jsonl"
    glyphgate(*words).exits(0)
    glyphgate(*words, "--no-such-flag").exits(2)
    assert report("glyphgate-runs/read")["verdict"] == "no verdict"
