"""Suites that need no manifest."""

import json
from pathlib import Path

import pytest
from PIL import ExifTags, Image
from PIL.PngImagePlugin import PngInfo
from support import WORDS, jsonl, picture, report, rows, run, suite

from glyphgate import GlyphgateError, Sample, Score
from glyphgate.benchmarks.quotes import quoted
from glyphgate.run.order_check import OrderCheck


@pytest.mark.parametrize(
    ("prompt", "target"),
    [
        ('A sign "OPEN" and "24/7"', ["OPEN", "24/7"]),
        ("A sign “Joe’s Café”, and ‘Don’t walk’", ["Joe’s Café", "Don’t walk"]),
        ("A baker's sign that says 'Joe's bread' in the kids' room", ["Joe's bread"]),
        ("The dogs' park with a sign 'Kids' Menu' above it", ["Kids' Menu"]),
        ("A 1980's poster of rock 'n' roll from the '70s: 'Rock 'n' Roll'", ["Rock 'n' Roll"]),
        ("Signs 'Apples' and 'Pears', and it's sunny", ["Apples", "Pears"]),
        ("招牌上写着“欢迎光临”，旁边是「开业」和‘特价’", ["欢迎光临", "开业", "特价"]),
        ('A 12" record labelled "Blue"', ["Blue"]),
        ("\"She said 'hi' twice\" on a wall", ["She said 'hi' twice"]),
        ("Ein Schild „Offen“, une affiche « Fermé »", ["Offen", "Fermé"]),
    ],
)
def test_the_target_is_what_stands_in_quotes(prompt, target):
    assert quoted(prompt) == target


@pytest.mark.parametrize(
    ("prompt", "why"),
    [
        ("A baker's window and the kids' room", "no text in quotes"),
        ('A sign "OPEN', "never closed"),
        ('A sign ""', "no text in quotes"),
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


def node(kind, **inputs):
    return {"class_type": kind, "inputs": inputs}


NEGATIVE, POSITIVE = (
    node("CLIPTextEncode", text=text) for text in ('no "watermark"', 'A sign "garden"')
)
GRAPHS = {
    "plain": {
        "1": NEGATIVE,
        "2": POSITIVE,
        "3": node("KSampler", negative=["1", 0], positive=["2", 0]),
    },
    "flux": {
        "1": node("PrimitiveStringMultiline", value='A sign "garden"'),
        "2": node("CLIPTextEncodeFlux", clip_l="a sign", t5xxl=["1", 0]),
        "3": node("FluxGuidance", conditioning=["2", 0]),
        "4": node("BasicGuider", conditioning=["3", 0]),
        "5": NEGATIVE,
    },
    "controlled": {
        "1": NEGATIVE,
        "2": POSITIVE,
        "3": node("ControlNetApplyAdvanced", positive=["2", 0], negative=["1", 0]),
        "4": node("KSampler", positive=["3", 0], negative=["3", 1]),
    },
}
PARAMETERS = (
    'A sign\n"garden"\nNegative prompt: "watermark",\n"logo"\nSteps: 20, Lora hashes: "a: b"'
)


def carrying(name, **chunks):
    Path("made").mkdir(exist_ok=True)
    text = PngInfo()
    for chunk in chunks.items():
        text.add_text(*chunk, zip=True)
    picture("garden").save(f"made/{name}.png", pnginfo=text)


def test_pictures_that_carry_their_prompts_are_a_suite():
    for name, graph in GRAPHS.items():
        carrying(name, prompt=json.dumps(graph), workflow=" " * 3_000_000)
    carrying("a1111", parameters=PARAMETERS)
    carrying("no-negative", parameters='A sign "garden"\nSteps: 20, Model: "x"')
    carrying("beside")
    Path("made/beside.txt").write_text(PARAMETERS)
    Path("made/beside.json").write_text("{}")
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.UserComment] = b"UNICODE\0" + PARAMETERS.encode(
        "utf-16-be"
    )
    picture("garden").save("made/photo.jpg", exif=exif)
    run("made", "--min=spelling=100").exits(0, "PASSED")
    names = [*GRAPHS, "a1111", "no-negative", "beside", "photo"]
    assert {name: row["text"] for name, row in rows().items()} == dict.fromkeys(names, "garden")


@pytest.mark.parametrize(
    ("chunks", "why"),
    [
        ({}, r"no prompt.*a\.txt"),
        ({"parameters": 'Negative prompt: "a"\nSteps: 2'}, "no text in quotes"),
        (
            {"prompt": json.dumps({"1": NEGATIVE, "2": node("KSampler", negative=["1", 0])})},
            "positive side",
        ),
        (
            {"prompt": json.dumps(GRAPHS["flux"] | {"1": node("StringReplace", string='"a"')})},
            r"StringReplace.*a\.txt",
        ),
    ],
)
def test_a_picture_whose_prompt_cannot_be_known_is_named(chunks, why):
    carrying("a", **chunks)
    with pytest.raises(GlyphgateError, match=f"a.png.*{why}"):
        suite("made")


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
