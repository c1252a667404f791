"""Vision-language readers: a real model, and servers on loopback."""

import base64
import io
import json
import threading
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import (
    WORDS,
    assert_says,
    glyphgate,
    jsonl,
    picture,
    report,
    rows,
    run,
    scores,
    serving,
    signs,
)

from glyphgate import EngineOptions, Evaluator, GlyphgateError, Instruction
from glyphgate.read.answers import drawn_text, without_reasoning
from glyphgate.read.checked_reader import CheckedReader
from glyphgate.read.self_check import SECOND_TEST_TEXT, TEST_TEXT, draw_test_image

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


def shows(asked, text):
    """Whether a request is about the test image with this text, whose first row is noise."""
    image = shown(asked)
    return np.array_equal(image[1:], draw_test_image(text, image.shape[1::-1])[1:])


@contextmanager
def seeing(answer, wrapped="{}", sound=lambda: True):
    """A server that reads the test images, while it is `sound`. `answer` gets the others."""

    def read(asked):
        for known in (TEST_TEXT, SECOND_TEST_TEXT):
            if shows(asked, known) and sound():
                server.checks.append(asked)
                return said(wrapped.format(known))
        server.outputs.append(asked)
        return answer(asked)

    with serving(read) as server:
        server.checks, server.outputs = [], []
        yield server


def served(server):
    return {"ocr": f"openai:{server.url}/v1", "ocr_options": {"model": "m"}}


@pytest.fixture(scope="module")
def smol():
    pytest.importorskip("transformers")
    ocr = CheckedReader("transformers", EngineOptions(source=SMOL, extra=QUICK, threads=2))
    if ocr.fault:
        pytest.skip(f"no real weights: {ocr.fault}")
    return ocr


@pytest.mark.full
def test_a_real_model_reads_and_is_known_by_its_revision(smol):
    assert len(smol.signature["revision"]) == 40
    smol.reader.load()
    page = np.asarray(picture("HARBOUR GARDEN", (512, 256)))
    assert "harbour garden" in smol.reader.read([page])[0][0].text.lower()
    with pytest.raises(GlyphgateError, match=r"cut short.*1 token.*max_tokens"):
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
    with seeing(answer) as server:
        remote = scores(manifest, concurrency=1, **served(server), **common)
    assert [s.reading for s in local.values()] == [s.reading for s in remote.values()]
    assert all(score.reading for score in local.values())


@pytest.mark.full
def test_a_real_model_spells_plain_signs(smol):
    """So small a model misreads most real pictures, so its accuracy is tested on renders."""
    found = scores(signs(), ocr=f"transformers:{SMOL}", ocr_options=QUICK)
    assert [score.spelling for score in found.values()] == [100] * 3


@pytest.mark.parametrize("workers", ["-n0", pytest.param("-n2", marks=pytest.mark.full)])
def test_requests_are_in_flight_together_once_each_and_never_hold_the_target(workers):
    together, words = threading.Barrier(4, timeout=20), {picture(w).tobytes(): w for w in WORDS}

    def answer(asked):
        together.wait()
        return said(words[shown(asked).tobytes()])

    signs(WORDS)
    jsonl("m.jsonl", ({"id": word, "text": word, "prompt": "a secret"} for word in WORDS))
    with seeing(answer) as server:
        options = f"--ocr=openai:{server.url}/v1", "--ocr-options=model=m", "--ocr-options=top_k=1"
        run("m.jsonl", *options, workers, "--min=spelling=100").exits(0, "read by openai")
    assert len(server.outputs) == 8
    for asked in server.outputs:
        del asked.body["messages"][0]["content"][0]
        assert (asked.path, asked.body["temperature"], asked.body["top_k"]) == (
            "/v1/chat/completions",
            0,
            1,
        )
        assert not any(word in json.dumps(asked.body) for word in (*WORDS, "secret"))
    assert report()["signature"]["text"]["model"] == "m"


@pytest.mark.parametrize(
    ("answer", "phrases"),
    [
        (said(None, refusal="not this"), ["refused", "not this"]),
        (said("", "content_filter"), ["refused"]),
        (said("I'm sorry, but I can't help with that."), ["refused"]),
        (said("gard", "length"), ["cut short", "max_tokens"]),
        (said(None), ["no reading"]),
        ((400, {}, {"error": {"message": "too large"}}), ["400", "too large"]),
    ],
)
def test_an_answer_without_a_reading_is_an_error(answer, phrases):
    with seeing(lambda _: answer) as server:
        assert_says(scores(signs(["garden"]), **served(server))["garden"].error, *phrases)


def test_a_protocol_sets_the_instruction_and_the_token_limit():
    with seeing(lambda _: said("garden", "length")) as server:
        for protocol in ("longtext", "oneig"):
            assert (
                scores(signs(["garden"]), protocol=protocol, **served(server))["garden"].spelling
                == 100
            )
    assert [asked.body["max_tokens"] for asked in server.outputs] == [1024, 128]
    assert server.outputs[0].body["messages"][0]["content"][1]["text"].startswith("Recognize the")


def test_the_phrase_for_no_text_is_no_extra_text_but_the_authors_score_it():
    with seeing(lambda _: said("No text recognized")) as server:
        score = Evaluator(protocol="oneig", **served(server)).score([picture("")], ["a"]).scores[0]
    assert (score.extra_text, score.oneig_ed) == (0, 18)


def test_a_server_that_reads_nothing_in_any_picture_is_broken():
    with serving(lambda _: said("")) as server, pytest.raises(GlyphgateError, match="is broken"):
        scores(signs(), **served(server))


def test_samples_with_positions_are_refused_before_any_work():
    jsonl("m.jsonl", [{"id": "a", "text": [{"text": "OPEN", "box": [0, 0, 90, 40]}]}])
    with seeing(lambda _: said("OPEN")) as server:
        words = f"--ocr=openai:{server.url}", "--ocr-options=model=m", "--generator=synthetic"
        run("m.jsonl", "--protocol=text-animator", *words).exits(2).says(
            "whole images", "--positions ignore"
        )
    assert not server.asked
    assert not list(Path().glob("a.*"))


def test_calibrate_shows_a_reader_that_repairs_typos():
    signs(["gorden"])
    jsonl("asked.jsonl", [{"id": "gorden", "text": "garden"}])
    with seeing(lambda _: said("garden")) as server:
        words = f"--ocr=openai:{server.url}", "--ocr-options=model=m", "--requested=asked.jsonl"
        glyphgate("calibrate", "signs.jsonl", *words).exits(0, " 0% of 1", "repaired 1")


@pytest.mark.parametrize(
    "form",
    [
        "{}",
        "<think>It must say garden.</think>\n\n{}",
        "It must say garden.\n</think>\n{}",
        "[THINK]garden[/THINK]{}",
        "<think>garden</think><answer>{}</answer>",
        "<|channel|>analysis<|message|>garden<|end|><|start|>assistant<|channel|>final<|message|>{}",
        "```\n{}\n```",
        "```text\n{}\n```",
        "The text reads: {}",
        'The text in the image reads: "{}".',
        'The image contains the text "{}".',
        "The text shown in the image is:\n\n**{}**",
        "**Transcription:** {}",
        "**{}**",
        'The sign says "{}" in black letters on a garden wall.',
        "```{}\n```",
        "{}\n\n(Note: likely meant garden)",
        "{} [probably a typo for garden]",
        "```\n{}\n```\nNote: this is a misspelling of garden.",
        "<|ref|>title<|/ref|><|det|>[[12, 30, 200, 60]]<|/det|>\n{}",
        "Sure! Here\u2019s the text from the image:\n```\n{}\n```\nLet me know if you need more.",
        "图片中的文字是\uff1a{}",
        "I see a garden. <|begin_of_box|>{}<|end_of_box|>",
        "<|object_ref_start|>{}<|object_ref_end|><|box_start|>(12,30),(200,60)<|box_end|>",
        "<|ref|>{}<|/ref|><|det|>[[12, 30, 200, 60]]<|/det|>",
        "<ref>{}</ref><box>(12,30),(200,60)</box>",
        "</s>{}<loc_12><loc_30><|im_end|>",
    ],
)
def test_only_the_drawn_text_of_an_answer_is_scored(form):
    with seeing(lambda _: said(form.format("gorden")), form) as server:
        (score,) = Evaluator(**served(server)).score([picture("gorden")], ["garden"]).scores
    assert (score.reading, score.spelling) == ("gorden", 0)


@pytest.mark.parametrize(
    "text",
    [
        "I can't help falling in love",
        "Sorry, we're closed",
        "The text is the message",
        "No texting while driving",
        "No pictures allowed",
        "Here is the news: rain",
        "I don't see why not",
        '"Quoted words"',
        "Think big <3",
        "Text: 555 0199",
        "The magic word is: PLEASE",
        "Here is the secret word: OPEN",
        "Please share a photo",
        "No photos provided",
        "As an AI, I love you",
        "I can't do this without coffee",
        "I can't picture life without you",
        "抱歉\uff0c我不能没有你",
        "Open (weekdays)\nNote: cash only",
    ],
)
def test_drawn_words_that_sound_like_a_model_stay(text):
    assert drawn_text(without_reasoning(text).reply) == text


@pytest.mark.parametrize(
    "answer",
    [
        "I don't see an image. Could you share it?",
        "I'm sorry, but I cannot see any picture in your message.",
        "It seems that no image was attached.",
        "As a text-based AI, I have no eyes.",
        "Please upload the image.",
        "I'm afraid I can't see an image.",
        "I'm unable to identify or transcribe text from this image.",
        "Sorry. I won't be able to transcribe this.",
        "**I'm sorry, but I can't assist with that.**",
        "The text in the image is illegible.",
        "抱歉\uff0c我无法查看图片。",
    ],
)
def test_a_refusal_is_not_taken_for_drawn_text(answer):
    with pytest.raises(GlyphgateError, match="refused"):
        drawn_text(answer)


@pytest.mark.parametrize(
    "answer",
    [
        "There is no text in this image. It shows a red barn.",
        "There is no visible text in the image provided.",
        "I'm sorry, I cannot recognize any text in this image.",
        "I don't see any text.",
        "[No text detected]",
        "图片中没有文字。",
    ],
)
def test_a_sentence_that_finds_no_text_is_an_empty_reading(answer):
    assert drawn_text(answer) == ""


@pytest.mark.parametrize("protocol", ["textatlas", "longtext"])
@pytest.mark.parametrize(
    "answer",
    [
        said("", "length", reasoning_content="It says garden"),
        said(None, "length", reasoning="It says garden"),
        said("", reasoning_content="It says garden"),
        said("<think>It says garden", "length"),
        said("It says garden", "length"),
        said([{"type": "thinking", "thinking": "garden"}], "length"),
    ],
)
def test_reasoning_that_ends_in_no_answer_is_an_error(answer, protocol):
    with seeing(lambda _: answer, "Digits.</think>{}") as server:
        error = scores(signs(["garden"]), protocol=protocol, **served(server))["garden"].error
    assert "max_tokens" in error or "no answer" in error
    assert server.checks[0].body["max_tokens"] == server.outputs[0].body["max_tokens"] >= 1024


@pytest.mark.parametrize(
    "answer", ["I don't see an image.", "garden", TEST_TEXT, f"A white sign with {TEST_TEXT} on it"]
)
def test_a_server_that_cannot_see_or_repeats_itself_gives_no_verdict(answer):
    with serving(lambda _: said(answer)) as server:
        options = f"--ocr=openai:{server.url}", "--ocr-options=model=m", "--max=extra_text=99"
        run(signs(), *options).exits(2, "is broken")
    assert not any(row["reading"] for row in rows().values())


@pytest.mark.parametrize("workers", ["-n0", pytest.param("-n2", marks=pytest.mark.full)])
@pytest.mark.parametrize("good", [2, 11])
def test_nothing_counts_or_is_cached_from_a_server_that_has_gone_bad(good, workers):
    names = [f"{word} {number}" for word in WORDS[:6] for number in (1, 2)]
    words = {picture(name).tobytes(): name for name in names}

    def answer(asked):
        return said(words[shown(asked).tobytes()] if sound() else "")

    def sound():
        return len(server.outputs) <= good

    with seeing(answer, sound=sound) as server:
        options = f"--ocr=openai:{server.url}", "--ocr-options=model=m", workers
        run(signs(names), *options, "--max=extra_text=5").exits(2, "is broken")
        good = 1000
        run("signs.jsonl", *options, "--min=spelling=100").exits(0, "PASSED")
        asked = len(server.asked)
        run("signs.jsonl", *options, "--min=spelling=100").exits(0, "PASSED")
    assert len(server.asked) == asked


def test_an_evaluator_checks_its_server_in_every_call_and_goes_on_once_it_is_back():
    up = True
    with seeing(lambda _: said("garden"), sound=lambda: up) as server:
        evaluator, given = Evaluator(**served(server)), ([picture("garden")] * 4, ["garden"] * 4)
        assert evaluator.score(*given).spelling == 100
        assert len({shown(check).tobytes() for check in server.checks}) == len(server.checks) == 2
        up = False
        with pytest.raises(GlyphgateError, match="is broken"):
            evaluator.score(*given)
        up = True
        assert evaluator.score(*given).spelling == 100


@pytest.mark.parametrize(
    "answer",
    [
        'The text reads "gorden", which must be "garden".',
        "gorden. This is a misspelling of garden.",
        'The sign says: "gorden" on a garden wall.',
    ],
)
def test_an_answer_that_mixes_text_and_comment_is_no_reading(answer):
    with pytest.raises(GlyphgateError, match=r"own.*gorden.*instruction="):
        drawn_text(answer)


def test_an_empty_answer_is_asked_for_again():
    answers = iter(["", "garden", "", ""])
    with seeing(lambda _: said(next(answers))) as server:
        evaluator = Evaluator(concurrency=1, **served(server))
        found = evaluator.score([picture("garden"), picture("")], ["garden"] * 2)
    assert [score.reading for score in found.scores] == ["garden", ""]


def test_a_server_that_sees_only_small_images_is_broken():
    def answer(asked):
        return said(TEST_TEXT if shown(asked).shape[0] < 200 else "")

    with serving(answer) as server, pytest.raises(GlyphgateError, match="is broken"):
        Evaluator(**served(server)).score([picture("garden", (512, 512))], ["garden"])


def test_the_check_gives_the_users_instruction():
    with seeing(lambda _: said("garden")) as server:
        options = {"model": "m", "instruction": "Free OCR.", "max_completion_tokens": 900}
        scores(signs(["garden"]), ocr=f"openai:{server.url}", ocr_options=options)
    for body in (asked.body for asked in server.asked):
        assert body["messages"][0]["content"][1]["text"] == "Free OCR."
        assert (body["max_completion_tokens"], "max_tokens" in body) == (900, False)


@pytest.mark.parametrize("reasoning", [3000, 20_000])
def test_a_model_that_takes_no_max_tokens_or_temperature_is_asked_without_them(reasoning):
    refusals = {
        "max_tokens": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
        "temperature": "Unsupported value: 'temperature' does not support 0 with this model.",
    }

    def answer(asked):
        for name in refusals.keys() & asked.body.keys():
            return 400, {}, {"error": {"message": refusals[name], "param": name}}
        if shows(asked, TEST_TEXT):
            return said(TEST_TEXT)
        is_cut = asked.body["max_completion_tokens"] < reasoning
        status, headers, content = said("gar", "length") if is_cut else said("garden")
        usage = {"completion_tokens_details": {"reasoning_tokens": reasoning}}
        return status, headers, content | {"usage": usage}

    with serving(answer) as server:
        score = scores(signs(["garden"]), protocol="oneig", **served(server))["garden"]
    assert sum("temperature" in asked.body for asked in server.asked) <= 2
    assert score.spelling == 100 if reasoning == 3000 else "max_tokens=N" in score.error


def test_gemma_gets_its_first_token_once():
    from tiny_pipelines import CHAT, LANGUAGE, transformers, word_tokenizer

    marks = {"boi_token": "<boi>", "eoi_token": "<eoi>", "image_token": "<img>"}
    tokenizer = word_tokenizer(*marks.values(), **marks)
    resizer = transformers.Gemma3ImageProcessor(size={"height": 16, "width": 16})
    chat = CHAT.replace("picture", "'<boi>'")
    transformers.Gemma3Processor(resizer, tokenizer, chat, 4).save_pretrained("gemma")
    vision = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.Gemma3Config(
        text_config=LANGUAGE,
        vision_config=vision | {"image_size": 16, "patch_size": 8},
        mm_tokens_per_image=4,
        image_token_index=tokenizer.image_token_id,
    )
    transformers.Gemma3ForConditionalGeneration(config).save_pretrained("gemma")
    reader = CheckedReader("transformers", EngineOptions(source="gemma")).reader
    reader.load()
    given = []
    reader._model.register_forward_pre_hook(
        lambda _, __, inputs: given.append(inputs["input_ids"]), with_kwargs=True
    )
    reader.answer(np.asarray(picture("a")), Instruction(tokens=1))
    assert given[0][0].tolist().count(tokenizer.bos_token_id) == 1
