"""Clicking through real runs in Chromium, with no console error and no outside request."""

import json
import shutil
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import pytest
from playwright.sync_api import expect, sync_playwright

import evalharness
from evalharness.store import save_run
from tests.viewer.support import gated_run, language_run, learner_run, simulated_study

pytestmark = pytest.mark.slow
QUIET = "gpu quic background-networking component-update sync".split()  # noqa: SIM905
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The command itself, on runs that are made before Playwright starts its event loop."""
    folder = tmp_path_factory.mktemp("site")
    logs = folder / "logs"
    gated_run(folder, logs)
    learner_run(folder, logs, learners=["tree"])
    evalharness.run("digits", learners=["naive-bayes"], jobs=1, log_dir=logs)
    language_run(logs)
    simulated_study(logs)
    words = ["-m", "evalharness", "view", "--port", "0", "--json", "--log-dir", logs]
    with subprocess.Popen([sys.executable, *words], stdout=subprocess.PIPE, text=True) as server:
        try:
            site = json.loads("".join(iter(server.stdout.readline, "}\n")) + "}")
            # Once another page is served, the list is no longer redrawn under a test's click.
            build_opener(ProxyHandler({})).open(site["url"] + "data").close()
            yield site
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def browser(site):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in QUIET)]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture(params=[("light", 1200), ("dark", 400)], ids=["wide-light", "narrow-dark"])
def page(browser, site, request):
    scheme, width = request.param
    page = browser.new_page(color_scheme=scheme, viewport={"width": width, "height": 800})
    page.set_default_timeout(60_000)
    faults, asked = [], []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: asked.append(request.url))
    page.goto(site["url"])
    yield page
    page.close()
    assert faults == []
    assert [url for url in asked if not url.startswith((site["url"], "data:"))] == []


def follow(page, control):
    """Click, then see that the next page fits its window and that its charts were drawn."""
    control = (
        page.get_by_role("link", name=control, exact=True) if isinstance(control, str) else control
    )
    with page.expect_navigation():
        control.first.click()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


def test_a_learner_run(page):
    follow(page, page.locator("tr:has(.tag.good) a"))
    expect(page.locator("main h2").first).to_contain_text("PASS")
    follow(page, "Models")
    expect(page.locator("figcaption").first).to_contain_text("ROC")
    count = int(page.locator(".matrix td.miss a").first.inner_text())
    follow(page, page.locator(".matrix td.miss a"))
    expect(page.locator("#items-table tbody tr")).to_have_count(count)
    with page.expect_download() as download:
        page.get_by_label("Download items as CSV").click()
    assert len(download.value.path().read_text().splitlines()) == count + 1
    follow(page, page.locator("#items-table a"))
    expect(page.locator("#features-table")).to_contain_text("dose")
    follow(page, "Provenance")
    expect(page.locator("#policy")).to_contain_text("better_by")
    follow(page, "leaderboard")
    expect(page.get_by_role("heading", name="History")).to_be_visible()
    page.get_by_label("Scored on").select_option(index=1)
    follow(page, page.get_by_role("button", name="Show"))
    expect(page.get_by_role("heading", name="macro_f1 on test")).to_be_visible()


def test_two_runs_are_compared_by_keyboard(page):
    page.get_by_label("Search").fill("patients")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    page.get_by_role("button", name="Filter").focus()
    for key in ("Tab", "Space", "Tab", "Tab", "Space", "Tab", "Tab", "Tab"):
        page.keyboard.press(key)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Comparing 2 runs")
    page.get_by_label("Margin").fill("0.5")
    follow(page, page.get_by_role("button", name="Show"))
    expect(page.locator(".answer")).to_contain_text("lies wholly above -0.5")
    expect(page.locator("#flips-table tbody tr").first).to_be_visible()


def test_images_are_shown(page):
    follow(page, "digits")
    follow(page, "Items")
    expect(page.locator("img.pixels")).to_have_count(50)
    follow(page, "Next")
    assert page.locator("img.pixels").first.evaluate("image => image.naturalWidth") == 8


def test_a_language_model_run(page):
    follow(page, "arithmetic")
    expect(page.locator(".answer").first).to_contain_text("mockllm/new")
    expect(page.locator("main")).to_contain_text("inspect view --log-dir")
    follow(page, "Compare")
    page.get_by_label("Slice by").select_option("operation")
    follow(page, page.locator("#slices button"))
    expect(page.locator("#flips-table tbody tr").first).to_contain_text("times")
    follow(page, page.locator("#flips-table a"))
    expect(page.locator(".sides h3 .tag")).to_have_text(["wrong", "right"])
    follow(page, "Models")
    expect(page.locator("#usage-table")).to_contain_text("Tokens in")


def test_a_persuasion_study(page):
    follow(page, "persuasion")
    expect(page.locator(".answer")).to_contain_text("a proxy for people")
    expect(page.get_by_alt_text("Persuasion against accuracy")).to_be_visible()
    follow(page, "Conversations")
    page.get_by_label("Arm").select_option("mockllm/strong")
    follow(page, page.get_by_role("button", name="Show"))
    for tone, word in (("bad", "bogus"), ("good", "sound")):
        marks = page.locator(f"mark.{tone}").all_inner_texts()
        assert marks and all(word in mark for mark in marks)
    follow(page, "Compare")
    expect(page.locator("#differences-table")).to_contain_text("mockllm/strong")


def test_a_new_run_appears_and_updates_without_losing_a_tick(page, site):
    run = evalharness.load_run("latest", site["log_dir"])
    run.id, run.status = f"9999-{page.viewport_size['width']}", "running"
    run.path, run.files = run.path.with_name(run.id), {}
    run.path.mkdir()
    page.get_by_role("checkbox").first.check()
    for done in (3, 7):
        run.progress = done, 10
        save_run(run)
        expect(page.locator("tbody tr").first).to_contain_text(f"running, {done} of 10")
    expect(page.get_by_role("checkbox").first).to_be_checked()
    expect(page.get_by_role("checkbox").first).to_be_focused()
    page.goto("about:blank")
    shutil.rmtree(run.path)
