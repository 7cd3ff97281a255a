"""`run --previous`, on a table that grows."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import evalharness
from evalharness import InputError

CELLS = np.random.default_rng(0).normal(size=(900, 4)).round(5)
TABLE = pd.DataFrame(CELLS[:, :3], columns=list("abc")).assign(
    y=(CELLS @ [2, 1, 0, 1] > 0).astype(int), other=(CELLS[:, 2] > CELLS[:, 3]).astype(int)
)


@pytest.fixture
def month(tmp_path):
    def run(rows, table=TABLE, **options):
        table[:rows].to_csv(tmp_path / "table.csv", index=False)
        usual = {"target": "y", "drop": ["other"], "learners": ["logistic"], "test": True}
        return evalharness.run(tmp_path / "table.csv", **usual | options, jobs=1)

    return run


def answers(run, model, split):
    frame = pd.read_parquet(run.path / "predictions.parquet")
    return frame[(frame["model"] == model) & (frame["split"] == split)]


def test_the_last_model_is_a_sealed_baseline_on_rows_that_it_never_saw(month, tmp_path):
    first = month(300)
    second = month(600, previous=first, test=False)
    second = evalharness.test(second.id)
    assert (second.baseline, second.isolation, second.test_looks) == ("previous", "sealed", 1)
    tested = answers(second, "previous", "test")
    assert tested["row"].min() >= 300
    validated = set(answers(second, "previous", "validation")["row"])
    assert {row for row in validated if row < 300} == set(answers(first, "logistic", "test")["row"])
    saved = pickle.loads((first.path / first.model("logistic").file).read_bytes())
    assert tested["p_1"].to_numpy() == pytest.approx(
        saved.predict_proba(TABLE.iloc[tested["row"]])[:, 1]
    )
    policy = tmp_path / "policy.toml"
    policy.write_text('baseline = "previous"\n[[rules]]\nmetric = "accuracy"\nnot_worse_by = 0.3')
    assert evalharness.gate(second, policy).verdict == "pass"
    assert evalharness.verify(second.id).ok
    assert month(900, previous="latest").test_looks == 1


def test_latest_does_not_make_a_model_that_failed_the_baseline(month, tmp_path):
    policy = tmp_path / "policy.toml"
    policy.write_text('[[rules]]\nmetric = "accuracy"\nat_least = 0.99')
    failed = month(300, policy=policy)
    assert evalharness.gate(failed).verdict == "fail"
    with pytest.raises(InputError, match=f"did not pass.*{failed.id}"):
        month(600, previous="latest")
    assert month(600, previous=failed.id).baseline == "previous"


def test_a_new_threshold_does_not_move_the_model_that_shipped(month):
    tested = answers(month(600, previous=month(300), threshold=0.1), "previous", "test")
    assert list(tested["prediction"] == "1") == list(tested["p_1"] > 0.5)


def test_a_model_fitted_elsewhere_keeps_the_threshold_that_it_was_tested_at(month, tmp_path):
    model = LogisticRegression().fit(TABLE[list("abc")][600:], TABLE["y"][600:])
    (tmp_path / "old.pkl").write_bytes(pickle.dumps(model))
    first = month(300, learners=None, fitted={"old": tmp_path / "old.pkl"}, threshold=0.1)
    tested = answers(month(600, previous=first), "previous", "test")
    assert list(tested["prediction"] == "1") == list(tested["p_1"] >= 0.1)


def test_that_threshold_gives_the_same_decisions_if_the_other_class_is_positive(month, tmp_path):
    model = KNeighborsClassifier(10).fit(TABLE[list("abc")][600:], TABLE["y"][600:])
    (tmp_path / "old.pkl").write_bytes(pickle.dumps(model))
    first = month(300, learners=None, fitted={"old": tmp_path / "old.pkl"}, threshold=0.9)
    second = evalharness.test(month(600, previous=first, positive="0", test=False).id)
    tested = answers(second, "previous", "test")
    assert (tested["p_1"] == 0.9).any()
    assert list(tested["prediction"] == "1") == list(tested["p_1"] >= 0.9)


def test_its_rows_are_known_in_a_shuffled_table(month):
    first = month(300)
    shuffled = TABLE[:600].sample(frac=1, random_state=0)
    tested = answers(month(600, shuffled, previous=first), "previous", "test")
    assert shuffled.index[tested["row"]].min() >= 300


def test_a_table_that_has_not_grown_gives_a_second_look(month):
    assert month(300, previous=month(300), learners=["tree"]).test_looks == 2


def test_only_the_very_model_is_loaded(month, tmp_path, monkeypatch):
    first = month(300)
    file = first.path / first.model("logistic").file
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another machine"))
    with pytest.raises(InputError, match="not made here"):
        month(600, previous=first)
    assert month(600, previous=first, fitted={"previous": file}).isolation == "sealed"
    file.write_bytes(file.read_bytes() + b" ")
    with pytest.raises(InputError, match="is not the logistic that run"):
        month(900, previous=first, fitted={"previous": file})


def test_what_the_ledger_cannot_vouch_for_is_refused_or_unverified(month, tmp_path):
    with pytest.raises(InputError, match="Only a tested model"):
        month(600, previous=month(300, test=False))
    first = month(300)
    with pytest.raises(InputError, match="predicted y"):
        month(600, previous=first, target="other", drop=["y"])
    with pytest.raises(InputError, match="Only the ledger of run"):
        month(600, previous=first, log_dir=tmp_path / "elsewhere")
    policy = tmp_path / "policy.toml"
    policy.write_text(
        'candidate = "x"\nallow_unverified = true\n[[rules]]\nmetric = "accuracy"\nat_least = 0.5'
    )
    foreign = month(600, fitted={"x": first.path / first.model("logistic").file}, policy=policy)
    assert month(900, previous=foreign).model("previous").isolation == "unverified"


def test_a_month_that_is_run_again_is_a_replay(month):
    second = month(600, previous=month(300))
    third, again = (month(900, previous=second) for _ in range(2))
    assert again.split.test_digest == third.split.test_digest
    assert (again.openings[-1].replay, again.test_looks) == (True, 1)
    other = month(900, previous=second, learners=["tree"])
    assert other.test_looks == 2 and "unused" not in other.split.rule
