import json
import random
import string

import pytest
import wordfreq
from hypothesis import given
from hypothesis import strategies as st

from glyphgate.metrics import extra_text, gibberish, word_lists
from glyphgate.metrics.alignment import Alignment
from glyphgate.metrics.junk import find_gibberish

texts = st.text("abxqzé1 .'-中я\n", max_size=30)


@pytest.mark.parametrize(
    "unasked",
    [
        "Fresh every morning since 1921",
        "Your neighbourhood's favourite barista",
        "Est. 1952 Ltd, 250 ml, $4.99, 24/7",
        "www.freshbread.com",
        "OPENLATE tothe",
        "RTX4090 A1 5kg",
        "made with GPT",
        "www.joesdinr.com info@acmecorp.com @zyntriq MMXXIV",
        "Stück",
        "שָׁלוֹם",
        "BE A UTIFUL",
        "Pain frais tous les jours",
        "Täglich frische Brötchen",
        "Świeże pieczywo codziennie",
        "Свежий хлеб каждый день",
        "新鲜面包每天供应",
    ],
)
def test_language_and_numbers_are_no_gibberish(unasked):
    assert gibberish(f"Harbour\n{unasked}", "Harbour") == 0


@pytest.mark.parametrize(
    "junk",
    [
        "xqz",
        "Dasietae",
        "MASRKN",
        "bakary",
        "Delicous",
        "Resturant",
        "Brithday",
        "4LCARPERIS",
        "Жщфывп",
    ],
)
def test_a_non_word_is(junk):
    assert gibberish(f"Harbour\nfresh bread {junk}", "Harbour") == 25


def test_a_misspelt_asked_word_is_not_but_a_garbled_copy_is():
    assert gibberish("Harbuor", "Harbour") == gibberish("Hrb ovr", "Harbour") == 0
    assert gibberish("Harbour Harbuor", "Harbour") == 50


def test_a_word_of_the_prompt_or_of_the_target_is_not():
    assert gibberish("OPEN Zyntriq", "OPEN", prompt="A Zyntriq's shop, by zyntriq") == 0
    assert gibberish("OPEN Zyntriq", "OPEN", prompt="Zyntriq's shop") == 0
    assert gibberish("Zyntriq Zyntriq", "Zyntriq") == 0
    assert gibberish("OPEN Zyntriq", "OPEN") == 50


def test_a_rare_word_is_known_in_the_language_of_the_sample():
    assert gibberish("OPEN\nSauerteig", "OPEN", lang="DE-at") == 0
    assert gibberish("Kahve İndirim", "Kahve", lang="tr") == 0
    assert gibberish("Heute geöffnet\nSauerteig", "Heute geöffnet") == 0


def test_without_a_list_it_says_so_and_goes_by_the_readers_doubt():
    aligned = Alignment("欢迎\n然月美夫", ["欢迎"])
    assert find_gibberish(aligned, confidence=lambda _: 0.99) == (set(), {"Han"})
    assert find_gibberish(aligned, confidence=lambda _: 0.6) == ({2, 3, 4, 5}, {"Han"})
    swahili = Alignment("Karibu\nmkate mzuri", ["Karibu"])
    assert find_gibberish(swahili, lang="sw") == (set(), {"lang sw"})


def test_pinyin_is_language_beside_chinese():
    assert gibberish("酸菜鱼\nSUANCAIYU JIACHANGXIAOCHAO", "酸菜鱼") == 0
    assert gibberish("酸菜鱼\nSUNCRAYT", "酸菜鱼") == 25
    assert gibberish("酸菜鱼\n" + "ana" * 19 + "qq", "酸菜鱼") == 25


def test_short_capitals_count_only_in_company():
    assert (gibberish("OPEN XQZV", "OPEN"), gibberish("OPEN now XQZV WRBT", "OPEN")) == (0, 50)


def test_one_doubtful_letter_is_put_down_to_the_reader():
    aligned = Alignment("OPEN DIFPICULT", ["OPEN"])

    def doubting(place):
        return lambda span: 0.6 if span[0] <= place < span[1] else 1.0

    assert find_gibberish(aligned, confidence=doubting(8)).units == set()
    assert find_gibberish(aligned, confidence=doubting(12)).units == {1}


def test_a_few_doubtful_letters_are_an_ornament():
    aligned = Alignment("OPEN xqz xqzvbk", ["OPEN"])
    assert find_gibberish(aligned, confidence=lambda _: 0.6).units == {2}


@given(texts, texts)
def test_it_is_a_part_of_extra_text(reading, target):
    assert 0 <= gibberish(reading, target) <= extra_text(reading, target) + 1e-9
    assert gibberish(target, target) == gibberish("", target) == 0


def test_random_letters_are_caught():
    chance = random.Random(0)
    junk = ["".join(chance.choices(string.ascii_lowercase, k=5 + n % 5)) for n in range(300)]
    assert sum(gibberish(word, "") == 100 for word in junk) >= 294


def test_real_prose_is_hardly_ever_taken_for_it(real_data):
    rows = json.loads((real_data / "data/textatlas/styledtextsynth.json").read_text("utf-8"))
    assert sum(gibberish(row["raw_text"], "") for row in rows[:200]) / 200 < 0.5


@pytest.mark.parametrize("script", word_lists.LANGUAGES)
def test_every_list_opens(script):
    for language in word_lists.LANGUAGES[script].split():
        assert word_lists.is_common("00", language)  # it stands for any two digits
        assert not word_lists.is_common("xqzxqz", language)


def test_the_frequencies_are_the_packages_own():
    words = ["the", "harbour", "croissants", "xqzxqz"]
    expected = [wordfreq.zipf_frequency(word, "en") for word in words]
    assert word_lists.all_words("en").zipf(words).tolist() == pytest.approx(expected)
