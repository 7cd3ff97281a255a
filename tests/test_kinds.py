"""A new kind of problem is one class, which every command then knows."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import hamming_loss
from typer.testing import CliRunner

import evalharness
from evalharness.cli import app
from evalharness.core import InputError, Problem
from evalharness.kinds import KINDS, Kind, kind
from evalharness.runner.importing.pairing import pair
from evalharness.scoring import Outcomes, Smooth
from evalharness.stats import Jackknife

TAGS = ["cat", "dog", "sofa"]


def share_wrong(outcomes):
    return Jackknife.of_mean((outcomes.prediction != outcomes.target).mean(axis=1), (0, 1))


class Tags(Kind):
    """Any number of tags for each item, written `cat+sofa`."""

    name = "tags"

    def scorers(self):
        return [Smooth("hamming", "Share of tags wrong", ("tags",), share_wrong, False, (0, 1))]

    def imported(self, answers, options):
        pair(answers)
        return Problem(kind=self.name, classes=TAGS)

    def outcomes(self, problem, block):
        def flags(column):
            found = column.astype("str").str.get_dummies("+").reindex(columns=TAGS, fill_value=0)
            return found.astype(float).mask(column.isna(), axis=0).to_numpy()

        return Outcomes(problem, flags(block["target"]), flags(block["prediction"]))

    def unscored(self, outcomes):
        return np.isnan(outcomes.prediction).any(axis=1)

    def extreme(self, outcomes, best):
        return outcomes.target if best else 1 - outcomes.target


@pytest.fixture
def tags():
    yield kind(Tags)
    del KINDS[Tags.name]
    evalharness.scoring.SCORERS.pop("hamming", None)


def answers(truth, flags):
    target, prediction = (
        ["+".join(np.array(TAGS)[row]) or "untagged" for row in one] for one in (truth, flags)
    )
    return pd.DataFrame({"id": range(len(truth)), "target": target, "prediction": prediction})


def test_a_new_kind_is_scored_compared_gated_verified_shown_and_reported(tags, tmp_path):
    random = np.random.default_rng(0)
    truth = random.random((200, 3)) < 0.5
    old, new = (truth ^ (random.random(truth.shape) < noise) for noise in (0.3, 0.05))
    tables = {"old": answers(truth, old), "new": answers(truth, new)}
    run = evalharness.score(tables, kind="tags")
    expected = hamming_loss(truth, new)
    assert run.model("new").metrics["test"]["hamming"].value == pytest.approx(expected)

    apart = [evalharness.score({name: one}, kind="tags") for name, one in tables.items()]
    for comparison in (evalharness.compare(run), evalharness.compare(*apart)):
        (change,) = comparison.differences
        assert change.value == pytest.approx(expected - hamming_loss(truth, old))
        assert change.outcome == "better"

    policy = tmp_path / "policy.toml"
    policy.write_text(
        'candidate = "new"\nallow_unverified = true\n[[rules]]\nmetric = "hamming"\nat_most = 0.1\n'
    )
    assert evalharness.gate(run, policy).verdict == "pass"
    assert evalharness.verify(run).ok
    shown = CliRunner().invoke(app, ["show", run.id]).output
    for text in (shown, evalharness.report(run, tmp_path / "report.md").read_text()):
        assert "hamming" in text and f"{expected:.3f}"[:4] in text

    tables["new"].loc[:29, "prediction"] = None  # the kind's worst case is every tag wrong
    gappy = evalharness.score(tables, kind="tags")
    assert evalharness.gate(gappy, policy).verdict != "pass"


def test_a_kind_that_a_command_cannot_take_is_refused():
    table = pd.DataFrame({"target": [*"ab"] * 20, "prediction": [*"ab"] * 20})
    for name in ("clustering", "detection", "study"):
        with pytest.raises(InputError, match=f"no {name} predictions"):
            evalharness.score(table, kind=name)
    with pytest.raises(InputError, match="no detection predictions"):
        evalharness.run(table, kind="detection")
    with pytest.raises(ValueError, match="Did you mean regression"):
        Problem(kind="regresion")


def test_the_kinds_load_no_numerical_library():
    code = "import sys, evalharness.kinds; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
