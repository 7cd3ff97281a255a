from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import evalharness
from evalharness import Learner
from evalharness.core import InputError, Problem
from evalharness.layout.runs import absences
from evalharness.learners import Shape, Workload, resolve_learner
from evalharness.learners.jobs import Fold, Job, run_trials
from evalharness.store.predictions import read_predictions

QUICK = {"jobs": 1, "cv": 0}


def split_vote(rows=600):
    """Most rows say that a high x is a yes. A heavy few say the opposite, and outweigh them."""
    random = np.random.default_rng(0)
    x, heavy = random.normal(size=rows).round(5), random.random(rows) < 0.25
    target = np.where((x + random.normal(0, 0.3, rows) > 0) != heavy, "yes", "no")
    weights = np.where(heavy, 20, 1) * random.uniform(0.5, 1.5, rows).round(3)
    return pd.DataFrame(
        {"x": x, "z": random.normal(size=rows).round(5), "w": weights, "target": target}
    )


def block_of(run, model, split="test"):
    return read_predictions(run).block(model, split)


def accuracy(block):
    return metrics.accuracy_score(block.target, block.prediction, sample_weight=block.weight)


@pytest.mark.parametrize("calibrate", [False, True])
def test_weights_reach_the_fit_the_search_and_the_figures(calibrate):
    options = {"learners": ["logistic"], "metric": "accuracy", "calibrate": calibrate, **QUICK}
    plain = evalharness.run(split_vote(), drop=["w"], **options)
    run = evalharness.run(split_vote(), weight="w", test=True, **options)
    model = run.model("logistic")
    assert [c.name for c in run.data.columns if c.role == "feature"] == ["x", "z"]
    assert model.cached_fits == 0
    for split in ("validation", "test"):
        assert model.metrics[split]["accuracy"].value == pytest.approx(
            accuracy(block_of(run, "logistic", split))
        )
    assert model.candidates[model.best].score == pytest.approx(
        model.metrics["validation"]["accuracy"].value
    )
    ours, theirs = (block_of(one, "logistic", "validation").prediction for one in (run, plain))
    assert (ours != theirs).mean() > 0.7
    assert accuracy(block_of(run, "logistic")) > 0.7
    assert evalharness.verify(run.path).ok
    for pair in ((run, plain), (plain, run)):
        with pytest.raises(InputError, match="same weights"):
            evalharness.compare(*(one.path for one in pair), split="validation")


def test_other_weights_miss_the_cache_and_the_same_ones_hit_it():
    def cached(table):
        run = evalharness.run(table, weight="w", id="id", learners=["logistic"], **QUICK)
        return run.model("logistic").cached_fits

    table = split_vote().assign(id=range(600))
    assert [bool(cached(one)) for one in (table, table.eval("w = w + 1"), table)] == [
        False,
        False,
        True,
    ]


@pytest.mark.parametrize("kind", ["classification", "regression"])
@pytest.mark.parametrize(
    "name",
    ["tree", "forest", "bagging", "gradient-boosting", "svm", "lightgbm", "xgboost", "linear"],
)
def test_no_shortcut_in_tuning_loses_the_weights(kind, name):
    table, name = (
        split_vote(120),
        "logistic" if (name, kind) == ("linear", "classification") else name,
    )
    problem = Problem(kind=kind, classes=["no", "yes"] if kind == "classification" else [])
    target, rows = (table.target == "yes").to_numpy(int), np.arange(120)
    learner = resolve_learner(name, Shape.of(table[["x", "z"]], problem))
    candidates = [learner.candidates()[place] for place in learner.batches()[0][:2]]

    def answers(learner, weights):
        workload = Workload(table[["x", "z"]], target, None, problem, weights)
        job = Job(learner, candidates, Fold(rows[:90], rows[90:], workload.digest), 0)
        trials = run_trials(workload, job)
        assert not any(one.error or one.failed_search for one in trials)
        return np.hstack(
            [
                np.ravel(v)
                for t in trials
                for v in (t.output.prediction, t.output.probabilities)
                if v is not None
            ]
        )

    found = answers(learner, table.w)
    assert found == pytest.approx(answers(replace(learner, search=None), table.w))
    assert found != pytest.approx(answers(learner, None))


def test_a_threshold_is_chosen_by_weight():
    table = (
        split_vote(1500)
        .assign(target=lambda t: np.where(t.x + t.z > 0, "yes", "no"))
        .drop(columns="z")
    )
    table["w"] = np.where(table.target == "yes", 8.0, 1.0)
    options = {
        "learners": ["logistic"],
        "costs": {"fn": 1, "fp": 1},
        **QUICK,
    }
    run = evalharness.run(table, weight="w", **options)
    block, cut = block_of(run, "logistic", "validation"), run.model("logistic").threshold
    costs = [
        np.average((block.p_yes >= one) != (block.target == "yes"), weights=block.weight)
        for one in (cut, *block.p_yes)
    ]
    assert costs[0] == pytest.approx(min(costs))


def test_a_learner_that_takes_no_weights_says_so():
    with pytest.raises(InputError, match="knn cannot take weights"):
        evalharness.run(split_vote(), weight="w", learners=["logistic", "knn"], **QUICK)
    piped = Learner("piped", make_pipeline(StandardScaler(), LogisticRegression()))
    run = evalharness.run(split_vote(), weight="w", learners=[piped], **QUICK)
    assert run.model("piped").metrics["validation"]["accuracy"].value > 0.7


@pytest.mark.parametrize(
    ("options", "role"),
    [
        ({}, "weight"),
        ({"drop": ["sample_weight"]}, "dropped"),
        ({"allow": ["sample_weight"]}, "feature"),
    ],
)
def test_a_column_called_sample_weight_is_no_feature_unless_allowed(options, role):
    table = split_vote().rename(columns={"w": "sample_weight"})
    run = evalharness.run(table, learners=["dummy"], **options, **QUICK)
    assert {c.name: c.role for c in run.data.columns}["sample_weight"] == role
    assert bool(run.problem.weight) == (role == "weight")


@pytest.mark.parametrize("weighted", [("train", "test"), ("train",), ("test",)])
def test_arff_weights_are_honoured(tmp_path, weighted):
    table = split_vote(200)
    for part, rows in (("train", table[:150]), ("test", table[150:])):
        lines = (
            f"{r.x},{r.target}" + f",{{{r.w}}}" * (part in weighted) for r in rows.itertuples()
        )
        head = "@relation r\n@attribute x numeric\n@attribute c {no,yes}\n@data\n"
        (tmp_path / f"{part}.arff").write_text(head + "\n".join(lines))
    files = {"source": tmp_path / "train.arff", "test_data": tmp_path / "test.arff"}
    run = evalharness.run(**files, learners=["logistic"], test=True, **QUICK)
    wanted = table.w[150:] if "test" in weighted else np.ones(50)
    assert list(block_of(run, "logistic").sort_values("row").weight) == list(wanted)
    assert run.data.features == 1


def as_predictions(table):
    return table.assign(prediction=np.where(table.x > 0, "yes", "no"), id=range(len(table)))


@pytest.mark.parametrize("command", ["run", "score"])
@pytest.mark.parametrize(
    ("cell", "told"), [(-1, "holds '-1"), (None, "is empty"), ("heavy", "'w'")]
)
def test_a_bad_weight_is_refused(command, cell, told):
    table = as_predictions(split_vote()).astype({"w": object})
    table.loc[3, "w"] = cell
    with pytest.raises(InputError, match=told):
        getattr(evalharness, command)(table, weight="w")


def test_rows_of_no_weight_are_set_aside():
    table = as_predictions(split_vote()).assign(w=lambda t: t.w.mask(t.index < 9, 0))
    scored = evalharness.score(table, weight="w")
    run = evalharness.run(table.drop(columns="prediction"), weight="w", learners=["dummy"], **QUICK)
    assert scored.splits["test"] == sum(run.splits.values()) == 591
    assert all("zero_weight" in [f.kind for f in one.findings] for one in (scored, run))


def test_score_takes_sample_weight_and_its_export_reads_back(tmp_path):
    table = as_predictions(split_vote()).rename(columns={"w": "weight"})
    wanted = pytest.approx(accuracy(table))
    old = table.drop(columns="weight").assign(prediction="no")
    run = evalharness.score({"old": old, "new": table.rename(columns={"weight": "sample_weight"})})
    evalharness.export(run.path, tmp_path / "out.csv")
    for one in (run, evalharness.score(tmp_path / "out.csv")):
        assert one.model("new").metrics["test"]["accuracy"].value == wanted
    with pytest.raises(InputError, match="weight differs"):
        evalharness.score({"a": table, "b": table.eval("weight = weight + 1")}, weight="weight")


@pytest.mark.slow
def test_a_default_run_names_the_learners_that_it_leaves_out():
    run = evalharness.run(split_vote(150), weight="w", **QUICK)
    (told,) = absences(run)
    assert "knn cannot take weights" in told
    assert "anyway" not in told


def test_clustering_refuses_weights():
    with pytest.raises(InputError, match="take no weights"):
        evalharness.run(split_vote(), kind="clustering", weight="w", **QUICK)


def test_claim_frequency_with_exposure():
    random = np.random.default_rng(0)
    age, exposure = random.normal(size=4000).round(5), random.uniform(0.05, 1, 4000).round(4)
    frequency = random.poisson(0.3 * np.exp(0.6 * age) * exposure) / exposure
    table = pd.DataFrame({"age": age, "exposure": exposure, "target": frequency})
    glm = Learner("glm", PoissonRegressor(alpha=0, tol=1e-9), prepare="raw")
    options = {"weight": "exposure", "metric": "poisson_deviance", "test": True, **QUICK}
    run = evalharness.run(table, learners=[glm], **options)
    is_test = table.index.isin(block_of(run, "glm").row)
    known, new = table[~is_test], table[is_test]
    said = glm.estimator.fit(known[["age"]], known.target, known.exposure).predict(new[["age"]])
    wanted = metrics.mean_poisson_deviance(new.target, said, sample_weight=new.exposure)
    assert run.selected == "glm"
    assert run.model("glm").metrics["test"]["poisson_deviance"].value == pytest.approx(wanted)


@pytest.mark.parametrize("weightless", ["no", "yes"])
def test_weights_that_leave_one_class_are_refused(weightless):
    table = split_vote()
    table.loc[table.target == weightless, "w"] = 0
    with pytest.raises(InputError, match="nothing to tell apart"):
        evalharness.run(table, weight="w")


def test_the_last_of_three_classes_may_weigh_nothing():
    table = split_vote()
    table.loc[:49, ["target", "w"]] = "zero", 0
    run = evalharness.run(table, weight="w", learners=["naive-bayes"], **QUICK)
    assert run.data.classes == table.target.value_counts().to_dict() | {"zero": 0}


def test_runs_with_other_costs_are_compared_at_those_of_the_first():
    table = split_vote().drop(columns="w").eval("prediction = x > 0")
    table["prediction"] = table.prediction.map({True: "yes", False: "no"})
    first = evalharness.score(table, costs={"fn": 10, "fp": 1})
    second = evalharness.score(table.assign(prediction="no"), costs={"fn": 2, "fp": 1})
    found = evalharness.compare(first, second, metric="expected_cost")
    assert f"different --costs; those of {first.id} are used" in " ".join(found.notes)
    never_flagging = list(found.estimates.values())[-1]
    assert never_flagging.value == pytest.approx(10 * (table.target == "yes").mean())


def test_the_previous_model_shows_the_threshold_that_it_answers_at():
    table, options = split_vote(1200).drop(columns="w"), {"learners": ["naive-bayes"], **QUICK}
    earlier = evalharness.run(table[:600], threshold=0.3, test=True, **options)
    run = evalharness.run(table, previous=earlier.id, threshold=0.6, test=True, **options)
    block = block_of(run, "previous")
    assert run.model("previous").threshold == 0.3
    assert list(block.prediction == "yes") == list(block.p_yes >= 0.3)
    assert evalharness.verify(run).ok


@pytest.mark.parametrize("is_coarse", [False, True])
def test_copies_that_differ_in_weight_stay_on_one_side(is_coarse):
    table = pd.concat([split_vote(200)] * 3, ignore_index=True)
    table["z"] = table.z.clip(lower=-0.7)  # so that some rows have only x to be known by
    table["w"] = np.random.default_rng(1).lognormal(size=600)
    table = table.round({"x": 0, "z": 0}) if is_coarse else table
    run = evalharness.run(table, weight="w", learners=["naive-bayes"], test=True, **QUICK)
    tested = table.index.isin(block_of(run, "naive-bayes").row)
    assert set(table.x[tested]).isdisjoint(table.x[~tested]) != is_coarse
