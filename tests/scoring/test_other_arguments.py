"""Scorers that ask for more than target and prediction, and scikit-learn's as scorers."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import load_wine
from sklearn.naive_bayes import GaussianNB

import evalharness
from evalharness import scorer
from evalharness.core import InputError, Problem
from evalharness.scoring import SCORERS, Outcomes
from evalharness.scoring.custom import scorers_in

NDCG = Path(__file__).parents[2] / "scorers" / "ndcg.py"


@pytest.fixture
def documents():
    random = np.random.default_rng(0)
    query = np.repeat(np.arange(40), random.integers(2, 25, 40))
    match = random.normal(size=len(query))
    target = np.clip((match + random.normal(size=len(query))).round(), 0, 3)
    table = pd.DataFrame({"query": query, "match": match, "target": target})
    return table.sample(frac=1, random_state=0, ignore_index=True)


def ndcg_of(table):
    queries = (one for _, one in table.groupby("query"))
    return np.mean([metrics.ndcg_score([q["target"]], [q["prediction"]], k=10) for q in queries])


def test_ndcg_is_scikit_learns_mean_over_queries(documents):
    table = documents.assign(prediction=documents["match"].round(1))
    run = evalharness.score(table, kind="regression", group="query", scorers=[NDCG])
    found = run.models[0].metrics["test"]["ndcg"]
    assert (found.value, found.n) == (pytest.approx(ndcg_of(table)), 40)
    assert evalharness.verify(run, scorers=[NDCG]).ok
    with pytest.raises(InputError, match="--group"):
        evalharness.score(table.drop(columns="query"), kind="regression", scorers=[NDCG])


def test_queries_that_share_a_document_stay_two_queries(documents):
    documents = documents.assign(length=np.random.default_rng(1).random(len(documents)))
    documents = pd.concat([documents, documents[:9].assign(query=lambda t: (t["query"] + 1) % 40)])
    options = {"kind": "regression", "group": "query", "learners": ["linear"], "jobs": 1}
    run = evalharness.run(documents.reset_index(drop=True), scorers=[NDCG], **options)
    stored = pd.read_parquet(run.path / "predictions.parquet").query("model == 'linear'")
    expected = ndcg_of(stored.assign(query=documents["query"].to_numpy()[stored["row"]]))
    linear = run.model("linear")
    assert linear.metrics["validation"]["ndcg"].value == pytest.approx(expected)
    assert linear.candidates[linear.best].score == pytest.approx(expected)


def test_a_group_that_is_drawn_twice_counts_twice():
    @scorer(higher_is_better=True)
    def largest_group(target, prediction, groups):
        return np.bincount(groups).max()

    values = np.arange(90.0)
    items = Outcomes(Problem(kind="regression"), values, values, groups=np.arange(90) // 3)
    drawn = items.beside(pd.DataFrame({"group": items.groups})).take(np.array([0, 1, 2] * 2))
    assert largest_group.value(drawn) == 3


def test_a_column_reaches_tuning_the_threshold_and_the_test():
    random = np.random.default_rng(0)
    loans = pd.DataFrame({"debt": random.normal(size=400), "Loan Amount": random.random(400) * 90})
    loans["target"] = (loans["debt"] + random.normal(size=400) > 1).astype(int)

    @scorer(higher_is_better=False, bounds=(0, 90))
    def lost(target, prediction, loan_amount, weights, fee=2):
        assert (weights == 1).all()
        return np.where(target == 1, loan_amount, fee) * (target != prediction)

    options = {"learners": ["logistic"], "threshold": "tune", "jobs": 1, "test": True}
    run = evalharness.run(loans, scorers=[lost], drop="Loan Amount", **options)
    stored = pd.read_parquet(run.path / "predictions.parquet")
    tested = stored.query("model == 'logistic' and split == 'test'")
    rows, said = loans.loc[tested["row"]], tested["prediction"].eq("1").to_numpy()
    expected = (rows["Loan Amount"].where(rows["target"] == 1, 2) * (rows["target"] != said)).mean()
    assert run.model("logistic").metrics["test"]["lost"].value == pytest.approx(expected)
    assert run.model("logistic").threshold < 0.2
    with pytest.raises(InputError, match="loan_amount"):
        evalharness.run(loans.drop(columns="Loan Amount"), scorers=[lost], **options)


def outcomes_of(model, X, y, positive=None):
    """With the classes in another order than scikit-learn's."""
    classes = pd.Index(model.classes_[::-1])
    problem = Problem(kind="classification", classes=list(map(str, classes)), positive=positive)
    codes = map(classes.get_indexer, (y, model.predict(X)))
    return Outcomes(problem, *codes, model.predict_proba(X)[:, ::-1])


@pytest.mark.filterwarnings("ignore:.k. .2. greater")
@pytest.mark.parametrize("classes", [2, 3])
def test_every_named_scorer_gives_what_it_gives_on_the_model(classes):
    X, y = load_wine(return_X_y=True)
    X, y = X[:, :2], y % classes
    model = GaussianNB().fit(X, y)
    outcomes, compared = outcomes_of(model, X, y, "1" if classes == 2 else None), 0
    for name in metrics.get_scorer_names():
        try:
            expected = metrics.get_scorer(name)(model, X, y)
        except ValueError:
            continue
        (ours,) = scorers_in(metrics.get_scorer(name))
        assert ours.value(outcomes) == pytest.approx(expected) and ours.higher_is_better, name
        compared += 1
    assert compared > 40


def test_functions_know_their_direction_and_the_positive_class():
    X, y = load_wine(return_X_y=True)
    X, y = X[:, :2], np.where(y == 1, "bad", "good")
    model = GaussianNB().fit(X, y)
    said, chances = model.predict(X), model.predict_proba(X)
    f2 = metrics.fbeta_score(y, said, beta=2, pos_label="bad")
    for given, expected, is_higher in [
        (partial(metrics.fbeta_score, beta=2), f2, True),
        (metrics.make_scorer(metrics.fbeta_score, beta=2), f2, True),
        (partial(metrics.f1_score, pos_label="good"), metrics.f1_score(y > "c", said > "c"), True),
        (metrics.roc_auc_score, metrics.roc_auc_score(y == "bad", chances[:, 0]), True),
        (metrics.brier_score_loss, metrics.brier_score_loss(y == "bad", chances[:, 0]), False),
        (metrics.make_scorer(lambda a, b: np.mean(b == "bad")), np.mean(said == "bad"), True),
    ]:
        (ours,) = scorers_in(given)
        assert ours.value(outcomes_of(model, X, y, "bad")) == pytest.approx(expected)
        assert ours.higher_is_better is is_higher
    with pytest.raises(InputError, match="greater_is_better=False"):
        scorers_in(metrics.make_scorer(metrics.mean_squared_error))
    with pytest.raises(InputError, match="@scorer"):
        scorers_in(lambda target, prediction: 0)


def test_a_file_of_made_scorers_selects_and_is_verified(documents, tmp_path):
    (file := tmp_path / "mine.py").write_text(
        "from sklearn.metrics import make_scorer, max_error\n"
        "worst = make_scorer(max_error, greater_is_better=False)\n"
    )
    table = documents.assign(prediction=documents["match"])
    run = evalharness.score(table, kind="regression", scorers=[file])
    expected = -metrics.max_error(table["target"], table["prediction"])
    assert run.models[0].metrics["test"][run.metric].value == pytest.approx(expected)
    del SCORERS["worst"]
    checks = evalharness.verify(run, scorers=[file])
    assert checks.ok and "own scorers" not in [one.name for one in checks.checks]


def test_weights_reach_every_form_of_scorer(documents):
    table = documents.assign(prediction=documents["match"], weight=documents["query"] % 5 + 1.0)
    target, said, weight = (table[name].to_numpy() for name in ("target", "prediction", "weight"))
    items = Outcomes(Problem(kind="regression"), target, said, weights=weight)
    items = items.beside(pd.DataFrame({"group": table["query"]}))
    marked = scorer(higher_is_better=False, name="mine")
    expected = metrics.mean_absolute_error(target, said, sample_weight=weight)
    for one in (
        marked(lambda a, b: abs(a - b)),
        marked(lambda a, b, weights: np.average(abs(a - b), weights=weights)),
        *scorers_in(metrics.mean_absolute_error),
    ):
        assert one.value(items) == pytest.approx(expected)
    each = [(ndcg_of(one), one["weight"].iloc[0]) for _, one in table.groupby("query")]
    values, weights = np.transpose(each)
    (ndcg,) = scorers_in(NDCG)
    assert ndcg.estimate(items).value == pytest.approx(np.average(values, weights=weights))
    with pytest.raises(InputError, match="would ignore"):
        marked(lambda a, b: abs(a - b).mean()).value(items)
    with pytest.raises(InputError, match="count twice"):
        marked(lambda a, b, weights: weights * abs(a - b)).value(items)


def test_a_gap_in_a_column_is_not_blamed_on_the_model():
    @scorer(higher_is_better=False)
    def lost(target, prediction, amount):
        return amount * (target != prediction)

    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(2, size=(300, 2)), columns=["target", "prediction"])
    table["amount"] = np.where(np.arange(300) % 10, random.uniform(1, 9, 300), np.nan)
    found = evalharness.score(table, scorers=[lost]).models[0].metrics["test"]["lost"]
    assert found.value == pytest.approx((table.amount * (table.target != table.prediction)).mean())
    assert found.approximate
