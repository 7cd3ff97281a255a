"""Thresholds, costs, calibration, and the metric that ranks when one class is rare."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression

import evalharness
from evalharness import InputError, Learner
from evalharness.core import Problem
from evalharness.core.operating import Constraint
from evalharness.decide.verification.figures import off_threshold
from evalharness.scoring import SCORERS, Outcomes
from evalharness.scoring.costs import EXPECTED_COST
from evalharness.scoring.thresholds import Aim

COSTS = {"fn": 10, "fp": 1}
PROBLEM = Problem(kind="classification", classes=["0", "1"], positive="1").with_costs(COSTS)
LOGISTIC = Learner("logistic", LogisticRegression())


def loans(rows=1200, labels=("no", "yes"), seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 2)), columns=["debt", "age"])
    is_bad = random.random(rows) < 1 / (1 + np.exp(2.8 - 1.4 * table.debt))
    return table.assign(target=np.where(is_bad, labels[1], labels[0]))


def run(table=None, **options):
    table = loans() if table is None else table
    return evalharness.run(table, **{"learners": [LOGISTIC], "jobs": 1} | options)


def block(made, model, split="test"):
    frame = pd.read_parquet(made.path / "predictions.parquet")
    return frame[(frame.model == model) & (frame.split == split)].sort_values("row")


def cost(target, said):
    (_, false_alarms), (misses, _) = metrics.confusion_matrix(target, said, labels=[False, True])
    return (10 * misses + false_alarms) / len(target)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 9)), min_size=2, max_size=25))
def test_the_threshold_is_the_best_of_all_that_could_be_drawn(items):
    target, tenths = np.array([(1, 5), (0, 5), *items]).T
    chances, outcomes = tenths / 10, Outcomes(PROBLEM, target, target)
    every = [chances >= cut for cut in np.arange(11) / 10]
    cheapest, _ = Aim(EXPECTED_COST).best(outcomes, chances)
    assert cost(target == 1, chances >= cheapest) == min(cost(target == 1, one) for one in every)
    aim = Aim(SCORERS["specificity"], Constraint("sensitivity", True, 0.8))
    cut, is_met = aim.best(outcomes, chances)
    alarms, found, _ = metrics.roc_curve(target, chances, drop_intermediate=False)
    assert is_met and (chances >= cut)[target == 1].mean() >= 0.8
    assert (chances >= cut)[target == 0].mean() == pytest.approx(alarms[found >= 0.8].min())


def test_validation_figures_do_not_flatter_a_threshold_chosen_on_noise():
    random, aim, honest, flattered = np.random.default_rng(0), Aim(SCORERS["accuracy"]), [], []
    for _ in range(30):
        target, chances = random.integers(2, size=40), random.random(40)
        outcomes = Outcomes(PROBLEM, target, target)
        honest.append((chances >= aim.cross_fitted(outcomes, chances, np.arange(40) % 5)) == target)
        flattered.append((chances >= aim.best(outcomes, chances)[0]) == target)
    assert np.mean(honest) == pytest.approx(0.5, abs=0.04)
    assert np.mean(flattered) > 0.58


@pytest.mark.parametrize("labels", [("no", "yes"), (0, 1), ("repaid", "bad")])
def test_a_threshold_by_cost_is_part_of_the_model_that_ships(labels):
    table, positive = loans(labels=labels), str(labels[1])
    made = evalharness.test(run(table, costs=COSTS, positive=positive))
    model, tested = made.model("logistic"), block(made, "logistic")
    assert (made.metric, made.selected) == ("expected_cost", "logistic")
    assert model.threshold == pytest.approx(1 / 11, abs=0.06)
    said = tested.prediction == positive
    assert list(said) == list(tested[f"p_{positive}"] >= model.threshold)
    expected = cost(tested.target == positive, said)
    assert model.metrics["test"]["expected_cost"].value == pytest.approx(expected)
    assert block(made, "dummy").prediction.nunique() == 1
    rows = table.iloc[tested.row]
    assert list(evalharness.predict(made, rows).prediction.astype(str)) == list(tested.prediction)
    saved = pickle.loads((made.path / model.file).read_bytes())
    assert list(saved.predict(rows).astype(str)) == list(tested.prediction)


def test_every_command_knows_the_threshold(tmp_path):
    (policy := tmp_path / "policy.toml").write_text(
        'baseline = "dummy"\n[[rules]]\nmetric = "expected_cost"\nbetter_by = 0\n'
    )
    loans(3000).to_csv(path := tmp_path / "loans.csv", index=False)
    made = run(path, learners=["naive-bayes"], costs=COSTS, policy=policy, test=True)
    assert evalharness.gate(made.id).verdict == "pass"
    assert evalharness.verify(made.id, replay=True, jobs=1).ok
    report = evalharness.report(made.id, tmp_path / "report.md").read_text()
    assert f"threshold {made.model('naive-bayes').threshold:.3g}" in report
    made.model("naive-bayes").threshold = 0.5
    assert "naive-bayes" in next(off_threshold(made))


def test_test_labels_have_no_say_in_the_threshold():
    table = loans().assign(part=np.resize(["train", "train", "validation", "test"], 1200))
    turned = table.assign(
        target=table.target.where(table.part != "test", table.target[::-1].values)
    )
    first, second = (run(one, split_column="part", threshold="tune") for one in (table, turned))
    assert first.metric == "macro_f1"
    assert 0.05 < first.model("logistic").threshold == second.model("logistic").threshold < 0.5


def test_a_constraint_holds_on_the_validation_rows():
    made = run(threshold="sensitivity >= 0.8")
    rows = block(made, "logistic", "validation")
    found = metrics.recall_score(
        rows.target == "yes", rows.p_yes >= made.model("logistic").threshold
    )
    assert 0.8 <= found < 0.85
    with pytest.raises(InputError, match=r"no threshold gives mcc>=0\.99"):
        run(threshold="mcc>=0.99")


def test_saved_models_take_a_fixed_threshold_or_their_own():
    old = LogisticRegression().fit(loans(seed=1)[["debt", "age"]], loans(seed=1).target)
    fitted = {"same": old, "own": old}
    made = run(threshold=0.3, fitted=fitted, fitted_thresholds={"own": 0.1}, test=True)
    for name, threshold in (("logistic", 0.3), ("same", 0.3), ("own", 0.1)):
        rows = block(made, name)
        assert list(rows.prediction == "yes") == list(rows.p_yes >= threshold)
    tuned = run(costs=COSTS, fitted={"old": old})
    assert tuned.model("old").threshold is None
    assert "--fitted-threshold old=P" in [one.fix for one in tuned.findings]


def test_imported_probabilities_take_a_fixed_threshold(cli, tmp_path):
    table = loans(200).assign(p_yes=lambda t: 1 / (1 + np.exp(2 - t.debt)), prediction="no")
    table[["target", "prediction", "p_yes"]].to_csv(path := tmp_path / "old.csv", index=False)
    made = evalharness.score(path, threshold=0.2, costs=COSTS)
    expected = cost(table.target == "yes", table.p_yes >= 0.2)
    assert made.models[0].metrics["test"]["expected_cost"].value == pytest.approx(expected)
    assert evalharness.verify(made).ok
    other = json.loads(
        cli("score", path, "--threshold", 0.4, "--costs", "fn=10,fp=1", "--json").stdout
    )
    assert (other["test_looks"], other["problem"]["costs"]) == (2, {"no": 1, "yes": 10})
    with pytest.raises(InputError, match="cannot be chosen on them"):
        evalharness.score(path, threshold="tune")
    with pytest.raises(InputError, match="gives none"):
        evalharness.score(table[["target", "prediction"]], threshold=0.2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 30}, "a probability such as 0.3"),
        ({"threshold": "sensitivity>=80"}, "runs from 0 to 1"),
        ({"threshold": "sensitivty>=0.8"}, "Did you mean sensitivity"),
        ({"threshold": "roc_auc>=0.8"}, "No threshold changes"),
        ({"costs": {"fn": 10}}, "give both"),
        ({"metric": "expected_cost"}, "needs --costs"),
        ({"threshold": 0.3, "target": "age"}, "for two classes"),
        ({"threshold": 0.3, "learners": ["svm"]}, "Add --calibrate"),
        ({"fitted_thresholds": {"old": 0.3}}, "no model given by --fitted"),
        ({"costs": COSTS, "table": loans(labels=("a", "b"))}, "Name it with --positive"),
    ],
)
def test_mistakes_are_refused_before_any_training(options, message):
    with pytest.raises(InputError, match=message):
        run(**options)


@pytest.mark.parametrize(("labels", "told"), [("aaa", "1 class"), ("abc", "3 classes")])
def test_a_threshold_for_another_number_of_classes_names_the_number(labels, told):
    answers = pd.DataFrame({"target": list(labels), "prediction": list(labels)})
    with pytest.raises(InputError, match=rf"a problem of {told}\."):
        evalharness.score(answers, threshold=0.3)


class Cocksure(ClassifierMixin, BaseEstimator):
    """Ranks well, and is far too sure of itself."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, X):
        return 30 * X.debt.to_numpy()

    def predict(self, X):
        return self.classes_[(X.debt > 0).astype(int)]


def test_calibration_recovers_the_true_probabilities():
    table = loans(3000)
    made = run(
        table,
        learners=[Learner("Cocksure", Cocksure(), prepare="raw")],
        calibrate=True,
        threshold=0.2,
        test=True,
    )
    rows = block(made, "Cocksure")
    truth = 1 / (1 + np.exp(2.8 - 1.4 * table.debt.to_numpy()[rows.row]))
    assert np.abs(rows.p_yes - truth).mean() < 0.015


def test_a_rare_class_is_ranked_by_auc_and_an_even_one_is_not():
    rare = evalharness.test(run())
    assert (rare.metric, rare.selected) == ("roc_auc", "logistic")
    assert evalharness.verify(rare, replay=True, learners=[LOGISTIC], jobs=1).ok
    assert run(metric="f1").metric == "f1"
    assert run(loans().assign(target=lambda t: t.debt + t.age > 0)).metric == "macro_f1"


def test_a_users_scorer_keeps_the_name_expected_cost():
    @evalharness.scorer(higher_is_better=False)
    def expected_cost(target, prediction):
        return 7.0 * (target != prediction)

    try:
        figures = run(scorers=[expected_cost]).model("logistic").metrics["validation"]
    finally:
        del SCORERS["expected_cost"]
    assert figures["expected_cost"].value == pytest.approx(7 * (1 - figures["accuracy"].value))
