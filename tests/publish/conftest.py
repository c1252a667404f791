"""A headless Chromium, for the tests of the report page."""

import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium")
    if not program:
        pytest.skip("chromium is not installed")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("requestfailed", lambda request: faults.append(request.url))

    def open_page(folder="out", view=""):
        page.goto("about:blank")
        page.goto(Path(folder, "report.html").absolute().as_uri() + view)
        return page

    yield open_page
    page.close()
    assert not faults
