"""The model that ships is the model that was tested, whatever form its rows come in."""

import pickle
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import evalharness
from evalharness import InputError, Learner
from evalharness.data.readers import read_table
from evalharness.data.readers.reading import Reading, UnfamiliarCells
from evalharness.store.predictions import read_predictions

pytestmark = pytest.mark.filterwarnings("ignore::evalharness.data.readers.reading.UnfamiliarCells")

CELLS = {
    "truth": ["True", "False"],
    "patchy truth": ["TRUE", "FALSE", ""],
    "padded": [" Ash", "Elm ", " Oak", " ?"],
    "case": ["Yes", "YES", "yes", "No", "no"],
    "grade": ["a", "A", "b"],
    "zeros": ["007", "012", "100", ""],
    "long": ["1234567890123456781", "1234567890123456782"],
    "percent": ["17%", "7.3%", "120%", "n/a"],
    "money": ["$1,234", "$12.50", "($3)", "$1,000,000.25"],
    "comma": ["0,5", "1,234", "12", "1.234,5"],
    "plain": ["0", "-0", "12", "1.500", "-2.5e3", "007.5"],
    "plain comma": ["0,5", "1,234", "12", "-0,0"],
    "stray": [*map(str, np.arange(30) / 4), "unknown", "-"],
    "region": ["NA", "EU", "APAC"],
    "cover": ["None", "Basic", "Full"],
    "day first": ["01/02/2024", "31/01/2024", "03/04/2023"],
    "month first": ["01/02/2024", "01/31/2024", "03/04/2023", ""],
    "moment": ["2024-01-02T10:00:00+02:00", "2023-05-06T00:00:00Z"],
    "accent": ["Cafe\u0301", "Caf\u00e9", "The\u00a0Bar"],
    "words": [f" the {n} quick brown foxes ran far away " for n in range(200)] + ["NULL"],
}


def messy(names=CELLS, rows=120, seed=0):
    random = np.random.default_rng(seed)
    columns = {name: random.permutation(np.resize(CELLS[name], rows)) for name in names}
    return pd.DataFrame(columns | {"x": random.normal(size=rows).round(3)})


def saved_and_stored(run, name):
    stored = read_predictions(run, [name], "test").frame
    return pickle.loads((run.path / run.model(name).file).read_bytes()), stored


def reading_of(path):
    table = read_table(path)
    return Reading.of(table.frame, table.frame, table.conventions), table.frame


@settings(max_examples=12)
@given(st.sets(st.sampled_from(sorted(CELLS)), min_size=1, max_size=5), st.integers(0, 99))
def test_any_rows_alone_are_read_as_they_were_in_their_table(tmp_path_factory, names, seed):
    path = tmp_path_factory.mktemp("rows") / "data.csv"
    messy(sorted(names), seed=seed).to_csv(path, index=False)
    reading, typed = reading_of(path)
    for rows in (pd.read_csv(path), pd.read_csv(path, dtype=str), typed):
        for part in (slice(None), slice(0, 1), slice(1, 2), slice(2, 5)):
            found = reading.of_frame(rows[part])
            assert found.astype(object).equals(typed[part].astype(object))


@pytest.mark.parametrize("source", ["file", "frame"])
def test_a_saved_model_repeats_its_tested_predictions_on_raw_rows(tmp_path, source):
    frame, path = messy(), tmp_path / "data.csv"
    frame.assign(target=np.random.default_rng(1).choice(["no", "yes"], 120)).to_csv(
        path, index=False
    )
    own = pd.read_csv(path)
    levels = make_column_selector(dtype_include="category")
    encode = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), levels))
    learners = [
        Learner("prepared", LogisticRegression()),
        Learner("raw", make_pipeline(encode, LogisticRegression())),
    ]
    run = evalharness.run(path if source == "file" else own, learners=learners, jobs=1)
    run = evalharness.test(run, all=True, jobs=1)
    for name in ("prepared", "raw"):
        model, stored = saved_and_stored(run, name)
        assert list(model.named_steps) == ["prepare", "model"]
        for rows in (own, pd.read_csv(path, dtype=str)):
            rows = rows.iloc[stored.row]
            assert list(model.predict(rows)) == list(stored.prediction)
            assert model.predict_proba(rows)[:, 1] == pytest.approx(stored.p_yes, abs=1e-12)
            alone = model.predict_proba([rows.iloc[0].to_dict()])
            assert alone[0, 1] == pytest.approx(stored.p_yes.iloc[0], abs=1e-12)


@pytest.mark.parametrize(
    ("cells", "message"),
    [(["1.1", "1.10", "01"], "could be the category"), (["1.234", "2.500", "7"], "thousands")],
)
def test_what_pandas_has_spoilt_is_refused(tmp_path, cells, message):
    path = tmp_path / "data.csv"
    pd.DataFrame({"a": cells * 9, "b": "0,5"}).to_csv(path, index=False)
    table = read_table(path, evalharness.Task(categorical=["a"] * ("01" in cells)))
    reading = Reading.of(table.frame, table.frame, table.conventions)
    assert list(reading.of_frame(pd.read_csv(path, dtype=str)).a) == list(table.frame.a)
    with pytest.raises(InputError, match=message):
        reading.of_frame(pd.read_csv(path))


def test_odd_cells_are_named_and_a_new_code_is_not_taken_for_an_old_one(tmp_path):
    messy(["long", "percent"]).to_csv(path := tmp_path / "data.csv", index=False)
    reading, _ = reading_of(path)
    row = {"LONG": "1234567890123456783", "percent": "soon", "x": "1"}
    with warnings.catch_warnings(record=True, action="always", category=UnfamiliarCells) as caught:
        assert reading.of_frame(pd.DataFrame([row])).long[0] == "1234567890123456783"
    assert [str(one.message).split(": ")[1] for one in caught] == [f"'{row['LONG']}'.", "'soon'."]
    with pytest.raises(InputError, match="not how the tested table wrote"):
        reading.of_frame(pd.DataFrame([row | {"x": "0,5"}]))
    with pytest.raises(InputError, match="lacks: percent, x"):
        reading.of_frame(pd.DataFrame({"long": ["1"]}))


def test_columns_that_pandas_numbers_from_0_keep_their_places(tmp_path):
    (path := tmp_path / "data.csv").write_text("1.5,20.5,a\n2.5,30.5,b\n3.5,40.5,a\n")
    reading, typed = reading_of(path)
    assert reading.of_frame(pd.read_csv(path, header=None)).equals(typed)


@pytest.mark.slow
def test_a_service_loads_only_what_the_model_needs():
    frame = messy(["case"]).assign(target=["no", "yes"] * 60)
    run = evalharness.run(frame, learners=["logistic"], test=True, jobs=1)
    service = (
        "import pickle, sys; model = pickle.load(open(sys.argv[1], 'rb'));"
        "model.predict([{'case': 'YES', 'x': 1}]); print(*sys.modules)"
    )
    file = run.path / run.model("logistic").file
    loaded = subprocess.check_output([sys.executable, "-c", service, file], text=True).split()
    assert "sklearn" in loaded
    assert not {"inspect_ai", "evalharness.viewer", "starlette", "statsmodels", "bs4"} & {*loaded}
