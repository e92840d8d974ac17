import shutil

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium")
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
OFFLINE = ["--disable-background-networking", "--disable-component-update"]
CLIPPED_LETTERING = """[...document.querySelectorAll('svg text')].filter(text => {
    const inner = text.getBoundingClientRect(), outer = text.ownerSVGElement.getBoundingClientRect();
    const over = side => outer[side] - inner[side];
    return Math.max(over('left'), over('top'), -over('right'), -over('bottom')) > 2;
}).map(text => text.textContent)"""

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on the PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET + OFFLINE)


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_is_silent_offline_and_fits(browser, odd, width):
    page, address = browser.new_page(viewport={"width": width, "height": 800}), (odd / "report.html").as_uri()
    complaints, requests = [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda complaint: complaints.append(complaint))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)

    assert complaints == []
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(CLIPPED_LETTERING) == []
    with page.expect_download() as download:
        page.get_by_text("Download curve.csv").click()
    assert download.value.path().read_text(encoding="utf-8-sig").startswith("time,total,")
