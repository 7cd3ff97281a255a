"""Several labels for an item, through every command, against scikit-learn's figures."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import make_multilabel_classification
from sklearn.linear_model import LogisticRegression
from sklearn.multioutput import ClassifierChain
from typer.testing import CliRunner

import evalharness
from evalharness.cli import app
from evalharness.core import InputError, Problem
from evalharness.core.finding import Blocked
from evalharness.scoring import Outcomes, find_scorer
from evalharness.store.predictions import read_predictions
from tests.viewer.support import Visitor

TAGS = ["cat", "dog", "sofa bed", "tree"]
random = np.random.default_rng(0)
TRUTH = random.random((300, 4)) < [0.5, 0.3, 0.2, 0.05]
OLD, NEW = (TRUTH ^ (random.random(TRUTH.shape) < noise) for noise in (0.25, 0.04))


def lists(flags):
    return [[tag for tag, has in zip(TAGS, row, strict=True) if has] for row in flags]


def flags(cells):
    return np.array([[tag in json.loads(cell) for tag in TAGS] for cell in cells])


def answers(said, write=list):
    target, prediction = (list(map(write, lists(one))) for one in (TRUTH, said))
    return pd.DataFrame({"id": range(len(said)), "target": target, "prediction": prediction})


def check(model, truth, said):
    expected = {
        "micro_f1": metrics.f1_score(truth, said, average="micro"),
        "macro_f1": metrics.f1_score(truth, said, average="macro"),
        "exact_match": metrics.accuracy_score(truth, said),
    }
    assert {name: model.metrics["test"][name].value for name in expected} == pytest.approx(expected)
    each = [figures["f1"].value for figures in model.details["test"].per_class.values()]
    assert each == pytest.approx(metrics.f1_score(truth, said, average=None))


@pytest.mark.parametrize(
    "write",
    [
        json.dumps,
        str,
        lambda tags: str(np.array(tags)),
        lambda tags: str(list(np.array(tags))),
        lambda tags: str(set(tags)),
        lambda tags: str(tuple(reversed(tags * 2))),
        lambda tags: "; ".join(tags) or "[]",
        lambda tags: str([int(tag in tags) for tag in TAGS]),
        lambda tags: str(np.array([float(tag in tags) for tag in TAGS])),
        lambda tags: str(np.array([TAGS.index(tag) for tag in tags])),
    ],
)
def test_lists_give_the_same_figures_however_they_are_written(write, tmp_path):
    answers(NEW, write).to_csv(tmp_path / "new.csv", index=False)
    check(evalharness.score(tmp_path / "new.csv", kind="multilabel").models[0], TRUTH, NEW)


def test_a_column_for_each_label(tmp_path):
    truth, said = (pd.DataFrame(one, columns=TAGS).rename_axis("id") for one in (TRUTH, NEW))
    said_as = said.astype(int).add_prefix("said ")
    one = evalharness.score(truth.join(said_as), target=TAGS, prediction=list(said_as)[::-1])
    apart = evalharness.score(said[::-1], targets=truth, target=TAGS)
    for run in (one, apart):
        check(run.models[0], TRUTH, NEW)
    with pytest.raises(InputError, match="'said cat' holds"):
        chances = said_as.replace({0: 0.1, 1: 0.9})
        evalharness.score(truth.join(chances), target=TAGS, prediction=list(said_as))


def test_what_could_be_misread_is_refused():
    with pytest.raises(InputError, match="no labels or no answer"):
        evalharness.score(answers(NEW, ";".join), kind="multilabel")
    ranges = ["[0, 10]", "[10, 20]"] * 20
    with pytest.raises(InputError, match="--kind multilabel"):
        evalharness.score(pd.DataFrame({"target": ranges, "prediction": ranges}))
    for said, why in (([0.2, 0.9], "same form"), (["cat"], "same form")):
        with pytest.raises(InputError, match=why):
            evalharness.score(pd.DataFrame({"target": [[0, 1], [1, 1]], "prediction": [said] * 2}))


def test_a_label_that_no_target_has_is_a_false_alarm_also_across_runs():
    stray = answers(NEW)
    stray["prediction"] = [[*tags, "unicorn"] for tags in stray["prediction"]]
    runs = [evalharness.score({"plain": answers(NEW)}), evalharness.score({"stray": stray})]
    wider = np.c_[TRUTH, np.zeros(300)], np.c_[NEW, np.ones(300)]
    fall = metrics.f1_score(*wider, average="micro") - metrics.f1_score(TRUTH, NEW, average="micro")
    assert evalharness.compare(*runs).differences[0].value == pytest.approx(fall)


def test_it_is_gated_verified_exported_and_reported(tmp_path):
    tables = {"old": answers(OLD), "new": answers(NEW)}
    run = evalharness.score(tables, positive="dog")
    assert run.model("new").metrics["test"]["f1"].value == pytest.approx(
        metrics.f1_score(TRUTH[:, 1], NEW[:, 1])
    )
    policy = tmp_path / "policy.toml"
    rules = [
        ("micro_f1", "at_least = 0.85"),
        ("macro_f1", "better_by = 0"),
        ("f1", "better_by = 0"),
    ]
    policy.write_text(
        'candidate = "new"\nbaseline = "old"\nallow_unverified = true\n'
        + "".join(f'[[rules]]\nmetric = "{metric}"\n{bound}\n' for metric, bound in rules)
    )
    assert evalharness.gate(run, policy).verdict == "pass"
    assert evalharness.verify(run).ok
    evalharness.export(run, tmp_path / "again.csv")
    check(evalharness.score(tmp_path / "again.csv").model("new"), TRUTH, NEW)
    shown = CliRunner().invoke(app, ["show", run.id, "--models", "new"]).output
    viewed = Visitor(run.path.parent).get(f"/runs/{run.id}/model", model="new").text
    for text in (shown, viewed, evalharness.report(run, tmp_path / "report.html").read_text()):
        assert "micro_f1" in text and "sofa bed" in text

    tables["new"].loc[:19, "prediction"] = None
    assert evalharness.gate(evalharness.score(tables, positive="dog"), policy).verdict != "pass"


@pytest.fixture
def photos():
    X, Y = make_multilabel_classification(240, 8, n_classes=4, length=200, random_state=0)
    return pd.DataFrame(X).add_prefix("x").assign(tags=lists(Y)), Y


@pytest.mark.slow
def test_a_run_predicts_as_it_was_tested_from_lists_or_columns(photos):
    table, Y = photos
    learners = ["logistic", "tree", ClassifierChain(LogisticRegression())]
    run = evalharness.run(table, target="tags", learners=learners, test=True, jobs=1)
    assert [model.status for model in run.models] == ["ok"] * 4
    stored = pd.read_parquet(run.path / "predictions.parquet")
    tested = stored[(stored["model"] == run.selected) & (stored["split"] == "test")]
    said = flags(evalharness.predict(run, table.drop(columns="tags"))["prediction"])
    check(run.model(run.selected), Y[tested["row"]], said[tested["row"]])
    saved = pickle.loads((run.path / run.model(run.selected).file).read_bytes())
    assert np.array_equal(saved.predict(table), said)
    assert run.data.classes == dict(zip(TAGS, Y.sum(axis=0), strict=True))
    assert evalharness.verify(run, replay=True).ok

    wide = table.drop(columns="tags").join(pd.DataFrame(Y, columns=TAGS))
    again = evalharness.run(wide, target=TAGS, learners=["logistic"], jobs=1)
    assert again.data.fingerprint == run.data.fingerprint


def test_a_column_that_gives_one_label_away_stops_the_run(photos):
    table, Y = photos
    with pytest.raises(Blocked, match="barked"):
        evalharness.run(table.assign(barked=Y[:, 3]), target="tags", learners=["dummy"], jobs=1)


@pytest.mark.parametrize("average", ["micro", "macro"])
@pytest.mark.parametrize("weights", [None, np.linspace(0.5, 3, 60)])
def test_an_items_influence_is_what_leaving_it_out_does(average, weights):
    problem = Problem(kind="multilabel", classes=TAGS)
    truth, said = TRUTH[:60].astype(np.int8), OLD[:60].astype(np.int8)
    found = find_scorer(f"{average}_f1", problem).function(
        Outcomes(problem, truth, said, weights=weights)
    )

    def f1(kept):
        labels = np.flatnonzero(truth[kept].any(axis=0)) if average == "macro" else None
        given = None if weights is None else weights[kept]
        return metrics.f1_score(
            truth[kept], said[kept], average=average, labels=labels, sample_weight=given
        )

    without = [f1(np.arange(60) != item) for item in range(60)]
    assert found.value == pytest.approx(f1(slice(None)))
    assert found.value - found.influence == pytest.approx(without)


def test_weights_reach_the_figures():
    weights = np.arange(300) % 5 + 1.0
    found = evalharness.score(answers(NEW).assign(w=weights), weight="w").models[0].metrics["test"]
    for average in ("micro", "macro"):
        expected = metrics.f1_score(TRUTH, NEW, average=average, sample_weight=weights)
        assert found[f"{average}_f1"].value == pytest.approx(expected)


def test_models_differ_by_their_share_of_items_and_not_of_labels():
    said = {"old": OLD, "new": NEW, "contrary": ~NEW}
    run = evalharness.score({name: answers(one) for name, one in said.items()})
    nearest, _ = evalharness.compare(run).alike.linkage
    assert nearest[2] == pytest.approx(1 - metrics.accuracy_score(OLD, NEW))


def test_a_test_that_stops_early_gives_each_label_an_interval_that_allows_for_it(tmp_path):
    X, truth = make_multilabel_classification(4000, 6, n_classes=4, random_state=0)
    table = pd.DataFrame(X + np.random.default_rng(0).normal(size=X.shape)).add_prefix("x")
    policy = tmp_path / "policy.toml"
    policy.write_text('stop_early = true\n[[rules]]\nmetric = "micro_f1"\nat_least = 0.2\n')
    options = {"learners": ["logistic"], "policy": policy, "positive": "cat", "test": True}
    run = evalharness.run(table.assign(target=lists(truth)), kind="multilabel", **options)
    assert run.staging.is_partial
    model, rows = run.model("logistic"), read_predictions(run, ["logistic"], "test").frame
    check(model, flags(rows["target"]), flags(rows["prediction"]))
    staged, own = model.metrics["test"]["f1"], model.details["test"].per_class["cat"]["f1"]
    assert (own.low, own.high) == (staged.low, staged.high)
    assert evalharness.verify(run).ok
    assert evalharness.gate(run).verdict == "pass"
