"""No verdict rests on reading -999, or anything else that stands for a failure, as an answer."""

import itertools

import numpy as np
import pandas as pd
import pytest
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, mean, scorer

import evalharness
from evalharness import InputError
from evalharness.data.codes import are_codes
from tests.llm.support import scripted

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


class Saved:
    """Its errors grow with `noise`, and it gives `code` for one row in 25."""

    feature_names_in_ = np.array(["x", "other"])

    def __init__(self, noise, code=None):
        self.noise, self.code = noise, code

    def predict(self, rows):
        said = 50 + 10 * rows["x"] + self.noise * rows["other"]
        return said.mask(rows["other"] > 1.75, self.code) if self.code else said


TABLE = pd.DataFrame({"x": X, "other": OTHER, "target": TARGET})
RIVALS = 'candidate = "new"\nbaseline = "old"\nallow_unverified = true'


def saved_models(folder, **options):
    fitted = {"old": Saved(0, -999), "new": Saved(3)}
    return evalharness.run(
        TABLE, fitted=fitted, policy=policy(folder, RIVALS), test=True, **options
    )


def test_a_saved_models_code_stops_the_run_before_its_look(tmp_path):
    with pytest.raises(InputError, match="The prediction of old is -999"):
        saved_models(tmp_path)
    assert evalharness.gate(saved_models(tmp_path, allow=["nines"])).verdict == "pass"


def test_vouching_for_a_code_that_only_the_test_showed_costs_no_look(tmp_path):
    verdict = evalharness.gate(saved_models(tmp_path, test_share=1))
    assert verdict.verdict == "invalid"
    assert f"old is -999 in {(OTHER > 1.75).sum()} rows" in verdict.reasons[0]
    verdict = evalharness.gate(saved_models(tmp_path, test_share=1, allow=["nines"]))
    assert (verdict.verdict, verdict.test_looks) == ("pass", 1)


@pytest.mark.parametrize("name", ["nines", "fallback", "old"])
def test_run_takes_the_names_that_its_later_findings_advise(name):
    assert evalharness.run(TABLE, fitted={"old": Saved(0)}, allow=[name]).settings.allow == [name]


def test_vouching_for_a_column_of_such_a_name_is_signed_as_it_was_in_format_1():
    table = TABLE.rename(columns={"other": "fallback"})
    runs = (
        evalharness.run(table, learners="linear", test=True, allow=a) for a in ([], ["fallback"])
    )
    assert [run.test_looks for run in runs] == [1, 2]


@pytest.mark.parametrize("epochs", [1, 2])
def test_a_scorers_code_bars_only_the_rules_that_read_it(epochs, tmp_path):
    """The old model's marks are 7 to 9, and the new one's 3 to 5."""

    @scorer(metrics={"mark": [mean()], "size": [mean()]})
    def marker():
        async def mark(state, target):
            n, least = state.sample_id, int(state.output.completion)
            has_failed = least == 7 and n % 4 == 0 and state.epoch == 1
            return Score(value={"mark": -999 if has_failed else least + n % 3, "size": 5 + n % 2})

        return mark

    task = Task([Sample(f"Say {n}", id=n) for n in range(1, 61)], scorer=marker(), epochs=epochs)
    models = [scripted("old", lambda _: "7"), scripted("new", lambda _: "3")]
    run = evalharness.run(task, model=models, all_items=True, jobs=1)
    imported = evalharness.score(*run.path.rglob("*.eval"), log_dir=tmp_path / "other")
    head = 'candidate = "mockllm/new"\nbaseline = "mockllm/old"\nallow_unverified = true'
    for one, metric in itertools.product((run, imported), ("mark", "size")):
        rules = policy(tmp_path, head, metric)
        rules.write_text(rules.read_text() + "\nhigher_is_better = true")
        reasons = " ".join(evalharness.gate(one, policy=rules).reasons)
        assert ("mockllm/old is -999 in 15 rows" in reasons) == (metric == "mark")


IDS = pd.DataFrame({"id": range(1000)})
ROW = np.arange(1000)
LABEL = np.where(X > 0, "yes", "no")
WORSE_LABEL = np.where(X + OTHER / 2 > 0, "yes", "no")
"""Wrong on one item in 7."""


def gated(folder, old, new, target=TARGET, **columns):
    table = IDS.assign(target=target)
    tables = {"old": table.assign(prediction=old, **columns), "new": table.assign(prediction=new)}
    metric = "rmse" if target.dtype == float else "accuracy"
    return evalharness.gate(evalharness.score(tables), policy=policy(folder, RIVALS, metric))


@pytest.mark.parametrize(
    ("constant", "every"), [(0, 25), (-1, 25), (-32768, 25), (32767, 25), (0, 2), (0, 1)]
)
def test_a_worse_model_does_not_pass_because_its_rival_filled_in(constant, every, tmp_path):
    verdict = gated(tmp_path, np.where(ROW % every, TARGET + NOISE, constant), TARGET + 3 * OTHER)
    assert verdict.verdict == "invalid"
    assert (
        f"old seems to have filled in {1000 // every:,} answers: {constant} " in verdict.reasons[0]
    )


@pytest.mark.parametrize("error", [1e4, 2e5])
def test_a_code_is_found_though_real_predictions_go_below_zero(error, tmp_path):
    prices = np.round(3e5 * np.exp(0.4 * X))
    old, new = np.where(ROW % 8, prices + error * NOISE, -999), prices + 3e4 * OTHER
    new[prices.argmin()] = -50.5
    assert "125 answers: -999" in gated(tmp_path, old, new, prices).reasons[0]


def test_predictions_that_are_clipped_at_zero_are_answers(tmp_path):
    target = np.exp(X)
    old, new = (target + NOISE).clip(0), (target + OTHER / 2).clip(0)
    assert gated(tmp_path, old, new, target).verdict == "pass"


@pytest.mark.parametrize(("error", "is_passed"), [(0.5, True), (3, False)])
def test_emptying_what_was_filled_in_costs_no_look(error, is_passed, tmp_path):
    new = TARGET + error * OTHER
    assert gated(tmp_path, np.where(ROW % 25, TARGET + NOISE, 0), new).verdict == "invalid"
    verdict = gated(tmp_path, np.where(ROW % 25, TARGET + NOISE, np.nan), new)
    assert (verdict.verdict == "pass", verdict.test_looks) == (is_passed, 1)


@pytest.mark.parametrize("code", [0, -999])
def test_emptying_any_other_answers_is_a_look(code, tmp_path):
    old, new = np.where(ROW % 25, TARGET + NOISE, code), TARGET + OTHER
    assert gated(tmp_path, old, new).test_looks == 1
    assert gated(tmp_path, np.where(ROW % 25, old, np.nan), new).test_looks == 1
    assert gated(tmp_path, np.where(ROW % 5, old, np.nan), new).test_looks == 2


@pytest.mark.parametrize("filler", ["no", np.roll(LABEL, 1)], ids=["constant", "stale"])
@pytest.mark.parametrize(
    ("good", "bad"), [("ok", "timeout"), ("OK", "ERROR"), ("success", "failed"), (200, 503)]
)
def test_an_answer_beside_a_failed_status_is_no_answer(good, bad, filler, tmp_path):
    """The old model is right whenever it answers."""
    old, status = np.where(ROW % 4, LABEL, filler), np.where(ROW % 4, good, bad)
    verdict = gated(tmp_path, old, WORSE_LABEL, LABEL, status=status)
    assert verdict.verdict == "invalid"
    assert "old seems to have filled in 250 answers: its status" in verdict.reasons[0]


def test_a_wide_table_has_a_status_for_each_model():
    status = np.where(ROW % 4, None, "error")
    table = IDS.assign(target=LABEL, old=LABEL, new=WORSE_LABEL, Old_Status=status)
    (told,) = barring(evalharness.score(table, models=["old", "new"]))
    assert told.startswith("old seems to have filled in 250 answers")


def barring(run):
    return [one.message for one in run.findings if one.vouch == "stand_ins"]


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("ok", "wrong_answer"),
        ("passed", "failed"),
        ("ok", "retried"),
        ("ok", "no_error"),
        ("success", "failed"),
        ("passed", "AssertionError"),
    ],
)
def test_a_status_that_tells_of_an_answer_is_no_failure(right, wrong):
    tables = {
        name: IDS.assign(correct=(luck > 0) * 1, status=np.where(luck > 0, right, wrong))
        for name, luck in (("old", NOISE), ("new", OTHER))
    }
    assert not barring(evalharness.score(tables))


@pytest.mark.parametrize(("good", "target"), [("ok", "status"), ("shipped", "target")])
def test_a_status_of_the_items_is_no_models_failure(good, target):
    status = np.where(X > 1, "failed", good)
    table = IDS.assign(**{"status": status, target: status})
    tables = {"old": table.assign(prediction=good), "new": table.assign(prediction=status)}
    assert not barring(evalharness.score(tables, target=target))


@pytest.mark.parametrize("label", ["-999", "-1", "ERROR", "Timeout", "HTTP 500"])
def test_a_label_that_tells_of_failure_is_no_wrong_answer(label, tmp_path):
    verdict = gated(tmp_path, np.where(ROW % 4, LABEL, label), WORSE_LABEL, LABEL)
    assert verdict.verdict == "invalid" and f"250 answers: {label} is no" in verdict.reasons[0]


def test_a_negative_class_may_be_absent_from_the_targets():
    table = IDS.assign(target=np.sign(X.round()), prediction=X.round().clip(-2, 1))
    assert not barring(evalharness.score(table, kind="classification"))


@pytest.mark.parametrize(
    ("scores", "is_told"),
    [
        (np.where(ROW % 10, 210 + 10 * X, 0), True),
        (np.where(ROW % 10, 200 * np.exp(X), -1), True),
        (X.clip(0), False),
        (np.random.default_rng(0).poisson(20 * np.exp(X)), False),
        (np.random.default_rng(0).binomial(n := 5 + ROW % 30, 0.1) / n, False),
        (np.where(ROW % 10, 4 + ROW % 2, 0), False),
    ],
    ids=["latency", "long latency", "clipped", "counts", "error rate", "rating"],
)
def test_a_score_is_a_filler_only_when_far_below_the_rest(scores, is_told):
    run = evalharness.score(IDS.assign(score=scores), higher_is_better=False)
    assert bool(barring(run)) == is_told


def test_fillers_that_are_found_one_after_another_cost_no_look():
    scores = np.select([ROW % 20 == 0, ROW % 20 == 1], [-1, 0], 210 + 10 * X)
    for least in (-1, 0, 1):
        table = IDS.assign(score=np.where(scores >= least, scores, np.nan))
        run = evalharness.score(table, higher_is_better=False)
        assert (bool(barring(run)), run.test_looks) == (least < 1, 1)


def test_a_stale_status_of_missing_hides_no_new_answer():
    table = IDS.assign(target=LABEL, prediction=WORSE_LABEL, status="ok")
    evalharness.score(table)
    retried = table.assign(prediction=LABEL, status=np.where(LABEL == WORSE_LABEL, "ok", "missing"))
    assert evalharness.score(retried).test_looks == 2
