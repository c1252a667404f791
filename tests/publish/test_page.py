"""The report page, in headless Chromium."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from support import WORDS, glyphgate, jsonl, picture, readings, run, run_readings, signs

HOSTILE = '</script><img src=x onerror="window.hit=1"> | **b** [a](http://b) @c \x1b[31m'


def first_id(page):
    return page.locator("article h3").first.evaluate("h => h.firstChild.textContent")


def test_a_comparison_shows_old_beside_new_at_any_width(visit):
    manifest = signs(WORDS)
    run(manifest, out="old")
    picture("mankot").save("market.png")
    run(manifest, out="new")
    glyphgate("compare", "old", "new", "--out=out").exits(0)
    shutil.rmtree("old")  # the folder must stand alone, as a CI artifact does
    shutil.rmtree("new")
    page = visit()
    card = page.locator("article").first
    assert first_id(page) == "market"
    assert card.locator("mark.misspelt").all_inner_texts() == ["market", "mankot"]
    assert card.locator("polygon.misspelt").count() == card.locator("polygon").count() == 1
    card.scroll_into_view_if_needed()
    page.wait_for_function("[...document.images].slice(0, 2).every(image => image.naturalWidth)")
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_filmstrip_has_each_frames_reading(visit):
    np.save("a.npy", [picture(text) for text in ("GARDEN", "GARDEN", "GORDON")])
    run(jsonl("m.jsonl", [{"id": "a", "text": "GARDEN"}]), "--protocol=text-animator")
    page = visit()
    assert page.locator(".strip .text").all_inner_texts() == ["GARDEN", "GARDEN", "GORDON"]
    assert "collapses at frame 2" in page.inner_text("article")
    page.click("article h3 button")
    assert (page.inner_text("#instant"), page.inner_text("#large bdi.bad")) == ("frame 2", "GORDON")
    page.keyboard.press(",")
    assert (page.inner_text("#instant"), page.inner_text("#large bdi.good")) == (
        "frame 1",
        "GARDEN",
    )
    page.keyboard.press("p")
    page.wait_for_function("document.getElementById('instant').textContent === 'frame 0'")


def test_4000_samples_are_built_a_screenful_at_a_time_and_can_be_searched(visit):
    readings(4000, wrong=[1234, 77])
    run_readings("--min=word_acc=100").exits(1)
    page = visit()
    assert (page.inner_text("h1"), first_id(page)) == ("FAILED", "s77")
    assert page.locator("article").count() < 100
    page.select_option("#show", "wrong")
    assert page.inner_text("#count") == "2 of 4000"
    page.select_option("#subset", "even")
    assert (page.inner_text("#count"), first_id(page)) == ("1 of 4000", "s1234")
    page.select_option("#show", "all")
    page.fill("#search", "S399")
    assert page.inner_text("#count") == "5 of 4000"


def ids(page):
    return page.locator("article h3 button").all_inner_texts()


def test_a_picture_opens_at_full_size_by_keyboard_and_its_address_can_be_sent(visit):
    manifest = signs()
    picture("gorden", (1600, 900)).save("garden.png")
    run(manifest)
    page = visit()
    assert "reads gorden" in page.locator("article img").first.get_attribute("alt")
    page.focus("#plain")
    for key in ("Tab", "Enter", "z"):
        page.keyboard.press(key)
    page.wait_for_function("document.querySelector('#large img').naturalWidth === 1600")
    assert page.locator("#large .picture").bounding_box()["width"] == 1600
    assert page.locator("#large polygon.misspelt").text_content() == "gorden: misspelt"
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#viewed") == "harbour"
    page.keyboard.press("Escape")
    page.wait_for_function("document.activeElement.textContent === 'harbour'")
    page.select_option("#sort", "#id")
    page.check("#reverse")
    page.fill("#search", "ar")
    page.click("article h3 button")
    page = visit(view="#" + page.url.partition("#")[2])
    assert (ids(page), page.inner_text("#viewed")) == (["market", "harbour", "garden"], "market")
    assert page.input_value("#search") == "ar"
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.getElementById('viewer').scrollWidth") <= 360
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(22, 24, 28)"


def test_only_what_cost_points_is_marked(visit):
    pairs = {"order": ("Fresh bread today", "TODAY freshbread"), "han": ("😀欢迎光临", "欢迎广临")}
    pairs["case"] = "Fresh bread!", "FRESHBREAD"
    jsonl("read.jsonl", ({"id": k, "text": a, "reading": b} for k, (a, b) in pairs.items()))
    run_readings()
    page = visit()
    assert page.locator("article mark.misspelt").all_inner_texts() == ["光", "广"]
    assert page.locator("article mark:not(.misspelt)").all_inner_texts() == ["today", "TODAY"]
    page.select_option("#show", "wrong")
    assert ids(page) == ["han", "order"]


def test_gates_subsets_bars_and_rows_link_to_all_their_samples(visit):
    readings(200)
    run_readings("--baseline=b.json", "--snapshot-update")
    readings(200, wrong=range(80))
    run_readings("--baseline=b.json", "--min=odd.spelling=99").exits(1)
    page = visit()
    for link, shown in {
        "#gates a:text('baseline')": 80,
        "#gates a:text('odd.spelling')": 100,
        "th a:text('even')": 100,
        ".bars a[href] >> nth=1": 120,
        "#breakdown a:text('south')": 80,
        "#breakdown a:text('letters')": 80,
        "a:text(' absent')": 80,
    }.items():
        page = visit()
        page.click(link)
        page.wait_for_function(f"document.getElementById('count').textContent == '{shown} of 200'")
    assert "baseline: 100.00" in page.inner_text("article")
    page.click("#narrowed")
    assert page.inner_text("#count") == "200 of 200"


def test_many_runs_give_curves_and_one_sample_across_all(visit):
    manifest = signs(WORDS)
    for name, spoilt in {"step1": [], "step2": WORDS[:2], "step3": WORDS}.items():
        for word in spoilt:
            picture(word[::-1]).save(f"{word}.png")
        run(manifest, out=name)
    glyphgate("compare", "step1", "step2", "step3", "--out=out").exits(1)
    page = visit()
    curve = page.locator("#curves svg").first.get_attribute("aria-label")
    assert curve == "spelling: step1 100.00, step2 75.00, step3 0.00"
    assert page.locator("article").first.locator("img").count() == 3
    page.click("#gates a:text('step2')")
    page.wait_for_function("document.getElementById('count').textContent == '2 of 8'")


def test_corrections_download_as_a_manifest_for_calibrate(visit):
    run(signs())
    page = visit(view="#open=market")
    page.get_by_label("The reader is wrong here").check()
    page.fill("#large textarea", "zebra, market")  # its keys must not steer the viewer
    page.keyboard.press("Escape")
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as("elsewhere/drawn.jsonl")
    glyphgate("calibrate", "elsewhere/drawn.jsonl", "--ocr=rapidocr").exits(0, "market 50")


def test_corrections_outlive_the_tab_and_stay_with_their_picture(browser):
    run(signs())
    address = Path("out/report.html").absolute().as_uri()
    with browser.new_context(offline=True) as profile:

        def reopened():
            page = profile.new_page()
            page.goto(f"{address}#open=market")
            return page

        page = reopened()
        page.get_by_label("The reader is wrong here").check()
        page.fill("#large textarea", "zebra")
        page.close()
        run("signs.jsonl", "--no-such-flag").exits(2)
        page = reopened()
        assert page.inner_text("h1") == "NO VERDICT"
        assert page.input_value("#large textarea") == "zebra"
        assert page.text_content("#download") == "Download 1 correction"
        picture("mankot").save("market.png")
        run("signs.jsonl")
        assert not reopened().get_by_label("The reader is wrong here").is_checked()


def test_direction_overrides_are_shown_and_not_obeyed(visit):
    jsonl(
        "read.jsonl", [{"id": "a\u202eb", "subset": "c\u202ed", "text": "e", "reading": "f\u202e"}]
    )
    run_readings("--sample-min=spelling=50")
    page = visit()
    assert "\u202e" not in page.inner_text("body")
    page.select_option("#subset", index=1)
    assert ids(page) == ["a\\u202eb"]


def hostile_run():
    name = HOSTILE.partition(" \x1b")[0]
    row = {"id": name, "subset": name, "text": HOSTILE, "prompt": HOSTILE, "reading": "<b>x</b>"}
    jsonl("read.jsonl", [row])
    return run_readings("--sample-max=cer=0").exits(1)


def test_users_text_stays_text_on_the_page(visit):
    hostile_run()
    page = visit()
    assert "<img src=x" in page.inner_text("article")
    assert page.locator("img, article b").count() == 0
    assert page.evaluate("window.hit") is None


def test_users_text_stays_text_in_the_other_files():
    assert "\x1b" not in hostile_run().text
    markdown = Path("out/summary.md").read_text()
    assert not any(markup in markdown for markup in ("><img", "**b**", "[a](", "@c", "http://"))
    assert "onerror" in ElementTree.parse("out/junit.xml").find(".//failure").text
