"""Tables whose columns could be misread, or differ from one model's file to another's."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score

import evalharness
from evalharness import score

random = np.random.default_rng(0)
TARGET = random.integers(0, 2, 200)
CHANCE = (0.35 * TARGET + 0.65 * random.random(200)).round(3)
SAID = (CHANCE > 0.5).astype(int)
ROWS = pd.DataFrame({"id": [f"r{n}" for n in range(200)], "target": TARGET, "prediction": SAID})
RIGHT = accuracy_score(TARGET, SAID)


def accuracies(run):
    return [model.metrics["test"]["accuracy"].value for model in run.models]


@pytest.mark.parametrize("column", ["p_1", "y_score", "prediction"])
def test_a_model_with_only_probabilities_is_scored_beside_one_with_labels(column):
    chances = ROWS.drop(columns="prediction").assign(**{column: CHANCE})
    assert accuracies(score({"old": chances, "new": ROWS})) == pytest.approx([RIGHT, RIGHT])


def test_an_empty_prediction_among_others_stays_unscored():
    gappy = ROWS.assign(p_1=CHANCE, prediction=ROWS["prediction"].mask(ROWS.index < 10))
    assert score(gappy).models[0].details["test"].unscored == 10


@pytest.mark.parametrize("options", [{}, {"where": {"site": "a"}}])
def test_a_missing_row_counts_against_a_model_though_rows_are_chosen(options):
    column = {"site": "a"} if options else {"split": "test"}
    only_right = ROWS[SAID == TARGET].drop(columns="target").assign(**column)
    run = score(only_right, targets=ROWS[["id", "target"]], **options)
    assert (run.data.rows, accuracies(run)) == (200, pytest.approx([RIGHT]))


def test_a_training_row_that_one_model_lacks_is_no_test_item():
    rows = ROWS.drop(columns="target").assign(split=["train"] * 50 + ["test"] * 150)
    both = pd.concat([rows.assign(model="old"), rows[50:].assign(model="new")])
    run = score(both, targets=ROWS[["id", "target"]])
    assert accuracies(run) == pytest.approx([accuracy_score(TARGET[50:], SAID[50:])] * 2)
    assert not [one for one in run.findings if one.kind == "missing_items"]


@pytest.mark.parametrize("truth", ["y_true", "truth", "actual"])
@pytest.mark.parametrize("other", ["label", "class"])
def test_a_column_that_says_it_is_true_is_the_target(truth, other):
    rows = ROWS.rename(columns={"target": truth}).assign(**{other: SAID})
    assert accuracies(score(rows)) == pytest.approx([RIGHT])


@pytest.mark.parametrize("names", [("val", "holdout"), ("dev", "testing"), ("train", "holdout")])
def test_other_words_for_the_parts_are_read_as_run_reads_them(names):
    run = score(ROWS.assign(split=np.repeat(names, 100)))
    assert accuracies(run) == pytest.approx([accuracy_score(TARGET[100:], SAID[100:])])


@pytest.mark.parametrize("order", [("old", "new"), ("new", "old")])
def test_a_slice_that_one_file_has_serves_every_model(order, tmp_path):
    site = np.repeat(["a", "b"], 100)
    files = {"old": ROWS.assign(site=site), "new": ROWS}
    (tmp_path / "policy.toml").write_text(
        'candidate = "new"\nallow_unverified = true\n'
        'rules = [{ metric = "accuracy", at_least = 0.1, by = "site" }]'
    )
    run = score({name: files[name] for name in order})
    rules = evalharness.gate(run, tmp_path / "policy.toml").rules
    expected = [accuracy_score(TARGET[site == one], SAID[site == one]) for one in "ab"]
    assert [rule.estimate.value for rule in rules] == pytest.approx(expected)
