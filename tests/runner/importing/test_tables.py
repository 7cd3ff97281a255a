import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics
from typer.testing import CliRunner

from evalharness import InputError, score
from evalharness.cli import app
from evalharness.store.predictions import read_predictions


def table(text):
    return pd.read_csv(io.StringIO(text.replace(" ", "\n")), dtype=str, keep_default_na=False)


def value(run, metric="accuracy", model=0):
    return run.models[model].metrics["test"][metric].value


def messages(run, kind):
    return " ".join(one.message for one in run.findings if one.kind == kind)


def test_files_are_models_named_after_them(tmp_path):
    (tmp_path / "old.csv").write_text("id,target,prediction\n1,a,a\n2,b,a\n3,b,b\n")
    (tmp_path / "new.v2.tsv").write_text("ID\tLabel\tPred\n3.0\tB\tb\n2.0\tB\tb\n1.0\tA\ta\n")
    run = score(tmp_path / "old.csv", tmp_path / "new.v2.tsv", baseline="new.v2", name="pets")
    assert [model.name for model in run.models] == ["old", "new.v2"]
    assert [value(run, model=0), value(run, model=1)] == pytest.approx([2 / 3, 1])
    assert (run.baseline, run.data.name, run.data.rows) == ("new.v2", "pets", 3)


def test_missing_items_count_against_the_model_and_are_named():
    run = score(table("id,model,target,prediction,sex x,A,a,a,f y,A,b,b,m x,B,a,a,f"))
    assert [value(run, model=0), value(run, model=1)] == [1, 0.5]
    assert run.model("B").details["test"].unscored == 1
    assert "B has no row for 1 of the 2 items (ids 'y')" in messages(run, "missing_items")
    assert sorted(read_predictions(run).block("B", "test")["by:sex"]) == ["f", "m"]


def test_repeated_trials_are_all_scored_as_one_group():
    run = score(table("id,target,prediction 7,a,a 7,a,b 8,b,b 9,b,b"))
    assert value(run) == 0.75
    assert "'7'" in messages(run, "repeated_ids")
    assert read_predictions(run).outcomes("model", "test").grouping.units == 3


def test_items_with_no_target_are_set_aside_and_named():
    run = score(table("id,target,prediction 1,a,a 2,,a 3,b,a"))
    assert (value(run), run.data.rows) == (0.5, 2)
    assert "'2'" in messages(run, "missing_target")


def test_ids_that_only_look_alike_stay_apart():
    run = score(table("id,target,prediction 1.1,a,a 1.10,b,b 04,a,a 4,b,b"))
    assert (run.data.rows, run.findings) == (4, [])


@pytest.mark.parametrize(
    "rows",
    [
        "yes,YES no,No.",
        "1,True 0,False",
        "true,1 false,0",
        "1,1.0 2,02",
        "yes,1 no,0",
        "a,A. b,B",
        "yes,Yes Yes,yes yes,yes no,no",
    ],
)
def test_labels_that_match_in_meaning_are_right(rows):
    assert value(score(table(f"target,prediction {rows}"))) == 1


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("id,model,target,prediction 5,A,a,a 5,B,b,b", {}, "ids '5'.*'a' for A, 'b' for B"),
        ("id,model,target,prediction 5,A,a,a 5,A,a,a 5,B,a,a", {}, "repeated for A.*'5'"),
        ("id,model,target,prediction 1,A,a,a 2,B,a,a", {}, "No item was answered by every"),
        ("id,model,target,prediction,group 1,A,a,a,x 1,B,a,a,y", {}, "group differs"),
        ("model,target,prediction A,a,a A,b,b B,a,a", {}, "differ in number"),
        ("id,target,prediction 1,a,a ,b,b", {}, "id is empty"),
        ("id,model,target,prediction 1,,a,a", {}, "model is empty"),
        ("target,prediction cat,0 dog,1", {}, "No prediction of model"),
        ("target,prediction 1,0.2 1,0.9", {}, "look like probabilities"),
        ("target,prediction a, b,", {}, "No item has an answer"),
        ("target,prediction 1.5,inf 2.5,1", {}, "finite numbers"),
        ("target,p_a,p_b a,0.9,0.3 b,0.5,0.5", {}, "invalid for 1 item"),
        ("target,p_a,p_b a,1.2,-0.2 b,0.5,0.5", {}, "invalid for 1 item"),
        ("target,p_a,p_b a,90,10 b,50,50", {}, "invalid for 2 items"),
        ("target,p_a,p_b a,1, b,0.5,0.5", {}, "invalid for 1 item"),
        ("target,prediction,p_0,p_1 a,a,1,0 b,b,0,1", {}, "name none of the targets"),
        ("id,score 1,3 2,4", {}, "--higher-is-better"),
        ("id,score 1,3 2,9", {"higher_is_better": True, "bounds": (1, 5)}, "outside"),
        ("id,score 1,3 2,4", {"higher_is_better": True, "bounds": (5, 1)}, "least score"),
        ("id,score 1,3 2,1", {"kind": "graded"}, "A grade is 1 or 0"),
        ("id,answer 1,3", {}, "--prediction"),
        ("target,a,b x,x,y", {"models": ["a", "bb"]}, "Did you mean b"),
        ("target,prediction a,a b,b", {"baseline": "old"}, "no model 'old'"),
        ("target,prediction a,a b,b", {"metric": "rmse"}, "does not apply"),
        ("target,prediction a,a b,b", {"positve": "a"}, "Did you mean positive"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_run(text, options, message, log_dir):
    with pytest.raises(InputError, match=message):
        score(table(text), **options)
    assert not list(log_dir.glob("*"))


def test_a_score_runs_the_declared_way(tmp_path):
    file = tmp_path / "harm.csv"
    file.write_text("id,model,score\n1,A,4\n2,A,2\n1,B,1\n2,B,\n")
    done = CliRunner().invoke(app, ["score", str(file), "--lower-is-better", "--bounds", "1,5"])
    assert done.stdout.index("\nB ") < done.stdout.index("\nA ")
    assert "1 scored items of 2" in done.stdout
    run = score(file, higher_is_better=True)
    assert (run.ranked()[0].name, value(run, "score")) == ("A", 3)


def test_only_test_rows_are_scored_when_the_table_has_splits():
    rows = table("split,target,prediction train,a,a train,b,b test,a,b test,b,b")
    assert (value(score(rows)), value(score(rows, split="train"))) == (0.5, 1)


def test_one_probability_of_two_gives_the_other_and_other_columns_are_slices():
    run = score(table("target,p_spam spam,0.9 ham,0.2 ham,0.6"))
    assert value(run, "brier") == pytest.approx((0.01 + 0.04 + 0.36) / 3)
    run = score(table("target,prediction,p_value a,a,0.01 b,b,0.2"))
    assert (run.problem.classes, run.settings.by) == (["a", "b"], ["p_value"])


def test_a_wide_table_may_hold_only_probabilities_and_a_column_called_model():
    run = score(table("target,old_p_1,new_p_1 1,0.9,0.2 0,0.4,0.3"), models=["old", "new"])
    assert [value(run, model=0), value(run, model=1)] == [1, 0.5]
    run = score(table("model,target,old coupe,a,a coupe,b,a"), models="old")
    assert (value(run), run.settings.by) == (0.5, ["model"])


def test_groups_widen_the_interval():
    wrong = np.arange(200) < 40
    frame = pd.DataFrame({"id": range(200), "correct": ~wrong})
    alone, grouped = (
        score(one).models[0].metrics["test"]["accuracy"]
        for one in (frame, frame.assign(group=frame.id // 20))
    )
    assert alone.value == grouped.value == 0.8
    assert grouped.high - grouped.low > 3 * (alone.high - alone.low)


def test_regression_with_a_scorer_of_the_users(tmp_path):
    file = tmp_path / "worst.py"
    file.write_text(
        "from evalharness import scorer\n"
        "@scorer(higher_is_better=False)\n"
        "def imported_worst_error(target, prediction):\n"
        "    return abs(target - prediction).max()\n"
    )
    target, noise = np.random.default_rng(0).normal(size=(2, 60))
    run = score(pd.DataFrame({"target": target, "prediction": target + noise}), scorers=file)
    assert value(run, "r2") == pytest.approx(metrics.r2_score(target, target + noise))
    assert value(run, "imported_worst_error") == pytest.approx(abs(noise).max())


@settings(max_examples=8)
@given(st.integers(0, 10**6), st.integers(3, 7))
def test_long_wide_and_shuffled_tables_give_scikit_learns_figures(seed, count):
    random = np.random.default_rng(seed)
    classes = [f"c{code}" for code in range(count)]
    items = pd.DataFrame({"id": range(40), "target": np.resize(classes, 40)})
    chances = {name: random.dirichlet(np.ones(count), 40) for name in "AB"}
    files, wide = {}, items.copy()
    for name, matrix in chances.items():
        answers = pd.DataFrame(matrix, columns=classes).add_prefix("p_")
        answers = answers.sample(frac=1, axis=1, random_state=seed)
        files[name] = items.join(answers).sample(frac=1, random_state=random)
        wide = wide.join(answers.add_prefix(f"{name}_"))
        wide[name] = np.array(classes)[matrix.argmax(axis=1)]
    long = pd.concat(frame.assign(model=name) for name, frame in files.items())
    options = {"metric": "top2_error"}
    runs = (
        score(files, **options),
        score(long, **options),
        score(wide, models=["A", "B"], **options),
    )
    assert len({run.data.fingerprint for run in runs}) == 1
    for run in runs:
        for model, (name, matrix) in enumerate(chances.items()):
            expected = {
                "top2_error": 1 - metrics.top_k_accuracy_score(items.target, matrix, k=2),
                "log_loss": metrics.log_loss(items.target, matrix),
                "macro_f1": metrics.f1_score(items.target, wide[name], average="macro"),
            }
            assert {key: value(run, key, model) for key in expected} == pytest.approx(expected)
