"""Faults that people met in other tools. The figures are scikit-learn's and statsmodels'."""

import json
import subprocess
import sys

import pytest
from sklearn import metrics
from typer.testing import CliRunner

import evalharness
from evalharness import InputError
from evalharness.cli import app
from tests.cases import TABLES


@pytest.fixture
def case(made_up):
    return lambda name, **options: evalharness.score(made_up / name, **options)


def figures(run, *names, model=0):
    found = [run.models[model].metrics["test"][name].value for name in names]
    return pytest.approx(found, abs=1e-6)


def test_unscored_items_stay_in_the_denominator(made_up):
    file = str(made_up / "errored.csv")
    document = json.loads(CliRunner().invoke(app, ["score", file, "--json"]).stdout)
    (model,) = document["models"]
    accuracy = model["metrics"]["test"]["accuracy"]
    expected = pytest.approx([0.7, 0.396778, 0.892209], abs=1e-6)
    assert [accuracy[key] for key in ("value", "low", "high")] == expected
    assert list(model["metrics"]) == ["test"]
    assert document["isolation"] == "unverified"
    assert (document["selected"], document["test_looks"]) == (None, 1)
    assert "2 unscored" in CliRunner().invoke(app, ["score", file]).stdout


def test_an_undefined_metric_gives_its_reason(case):
    found = case("one_class.csv").models[0].metrics["test"]
    assert found["accuracy"].value == 0.75
    assert found["roc_auc"].value is None
    assert "every target is yes" in found["roc_auc"].reason


@pytest.mark.parametrize("positive", ["fraud", "ok"])
def test_probabilities_follow_the_positive_class(case, positive):
    run, table = case("positive_label.csv", positive=positive), TABLES["positive_label"]
    truth, chance = table.target == positive, table[f"p_{positive}"]
    assert figures(run, "roc_auc", "f1", "pr_auc") == [
        metrics.roc_auc_score(truth, chance),
        metrics.f1_score(truth, table.prediction == positive),
        metrics.average_precision_score(truth, chance),
    ]
    assert run.problem.positive == positive


def test_probabilities_are_matched_by_name(case):
    table = TABLES["column_order"]
    chances = table[["p_large", "p_medium", "p_small"]]
    assert figures(case("column_order.csv"), "log_loss", "roc_auc", "accuracy") == [
        metrics.log_loss(table.target, chances),
        metrics.roc_auc_score(table.target, chances, multi_class="ovr"),
        5 / 6,
    ]


def test_text_and_numbers_are_the_same_labels(case):
    run = case("label_types.jsonl", positive=1)
    assert figures(run, "accuracy", "f1") == [0.833333, 0.857143]
    assert run.problem.classes == ["0", "1"]


def test_free_text_is_graded_by_its_final_number_or_refused(case, tmp_path):
    with pytest.raises(InputError, match="--numeric"):
        case("numeric_answers.jsonl")
    run = case("numeric_answers.jsonl", numeric=True)
    assert figures(run, "accuracy") == [0.6]
    lines = evalharness.export(run, tmp_path / "out.csv").read_text().splitlines()[1:]
    assert [",true," in line for line in lines] == [False, True, True, False, True]


def test_a_class_with_no_probability_is_kept_and_named(case):
    run = case("unseen_class.csv")
    table = TABLES["unseen_class"].assign(p_c=0)
    loss = metrics.log_loss(table.target, table[["p_a", "p_b", "p_c"]])
    assert figures(run, "accuracy", "macro_f1", "log_loss") == [0.8, 0.6, loss]
    assert "clipped" in run.models[0].metrics["test"]["log_loss"].reason
    assert "no probability for c" in run.findings[0].message


def test_shuffled_rows_are_paired_on_their_ids(case):
    run = case("paired.csv")
    (found,) = evalharness.compare(run, baseline="B", metric="accuracy").differences
    assert [found.value, found.p] == pytest.approx([0.175, 0.015625])


def test_a_wide_table_of_real_predictions_needs_no_learner(shared):
    file = shared / "data" / "other" / "imagenet16_predictions.csv"
    words = ["score", file, "--target", "label", "--models", "googlenet,resnet152,vgg19", "--json"]
    command = [sys.executable, "-X", "importtime", "-m", "evalharness", *words]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    document = json.loads(done.stdout)
    right = [model["metrics"]["test"]["accuracy"]["value"] * 8960 for model in document["models"]]
    assert right == pytest.approx([8553, 8786, 8652])
    assert "condition" in document["settings"]["by"]
    assert "pandas" in done.stderr
    assert "sklearn" not in done.stderr
    assert "inspect_ai" not in done.stderr
