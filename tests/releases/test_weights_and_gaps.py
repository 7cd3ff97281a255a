"""A lender's figures are the same in a release, its report and the viewer."""

import numpy as np
import pytest
from fairlearn.metrics import demographic_parity_ratio
from sklearn.metrics import accuracy_score

import evalharness
from evalharness.core import figure
from tests.decide.test_gaps import decisions
from tests.viewer.support import Visitor, text

RELEASE = """
name = "loans"
candidate = "model"
allow_unverified = true

[[tasks]]
name = "approvals"
score = ["model.csv"]
options = { weight = "exposure" }

[[tasks.rules]]
metric = "selection_rate"
by = ["sex", "region"]
ratio_at_least = 0.6
"""


@pytest.mark.slow
@pytest.mark.parametrize(("heavy", "wanted"), [(1, "pass"), (5, "fail")])
def test_weights_decide_a_ratio_everywhere(project, log_dir, tmp_path, heavy, wanted):
    table = decisions(rates=(0.5, 0.5))
    table["exposure"] = np.where((table.sex == "f") & (table.prediction == 0), heavy, 1.1)
    table.to_csv(project.folder / "model.csv", index=False)
    answers, weights = (table.target, table.prediction), {"sample_weight": table.exposure}
    slices = table[["sex", "region"]]
    ratio = demographic_parity_ratio(*answers, sensitive_features=slices, **weights)

    verdict = evalharness.release(project.write(top=RELEASE))
    (task,) = verdict.tasks
    assert (verdict.verdict, task.rules[0].estimate.value) == (wanted, pytest.approx(ratio))
    assert evalharness.verify(verdict.release).ok
    assert figure(ratio) in evalharness.report(verdict.release, tmp_path / "r.md").read_text()
    visitor = Visitor(log_dir)
    assert figure(ratio) in text(visitor.page(f"/releases/{verdict.release}"))
    board = text(visitor.page(f"/runs/{task.run}"))
    assert figure(accuracy_score(*answers, **weights)) in board
