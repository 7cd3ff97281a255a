"""No verdict rests on reading -999 as a quantity, wherever it stands."""

import numpy as np
import pandas as pd
import pytest

import evalharness
from evalharness import InputError
from evalharness.data.codes import are_codes

X, NOISE, OTHER = np.random.default_rng(0).normal(size=(3, 1000))
TARGET = 50 + 10 * X + NOISE


def policy(folder, head, metric="rmse"):
    (path := folder / "policy.toml").write_text(
        f'{head}\n[[rules]]\nmetric = "{metric}"\nnot_worse_by = 0.1'
    )
    return path


@pytest.mark.parametrize("column", ["prediction", "score"])
def test_a_worse_model_does_not_pass_because_its_rival_wrote_a_code(column, tmp_path):
    """The new model's errors are three times as large by construction."""
    table = pd.DataFrame({"id": range(1000)})
    if column == "score":
        old, new, metric, options = (
            -abs(NOISE),
            -abs(3 * OTHER),
            "score",
            {"higher_is_better": True},
        )
    else:
        table["target"] = TARGET
        old, new, metric, options = TARGET + NOISE, TARGET + 3 * OTHER, "rmse", {}
    old[::25] = -999
    tables = {"old": table.assign(**{column: old}), "new": table.assign(**{column: new})}
    run = evalharness.score(tables, **options)
    (told,) = (one for one in run.findings if one.vouch == "nines")
    assert told.message.startswith(f"The {column} of old is -999 in 40 rows")
    assert told.rows == list(range(0, 250, 25))
    head = 'candidate = "new"\nbaseline = "old"\nallow_unverified = true'
    assert evalharness.gate(run, policy=policy(tmp_path, head, metric)).verdict == "invalid"
    vouching = policy(tmp_path, head + '\nallow = ["nines"]', metric)
    assert evalharness.gate(run, policy=vouching).verdict == "pass"


def test_a_code_in_test_rows_alone_stops_the_run_before_its_look(tmp_path):
    table = pd.DataFrame({"x": X, "target": TARGET})
    table.loc[500::25, "target"] = -999
    table[:500].to_csv(train := tmp_path / "train.csv", index=False)
    table[500:].to_csv(held := tmp_path / "held.csv", index=False)
    locked = policy(tmp_path, 'candidate = "linear"\nbaseline = "dummy"')
    options = {"test_data": held, "learners": ["linear"], "policy": locked, "test": True}
    with pytest.raises(InputError, match="run of nines") as refusal:
        evalharness.run(train, target="target", **options)
    assert "-999" not in str(refusal.value)
    assert evalharness.run(train, target="target", allow=["nines"], **options).test_looks == 1


@pytest.mark.parametrize(
    ("usual", "cells", "are_told"),
    [
        ([20, 80], [997, 998, 999], True),
        ([20, 80], [-999.25], True),
        ([1e5, 9e5], [999_999_999], True),
        ([100, 100], [99], False),
        ([98.2, 98.9], [99.9], False),
        ([np.nan], [99], False),
    ],
)
def test_codes_come_in_families_and_lie_far_out(usual, cells, are_told):
    found = are_codes(pd.Series([*usual, *cells], dtype=float))
    assert found.tolist() == [False] * len(usual) + [are_told] * len(cells)
