"""The report page, in headless Chromium."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from support import WORDS, glyphgate, jsonl, picture, readings, run, run_readings, signs

HOSTILE = '</script><img src=x onerror="window.hit=1"> | **b** [a](http://b) @c \x1b[31m'


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("requestfailed", lambda request: faults.append(request.url))

    def open_page(folder="out"):
        page.goto(Path(folder, "report.html").absolute().as_uri())
        return page

    yield open_page
    page.close()
    assert not faults


def first_id(page):
    return page.locator("article h3").first.evaluate("h => h.firstChild.textContent")


def test_a_comparison_shows_old_beside_new_at_any_width(visit):
    run(manifest := signs(WORDS), out="old")
    picture("mankot").save("market.png")
    run(manifest, out="new")
    glyphgate("compare", "old", "new", "--out=out").exits(0)
    shutil.rmtree("old")  # the folder must stand alone, as a CI artifact does
    shutil.rmtree("new")
    page = visit()
    card = page.locator("article").first
    assert first_id(page) == "market"
    assert card.locator("mark.failed").all_inner_texts() == ["n", "o"]
    assert card.locator("polygon").count() == 2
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
