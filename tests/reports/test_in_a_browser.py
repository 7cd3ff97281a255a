import shutil

import pytest

import evalharness
from tests.reports.samples import HOSTILE

QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
PRINTED_WIDTH, PRINTED_HEIGHT = 672, 1001
"""A4 within the report's margins, in CSS pixels."""


@pytest.mark.slow
def test_the_report_is_read_with_scripts_off_and_asks_for_nothing(gated, tmp_path):
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    address = evalharness.report(gated, tmp_path / "report.html").as_uri()
    requests, complaints = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(java_script_enabled=False, viewport={"width": 400, "height": 800})
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(address)
        assert page.get_by_role("heading", name="PASS: tree against dummy").is_visible()
        assert page.locator("svg").first.is_visible()
        assert page.locator(".summary svg").first.bounding_box()["width"] <= 400
        assert HOSTILE[0] in page.locator(".summary").inner_text()
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        page.emulate_media(media="print")
        page.set_viewport_size({"width": PRINTED_WIDTH, "height": PRINTED_HEIGHT})
        assert page.locator(".summary").bounding_box()["height"] < PRINTED_HEIGHT
        assert page.evaluate("document.documentElement.scrollWidth") <= PRINTED_WIDTH
    assert (requests, complaints) == ([address], [])
