"""Vision-language readers: a real model, and servers on loopback."""

import base64
import io
import json
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import WORDS, glyphgate, jsonl, picture, report, run, scores, serving, signs

from glyphgate import EngineOptions, Evaluator, GlyphgateError, Instruction
from glyphgate.observe.ocr import Ocr

SMOL = "HuggingFaceTB/SmolVLM-256M-Instruct"
QUICK = {"do_image_splitting": False}


def said(content, ending="stop", **more):
    return (
        200,
        {},
        {"choices": [{"message": {"content": content, **more}, "finish_reason": ending}]},
    )


def shown(asked):
    link = asked.body["messages"][0]["content"][0]["image_url"]["url"]
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(link.partition(",")[2]))))


def served(server):
    return {"ocr": f"openai:{server.url}/v1", "ocr_options": {"model": "m"}}


@pytest.fixture(scope="module")
def smol():
    pytest.importorskip("transformers")
    ocr = Ocr("transformers", EngineOptions(source=SMOL, extra=QUICK, threads=2))
    if ocr.fault:
        pytest.skip(f"no real weights: {ocr.fault}")
    return ocr


def test_a_real_model_reads_and_is_known_by_its_revision(smol):
    assert len(smol.signature["revision"]) == 40
    smol.reader.load()
    page = np.asarray(picture("HARBOUR GARDEN", (512, 256)))
    assert "harbour garden" in smol.reader.read([page])[0][0].text.lower()
    with pytest.raises(GlyphgateError, match="cut short at 1 token"):
        smol.reader.read_as_told(page, Instruction(tokens=1))


@pytest.mark.full
def test_both_readers_read_real_images_alike(smol, real_data):
    def answer(asked):
        told = Instruction(
            text=asked.body["messages"][0]["content"][1]["text"], tokens=asked.body["max_tokens"]
        )
        text, cut = smol.reader.answer(shown(asked), told)
        return said(text, "length" if cut else "stop")

    manifest, _ = real_data / "data/images/drawn.jsonl", smol.device
    common = {"limit": 3, "protocol": "oneig", "protocol_options": {"lang": "zh"}}
    local = scores(manifest, ocr=f"transformers:{SMOL}", ocr_options=QUICK, **common)
    with serving(answer) as server:
        remote = scores(manifest, concurrency=1, **served(server), **common)
    assert [s.reading for s in local.values()] == [s.reading for s in remote.values()]
    assert max(score.spelling for score in local.values()) > 25  # so small a model reads poorly


@pytest.mark.parametrize("workers", ["-n0", pytest.param("-n2", marks=pytest.mark.full)])
def test_requests_are_in_flight_together_once_each_and_never_hold_the_target(workers):
    together, words = threading.Barrier(4, timeout=20), {picture(w).tobytes(): w for w in WORDS}

    def answer(asked):
        together.wait()
        return said(words[shown(asked).tobytes()])

    signs(WORDS)
    jsonl("m.jsonl", ({"id": word, "text": word, "prompt": "a secret"} for word in WORDS))
    with serving(answer) as server:
        options = f"--ocr=openai:{server.url}/v1", "--ocr-options=model=m", "--ocr-options=top_k=1"
        run("m.jsonl", *options, workers, "--min=spelling=100").exits(0, "read by openai")
    assert len(server.asked) == 8
    for asked in server.asked:
        del asked.body["messages"][0]["content"][0]
        assert (asked.path, asked.body["temperature"], asked.body["top_k"]) == (
            "/v1/chat/completions",
            0,
            1,
        )
        assert not any(word in json.dumps(asked.body) for word in (*WORDS, "secret"))
    assert report()["signature"]["text"]["model"] == "m"


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (said(None, refusal="not this"), "refused the picture: not this"),
        (said("", "content_filter"), "refused"),
        (said("I'm sorry, but I can't help with that."), "refused"),
        (said("gard", "length"), "cut short"),
        (said(None), "no reading"),
        ((400, {}, {"error": {"message": "too large"}}), "400: too large"),
    ],
)
def test_what_is_no_reading_is_an_error(answer, error):
    with serving(lambda _: answer) as server:
        assert error in scores(signs(["garden"]), **served(server))["garden"].error


def test_a_protocol_brings_its_instruction_and_its_cut():
    with serving(lambda _: said("garden", "length")) as server:
        for protocol in ("longtext", "oneig"):
            assert (
                scores(signs(["garden"]), protocol=protocol, **served(server))["garden"].spelling
                == 100
            )
    assert [asked.body["max_tokens"] for asked in server.asked] == [1024, 128]
    assert server.asked[0].body["messages"][0]["content"][1]["text"].startswith("Recognize the")


def test_the_phrase_for_no_text_is_no_extra_text_but_the_authors_score_it():
    with serving(lambda _: said("No text recognized")) as server:
        score = Evaluator(protocol="oneig", **served(server)).score([picture("")], ["a"]).scores[0]
    assert (score.extra_text, score.oneig_ed) == (0, 18)


def test_a_server_that_reads_nothing_in_any_picture_is_broken():
    with serving(lambda _: said("")) as server, pytest.raises(GlyphgateError, match="is broken"):
        scores(signs(), **served(server))


def test_positions_refuse_it_before_any_work():
    jsonl("m.jsonl", [{"id": "a", "text": [{"text": "OPEN", "box": [0, 0, 90, 40]}]}])
    with serving(lambda _: said("OPEN")) as server:
        words = f"--ocr=openai:{server.url}", "--ocr-options=model=m", "--generator=synthetic"
        run("m.jsonl", "--protocol=text-animator", *words).exits(2, "reads whole images only")
    assert not server.asked
    assert not list(Path().glob("a.*"))


def test_calibrate_shows_a_reader_that_repairs_typos():
    signs(["gorden"])
    jsonl("asked.jsonl", [{"id": "gorden", "text": "garden"}])
    with serving(lambda _: said("garden")) as server:
        words = f"--ocr=openai:{server.url}", "--ocr-options=model=m", "--requested=asked.jsonl"
        glyphgate("calibrate", "signs.jsonl", *words).exits(0, "0% of 1", "repaired 1")
