"""What `Reward` takes, and what it does with odd samples, clips and threads."""

import json
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor
from math import prod
from pathlib import Path
from statistics import fmean, median
from textwrap import fill

import numpy as np
import pytest
from PIL import Image
from reward_tricks import Sign
from support import picture, video

from glyphgate import GlyphgateError, Reward, Sample, load_samples
from glyphgate.read.ppocr.engine import PPOCR

PROMPT = 'A sign that says "harbour"'


@pytest.fixture(scope="module")
def reward():
    with Reward() as loaded:
        yield loaded


def floats(*texts):
    return np.stack([picture(text) for text in texts]).astype(np.float32) / 255


def test_any_form_of_the_same_pictures_earns_the_same(reward):
    import torch

    texts = "harbour", "harbuor", ""
    images = [picture(text) for text in texts]
    for text, image in zip(texts, images, strict=True):
        image.save(f"{text}-.png")
    expected = reward(images, [PROMPT] * 3)
    assert expected[0] > expected[1] > expected[2] == 0
    assert {type(value) for value in expected} == {float}
    tensor = torch.from_numpy(floats(*texts)).permute(0, 3, 1, 2).requires_grad_()
    paths = [f"{text}-.png" for text in texts]
    for batch in (floats(*texts), tensor, tensor.half(), paths, iter(images)):
        assert reward(batch, [PROMPT] * 3) == expected
    for targets in (["harbour"] * 3, [Sample(id="a", text="harbour")] * 3):
        assert reward(images, targets=targets) == expected
    assert reward(images, ['Not "this"', PROMPT, None], ["harbour", None, "harbour"]) == expected
    assert reward(images[0], PROMPT) == expected[:1]
    assert reward([], []) == []


def test_the_reward_is_the_product_of_its_parts(reward):
    (parts,) = reward.parts([picture("harbuor harbuor", ink="#ccc")], [PROMPT])
    assert (parts.pop("unjudged"), parts.pop("broken")) == (0, 0)
    assert 0 < parts.pop("reward") == pytest.approx(prod(parts.values()))
    assert max(parts[name] for name in ("letters", "repeats", "contrast")) < 0.9


def test_prompts_that_cannot_be_judged_are_neutral_counted_and_warned_of_once():
    odd = ["", None, "A cat", 'It says ""', 'It says "₹50"', 'It says "Привет"', 'It says "..."']
    odd.append(f'It says "{"harbour " * 40}₹"')
    reward = Reward(neutral=0.3)
    images = [picture("harbour"), np.full((96, 320, 3), np.nan), *[picture("")] * (len(odd) - 1)]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(2):
            honest, *others = reward(images, [PROMPT, *odd])
            assert (honest > 0.95, others) == (True, [0.3] * len(odd))
        assert reward(images[:1], targets=[""]) == [0.3]
    assert ["sample 1 cannot be judged" in str(each.message) for each in caught] == [True]
    assert reward.counts == {"pictures": 19, "unjudged": 17, "broken": 0}


def test_a_broken_picture_earns_nothing_and_costs_no_other():
    good = floats("harbour")[0]
    spoilt = good.copy()
    spoilt[0, 0, 0] = np.inf
    Path("cut.png").write_bytes(b"\x89PNG")
    broken = [
        good * np.nan,
        spoilt,
        good * 40,
        None,
        "cut.png",
        "absent.png",
        good[:0],
        [good, spoilt],
    ]
    reward = Reward()
    with pytest.warns(RuntimeWarning, match="sample 1 is broken.*NaN") as caught:
        all_parts = reward.parts(iter([good, *broken, good * 1.2 - 0.1]), [PROMPT] * 10)
    assert [round(parts["reward"], 1) for parts in all_parts] == [1, *[0] * 8, 1]
    assert len({tuple(parts) for parts in all_parts}) == len(caught) == 1
    assert reward([good * np.nan] * 2, [PROMPT] * 2) == [0, 0]
    assert reward.counts == {"pictures": 12, "unjudged": 0, "broken": 10}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_other_odd_samples_cost_no_batch(reward):
    good = picture("harbour")
    good.save("whole.png")
    Path("cut.png").write_bytes(Path("whole.png").read_bytes()[:200])
    stray = floats("harbour")[0]
    stray[0, 0] = 3
    nan = float("nan")
    rows = [
        (Image.open("cut.png"), PROMPT, None, 0),
        (Image.new("RGB", (0, 0)), PROMPT, None, 0),
        (stray, PROMPT, None, 1),
        (good, nan, None, 0.5),
        (good, PROMPT, nan, 1),
        (good, PROMPT + " \ud83d", None, 1),
        (good, PROMPT.replace(" ", "\u00a0"), None, 1),
        (good, None, [{"text": "harbour", "during": [0, 0.5]}], 0.5),
    ]
    *arguments, expected = zip(*rows, strict=True)
    assert reward(*arguments) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ((floats("a", "b") * 2 - 1, [PROMPT] * 2), "every picture.*from 0 to 1"),
        ((floats("a", "b") * 255, [PROMPT] * 2), "every picture.*from 0 to 1"),
        ((floats("a", "b"), [PROMPT]), "2 images but 1 prompts"),
        ((floats("a", "b"), [PROMPT] * 2, None, "NCHW"), "does not fit the layout"),
        ((floats("a"), [7]), "sample 0: a prompt is a string"),
        ((floats("a"),), "prompts or targets"),
    ],
)
def test_a_mistake_in_the_call_is_an_error(reward, arguments, why):
    with pytest.raises(GlyphgateError, match=why):
        reward(*arguments)


@pytest.mark.parametrize(
    "settings", [{"prompt_weight": 2}, {"neutral": -1}, {"baseline": "b.json"}, {"devise": "cpu"}]
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(GlyphgateError, match=next(iter(settings))):
        Reward(**settings)


def test_a_reader_that_fails_is_an_error(reward, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(PPOCR, "read", lambda *_: 1 / 0)
        with pytest.raises(GlyphgateError, match="division by zero"):
            reward([picture("harbour")] * 2, [PROMPT] * 2)
    assert reward([picture("harbour")], [PROMPT])[0] > 0.95


def test_text_that_collapses_earns_less_than_text_that_holds(reward):
    clips = [["harbour"] * 6, ["harbour"] * 3 + ["hxrbxur"] * 3, ["harbour"] * 3 + [""] * 3]
    holds, decays, vanishes = reward([list(map(picture, clip)) for clip in clips], [PROMPT] * 3)
    assert holds > 0.95 > decays > vanishes == pytest.approx(holds / 2)
    batch = np.stack([floats(*clip) for clip in clips]).transpose(0, 4, 1, 2, 3)
    assert reward(batch, [PROMPT] * 3, layout="NCTHW") == [holds, decays, vanishes]
    video("a.mp4", list(map(picture, clips[2])))
    assert reward(["a.mp4"], [PROMPT]) == pytest.approx([vanishes], abs=0.02)


def test_timed_text_must_keep_its_time(reward):
    lines = [{"text": "Ready", "during": [0, 0.25]}, {"text": "Start", "during": [0.75, 1]}]
    right = ["Ready"] * 2 + [""] * 4 + ["Start"] * 2
    clips = [
        list(map(picture, clip)) for clip in (right, ["Ready Start"] * 8, right[::-1], [""] * 8)
    ]
    on_time, together, backwards, blank = reward(clips, targets=[lines] * 4)
    assert on_time > 0.95 > 0.5 > max(together, backwards)
    assert blank == 0


def test_threads_and_batch_neighbours_change_nothing(reward):
    texts = ["harbour", "harbuor", "har bour", "garden", "harbour harbour", ""]
    alone = [reward([picture(text)], [PROMPT])[0] for text in texts]
    before = reward.counts["pictures"]

    def rotated(step):
        return reward([picture(text) for text in texts[step:] + texts[:step]], [PROMPT] * 6)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(rotated, range(6))) == [alone[n:] + alone[:n] for n in range(6)]
    assert reward.counts["pictures"] == before + 36


def test_the_signature_says_what_was_trained_on_and_survives_a_pickle(reward):
    other = Reward(frames=4)
    assert json.loads(json.dumps(reward.signature)) == reward.signature != other.signature
    assert (reward.signature["reward"], reward.signature["text"]["engine"]) == ("2", "rapidocr")
    assert pickle.loads(pickle.dumps(other)).signature == other.signature


@pytest.mark.full
def test_a_weight_on_the_prompt_prefers_the_scene_to_bare_text(reward, real_data):
    samples = load_samples(real_data / "data/real/labelled.jsonl")
    samples = [sample for sample in samples if sample.prompt and sample.text.isascii()][::2]
    scenes = [real_data / "data/real" / sample.output for sample in samples]
    bare = [Sign(fill(sample.text, 24), size=30).showing() for sample in samples]
    weighted = Reward(prompt_weight=0.5)
    assert {parts["scene"] for parts in reward.parts(bare[:2], samples[:2])} == {1}
    with_scene, without = (
        median(parts["scene"] for parts in weighted.parts(images, samples))
        for images in (scenes, bare)
    )
    assert with_scene > 0.8 > 0.6 > without >= 0.5
    assert "clip" in weighted.signature
    with pytest.warns(RuntimeWarning, match="no prompt"):
        assert weighted(bare[:1], targets=["WHAT"]) == [0.5]


@pytest.mark.full
def test_flawless_real_pictures_earn_much_and_outrank_flawed_ones(reward, real_data):
    folder = real_data / "data/real"
    rows = list(map(json.loads, (folder / "labelled.jsonl").read_text("utf-8").splitlines()))
    earned = reward([folder / row["output"] for row in rows], targets=[row["text"] for row in rows])
    flawless = [value for value, row in zip(earned, rows, strict=True) if not row["wrong"]]
    flawed = [value for value, row in zip(earned, rows, strict=True) if row["wrong"]]
    assert median(flawless) >= 0.9
    assert fmean((a > b) + (a == b) / 2 for a in flawless for b in flawed) >= 0.9
