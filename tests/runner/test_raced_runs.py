"""Whole runs in which `svm`, as a default learner, is far behind a tree."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evalharness
from evalharness import InputError
from evalharness.learners import LEARNERS, racing, with_grid
from tests.viewer.support import Visitor, text

RULE = '[[rules]]\nmetric = "accuracy"\nnot_worse_by = 0.02\n'


@pytest.fixture(autouse=True)
def few_defaults(monkeypatch):
    """So that a race is worth its while on a table that is quick to run."""
    svm = LEARNERS["svm"].factory

    def small_svm(shape):
        return with_grid(svm(shape), {"kernel": ["rbf", "linear"]})

    for name, entry in list(LEARNERS.items()):
        changes = {"factory": small_svm} if name == "svm" else {}
        is_default = name in ("dummy", "tree", "svm")
        monkeypatch.setitem(LEARNERS, name, replace(entry, default=is_default, **changes))
    monkeypatch.setattr(racing, "LEAST_SECONDS_ON_FEW", 0)
    monkeypatch.setattr(racing, "LEAST_SECONDS", 0)


@pytest.fixture
def stripes(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((700, 2)).round(6), columns=["a", "b"])
    is_on = (np.floor(frame.a * 12) % 2 == 0) != (rng.random(700) < 0.1)
    frame.assign(target=np.where(is_on, "yes", "no")).to_csv(tmp_path / "stripes.csv", index=False)
    return str(tmp_path / "stripes.csv")


@pytest.mark.slow
def test_a_dropped_learner_is_shown_with_its_evidence_and_the_run_verifies(stripes, cli, tmp_path):
    run = evalharness.run(stripes, test=True, jobs=1)
    svm = run.model("svm")
    assert (run.selected, svm.status, svm.error, svm.metrics) == ("tree", "dropped", None, {})
    assert evalharness.verify(run.id, replay=True, jobs=1).ok
    behind = str(min((one.dropped.behind for one in svm.candidates), key=lambda one: one.value))
    report = evalharness.report(run, tmp_path / "report.md").read_text()
    shown = [cli("show", run.id, *more).stdout for more in ([], ["--models", "svm"])]
    visitor, address = Visitor(run.path.parent), f"/runs/{run.id}"
    pages = [visitor.page(address), visitor.page(f"{address}/model", model="svm")]
    assert "dropped early" in text(visitor.page(f"{address}/items", model="svm"))
    for told in (report, *shown, *map(text, pages)):
        told = " ".join(told.replace("\\", "").split())
        assert behind in told
        assert "--no-race" in told
    with pytest.raises(InputError, match=r"dropped early.*--no-race"):
        evalharness.test(run, models=["svm"])
    (policy := tmp_path / "policy.toml").write_text(f'baseline = "svm"\n{RULE}')
    assert "dropped svm" in " ".join(evalharness.gate(run, policy=policy).reasons)


def test_a_forest_dropped_on_a_few_members_says_so(monkeypatch, cli):
    for name, is_default in (("svm", False), ("tree", False), ("forest", True), ("linear", True)):
        monkeypatch.setitem(LEARNERS, name, replace(LEARNERS[name], default=is_default))
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(1500, 5)), columns=list("abcde"))
    frame["target"] = frame.sum(axis=1) + np.random.default_rng(1).normal(size=1500) / 2
    run = evalharness.run(frame, cv=2, jobs=1)
    assert (run.selected, run.model("forest").status) == ("linear", "dropped")
    assert "training rows, 25 members" in " ".join(cli("show", run.id).stdout.split())


def test_no_race_fits_everything_and_agrees_on_what_finished(stripes, cli):
    raced = evalharness.run(stripes, jobs=1, cache=False)
    exact = evalharness.load_run(
        cli("run", stripes, "--no-race", "--jobs", 1, "--json").json["run"]
    )
    assert all(one.score is not None for model in exact.models for one in model.candidates)
    assert exact.model("tree").metrics == raced.model("tree").metrics


@pytest.mark.parametrize(
    "options",
    [
        {"baseline": "svm"},
        {"learners": ["tree", "svm"]},
        {"grid": {"svm": {"C": [1, 2]}}},
        {"policy": f'candidate = "svm"\nbaseline = "dummy"\n{RULE}'},
        {"policy": f'baseline = "svm"\n{RULE}'},
        {"time": "b"},
    ],
    ids=["baseline", "named", "grid", "candidate", "policy's baseline", "folds in time"],
)
def test_what_the_user_or_the_gate_needs_always_finishes(stripes, options):
    if "policy" in options:
        (file := Path(stripes).with_name("policy.toml")).write_text(options["policy"])
        options = {"policy": file}
    assert "validation" in evalharness.run(stripes, jobs=1, **options).model("svm").metrics


def test_a_race_is_judged_by_weights_and_thresholds(stripes):
    frame = pd.read_csv(stripes).assign(w=lambda table: 1 + (table.b > 0.5))
    options = {"weight": "w", "threshold": 0.4, "calibrate": True, "cv": 2, "jobs": 1}
    raced, exact = (evalharness.run(frame, race=race, **options) for race in (True, False))
    assert raced.model("svm").status == "dropped"
    assert raced.model("tree").threshold == 0.4
    assert raced.model("tree").metrics == exact.model("tree").metrics
