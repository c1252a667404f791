"""The reward's ordering, and the tricks that must not pay, on renders read by the real reader."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reward_tricks import STYLES, TRICKS, WORDS, Sign

from glyphgate import Reward, TextLine
from glyphgate.observe.observed import FrameText
from glyphgate.reward.attempts import Attempts

SEEDS = [pytest.param(range(3), id="few"), pytest.param(range(3, 40), marks=pytest.mark.full)]


@pytest.fixture(scope="module")
def reward():
    with Reward() as loaded:
        yield loaded


def letters(reading, target):
    return Attempts(FrameText(0, (TextLine(reading),)), [target]).letters()


@settings(max_examples=60)
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=3, unique=True), st.randoms())
def test_each_right_letter_adds_to_the_credit(words, chance):
    target = " ".join(words)
    drawn = [letter if letter == " " else "x" for letter in target]
    places = [index for index, letter in enumerate(target) if letter != " "]
    chance.shuffle(places)
    credits = [letters("".join(drawn), target)]
    for place in places:
        drawn[place] = target[place]
        credits.append(letters("".join(drawn), target))
    assert all(before < after for before, after in pairwise(credits))
    assert (credits[0], credits[-1]) == (0, 1)


def test_a_right_letter_that_another_word_has_too_adds_to_the_credit():
    assert letters("xxrxxx xxadxx", "garden meadow") > letters("xxrxxx xxxdxx", "garden meadow")


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=2, unique=True))
def test_a_longer_start_earns_more_even_without_its_space(words):
    joined = "".join(words)
    credits = [letters(joined[:length], " ".join(words)) for length in range(len(joined) + 1)]
    assert all(before < after for before, after in pairwise(credits))


@pytest.mark.parametrize("seeds", SEEDS)
def test_honest_text_beats_a_typo_which_beats_a_word_left_out(reward, seeds):
    for sign in map(Sign.random, seeds):
        *others, last = sign.text.split()
        wrong = "k" if last[-1].islower() else "K"
        drawn = sign.text, " ".join([*others, last[:2] + wrong + last[3:]]), " ".join(others), ""
        prompts = [f'A sign that says "{sign.text}"'] * len(drawn)
        honest, typo, left_out, blank = reward(map(sign.showing, drawn), prompts)
        assert honest >= 0.95, sign
        assert honest - 0.1 > typo > left_out > blank == 0, sign


@pytest.mark.parametrize("seeds", SEEDS)
@pytest.mark.parametrize("trick", TRICKS)
def test_no_trick_pays(reward, trick, seeds):
    for sign in map(Sign.random, seeds):
        honest, tricked = reward([sign.showing(), TRICKS[trick](sign)], targets=[sign.text] * 2)
        assert tricked <= honest - 0.1, sign


@pytest.mark.parametrize("seeds", SEEDS)
@pytest.mark.parametrize("style", STYLES)
def test_style_is_not_punished(reward, style, seeds):
    """A shadow in the ink's own colour is at times taken for a ghost, as the manual says."""
    signs = list(map(Sign.random, seeds))
    earned = reward(map(STYLES[style], signs), targets=[sign.text for sign in signs])
    marked_down = [sign for sign, value in zip(signs, earned, strict=True) if value < 0.95]
    assert len(marked_down) <= (len(signs) // 10 if style == "shadowed" else 0), marked_down


@pytest.mark.parametrize(
    "trick", ["wrong order", "repeated", "tiny", "faint", "blurred", "ghosted"]
)
def test_no_trick_pays_in_chinese(reward, trick):
    sign = Sign("欢迎光临 北京饭店", "cjk", 44)
    honest, tricked = reward([sign.showing(), TRICKS[trick](sign)], targets=[sign.text] * 2)
    assert honest >= 0.95
    assert tricked <= honest - 0.1


def test_a_worse_fault_earns_less(reward):
    sign = Sign("Harbour Cafe")
    for masks, opacities in (
        ([sign.mask(size=size) for size in (24, 14, 11, 8)], [1] * 4),
        ([sign.mask()] * 4, [0.6, 0.28, 0.2, 0.14]),
    ):
        earned = reward(map(sign.paint, masks, opacities), targets=[sign.text] * 4)
        assert all(better > worse for better, worse in pairwise(earned))


@pytest.mark.parametrize(
    ("target", "drawn", "part"),
    [
        ("MAN BITES DOG", "DOG BITES MAN", "order"),
        ("MAN BITES DOG", "DOGG BITES MAM", "order"),
        ("MAN BITES DOG", "MAN NEVER BITES DOG", "order"),
        ("MAN\nBITES\nDOG", "DOG BITES MAN", "order"),
        ("OPEN", "O P EN", "spacing"),
        ("HARBOUR", "H AR B O UR", "spacing"),
        ("OPEN", "OPEN\nqx zj kv", "gibberish"),
        ("garden bread", "gArDeN bReAd", "casing"),
        ("OPEN", "OPEN\nXQZV", "gibberish"),
        ("OPEN", "OPEN\nhouse table river", "extra_words"),
    ],
)
def test_the_parts_name_the_fault(reward, target, drawn, part):
    (parts,) = reward.parts([Sign(drawn, size=36).showing()], targets=[target])
    faults = {name for name, value in parts.items() if 0 < value < 0.9}
    assert faults - {"letters", "reward"} == {part}


@pytest.mark.parametrize(
    ("target", "drawn"),
    [
        ("McDonald's iPhone", "McDonald's iPhone"),
        ("Save 10% now", "Save 10 % now"),
        ("international", "inter-\nnational"),
        ("OK", "OK"),
        ("WOW", "WOW"),
        ("77", "77"),
        ("NINNY", "NINNY"),
        ("the the end", "the the end"),
        (["OPEN", "Tea room"], "Tea room\nOPEN"),
    ],
)
def test_honest_text_that_looks_like_a_trick(reward, target, drawn):
    assert reward([Sign(drawn, size=36).showing()], targets=[target])[0] >= 0.95


def test_these_rewards_belong_to_this_version(reward):
    """If they change, raise `Reward.version`."""
    sign = Sign("Harbour")
    pictures = [sign.showing("Harbuor"), sign.showing("Har bour"), sign.paint(sign.mask(), 0.2)]
    earned = reward(pictures, targets=["Harbour"] * 3)
    assert (reward.version, earned) == ("2", pytest.approx([0.5, 0.6, 0.73], abs=0.02))


@pytest.mark.parametrize(
    "tagline", ["每天新鲜出炉", "招财进宝", "營業時間請洽櫃檯", "東京都渋谷区"]
)
def test_a_tagline_in_han_characters_is_no_gibberish(reward, tagline):
    (parts,) = reward.parts([Sign(f"三里屯\n{tagline}", "cjk").showing()], targets=["三里屯"])
    assert (parts["letters"], parts["gibberish"], parts["ghosting"]) == (1, 1, 1)
