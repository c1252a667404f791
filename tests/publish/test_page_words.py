"""Finding a faulty word on the report page, and getting around in it."""

import json
from pathlib import Path

import numpy as np
import pytest
from drawing import page as sheet
from drawing import sprite
from support import WORDS, glyphgate, jsonl, picture, readings, rows, run, run_readings, signs

PHONE = {"width": 360, "height": 640}


def poster(*lines):
    placed = ((sprite(line, 30), (480, 120 + 200 * n)) for n, line in enumerate(lines))
    sheet(*placed, size=(960, 720)).save("poster.png")
    return jsonl("m.jsonl", [{"id": "poster", "text": ["Fresh bread daily", "Was $80 now $40"]}])


def ids(page):
    return page.locator("article h3 button").all_inner_texts()


def follow(page, link):
    page.click(link)
    page.wait_for_function("document.activeElement.id === 'samples' || viewer.open")


def is_in_sight(locator):
    """Whether a user sees the middle of an element, and nothing that covers it."""
    return locator.evaluate(
        """one => {
            const box = one.getBoundingClientRect();
            const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
            return one.contains(document.elementFromPoint(x, y));
        }"""
    )


def focus(page):
    assert is_in_sight(page.locator(":focus"))
    return page.locator(":focus").inner_text()


def test_each_faulty_word_is_outlined_by_its_status(visit):
    run(poster("Fresh bred daily", "Was $40 now $80", "today Xqzvk"))
    page = visit()
    words = [w for w in rows()["poster"]["words"] if w["status"] != "right" or "misplaced" in w]
    outlines = page.locator("article polygon").evaluate_all(
        "all => all.map(p => [p.getAttribute('class'), [...p.points].map(({x, y}) => [x, y]),"
        " getComputedStyle(p).stroke])"
    )
    statuses, corners, colours = zip(*outlines, strict=True)
    assert statuses == ("misspelt", "misplaced", "misplaced", "extra", "gibberish")
    assert list(corners) == [word["polygon"] for word in words]
    assert len(set(colours)) == 4


@pytest.mark.parametrize("screen", [{"width": 1280, "height": 720}, PHONE], ids=["desk", "phone"])
def test_a_click_on_a_word_zooms_to_it_with_old_beside_new(visit, screen):
    run(poster("Fresh bread daily", "Was $80 now $40"), out="old")
    run(poster("Was $80 now $40", "Fresh bred"), out="new")
    glyphgate("compare", "old", "new", "--out=out")
    page = visit()
    page.set_viewport_size(screen)
    page.click("article mark:text-is('bred')")
    for _ in range(2):  # as clicked, and as a link that was sent
        old, new = page.locator("#large polygon.chosen").all()
        assert (old.text_content(), new.text_content()) == ("bread: right", "bred: misspelt")
        assert old.bounding_box()["x"] + old.bounding_box()["width"] < new.bounding_box()["x"]
        for word, pane in zip((old, new), page.locator(".pane").all(), strict=True):
            assert is_in_sight(word)
            assert word.bounding_box()["width"] > pane.bounding_box()["width"] / 3
        page = visit(view="#" + page.url.partition("#")[2])
    page.click("#large mark.absent")  # only the old run can show where it belongs
    assert page.locator("#large polygon.chosen").all_text_contents() == ["daily: right"]
    assert is_in_sight(page.locator("#large polygon.chosen"))
    page.click("#large section >> nth=1 >> span:text-is('now') >> nth=0")
    assert page.locator("#large polygon.chosen").all_text_contents() == ["now: right"] * 2


def test_the_keyboard_steps_through_the_faulty_words(visit):
    run(poster("Fresh bred daily", "Was $80 now $40", "Xqzvk"))
    page = visit(view="#open=poster")
    page.set_viewport_size(PHONE)
    for word, outline in (("bread", "bred"), ("Xqzvk", "Xqzvk"), ("bread", "bred")):
        page.keyboard.press("w")
        assert focus(page) == word
        assert page.text_content("#large polygon.chosen").startswith(outline)
        assert is_in_sight(page.locator("#large polygon.chosen"))


def test_in_three_runs_each_runs_links_lead_to_its_own_samples(visit):
    for name, wrong in {"a": [], "b": [0, 2], "c": range(3, 20)}.items():
        readings(20, wrong)
        run_readings(out=name)
    glyphgate("compare", "a", "b", "c", "--out=out").exits(1)
    for link in ("a:text-is('spelling')", "a:text-is('s2')"):
        page = visit()
        page.click("summary:text('b against a')")
        follow(page, f"details:has-text('b against a') .changes {link}")
        assert (page.input_value("#run"), ids(page)[:2]) == ("1", ["s0", "s2"])


def test_a_confusions_link_lists_just_the_samples_that_have_it(visit):
    pairs = {"yes": ("cart", "cort"), "also": ("lamp", "lomp"), "no": ("boat", "boet")}
    jsonl("read.jsonl", ({"id": k, "text": a, "reading": b} for k, (a, b) in pairs.items()))
    run_readings()
    page = visit()
    follow(page, "#breakdown a:text-is('a as o')")
    assert ids(page) == ["yes", "also"]


@pytest.mark.parametrize("update", [["--snapshot-update"], []], ids=["written", "held"])
def test_no_gates_link_opens_an_empty_gallery(visit, update):
    readings()
    run_readings("--baseline=b.json", "--snapshot-update")
    gates = "--baseline=b.json", "--sample-min=spelling=50", "--allowance=0.1", "--min=*.spelling=9"
    run_readings(*gates, *update).exits(0)
    for number in range(visit().locator("#gates a").count()):
        page = visit()
        follow(page, f"#gates a >> nth={number}")
        assert ids(page)


def test_a_filter_is_never_hidden(visit):
    readings()
    run_readings()
    assert len(ids(visit(view="#show=lost&subset=none&sort=nothing"))) == 10
    page = visit(view="#show=wrong")
    follow(page, "#empty a")
    page.wait_for_function("document.querySelectorAll('article').length === 10")


def test_worst_first_is_the_same_order_on_every_page(visit):
    read = {"junk": "a b c d xqzvk", "order": "b a c d", "tagline": "a b c d today", "half": "a b"}
    for name, half in (("old", ""), ("new", "a b")):
        texts = read | {"half": half}
        jsonl("read.jsonl", ({"id": k, "text": "a b c d", "reading": v} for k, v in texts.items()))
        run_readings(out=name)
    glyphgate("compare", "old", "new", "--out=out")
    for folder in ("new", "out"):
        page = visit(folder)
        page.select_option("#sort", label="Worst first")
        assert ids(page) == ["half", "junk", "order", "tagline"]


def test_back_closes_the_picture_and_forward_opens_it(visit):
    run(signs())
    for view in ("", "#open=market"):
        page = visit(view=view)
        if not view:
            page.click("article h3 button")
            page.keyboard.press("ArrowRight")
        opened = page.inner_text("#viewed")
        page.go_back()
        page.wait_for_function("!viewer.open")
        assert len(ids(page)) == 3
        page.go_forward()
        page.wait_for_function("viewer.open")
        assert page.inner_text("#viewed") == opened


def test_zooming_makes_a_small_picture_larger(visit):
    run(signs())
    page = visit(view="#open=market")
    widths = []
    for _ in range(4):
        widths.append(page.locator("#large .picture").bounding_box()["width"])
        page.click("#zoom")
    assert widths[3] == widths[0] < widths[1] < widths[2]


@pytest.mark.parametrize("key", ["Escape", "Enter"])
def test_on_a_phone_the_focus_stays_in_sight(visit, key):
    readings(120)
    run_readings()
    page = visit(view="#sort=%23id")
    page.set_viewport_size(PHONE)
    page.focus("article h3 button >> nth=46")
    page.keyboard.press("Enter")
    for _ in range(4):  # beyond the cards that the gallery has built
        assert focus(page) == "Close"
        page.keyboard.press("ArrowRight")
    page.keyboard.press(key)
    assert focus(page) == "s50"


def clips():
    texts = {"decays": ("GARDEN", "GARDEN", "GORDON", "GORDEN"), "holds": ("GARDEN",) * 4}
    for name, frames in texts.items():
        np.save(f"{name}.npy", [picture(text) for text in frames])
    manifest = jsonl("m.jsonl", ({"id": name, "text": "GARDEN"} for name in texts))
    run(manifest, "--protocol=text-animator")


def frame_in_sight(page):
    """Which of the frames that lie side by side is in the middle of the pane."""
    image, pane = (page.locator(f"#large {part}").bounding_box() for part in ("img", ".pane"))
    return int((pane["x"] + 100 - image["x"]) / image["width"] * 4)


def test_a_clip_keeps_its_frame_in_a_link_and_under_zoom(visit):
    clips()
    page = visit()
    page.select_option("#show", label="Text collapses")
    assert ids(page) == ["decays"]
    page.click(".strip button >> nth=0")
    page.keyboard.press(".")
    page = visit(view="#" + page.url.partition("#")[2])
    for key in ("z", "z", "Tab", "Tab", "Tab", "End", "b", "z"):
        assert (page.inner_text("#instant"), frame_in_sight(page)) == ("frame 1", 1), key
        page.keyboard.press(key)


def downloaded(page):
    page.keyboard.press("Escape")
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as("drawn.jsonl")
    return list(map(json.loads, Path("drawn.jsonl").read_text().splitlines()))


def test_a_correction_is_filed_against_the_frame_that_is_shown(visit):
    clips()
    page = visit(view="#open=decays&frame=3")
    page.get_by_label("The reader is wrong here").check()
    assert page.input_value("#large textarea") == "GORDEN"
    page.fill("#large textarea", "GORDEN zebra")
    (row,) = downloaded(page)
    assert (row["frame"], row["text"]) == (3, "GORDEN zebra")
    glyphgate("calibrate", "drawn.jsonl", "--ocr=rapidocr").exits(0, "decays@3 50")
    jsonl("drawn.jsonl", [row | {"frame": 4}])
    glyphgate("calibrate", "drawn.jsonl", "--ocr=rapidocr").exits(2).says("`frame`", "0 to 3")


def test_a_tick_without_typing_exports_nothing_and_says_so(visit):
    run(signs(WORDS[:2]))
    page = visit(view="#open=harbour")
    page.get_by_label("The reader is wrong here").check()
    assert "not exported" in page.inner_text("#large .correction")
    assert page.is_hidden("#download")
    page.click("#next")
    page.get_by_label("The reader is wrong here").check()
    page.fill("#large textarea", "gardens")
    assert [row["id"] for row in downloaded(page)] == ["garden"]


def test_a_correction_stays_with_its_picture_when_the_file_is_replaced(visit):
    run(signs())
    page = visit(view="#open=market")
    page.get_by_label("The reader is wrong here").check()
    page.fill("#large textarea", "market zebra")
    downloaded(page)
    picture("orchard").save("market.png")
    glyphgate("calibrate", "drawn.jsonl", "--ocr=rapidocr").exits(0, "market 50", "has moved or")


def test_the_gates_link_lists_the_samples_that_lost_in_any_failed_metric(visit):
    def write(*read):
        rows = ({"id": n, "text": "Buy 2 get 1", "reading": text} for n, text in enumerate(read))
        jsonl("read.jsonl", rows)

    write(*["Buy 2 get 1"] * 3)
    run_readings("--baseline=b.json", "--snapshot-update")
    write("Buy 2 get 1", "Buy 1 get 2", "Bay 2 get 1")
    run_readings("--baseline=b.json").exits(1)
    page = visit()
    follow(page, "#gates a:text('baseline')")
    assert ids(page) == ["2", "1"]
    assert "verbatim 100.00 → 0.00" in page.inner_text("article >> nth=1")


def test_a_word_of_a_clip_keeps_its_zoom_through_a_frame_that_lacks_it(visit):
    np.save("a.npy", [picture(text) for text in ("GARDEN", "", "GARDEN")])
    run(jsonl("m.jsonl", [{"id": "a", "text": "GARDEN"}]), "--protocol=text-animator")
    page = visit(view="#open=a&frame=0&word=0")
    widths = set()
    for _ in range(3):
        widths.add(page.locator("#large .picture").evaluate("one => one.offsetWidth"))
        page.keyboard.press(".")
    assert len(widths) == 1


def test_opening_and_closing_does_not_pile_up_history(visit):
    run(signs())
    page = visit()
    steps = []
    for _ in range(3):
        page.click("article h3 button")
        page.keyboard.press("Escape")
        steps.append(page.evaluate("history.length"))
    assert len(set(steps)) == 1


def test_the_source_stands_beside_the_output_and_both_outline_what_was_lost(visit):
    poster("Fresh bread daily", "Was $80 now $40")
    Path("poster.png").rename("source.png")
    poster("Fresh bred daily", "Was $80 now")
    run(jsonl("m.jsonl", [{"id": "poster", "source": "source.png"}]), "--protocol=preserve")
    page = visit()
    for pictures in ("article .picture", "#large .picture"):
        source, output = page.locator(pictures).all()
        for picture_ in (source, output):
            marked = picture_.locator("polygon.misspelt, polygon.absent")
            assert sorted(marked.evaluate_all("all => all.map(one => one.className.baseVal)")) == [
                "absent",
                "misspelt",
            ]
        assert source.bounding_box()["y"] == output.bounding_box()["y"]
        if "article" in pictures:
            page.click("article h3 button")
