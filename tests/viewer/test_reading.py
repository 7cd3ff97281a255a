"""In Chromium: reading what models said, and views that stay as they were asked for."""

import io
import shutil
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy.stats import binomtest
from statsmodels.stats.multitest import multipletests

import evalharness
from evalharness.scoring import SCORERS
from evalharness.store import save_run
from evalharness.store.predictions import read_predictions
from evalharness.viewer.page import address
from tests.llm import talkers
from tests.llm.talkers import BROKEN, NEW, OLD, way_of
from tests.viewer.support import CHEAP, patients
from tests.viewer.test_browser import browser, follow, page  # noqa: F401

# ruff: noqa: F811 (fixtures)
pytestmark = pytest.mark.slow
LONG = "a diagnosis whose name goes on for a good deal longer than a phone is wide"
SCORER = """
from evalharness import scorer

@scorer(higher_is_better=False)
def miss(target, prediction):
    return abs(target - prediction)
"""
WARDS = {"east": (100, 0, 30), "north": (100, 3, 8), "west": (1000, 60, 0)}
"""Items, and how many of them the new model fixed and broke."""


def wards():
    rows = [
        {"ward": ward, "old": number >= fixed, "new": not fixed <= number < fixed + broken}
        for ward, (count, fixed, broken) in WARDS.items()
        for number in range(count)
    ]
    table = pd.DataFrame(rows).reset_index(names="id")
    return {name: table[["id", "ward"]].assign(correct=table[name]) for name in ("old", "new")}


def make_runs(folder):
    logs, models = folder / "logs", {"old": talkers.old, "new": talkers.new}
    runs = {
        name: evalharness.run(talkers.judged(36), model=[model()], all_items=True, log_dir=logs)
        for name, model in models.items()
    }

    def both(task, **options):
        return evalharness.run(task, model=[one() for one in models.values()], **options)

    runs["epochs"] = both(talkers.judged(6, epochs=2), all_items=True, log_dir=logs)
    runs["bare"] = both(talkers.judged(6), all_items=True, log_dir=logs)
    shutil.rmtree(runs["bare"].path / "inspect")
    runs["sealed"] = both(talkers.judged(12), log_dir=folder / "apart")
    shutil.copytree(runs["sealed"].path, logs / runs["sealed"].id)

    table = patients(900).assign(street=[f"street {n % 250}" for n in range(900)], note="x")
    table["target"] = table["target"].replace("ill", LONG)
    sizes = table[["serial", "dose", "age"]].assign(size=table["dose"] * 3 + np.sin(table.index))
    (folder / "miss.py").write_text(SCORER)
    own_metric = {"target": "size", "scorers": [folder / "miss.py"], "metric": "miss"}
    for name, rows, options in (
        ("tested", table, {"drop": ["street", "note"], "id": "serial", "test": True}),
        ("moved", patients(), {"id": "serial"}),
        ("unopened", patients(200), {"id": "serial"}),
        ("sizes", sizes.drop(columns="serial"), {"learners": ["linear"], **own_metric}),
    ):
        rows.to_csv(folder / f"{name}.csv", index=False)
        own = {"log_dir": logs, "ledger": folder / f"{name}.sqlite"}
        runs[name] = evalharness.run(folder / f"{name}.csv", **CHEAP | own | options)
    (folder / "moved.csv").unlink()
    del SCORERS["miss"]  # as in a viewer that was started on its own
    runs["wards"] = evalharness.score(wards(), log_dir=logs)
    return runs


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return make_runs(tmp_path_factory.mktemp("reading"))


@pytest.fixture(scope="module")
def site(runs):
    with evalharness.view(runs["old"].path.parent, port=0) as viewer:
        yield {"url": viewer.url}


@pytest.fixture
def visit(page, site):
    def go(path, **query):
        page.goto(site["url"] + address(path, **query).removeprefix("/"))
        settle(page)

    return go


def settle(page):
    expect(page.locator("main:not([data-live])")).to_be_visible()
    page.wait_for_load_state()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def submit(page, **fields):
    for name, value in fields.items():
        field = page.locator(f"[name={name}]:visible")
        (field.fill if name in ("q", "margin") else field.select_option)(value)
    follow(page, field.locator("xpath=ancestor::form//button"))
    settle(page)


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)
    settle(page)


def view(page):
    return {key: values[0] for key, values in parse_qs(urlsplit(page.url).query).items()}


def table_of(page, name):
    header = page.locator(f"#{name}-table th").all_text_contents()
    cells = [" ".join(one.split()) for one in page.locator(f"#{name}-table td").all_text_contents()]
    return pd.DataFrame(np.reshape(cells, (-1, len(header))), columns=header)


def download(page, name):
    with page.expect_download() as saved:
        page.get_by_label(f"Download {name} as CSV").click()
    content = io.BytesIO(saved.value.path().read_bytes())
    return pd.read_csv(content, dtype=str, keep_default_na=False)


def test_each_regression_is_read_in_turn_from_a_comparison(page, visit, runs):
    visit("/compare", run=[runs["old"].id, runs["new"].id])
    submit(page, change="broken")
    comparison, listed = page.url, table_of(page, "flips")
    assert listed["Question"][0] == "Double 1, please."
    assert listed[f"Reply of {OLD}"][0] == "It is 2."
    assert listed[f"Reply of {NEW}"][2] == talkers.REFUSAL
    assert len(listed[f"Reply of {NEW}"][1]) < 200

    follow(page, page.locator("#flips-table a"))
    old, new = (page.locator(".sides article").nth(side) for side in (0, 1))
    expect(page.locator("#question")).to_have_text("Double 1, please.")
    expect(old.locator("h3")).to_contain_text(f"{OLD} (run 1) right")
    expect(old.locator(".reply p")).to_have_text("It is 2.")
    expect(new).to_contain_text("Inspect's sample q1")
    expect(new.locator(".reasoning p")).to_have_text("Perhaps add one.")
    expect(new.locator(".grade")).to_contain_text("Grade: incorrect")
    expect(new.locator(".grade")).to_contain_text(
        "judged by mockllm/judge. That is not the double."
    )
    assert new.locator(".reply p").text_content() == talkers.MARKUP
    assert page.locator("main img").count() == 0
    is_beside = old.bounding_box()["y"] == new.bounding_box()["y"]
    assert is_beside == (page.viewport_size["width"] > 800)

    press(page, "n")
    assert new.locator(".reply p").text_content() == talkers.RAMBLE
    press(page, "n")
    expect(new.locator("h3 .tag")).to_have_text(["wrong", "refused"])
    press(page, "n")
    steps = ['multiply({"number": 4, "by": 3})', "product 12"]
    expect(new.locator(".turn.tool p")).to_have_text(steps)
    press(page, "n")
    expect(page.locator("#question")).to_have_text("Double 7, please.")
    press(page, "p")
    expect(page.locator(".steps")).to_contain_text("4 of 24 changed items")
    press(page, "b")
    assert urlsplit(page.url)[:4] == urlsplit(comparison)[:4]

    follow(page, "Next")
    follow(page, page.locator("#flips-table a"))
    press(page, "b")
    assert view(page)["page"] == "2"


def test_lists_are_searched_to_the_end_of_each_reply(page, visit, runs):
    long = [f"Double {n}, please." for n in range(36) if way_of(n) == "long"]
    visit(f"/runs/{runs['new'].id}/items")
    submit(page, show="wrong")
    assert len(table_of(page, "items")) == 6 * len(BROKEN)
    submit(page, q="more. in the END")
    assert table_of(page, "items")["Question"].tolist() == long
    follow(page, page.locator("#items-table a"))
    press(page, "n")
    expect(page.locator("#question")).to_have_text(long[1])

    visit("/compare", run=[runs["old"].id, runs["new"].id])
    submit(page, q="no idea")
    assert table_of(page, "flips")["Change"].tolist() == ["fixed"] * 6
    submit(page, q="(.*")
    expect(page.locator("#flips")).to_contain_text("0 items with")


def test_each_epoch_is_shown(page, visit, runs):
    visit("/compare", run=runs["epochs"].id)
    follow(page, page.locator("#flips-table a"))
    epochs = page.locator(".sides article").first.locator(".epoch")
    expect(epochs).to_contain_text(["epoch 1", "epoch 2"])
    expect(epochs.locator(".reply p")).to_have_text(["It is 2."] * 2)


def test_a_run_without_its_logs_says_so(page, visit, runs):
    visit("/compare", run=runs["bare"].id)
    expect(page.locator("#flips")).to_contain_text("without its Inspect logs")
    follow(page, page.locator("#flips-table a"))
    expect(page.locator("main")).to_contain_text("without its Inspect logs")
    expect(page.locator("#answers-table .tag")).to_have_text(["right", "wrong"])


def test_no_search_finds_a_sealed_question(page, visit, runs):
    run = runs["sealed"]
    asked = sorted(set(read_predictions(run).frame["row"]))
    visit(f"/runs/{run.id}/items", q="please")
    assert download(page, "items")["Question"].tolist() == [f"Double {n}, please." for n in asked]
    assert len(asked) <= 12 - run.splits["test"] < 12
    expect(page.locator("[name=split] option")).to_have_text(["validation"])


def test_no_control_of_a_comparison_changes_another(page, visit, runs):
    run = runs["tested"]
    other = next(one.name for one in run.models if "test" not in one.metrics)
    visit("/compare", run=run.id, split="validation")
    expected = view(page)
    assert expected.keys() == {"run", "model", "baseline", "metric", "split"}
    changes = {"model": other, "by": "ward", "change": "fixed", "q": "serial-00", "margin": "0.1"}
    for key, value in (changes | {"metric": "accuracy", "baseline": run.selected}).items():
        submit(page, **{key: value})
        expected[key] = value
        assert view(page) == expected
        expect(page.locator("h2.sentence")).to_contain_text(other)

    submit(page, split="test")
    assert view(page) == expected | {"split": "test"}
    expect(page.locator("#model-mistake")).to_contain_text(f"{other} has no test results")
    expect(page.locator("h2.sentence, #flips")).to_have_count(0)
    submit(page, split="validation")
    assert view(page) == expected


def test_a_bookmark_outlasts_the_opening_of_the_test_set(page, visit, runs):
    original = runs["unopened"]
    run = original.model_copy(update={"id": f"bookmarked-{page.viewport_size['width']}"})
    run.path = shutil.copytree(original.path, original.path.with_name(run.id))
    save_run(run)
    seen = {}
    for path, name in (("/compare", "flips"), (f"/runs/{run.id}/items", "items")):
        visit(path, run=run.id if name == "flips" else None)
        seen[page.url] = name, table_of(page, name)
    evalharness.test(run, jobs=1)
    for bookmark, (name, before) in seen.items():
        page.goto(bookmark)
        assert table_of(page, name).equals(before)
    visit("/compare", run=run.id)
    assert view(page)["split"] == "test"


def test_a_margin_is_tested_in_each_slice_beside_its_adjusted_p(page, visit, runs):
    visit("/compare", run=runs["wards"].id, metric="accuracy", margin="0.05", by="ward")
    expect(page.locator("#margin-overall")).to_contain_text("pass Over all items")
    expect(page.locator("#margin-in-slices .tag")).to_have_text("fail")
    found = download(page, "slices")
    assert found["Margin"].tolist() == ["fail", "inconclusive", "pass"]
    exact = [binomtest(fixed, fixed + broken).pvalue for _, fixed, broken in WARDS.values()]
    expected = multipletests(exact, method="holm")[1]
    assert found["p (Holm)"].astype(float).tolist() == pytest.approx(expected)
    assert list(table_of(page, "slices"))[-3:] == ["p (Holm)", "Outcome", "Margin"]


def test_models_and_items_keep_the_model_and_the_split(page, visit, runs):
    run = runs["tested"]
    other = next(one.name for one in run.models if "test" not in one.metrics)
    visit(f"/runs/{run.id}/model")
    follow(page, other)
    assert view(page) == {"model": other, "split": "test"}
    expect(page.locator(".answer")).to_contain_text(f"{other} has no test results")
    expect(page.locator("#metrics-table")).to_have_count(0)
    follow(page, "See it on validation.")
    for tab in ("Items", "Models", "Items"):
        follow(page, tab)
        assert view(page) == {"model": other, "split": "validation"}
    submit(page, split="test")
    expect(page.get_by_label("Model")).to_have_value(other)
    expect(page.locator("#model-mistake")).to_contain_text("no test results")
    expect(page.locator("#items-table")).to_have_count(0)


def test_a_value_that_cannot_be_used_is_named_beside_its_field(page, visit, runs):
    visit("/compare", run=runs["tested"].id, metric="accuracy")
    page.get_by_label("Margin (accuracy: 0.02 is 2 points)").wait_for()
    submit(page, margin="2")
    expect(page.locator("[name=margin]:visible")).to_have_value("2")
    expect(page.locator("#margin-mistake")).to_contain_text("runs from 0 to 1")
    assert "Margin" not in table_of(page, "differences")

    for name, by, why in (("tested", "street", "250 different"), ("moved", "ward", "no longer")):
        for path in ("/compare", f"/runs/{runs[name].id}/model"):
            visit(path, run=runs[name].id, by=by)
            expect(page.locator("#by-mistake")).to_contain_text(why)
            submit(page, by="target")
            offered = page.locator("[name=by] option").all_text_contents()
            assert by not in offered and ("ward" in offered) == (name == "tested")
            assert len(table_of(page, "slices")) == 2


def test_a_metric_that_needs_code_is_not_offered(page, visit, runs):
    visit("/compare", run=runs["sizes"].id)
    expect(page.locator("#metric-mistake")).to_contain_text("miss needs the run's own code")
    submit(page, metric="rmse")
    expect(page.locator("h2.sentence")).to_contain_text("rmse differs")
    assert "miss" not in page.locator("[name=metric] option").all_text_contents()


def test_an_items_cells_are_in_the_files_order_with_their_roles(page, visit, runs):
    visit(f"/runs/{runs['tested'].id}/items")
    follow(page, page.locator("#items-table a"))
    settle(page)
    roles = table_of(page, "features").set_index("Column")["Role"]
    assert roles.index.tolist() == [*patients(), "street", "note"]
    assert (roles["dose"], roles["street"]) == ("feature", "dropped, not a feature")


def test_a_residual_has_the_sign_of_its_chart_and_rows_count_from_0(page, visit, runs):
    run = runs["sizes"]
    visit(f"/runs/{run.id}/model")
    expect(page.get_by_alt_text("Residuals: target minus prediction")).to_be_visible()
    follow(page, "Items")
    found = download(page, "items").astype(float)
    sizes = pd.read_csv(run.source.overrides["data"])["size"][found["Row (from 0)"]].to_numpy()
    expected = sizes - found["Prediction"]
    assert found["Residual (target minus prediction)"].tolist() == pytest.approx(expected.tolist())
    follow(page, page.locator("#items-table a"))
    expect(page.locator(".answer h2")).to_contain_text("rows count from 0")


def test_a_csv_has_the_columns_and_the_order_of_its_table(page, visit, runs):
    for name, path, query in (
        ("items", f"/runs/{runs['tested'].id}/items", {"show": "right"}),
        ("flips", "/compare", {"run": runs["tested"].id}),
        ("items", f"/runs/{runs['new'].id}/items", {}),
        ("flips", "/compare", {"run": [runs["old"].id, runs["new"].id]}),
    ):
        visit(path, **query)
        shown, saved = table_of(page, name), download(page, name)
        assert list(saved) == list(shown) and len(saved) >= len(shown)
        same = shown.filter(regex="^(Id|Row|Question|Target|Change)")
        assert saved[list(same)].head(len(shown)).to_numpy().tolist() == same.to_numpy().tolist()
    assert saved[f"Reply of {NEW}"][1] == "'" + talkers.RAMBLE


def test_a_long_label_leaves_the_confusion_matrix_in_sight(page, visit, runs):
    page.set_viewport_size({"width": 390, "height": 800})
    visit(f"/runs/{runs['tested'].id}/model")
    expect(page.locator(".matrix tbody th").first).to_have_text(LONG)
    boxes = [cell.bounding_box() for cell in page.locator(".matrix tbody td").all()]
    assert len(boxes) == 4 and all(box["x"] + box["width"] <= 390 for box in boxes)
