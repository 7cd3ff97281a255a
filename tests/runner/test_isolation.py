import pickle
import uuid
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import evalharness
from evalharness import Learner
from tests.tables import split_of, table


class Spy(ClassifierMixin, BaseEstimator):
    """Writes down all that it is given, and whether the ledger had an opening by then."""

    def __init__(self, folder=""):
        self.folder = folder

    def _note(self, step, X, y=None):
        import sqlite3

        with sqlite3.connect(Path(self.folder).parent / "logs/ledger.sqlite") as ledger:
            (opened,) = ledger.execute("SELECT count(*) FROM uses WHERE kind = 'opened'").fetchone()
        (Path(self.folder) / uuid.uuid4().hex).write_bytes(pickle.dumps((step, X, y, opened)))

    def fit(self, X, y):
        self._note("fit", X, y)
        self.classes_, self.seen_ = np.unique(y), set(X["a"])
        return self

    def predict(self, X):
        assert not self.seen_ & set(X["a"])
        self._note("predict", X)
        return np.repeat(self.classes_[:1], len(X))


def test_a_spy_sees_no_test_row_until_the_ledger_has_the_look(tmp_path):
    folder = tmp_path / "spy"
    folder.mkdir()
    frame = table()
    sealed = split_of(frame.assign(id=range(120)), id="id").sealed
    frame = frame.assign(id=range(120), colour=frame.colour.where(~sealed, "violet"))
    spy = Learner("spy", Spy(str(folder)), prepare="raw")
    run = evalharness.run(frame, id="id", learners=[spy], jobs=1)
    run = evalharness.test(run, models=["spy"])
    assert run.model("spy").status == "ok"

    notes = [pickle.loads(path.read_bytes()) for path in folder.iterdir()]
    assert [step for step, *_ in notes].count("fit") == 6
    for step, X, _, opened in notes:
        assert sorted(X) == ["a", "b", "colour"]
        if opened:
            assert (step, set(X["a"])) == ("predict", set(frame.a[sealed]))
        else:
            assert not set(X["a"]) & set(frame.a[sealed])
            assert "violet" not in X["colour"].cat.categories


def test_run_stores_nothing_of_the_test_rows():
    run = evalharness.run(table(), learners=["logistic"], jobs=1)
    stored = pd.read_parquet(run.path / "predictions.parquet")
    assert not set(stored.row) & set(np.flatnonzero(split_of(table()).sealed))
    assert [list(model.metrics) for model in run.models] == [["validation"]] * 2
    assert run.test_looks == 0


def test_test_labels_change_nothing_before_the_test(tmp_path):
    train, test = table(), table(60, seed=1)
    shuffled = test.assign(target=test.target.sample(frac=1, random_state=0).to_numpy())
    one, other = (
        evalharness.run(
            train, test_data=data, learners=["logistic"], jobs=1, log_dir=tmp_path / name
        )
        for name, data in (("one", test), ("other", shuffled))
    )
    assert one.findings == other.findings
    assert one.files["predictions.parquet"] == other.files["predictions.parquet"]


def test_nearest_neighbour_is_at_chance_on_tripled_rows_with_random_labels():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 4)), columns=list("abcd"))
    frame = pd.concat([frame.assign(target=rng.choice(["x", "y"], 300))] * 3, ignore_index=True)
    careless = cross_val_score(KNeighborsClassifier(1), frame[list("abcd")], frame.target)
    assert careless.mean() > 0.95
    grid = {"knn": {"n_neighbors": [1]}}
    run = evalharness.run(frame, learners=["knn"], grid=grid, jobs=1)
    run = evalharness.test(run, models=["knn"])
    for estimates in run.model("knn").metrics.values():
        assert estimates["accuracy"].low < 0.5 < estimates["accuracy"].high
    accuracy = run.model("knn").metrics["test"]["accuracy"]
    assert accuracy.high - accuracy.low > 0.22  # 60 units; 180 rows would give 0.15


def test_blanks_are_filled_from_training_rows_alone():
    frame = pd.DataFrame(
        {
            "id": range(1, 10),
            "x": [2, 3, None, 4, 6, 10, 100, 300, None],
            "colour": [*["red", "blue"] * 3, "blue", "violet", "red"],
            "split": ["train"] * 6 + ["test"] * 3,
            "target": list("aaabbbbba"),
        }
    )
    fill = make_column_transformer((SimpleImputer(strategy="mean"), ["x"]))
    learners = [Learner("own", make_pipeline(fill, DecisionTreeClassifier())), "logistic"]
    models = []
    for x in (100, -5000):
        frame.loc[6, "x"] = x
        run = evalharness.run(frame, split_column="split", learners=learners, jobs=1)
        run = evalharness.test(run, all=True)
        assert [m.details["test"].n - m.details["test"].unscored for m in run.models] == [3] * 3
        models.append([pickle.loads((run.path / m.file).read_bytes()) for m in run.models[1:]])
    assert models[0][0][-1][0].transformers_[0][1].statistics_ == pytest.approx([5.0])
    assert (models[0][1][-1].coef_ == models[1][1][-1].coef_).all()
    (unseen,) = (finding for finding in run.findings if finding.kind == "unseen_category")
    assert unseen.evidence["rows"] == frame.isin(["violet"]).any(axis=1).sum()
    assert "violet" not in unseen.message


def test_whole_speakers_are_held_out(shared):
    options = {"learners": ["knn"], "grid": {"knn": {"n_neighbors": [1]}}, "jobs": 1}
    by_speaker = evalharness.run(shared / "data/arff/vowel.arff", group="Speaker Number", **options)
    by_row = evalharness.run(shared / "data/arff/vowel.arff", **options)
    assert 0.45 <= by_speaker.model("knn").metrics["validation"]["accuracy"].value <= 0.68
    assert by_row.model("knn").metrics["validation"]["accuracy"].value > 0.95
    assert any("only 3 groups" in finding.message for finding in by_speaker.findings)
