"""A leaderboard names the best model, and ranks nothing beside what it does not compare with."""

import numpy as np
import pandas as pd
import pytest

import evalharness
from tests.viewer.support import copied, learner_run, patients, rows, text


def test_an_odd_run_hides_nothing_and_its_board_says_what_differs(
    visitor, sealed, log_dir, tmp_path
):
    run = copied(sealed, log_dir)
    learner_run(tmp_path, log_dir, learners=["tree"], split_seed=1, test=True)
    learner_run(tmp_path, log_dir, learners=["tree"], cv=3)
    page = visitor.page(f"/data/{run.data.fingerprint}")
    assert rows(page, "leaderboard")[0][:2] == ["1", run.selected]
    labels = [text(option) for option in page.select("[name=rows] option")]
    assert [row[0] for row in rows(page, "boards")] == labels[1:]
    assert [label.split(", ", 2)[2] for label in labels] == [
        "--cv 5, --split-seed 0",
        "--cv 5, --split-seed 1",
        "--cv 5, --split-seed 1",
        "--cv 3, --split-seed 0",
    ]


def test_the_leaders_that_are_compared_are_the_first_two(visitor):
    def answers(right):
        targets = [str(n * n % 7 % 2) for n in range(100)]
        said = [one if n < right else str(1 - int(one)) for n, one in enumerate(targets)]
        return pd.DataFrame({"id": range(100), "target": targets, "prediction": said})

    first = evalharness.score({"old": answers(60), "best": answers(95)}, metric="accuracy")
    evalharness.score({"old": answers(90), "poor": answers(50)}, metric="accuracy")
    page = visitor.page(f"/data/{first.data.fingerprint}")
    assert [row[1] for row in rows(page, "leaderboard")] == ["best", "old", "old", "poor"]
    compared = visitor.page(page.find("a", string="compare the leaders")["href"])
    said = text(compared.select_one(".answer h2"))
    assert said.startswith("best") or " best " in said
    assert "old (run 2)" in said and "0.050" in said


def test_unrelated_files_with_the_same_ids_share_no_board(visitor, tmp_path):
    random = np.random.default_rng(0)
    hard = random.random(200)
    marks = {"maths": hard > 0.5, "maths-again": hard > 0.4, "law": random.random(200) > 0.5}
    for name, correct in marks.items():
        table = pd.DataFrame({"id": range(1, 201), "correct": correct.astype(int)})
        table.to_csv(tmp_path / f"{name}.csv", index=False)
        evalharness.score(tmp_path / f"{name}.csv")
    links = visitor.page("/data").select("#data-sets-table a")
    found = [rows(visitor.page(link["href"]), "leaderboard") for link in links]
    assert [[row[1] for row in board] for board in found] == [["law"], ["maths-again", "maths"]]


def test_each_target_of_a_file_is_named(visitor, tmp_path):
    patients(100).drop(columns=["serial", "target"]).to_csv(tmp_path / "p.csv", index=False)
    for target in ("dose", "age"):
        evalharness.run(tmp_path / "p.csv", target=target, learners=["linear"], jobs=1)
    names = [row[0] for row in rows(visitor.page("/data"), "data-sets")]
    assert names == ["p.csv, predicting age", "p.csv, predicting dose"]


def test_a_vouched_leak_is_marked_and_a_damaged_run_is_left_out(visitor, tmp_path):
    table = patients().drop(columns="serial")
    table.assign(sign=table["target"].str.upper()).to_csv(tmp_path / "p.csv", index=False)
    options = {"target": "target", "learners": ["logistic"], "jobs": 1}
    honest = evalharness.run(tmp_path / "p.csv", drop=["sign"], **options)
    leaky = evalharness.run(tmp_path / "p.csv", allow=["sign"], **options)
    address = f"/data/{leaky.data.fingerprint}"
    first = rows(visitor.page(address), "leaderboard")[0]
    assert first[3] == leaky.id and "vouched for: target leak" in first[4]
    (leaky.path / "predictions.parquet").unlink()
    page = visitor.page(address)
    assert {row[3] for row in rows(page, "leaderboard")} == {honest.id}
    assert f"Left out for damaged files: {leaky.id}" in text(page)


@pytest.mark.slow
def test_scores_from_different_judges_are_ranked_apart(visitor):
    from inspect_ai.scorer import model_graded_qa

    from tests.llm.support import doubler, doubling, scripted

    def judged(model, judge, grade):
        roles = {"grader": scripted(judge, lambda _: f"GRADE: {grade}")}
        task = doubling(20, scorer=model_graded_qa())
        return evalharness.run(task, model=scripted(model, doubler()), roles=roles, all_items=True)

    runs = [judged("a", "harsh", "I"), judged("b", "kind", "C")]
    page = visitor.page(f"/data/{runs[0].data.fingerprint}")
    assert [row[1] for row in rows(page, "leaderboard")] == ["mockllm/a"]
    assert "judged by mockllm/kind" in rows(page, "boards")[0][0]
    assert len(visitor.page("/", sort="score").select("tr.group")) == 2
    found = evalharness.compare(*runs)
    assert not found.paired and "different judges" in found.differs[0]
