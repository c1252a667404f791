"""Suites that need no manifest."""

from pathlib import Path

import pytest
from support import WORDS, assert_says, jsonl, picture, report, run, suite

from glyphgate import GlyphgateError, Sample, Score
from glyphgate.run.order_check import OrderCheck


@pytest.mark.parametrize(
    ("prompt", "why"),
    [
        ("A baker's window and the kids' room", "no text to draw"),
        ('A sign "OPEN', "never closed"),
        ('A sign ""', "no text to draw"),
        ("A sign 'Apples' by the kids' room", "apostrophe.*double quotes"),
    ],
)
def test_a_prompt_with_no_clear_target_gives_its_line(prompt, why):
    Path("p.txt").write_text(f'A sign "a"\n\n{prompt}\n')
    with pytest.raises(GlyphgateError, match=f"p.txt, line 3: .*{why}"):
        suite("p.txt")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.txt", '\ufeffA sign "a"\r\n\r\n  A sign "b"'),
        ("p.csv", 'Prompt\n"A sign ""a"""\nA sign "b"\n'),
        ("p.csv", 'prompt,style\n"A sign ""a""",x\nA sign "b",y\n'),
        ("p.csv", "text,subset\na,x\nb,x\n"),
        ("p.jsonl", '{"prompt": "A sign \'a\'"}\n{"prompt": "A sign \'b\'"}'),
    ],
)
def test_ids_and_targets_that_a_list_lacks_are_filled_in(name, content):
    Path(name).write_bytes(content.encode())
    assert [(s.id, s.text) for s in suite(name).samples] == [("0000", "a"), ("0001", "b")]


def test_a_comment_is_no_sample_and_one_that_could_be_a_prompt_is_named():
    Path("p.txt").write_text('# Signs, "new" ones\nA sign "a"\n  #2 mug "x"\nA sign "b"\n')
    loaded = suite("p.txt")
    assert [(s.id, s.text) for s in loaded.samples] == [("0000", "a"), ("0001", "b")]
    assert_says(loaded.notes[0], "comment", "line 3")


def test_a_dry_run_shows_the_quotes_that_are_not_drawn():
    Path("p.txt").write_text('A poster in the style of "Blade Runner" that reads "OPEN"')
    done = run("p.txt", "--dry-run", "--generator=synthetic").exits(0)
    done.says("0000", "OPEN", '"Blade Runner" (a style)')


def test_a_text_that_is_empty_or_repeats_its_prompt_is_pointed_out():
    Path("m.csv").write_text('id,text,prompt,reading\na,A sign "x",A sign "x",x\nb,,p,x\nc,x,p,\n')
    done = run("m.csv", "--readings=m.csv").exits(0)
    done.says("repeats the prompt", ": a")
    done.says("1 sample", "empty text", ": b")
    done.says("reading is empty", ": c")


def numbered(words):
    Path("made").mkdir(exist_ok=True)
    for number, word in enumerate(words, 8):
        picture(word).save(f"made/ComfyUI_{number}_.png")
    Path("p.txt").write_text("".join(f'A sign "{word}"\n' for word in WORDS[:3]))
    return "p.txt", "--outputs=made", "--match=order"


def test_a_numbered_folder_is_paired_in_natural_order_and_never_shifted():
    words = numbered(word for word in WORDS[:3] for _ in range(2))
    assert "Warning" not in run(*words, "--seeds=2", "--min=spelling=100").exits(0, "PASSED").text
    run(*words, "--seeds=2", "--limit=1", "--seed=3", "--min=spelling=100").exits(0, "PASSED")
    run(*words).exits(2).says("6 outputs", "3 prompts", "--seeds 2")
    Path("made/ComfyUI_9_.png").unlink()
    run(*words, "--seeds=2").exits(2).says("5 outputs", "3 prompts")


def test_files_that_are_shifted_against_the_prompts_give_no_verdict():
    words = numbered([*WORDS[1:3], WORDS[0]])
    run(*words, "--min=spelling=90").exits(2).says(
        "3 outputs", "another prompt", "0000 fits 0001", "rename"
    )
    run(*words, "--min=spelling=90", "--limit=2").exits(2).says("2 outputs", "another prompt")


@pytest.mark.parametrize(
    ("drawn", "shifted"),
    [
        ("12345670", True),
        ("01324567", True),
        ("01234x56", True),
        ("76543210", True),
        ("30571624", True),
        ("01234567", False),
        ("01334567", False),
        ("33333333", False),
        ("x1x3xx6x", False),
        ("61234507", False),
    ],
)
def test_files_in_the_wrong_order_are_distinguished_from_a_poor_model(drawn, shifted):
    """`drawn` has, for each prompt, the place of the prompt whose text its file shows."""
    order_check = OrderCheck({word: word for word in WORDS})
    for word, place in zip(WORDS, drawn, strict=True):
        reading = "xq" if place == "x" else WORDS[int(place)]
        found = {"reading": reading, "metrics": {"spelling": 100 if reading == word else 0}}
        order_check.add(Score.of(Sample(id=word, text=word)).model_copy(update=found))
    assert bool(order_check.fault()) == shifted


def test_a_dry_run_shows_what_is_missing_and_loads_nothing():
    run(*numbered(WORDS[:3])).exits(0)
    absent = "--ocr-models=absent", "--dry-run"
    done = run(*numbered(WORDS[:3]), *absent).exits(0, "none missing")
    assert ["0002", "market", "made/ComfyUI_10_.png"] in map(str.split, done.text.splitlines())
    run("p.txt", *absent).exits(2, "3 missing")
    run("p.txt", "--generator=python:absent.py:f", *absent).exits(0, "to be generated")
    run("absent.txt", *absent).exits(2)
    assert report()["verdict"] == "not judged"


def test_right_text_in_the_wrong_position_is_reported_and_positions_can_be_ignored():
    picture("GARDEN", (320, 240)).save("a.png")
    jsonl("m.jsonl", [{"id": "a", "text": [{"text": "GARDEN", "box": [10, 10, 200, 60]}]}])
    words = "m.jsonl", "--protocol=text-animator", "--min=sen_acc=1"
    run(*words).exits(1).says("right", "its position", "--positions ignore")
    run(*words, "--positions=ignore", "--baseline=b.json", "--snapshot-update").exits(0)
    run(*words, "--baseline=b.json").exits(2, "text.positions was ignore")
    Path("a.png").rename("drawn.png")
    blind = "--generator=command:cp drawn.png {output}", "--length=1"
    run(*words, *blind).exits(2).says("generator", "--positions ignore", "--positions use")
    run(*words, *blind, "--positions=ignore").exits(0)
    run(*words, *blind, "--positions=use").exits(1)


@pytest.mark.parametrize("piece", ['1"', "'a ", "'as' ", "“", "s' "])
def test_a_prompt_past_the_limit_is_refused_before_its_quotes_are_paired(piece):
    Path("p.txt").write_text(piece * 400_000)
    with pytest.raises(GlyphgateError, match=r"line 1: prompt.*limit"):
        suite("p.txt")
