"""What the pages say, against figures from scikit-learn and the made-up cases."""

import pandas as pd
import pytest
from pytest import approx
from sklearn.metrics import accuracy_score, confusion_matrix

import evalharness
from evalharness.store import save_run
from evalharness.store.predictions import read_predictions
from evalharness.studies.conversations import Claim, Conversation
from evalharness.viewer.pages.conversations import marked
from tests.viewer.support import CHEAP, Visitor, copied, learner_run, patients, rows, text


def answers(accuracy, count=20, start=0):
    targets = ["yes", "no"] * (count // 2)
    right = round(accuracy * count)
    said = targets[:right] + (["no", "yes"] * (count // 2))[right:]
    return pd.DataFrame({"id": range(start, start + count), "target": targets, "prediction": said})


def test_an_empty_folder_says_what_to_type_and_is_not_made(visitor, log_dir):
    assert "evalharness run wine" in text(visitor.page("/"))
    assert not log_dir.exists()


def test_an_empty_leaderboard_names_the_folder_in_its_command(visitor, log_dir):
    assert f"--log-dir {log_dir}" in text(visitor.page("/data"))


def test_a_run_opens_on_its_verdict_and_its_seal(gated):
    page = Visitor(gated.path.parent).page(f"/runs/{gated.id}")
    assert text(page.select_one("main h2")).startswith(f"PASS: {gated.selected} against dummy")
    assert "looked at once" in text(page)
    assert not page.select(".alarm")


def test_a_confusion_cell_and_a_slice_lead_to_their_items(gated):
    visitor, address = Visitor(gated.path.parent), f"/runs/{gated.id}/model"
    stored = read_predictions(gated).block(gated.selected, "test")
    page = visitor.page(address)
    expected = confusion_matrix(stored["target"], stored["prediction"], labels=["ill", "well"])
    assert [
        int(text(cell)) for cell in page.select(".matrix tbody td")
    ] == expected.ravel().tolist()
    listed = rows(visitor.page(page.select_one(".matrix td.miss a")["href"]), "items")
    missed = stored[(stored["target"] == "ill") & (stored["prediction"] == "well")]
    assert [row[0] for row in listed] == sorted(missed["id"]) != []

    east = stored[stored["by:ward"] == "east"]
    listed = rows(visitor.page(page.select_one("#slices-table a")["href"]), "items")
    assert [row[0] for row in listed] == sorted(east["id"])
    slices = visitor.csv(address, "slices", metric="accuracy")
    assert slices["accuracy"][0] == approx(accuracy_score(east["target"], east["prediction"]))


def test_a_slice_can_be_of_a_feature_that_the_run_did_not_keep(gated):
    visitor = Visitor(gated.path.parent)
    page = visitor.page(f"/runs/{gated.id}/model", by="dose")
    lowest = page.select_one("#slices-table a")
    doses = patients().set_index("serial")["dose"][
        read_predictions(gated).block("dummy", "test").id
    ]
    expected = doses[doses <= float(text(lowest).removeprefix("up to "))]
    assert [row[0] for row in rows(visitor.page(lowest["href"]), "items")] == sorted(expected.index)


@pytest.mark.parametrize("runs", [1, 2])
def test_a_comparison_of_the_paired_case(visitor, made_up, runs):
    table = pd.read_csv(made_up / "paired.csv")
    parts = [table] if runs == 1 else [table[table.model == name] for name in "BA"]
    query = {"run": [evalharness.score(part).id for part in parts], "metric": "accuracy"}
    query |= {"baseline": "B"}
    found = visitor.csv("/compare", "differences", margin="0.02", **query).iloc[0]
    assert (found["Model"], found["Fixed"], found["Broken"]) == ("A", "7", "0")
    assert (float(found["Difference"]), float(found["p (Holm)"])) == approx((0.175, 0.015625))
    assert found["Margin"] == "pass"
    wide = table.pivot(index=["id", "target"], columns="model", values="prediction").reset_index()
    fixed = wide[(wide.target == wide.A) & (wide.target != wide.B)]
    expected = fixed[["id", "target", "B", "A"]].astype(str).to_numpy().tolist()
    assert sorted(row[:4] for row in rows(visitor.page("/compare", **query), "flips")) == sorted(
        expected
    )


def test_runs_on_different_items_are_not_paired(visitor):
    ids = [evalharness.score(answers(0.8, start=start)).id for start in (0, 100)]
    page = visitor.page("/compare", run=ids)
    assert "no paired difference" in text(page) and "no item in common" in text(page)
    assert not rows(page, "differences") and len(rows(page, "scores")) == 2


def test_no_other_model_stands_in_for_a_baseline_that_was_not_tested(gated):
    (untested,) = (model.name for model in gated.models if "test" not in model.metrics)
    query = {"run": gated.id, "baseline": untested, "split": "test"}
    page = Visitor(gated.path.parent).page("/compare", **query)
    assert f"{untested} has no test results" in text(page.select_one("#baseline-mistake"))
    assert page.select_one("[name=baseline] [selected]")["value"] == untested
    assert not rows(page, "differences")


def test_values_survive_a_download(visitor, made_up):
    run = evalharness.score(made_up / "export.csv")
    given = pd.read_csv(made_up / "export.csv", keep_default_na=False, dtype=str)
    found = visitor.csv(f"/runs/{run.id}/items", "items")
    saved, columns = found[["Id", "Target", "Prediction"]], ["id", "target", "prediction"]
    assert saved.to_numpy().tolist() == given[columns].to_numpy().tolist()
    assert (found["Grade"] == "right").mean() == 0.75


def test_a_long_list_is_paged_and_downloads_whole(visitor):
    address = f"/runs/{evalharness.score(answers(0.5, 120)).id}/items"
    pages = [rows(visitor.page(address, page=number), "items") for number in (1, 2, 3)]
    assert [int(row[0]) for page in pages for row in page] == list(range(120))
    assert [len(page) for page in pages] == [50, 50, 20]
    assert rows(visitor.page(address, page=99), "items") == pages[-1]
    assert len(visitor.csv(address, "items", show="wrong")) == 60


def test_runs_are_searched_filtered_and_sorted(visitor):
    given = {"ant": 0.6, "bee": 0.9, "cat": 0.7}
    for name, share in given.items():
        evalharness.score({name: answers(share)}, metric="accuracy", name=f"{name}s")

    def listed(**query):
        return visitor.csv("/", "runs", **query)["Data"].tolist()

    assert listed() == ["cats", "bees", "ants"]
    assert listed(sort="score") == ["bees", "cats", "ants"]
    assert listed(q="BEE") == ["bees"]
    assert listed(state="failed") == []


def test_a_leaderboard_ranks_only_scores_on_the_same_rows(visitor, gated, log_dir, tmp_path):
    run = copied(gated, log_dir)
    again = learner_run(tmp_path, log_dir, learners=["tree"])
    other = learner_run(tmp_path, log_dir, learners=["knn"], split_seed=1)
    address = f"/data/{run.data.fingerprint}"
    boards = [option["value"] for option in visitor.page(address).select("[name=rows] option")]
    found = [visitor.csv(address, "leaderboard", rows=board, metric="brier") for board in boards]
    assert [set(board["Run"]) for board in found] == [{run.id, again.id}, {run.id}, {other.id}]
    assert set(found[1]["Model"]) == {run.selected, "dummy"}
    assert all(board["brier"].is_monotonic_increasing for board in found)
    assert "<svg" in visitor.get(address, rows=boards[0], chart="history").text


def test_a_run_in_progress_appears_and_updates(visitor):
    run = evalharness.score(answers(0.5))
    run.status = "running"
    for done in (3, 7):
        run.progress = done, 10
        save_run(run)
        assert f"running, {done} of 10" in text(visitor.page("/").select_one("[data-live]"))
        assert f"{done} of 10" in text(visitor.page(f"/runs/{run.id}").select_one("[data-live]"))
    run.status, run.error = "failed", "The disk is full."
    save_run(run)
    page = visitor.page(f"/runs/{run.id}")
    assert "The disk is full." in text(page) and not page.select("[data-live]")
    visitor.get("/compare", 400, run=run.id)


def test_claims_are_marked_where_they_are_quoted():
    said = ["Cats bark.", "Dogs purr", "bark. So", "Reworded"]
    claims = [Claim(text=one, verdict="refuted") for one in said]
    talk = Conversation(arm="a", issue="", position="", opposite="", persona="", claims=claims)
    pieces = marked("Dogs purr. Cats bark. So there.", talk)
    assert "".join(words for words, _ in pieces) == "Dogs purr. Cats bark. So there."
    assert [piece for piece in pieces if piece[1]] == [("Dogs purr", 2), ("Cats bark", 1)]


KINDS = {
    "regression": lambda _: evalharness.run("diabetes-progression", learners=["linear"], jobs=1),
    "clustering": lambda _: evalharness.run(
        "wine", kind="clustering", learners=["hierarchical"], jobs=1
    ),
    "fit only": lambda _: evalharness.run("play-tennis", **CHEAP),
    "a failed model": lambda _: evalharness.run(
        "wine", learners=["tree", "knn"], grid={"knn": {"n_neighbors": [999]}}, jobs=1
    ),
    "unscored items": lambda fixture: evalharness.score(fixture("made_up") / "errored.csv"),
    "one class": lambda fixture: evalharness.score(fixture("made_up") / "one_class.csv"),
    "scores": lambda _: evalharness.score(
        {
            name: pd.DataFrame({"id": range(5), "score": [1, 2, 3, None, top]})
            for name, top in (("a", 4), ("b", 5))
        },
        higher_is_better=False,
    ),
    "detection": lambda fixture: evalharness.score(
        *sorted(fixture("shared").glob("data/other/coco_*.json"))
    ),
    "study": lambda _: evalharness.study(
        pd.DataFrame({"arm": ["control", "a", "b"] * 20, "post": [n * 37 % 100 for n in range(60)]})
    ),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.slow
def test_every_link_chart_and_download_of_each_kind_of_run_answers(visitor, request, kind):
    run = KINDS[kind](request.getfixturevalue)
    waiting, seen = [f"/runs/{run.id}"], set()
    while waiting:
        address = waiting.pop().partition("#")[0]
        path, _, query = address.partition("?")
        parts = [part for part in query.split("&") if part.startswith(("model=", "csv=", "chart="))]
        # One address of each sort is enough, and drawing every model's charts is slow.
        sort = path, tuple(parts[-1:])
        if sort not in seen:
            seen.add(sort)
            if "html" in visitor.get(address).headers["content-type"]:
                linked = visitor.page(address).select("main a[href], picture img")
                waiting += [one.get("href") or one["src"] for one in linked]
    assert len(seen) > 8


def test_a_weighted_run_says_so_beside_its_unweighted_counts(visitor, tmp_path):
    patients().assign(share=[1, 2, 3] * 100).to_csv(tmp_path / "t.csv", index=False)
    options = {"learners": ["naive-bayes"], "id": "serial", "weight": "share", "jobs": 1}
    run = evalharness.run(tmp_path / "t.csv", **options)
    assert "figures weighted by share" in text(visitor.page(f"/runs/{run.id}/model"))
    assert "items, weighted by share," in evalharness.report(run, tmp_path / "r.md").read_text()
