"""Probabilities as other tools name them, targets in their own file, and -1 for "no label"."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from evalharness import InputError, score
from tests.runner.importing.test_tables import messages, table, value

RANDOM = np.random.default_rng(0)
CHANCES = RANDOM.dirichlet([1, 1, 1], 30)
CODES = RANDOM.integers(3, size=30)
PETS = np.array(["cat", "dog", "eel"])
IS_ONE, ONE = (CODES == 0).astype(int), CHANCES[:, 0]


@pytest.mark.parametrize(
    "form",
    ["prob_{}", "proba_{}", "Probability_{}", "prob.{}", ".pred_{}", "probability({})", "{}",
     "confidence({})", "P (target={})", "Scored Probabilities_{}", "target_probabilities_{}",
     "target_{}_PREDICTION", "prediction_score_{}", "{}_prob", "predict_proba_{}", "score_{}"],
)  # fmt: skip
def test_probabilities_are_matched_to_classes_by_name(form):
    columns = {form.format(PETS[code]): CHANCES[:, code] for code in (2, 0, 1)}
    run = score(pd.DataFrame({"target": PETS[CODES], "age": CODES, **columns}))
    assert value(run, "log_loss") == pytest.approx(metrics.log_loss(CODES, CHANCES))
    assert run.settings.by == ["age"]


@pytest.mark.parametrize(
    "columns",
    [{"prediction": ONE}, {"y_score": ONE}, {"probability": ONE, "y_pred": (ONE > 0.5) * 1},
     {"pred_proba": ONE}, {"prob_1": ONE}, {"predict": (ONE > 0.5) * 1, "p0": 1 - ONE, "p1": ONE}],
)  # fmt: skip
def test_the_probability_of_one(columns):
    run = score(pd.DataFrame({"y_true": IS_ONE, **columns}))
    assert value(run, "roc_auc") == pytest.approx(metrics.roc_auc_score(IS_ONE, ONE))
    assert value(run) == pytest.approx(metrics.accuracy_score(IS_ONE, ONE > 0.5))


@pytest.mark.parametrize(
    ("target", "said", "chance"),
    [("truth", "response", "prob.{}"), ("label", "prediction(label)", "confidence({})"),
     ("label", "Prediction (label)", "P (label={})"),
     ("label", "label_PREDICTION", "label_{}_PREDICTION"),
     ("label", "label_predictions", "label_probabilities_{}")],
)  # fmt: skip
def test_a_tools_own_labels_stand_where_its_threshold_is_not_a_half(target, said, chance):
    columns = {target: IS_ONE, said: (ONE > 0.2) * 1, chance.format(0): 1 - ONE}
    run = score(pd.DataFrame(columns | {chance.format(1): ONE}))
    assert value(run) == pytest.approx(metrics.accuracy_score(IS_ONE, ONE > 0.2))
    assert value(run) != pytest.approx(metrics.accuracy_score(IS_ONE, ONE > 0.5))
    assert value(run, "roc_auc") == pytest.approx(metrics.roc_auc_score(IS_ONE, ONE))


def test_a_wide_table_of_probabilities():
    run = score(pd.DataFrame({"target": IS_ONE, "a": ONE, "b": 1 - ONE}), models=["a", "b"])
    assert value(run, "roc_auc", 1) == pytest.approx(metrics.roc_auc_score(IS_ONE, 1 - ONE))


@pytest.mark.parametrize(
    "columns",
    [{"probability": np.maximum(ONE, 1 - ONE)}, {"0": 1 - IS_ONE, "1": IS_ONE}, {"p1": ONE},
     {"P value": ONE}],
)  # fmt: skip
def test_a_confidence_a_feature_or_a_one_hot_target_is_only_a_slice(columns):
    run = score(pd.DataFrame({"target": IS_ONE, "prediction": (ONE > 0.5) * 1, **columns}))
    assert run.settings.by == list(columns)


def test_files_as_competitions_and_notebooks_write_them(tmp_path):
    def saved(name, frame):
        frame.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    truth, said = pd.DataFrame({"id": range(100, 130), "target": IS_ONE}), (ONE > 0.5) * 1
    right = metrics.accuracy_score(IS_ONE, said)
    run = score(saved("chances.csv", truth.assign(prediction=ONE)))
    expected = metrics.roc_auc_score(IS_ONE, ONE), right
    assert (value(run, "roc_auc"), value(run)) == pytest.approx(expected)

    submission = saved("submission.csv", truth.assign(target=said).sample(frac=1, random_state=0))
    solution = saved("solution.csv", truth.assign(Usage=["Public", "Private"] * 15))
    run = score(submission, targets=solution)
    assert (value(run), run.settings.by) == (pytest.approx(right), ["Usage"])

    partly = pd.DataFrame({"label": [*CODES[:24], *[-1] * 6], "prediction": CHANCES.argmax(axis=1)})
    right = metrics.accuracy_score(CODES[:24], partly.prediction[:24])
    assert value(score(saved("partly.csv", partly))) == pytest.approx(right)


TRUTH = "PassengerId,Lived 1,a 2,b 3,b 4,a"


@pytest.mark.parametrize(
    ("answers", "options", "right"),
    [
        ("PassengerId,Lived 4,a 3,a 2.0,b 1,a", {}, 0.75),
        ("PassengerId,Lived 4,a 2,b", {}, 0.5),
        ("PassengerId,Lived 1,a 2,b 3,b 4,b 9,b", {}, 0.75),
        ("PassengerId,b,a 1,.2,.8 2,.7,.3 3,.4,.6 4,.9,.1", {}, 0.5),
        ("PassengerId,Lived,pred 1,b,b 2,b,b 3,a,a 4,b,b", {}, 0.25),
        ("PassengerId,Lived,age 1,a,3 2,a,3 3,a,4 4,b,4", {"prediction": "Lived"}, 0.25),
        ("PassengerId,model,pred 1,m,a 2,m,b 1,n,b 3,n,b", {}, 0.5),
        ("PassengerId,m,n 1,a,b 2,b,b 3,b,b", {"models": ["m", "n"]}, 0.75),
    ],
)
def test_targets_are_joined_by_id_and_every_one_counts(answers, options, right):
    run = score(table(answers), targets=table(TRUTH), **options)
    assert (value(run), run.data.rows) == (right, 4)


@pytest.mark.parametrize(
    ("answers", "truth", "message"),
    [
        ("id,y 1,a 2,b", "id,y 1,a 1,b 2,b", "empty or repeated in rows '1'"),
        ("id,y x,a z,b", "id,y 1,a 2,b", "None of its ids"),
        ("name,y 1,a 2,b", "name,y 1,a 2,b", "--id"),
        ("id,pred 1,a 2,b", "id,y,z 1,a,a 2,b,b", "--target"),
        ("id,y,guess 1,a,b 2,b,a", "id,y 1,a 2,b", "--prediction y"),
    ],
)
def test_a_doubtful_join_is_refused(answers, truth, message):
    with pytest.raises(InputError, match=message):
        score(table(answers), targets=table(truth))


def test_minus_one_is_no_label_only_where_no_model_knows_it_as_a_class():
    run = score(table("target,prediction 0,0 1,1 1,0 0,0 -1,1"), kind="classification")
    assert value(run) == 0.75 and "-1" in messages(run, "no_label")
    assert any(one.bars(["accuracy"]) for one in run.findings)
    run = score(
        table("target,prediction 0,0 1,1 -1,1"), kind="classification", allow=["unlabelled"]
    )
    assert not any(one.bars(["accuracy"]) for one in run.findings if one.kind == "no_label")
    for rows in ("0,0 1,1 -1,-1 -1,0", "1,1 1,1 -1,1 -1,1"):
        assert score(table(f"target,prediction {rows}"), kind="classification").data.rows == 4


def test_a_reply_with_no_clear_number_is_wrong_and_counted():
    frame = pd.DataFrame({"target": [4, 4, 4], "prediction": ["It is 4.", "3 or 4", "It is 5."]})
    run = score(frame, numeric=True)
    assert value(run) == pytest.approx(1 / 3)
    assert run.models[0].details["test"].statuses["unparsable"] == 1


def test_a_full_width_digit_is_the_class_of_that_number():
    run = score(table("target,prediction ０,0 0,0 1,1 1,0"))
    assert (value(run), run.problem.classes) == (0.75, ["0", "1"])
