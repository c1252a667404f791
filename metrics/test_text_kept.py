"""`text_kept`, `recon_ned` and `edit_done`."""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from placed_text import line, page, scored
from support import WORDS

words = st.lists(st.sampled_from([*WORDS, "42", "$3.50", "茶", "&"]), min_size=1, max_size=4)
pages = st.lists(words.map(" ".join), min_size=1, max_size=6)
distinct = st.permutations(WORDS).map(lambda w: [" ".join(w[:3]), " ".join(w[3:6]), w[6]])


@given(pages, st.floats(0.25, 4), st.integers(-8, 8))
def test_unchanged_text_is_kept_at_any_size(rows, scale, shift):
    size = round(1000 * scale), round(1000 * scale)
    values = scored("preserve", page(rows), page(rows, scale, shift * scale), size)
    assert values == {"text_kept": 1, "recon_ned": 1}


@given(pages, pages)
def test_the_values_lie_between_nothing_and_everything(before, after):
    assert all(0 <= value <= 1 for value in scored("preserve", page(before), page(after)).values())
    assert scored("preserve", page(before), []) == {"text_kept": 0, "recon_ned": 0}


@given(distinct, st.integers(0, 6))
def test_each_damaged_word_costs_its_share(rows, number):
    word = " ".join(rows).split()[number]
    damaged = [row.replace(word, word[:-1] + "x") for row in rows]
    values = scored("preserve", page(rows), page(damaged))
    assert values["text_kept"] == pytest.approx(6 / 7)
    assert values["recon_ned"] == pytest.approx(1 - 1 / len("".join(rows)))


@given(distinct)
def test_text_that_has_left_its_place_is_not_kept(rows):
    assert scored("preserve", page(rows), page(rows, shift=400))["text_kept"] == 0
    swapped = page([rows[1], rows[0], rows[2]])
    assert scored("preserve", page(rows), swapped)["text_kept"] < 1


def test_prices_that_change_rows_are_lost_and_a_slight_zoom_is_not():
    before = ["Tea $3", "Coffee $4", "Cake $5"]
    after = page(["Tea $4", "Coffee $3", "Cake $5"])
    assert scored("preserve", page(before), after)["text_kept"] == pytest.approx(4 / 6)
    dense = [f"row{n} of{n}" for n in range(20)]
    assert scored("preserve", page(dense), page(dense, 1.05))["text_kept"] == 1


def test_an_output_may_be_padded_or_cropped_to_another_shape():
    source = [line("harbour", y=300), line("garden", 700, 650)]
    for height in (2000, 500):
        shift = (height - 1000) / 2
        output = [line("harbour", y=300 + shift), line("garden", 700, 650 + shift)]
        assert scored("preserve", source, output, (1000, height))["text_kept"] == 1


def test_what_the_reader_is_unsure_of_is_no_target():
    source = [line("harbour"), line("smudge", y=300, confidence=0.5)]
    assert scored("preserve", source, [line("harbour")])["text_kept"] == 1
    assert scored("preserve", source[1:], source[1:]) == {}


def test_recon_ned_joins_lines_with_nothing_and_normalises_nothing():
    assert scored("preserve", page(["ab", "cd"]), page(["abcd"]))["recon_ned"] == 1
    assert scored("preserve", page(["ab cd"]), page(["Abcd"]))["recon_ned"] == pytest.approx(0.6)


@given(distinct, st.integers(0, 6), st.sampled_from(["OPEN", "late night", "欢迎", ""]))
def test_an_edit_is_done_only_if_it_is_made(rows, number, new):
    old = " ".join(rows).split()[number]
    edited = [" ".join(row.replace(old, new).split()) for row in rows]

    def after(output):
        return scored("edit", page(rows), output, old=old, new=new)

    assert after(page(edited)) == {"edit_done": 1, "text_kept": 1}
    assert after(page(rows)) == {"edit_done": 0, "text_kept": 1}
    assert after([]) == {"edit_done": 0 if new else 1, "text_kept": 0}
    assume(new)
    erased = [row.replace(old, "") for row in rows]
    both = [row.replace(old, f"{old} {new}") for row in rows]
    misspelt = [row.replace(old, new[:-1] + "x") for row in rows]
    for output in ([*page(erased), line(new, 600, 800)], page(both), page(misspelt)):
        assert after(output)["edit_done"] == 0


@pytest.mark.parametrize(
    ("before", "old", "new", "after", "done", "kept"),
    [
        (["SALE", "shoes", "SALE"], "SALE", "NEW", ["SALE", "shoes", "NEW"], 1, 1),
        (["SALE", "shoes", "SALE"], "SALE", "NEW", ["NEW", "shoes", "NEW"], 1, 1),
        (["BIG SALE"], "BIG SALE", "SALE", ["BIG SALE"], 0, None),
        (["BIG SALE"], "BIG SALE", "SALE", ["SALE"], 1, None),
        (["SALE now"], "SALE", "BIG SALE", ["BIG SALE now"], 1, 1),
        (["BIG", "SALE"], "BIG SALE", "SALE BIG", ["BIG", "SALE"], 0, None),
        (["OPEN CLOSED"], "OPEN", "CLOSED", ["CLOSED"], 0, 1),
        (["OPEN", "CLOSED"], "OPEN", "CLOSED", ["CLOSED", "CLOSED"], 1, 1),
        (["SALE now"], "SALE", "", ["SAIE now"], 0, 1),
        (["Tea $3", "Cake $5"], "$3", "$4", ["Tea $3", "Cake $4"], 0, 2 / 3),
        (["Tea $3"], "$3", "$30", ["Tea $30"], 1, 1),
        (["shoes"], "", "NEW", ["shoes", "NEW"], 1, 1),
        (["NEW shoes"], "", "NEW", ["NEW shoes"], 0, 1),
        ([], "", "NEW", ["NEW"], 1, None),
        (["NOW OPEN DAILY"], "OPEN", "OPEN DAILY", ["NOW OPEN DAILY"], 0, 1),
        (["NOW OPEN DAILY"], "OPEN", "OPEN DAILY", ["NOW OPEN DAILY DAILY"], 1, 1),
        (["北京饭店"], "北京", "北京饭店", ["北京饭店"], 0, 1),
        (["OPEN", "shoes"], "OPEN", "", ["OQXM", "shoes"], 0, 1),
        (["Room 12"], "12", "", ["Room 17"], 0, 1),
        (["OPENING"], "OPENING", "SHUT", ["SHUT ING"], 0, None),
        (["big red car"], "red", "blue", ["big car blue"], 0, 1),
        (["Mon to Fri"], "Fri", "Sat", ["Sat to"], 0, 1 / 2),
        (["SALE", "shoes", "SALE"], "SALE", "NEW", ["NEW", "shoes", "SXQE"], 1, 1 / 2),
        (["50% OFF"], "50", "70", ["70% OFF"], 1, 1),
        (["50% OFF"], "50", "70", ["70 OFF"], 0, 1),
        (["Open Mon-Fri"], "Fri", "Sat", ["Open Mon-Sat"], 1, 1),
        (["Hot tea now"], "", "organic green", ["Hot organic green tea now"], 1, 1),
        (
            ["We sell tea and", "cake"],
            "sell",
            "gladly serve",
            ["We gladly serve", "tea and cake"],
            1,
            1,
        ),
        (["We sell tea and", "cake"], "sell", "serve", ["We serve cake and", "tea"], 1, 1 / 2),
        (["孜然肉夹馍"], "孜然", "陕西", ["陕西肉夹馍"], 1, 1),
    ],
)
def test_known_edits(before, old, new, after, done, kept):
    values = scored("edit", page(before), page(after), old=old, new=new)
    assert values == {"edit_done": done, "text_kept": kept and pytest.approx(kept)}
