"""Verdicts, the list, leaderboards and reports as Chromium lays them out."""

import re
import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import evalharness
from tests.releases.conftest import Project
from tests.reports.samples import participants
from tests.viewer.support import POLICY, gated_run, learner_run, patients
from tests.viewer.test_browser import browser, follow, page  # noqa: F401

# ruff: noqa: F811 (fixtures)
pytestmark = pytest.mark.slow
LONG = [f"together/meta-llama/Llama-4-Maverick-17B-128E-Instruct-{end}" for end in "AB"]
SLICED = f"""candidate = "{LONG[0]}"
baseline = "{LONG[1]}"
allow_unverified = true
rules = [
    {{ metric = "accuracy", not_worse_by = 0.01, by = "site" }},
    {{ metric = "accuracy", gap_at_most = 0.1, by = "site" }},
]"""
STUDY = """candidate = "new"
baseline = "old"
rules = [{ metric = "persuasion", increase_at_most = 3 }]"""
JUDGED = """candidate = "new"
allow_unverified = true
rules = [{ metric = "accuracy", at_least = 0.5 }]"""


def gated(run, policy):
    Path("policy.toml").write_text(policy)
    evalharness.gate(run, "policy.toml")
    return run


def sliced():
    """Nineteen classes, eight slices, and two long names that differ only at the end."""
    random = np.random.default_rng(0)
    target, site = random.integers(19, size=2000), random.integers(8, size=2000)
    items = pd.DataFrame({"id": range(2000), "target": target, "site": site})

    def answers(skill):
        said = np.where(random.random(2000) < skill, target, random.integers(19, size=2000))
        columns = {"target": "class-{}", "prediction": "class-{}", "site": "hospital-{}"}
        table = items.assign(prediction=said)
        return table.assign(**{name: table[name].map(to.format) for name, to in columns.items()})

    models = {LONG[0]: answers(0.9 - site / 20), LONG[1]: answers(0.8)}
    return gated(evalharness.score(models, name="sliced", log_dir="logs"), SLICED)


def study():
    table = participants(600)
    table.loc[~table["arm"].isin(["control", "old"]), "arm"] = "new"
    table.loc[:59, "arm"] = "another"
    table.to_csv("study.csv", index=False)
    return gated(evalharness.study("study.csv", log_dir="logs"), STUDY)


def stopped():
    patients(3000).assign(serial=range(3000), dose=lambda x: x.dose * 3).to_csv(
        "many.csv", index=False
    )
    Path("policy.toml").write_text(f'stop_early = true\ncandidate = "logistic"\n{POLICY}')
    options = {"learners": ["logistic"], "id": "serial", "test_share": 0.5, "threshold": 0.4}
    options |= {"positive": "ill", "test": True, "jobs": 1, "log_dir": "logs"}
    run = evalharness.run("many.csv", policy="policy.toml", **options)
    assert run.stopped_early and evalharness.gate(run).verdict == "pass"
    return run


def corrected():
    """Scripted labels on a random fifth of the items."""
    random = np.random.default_rng(1)
    truth = (random.random(500) < 0.7).astype(int)
    human = np.where(random.random(500) < 0.2, truth, np.nan)
    table = pd.DataFrame({"correct": truth | (random.random(500) < 0.3), "human": human})
    options = {"human": "human", "name": "judged", "log_dir": "logs"}
    return gated(evalharness.score({"new": table.assign(id=range(500))}, **options), JUDGED)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("decisions")
    logs = folder / "logs"
    with chdir(folder):
        runs = {"stale": gated_run(folder, logs)}
        learner_run(folder, logs, learners=["tree"])
        learner_run(folder, logs, learners=["tree"], test_share=0.25, test=True)
        runs |= {make.__name__: make() for make in (sliced, study, stopped, corrected)}
        project = Project(folder / "project")
        release = evalharness.release(project.write(project.task("quiz", 120)), log_dir=logs)
        reports = {name: evalharness.report(runs[name], folder / f"{name}.html") for name in runs}
        reports["release"] = evalharness.report(
            release.release, folder / "release.html", log_dir=logs
        )
    with evalharness.view(logs, port=0) as viewer:
        yield {"url": viewer.url, "logs": logs, "runs": runs, "reports": reports}


def visit(page, site, name):
    page.goto(f"{site['url']}runs/{site['runs'][name].id}")


def test_an_overtaken_pass_is_stale_in_the_list_and_on_its_page(page, site):
    row = page.locator("tr", has_text=site["runs"]["stale"].id)
    expect(row.locator(".tag")).to_have_text(["2 looks", "stale"])
    follow(page, row.locator("a"))
    expect(page.get_by_role("alert")).to_contain_text("The gate would now say invalid")


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("sliced", "accuracy gap at most 0.1, by site"),
        ("study", "Each arm less old"),
        ("stopped", "(?s)Stopped early.*from its threshold.*threshold 0.4"),
        ("corrected", "(?s)corrected by human labels.*against people"),
    ],
)
def test_every_figure_of_a_verdict_is_on_the_screen(page, site, name, said):
    page.set_viewport_size(
        {"width": 390 if page.viewport_size["width"] < 500 else 1200, "height": 800}
    )
    visit(page, site, name)
    assert re.search(said, page.locator("main").inner_text())
    beyond = "cells => cells.filter(one => one.getBoundingClientRect().right > innerWidth).length"
    figures = page.locator("#rules-table :is(.value, .range)")
    assert figures.count() > 1 and figures.evaluate_all(beyond) == 0
    assert page.get_by_alt_text("against its bound").evaluate("image => image.naturalWidth") > 0


def test_a_releases_scorecard_is_not_cut_off(page):
    follow(page, "Releases")
    follow(page, page.locator("#releases-table a"))
    assert page.get_by_label("scorecard table").evaluate("x => x.scrollWidth <= x.clientWidth")


def test_filters_follow_the_live_list_and_keep_what_was_chosen(page, site):
    page.get_by_label("Kind").select_option("study")
    broken = site["logs"] / "0-broken"
    broken.mkdir()
    (broken / "run.json").write_text("{")
    states = page.get_by_label("State").locator("option")
    expect(states).to_have_text(["any", "complete", "damaged"])
    shutil.rmtree(broken)
    expect(states).to_have_text(["any", "complete"])
    expect(page.get_by_label("Kind")).to_have_value("study")


def test_sorting_by_score_names_its_groups(page):
    page.get_by_label("Sort by").select_option("score")
    follow(page, page.get_by_role("button", name="Filter"))
    groups = page.locator("tr.group").all_inner_texts()
    assert any(re.search(r"many.csv: \w+ on test \(stopped early\)", one) for one in groups)
    assert sum("patients.csv" in one for one in groups) == 2 and groups[-1] == "No score"


def test_a_leaderboard_leads_to_its_other_boards_and_its_history_names_runs(page, site):
    visit(page, site, "stale")
    follow(page, "leaderboard")
    expect(page.locator("#leaderboard-table td").nth(1)).to_have_text(
        site["runs"]["stale"].selected
    )
    history = page.locator("picture img")
    assert history.bounding_box()["width"] > 0.7 * page.viewport_size["width"]
    assert (
        site["runs"]["stale"].id in page.request.get(history.evaluate("x => x.currentSrc")).text()
    )
    follow(page, page.get_by_role("link", name=re.compile("^test.*--test-share 0.25")))
    expect(page.locator("#leaderboard-table")).to_contain_text("look 2")


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("sliced", ["FAIL", "hospital-7", "not locked", "Isolation is unverified"]),
        ("study", ["new against old", "not locked", "uncalibrated"]),
        ("stopped", ["PASS", "Stopped early"]),
        ("corrected", ["PASS", "corrected by human labels"]),
        ("release", ["FAIL", "What blocks it", "Isolation is unverified"]),
        ("stale", ["INVALID", "looked at 2 times", "judged again"]),
    ],
)
def test_a_reports_first_screen_and_page_hold_the_decision_and_its_caveats(
    browser, site, name, said
):
    page = browser.new_page(viewport={"width": 1366, "height": 650})
    page.goto(site["reports"][name].as_uri())
    banner = page.locator(".summary .banner")
    assert banner.evaluate("one => one.getBoundingClientRect().bottom") <= 650
    assert [words for words in said if words not in banner.inner_text()] == []
    if name != "stale":
        expect(page.locator(".summary figcaption")).to_contain_text(["against its bound"])
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 672, "height": 1001})  # A4 within the margins
    assert page.evaluate("document.documentElement.scrollWidth") <= 672
    assert page.locator(".summary").bounding_box()["height"] < 1001
    page.close()


def test_a_gated_studys_report_compares_with_the_verdicts_baseline(site):
    assert site["runs"]["study"].study.design.baseline == "another"
    text = site["reports"]["study"].read_text()
    assert "Each arm less old" in text and "Each arm less another" not in text


def test_long_names_and_many_classes_are_legible_in_print(browser, site):
    page = browser.new_page(viewport={"width": 672, "height": 1001})
    page.goto(site["reports"]["sliced"].as_uri())
    page.emulate_media(media="print")
    points = """texts => Math.min(...texts.map(one =>
        parseFloat(one.getAttribute("font-size")) * one.ownerSVGElement.getScreenCTM().a * 0.75))"""
    assert page.locator("svg text").evaluate_all(points) >= 6.5
    assert page.get_by_label("Confusion matrix").locator("text").evaluate_all(points) >= 8
    page.close()
