import numpy as np
import pandas as pd
import pytest

import evalharness
from benchmarks.textbook import kalman
from evalharness import InputError, predicting
from evalharness.builtin.textbook import tracking
from evalharness.estimators import ParticleFilterRegressor


def series(**options):
    table = tracking(**options).data
    return table[["radar", "sonar"]].to_numpy(copy=True), table.position.to_numpy()


def test_it_agrees_with_the_kalman_filter_to_within_sampling_error():
    X, y = series(rows=900, outliers=0)
    X[820:830, 0] = X[825:835, 1] = np.nan
    model = ParticleFilterRegressor(df=None, n_particles=2000).fit(X[:800], y[:800])
    assert [model.persistence_, model.jolt_] == pytest.approx([0.98, 0.4], abs=0.03)
    assert [*model.slopes_, *model.scales_] == pytest.approx([1, 2, 1, 2], rel=0.1)
    runs = np.array([model.set_params(random_state=seed).predict(X[800:]) for seed in range(16)])
    errors = runs.mean(axis=0) - kalman(model, X[800:])
    standard = errors / (runs.std(axis=0, ddof=1) / 4)
    assert np.abs(errors).max() < 0.05
    assert np.sqrt(np.mean(standard**2)) < 1.4


def test_a_gap_in_time_is_as_many_steps_without_a_reading():
    X, y = series(rows=500, outliers=0)
    timed = np.column_stack([np.arange(500) * 60, X])
    model = ParticleFilterRegressor(0, None, 20_000, 0).fit(timed[:440], y[:440])
    heard = np.arange(60) % 20 < 5
    expected = kalman(model, np.where(heard[:, None], X[440:], np.nan))[heard]
    assert model.predict(timed[440:][heard][::-1])[::-1] == pytest.approx(expected, abs=0.06)


def test_with_outliers_it_beats_the_kalman_filter():
    X, y = series()
    ours, gaussian = (
        ParticleFilterRegressor(df=df, random_state=0).fit(X[:800], y[:800]) for df in (3, None)
    )
    assert np.std(ours.predict(X[800:]) - y[800:]) < 0.8 * np.std(
        kalman(gaussian, X[800:]) - y[800:]
    )


def answers(table, folder):
    """Each row's prediction, from a run on the table in another order."""
    task = tracking().with_options(data=table.sample(frac=1, random_state=0))
    options = {"learners": ["particle-filter"], "grid": {"particle-filter": {"df": [3]}}}
    run = evalharness.run(task, test=True, jobs=1, log_dir=folder, **options)
    found = pd.read_parquet(run.path / "predictions.parquet").query("model == 'particle-filter'")
    found.index = task.data.index[found.row]
    return run, found.sort_index()


@pytest.mark.slow
def test_no_answer_rests_on_a_later_reading_or_on_a_held_out_target(tmp_path, monkeypatch):
    table = tracking(rows=300).data
    run, before = answers(table, tmp_path / "plain")
    assert list(before.index[before.split == "test"]) == list(range(240, 300))
    for start in (100, 220, 270):  # within the second fold, the last, and the test rows
        edited = table.copy()
        edited.loc[start:, ["radar", "sonar", "position"]] += 3
        after = answers(edited, tmp_path / f"from-{start}")[1]
        earlier = before.index < start
        assert after.prediction[earlier].tolist() == pytest.approx(
            before.prediction[earlier].tolist(), abs=1e-9
        )
        assert abs(after.prediction[start] - before.prediction[start]) > 0.01
    for start, end in [(200, 240), (240, 300)]:  # the last fold's targets, and the test's
        edited = table.copy()
        edited.loc[start : end - 1, "position"] *= -1
        after = answers(edited, tmp_path / f"targets-{start}")[1]
        same = before.index < end
        assert after.prediction[same].tolist() == pytest.approx(
            before.prediction[same].tolist(), abs=1e-9
        )

    monkeypatch.setattr(predicting, "BATCH_ROWS", 7)
    again = evalharness.predict(run, table[240:].drop(columns="position")[::-1])
    assert list(again.prediction[::-1]) == list(before.prediction.loc[240:])


@pytest.mark.slow
def test_it_beats_the_row_by_row_learners_on_tracking():
    run = evalharness.run("tracking", jobs=1)
    assert run.selected == "particle-filter"
    differences = evalharness.compare(run, baseline=run.ranked()[1].name).differences
    assert next(one for one in differences if one.model == run.selected).high < 0


def test_it_needs_a_time_column():
    with pytest.raises(InputError, match="needs --time"):
        evalharness.run(tracking(rows=50).data, target="position", learners=["particle-filter"])


def test_it_is_not_fitted_to_readings_from_the_future_of_test_rows():
    task, options = tracking(rows=100), {"learners": ["particle-filter"], "jobs": 1}

    def run(parts):
        table = task.data.assign(part=parts)
        return evalharness.run(task.with_options(data=table), split_column="part", **options)

    with pytest.raises(InputError, match="training rows first"):
        run(["train", "train", "train", "test"] * 25)
    assert run(["train"] * 75 + ["test"] * 25).model("particle-filter").status == "ok"
