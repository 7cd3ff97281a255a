"""LightGBM and XGBoost under --fitted, against their own predictions."""

import json

import joblib
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder, StandardScaler
from xgboost import XGBClassifier

import evalharness
from evalharness import InputError
from evalharness.store.predictions import read_predictions

TOWNS = [" Oak", " Ash", " Yew", " Elm"]


def lightgbm():
    return LGBMClassifier(n_estimators=5, min_data_per_group=5, verbose=-1, n_jobs=1)


def xgboost(**options):
    return XGBClassifier(n_estimators=5, enable_categorical=True, n_jobs=1, **options)


def piped(booster):
    scale = make_column_transformer((StandardScaler(), ["x"]), remainder="passthrough")
    return make_pipeline(scale.set_output(transform="pandas"), booster)


def table(towns=TOWNS):
    """Categories in an order of the user's own, of which the held-out rows lack the first."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=500).round(4)})
    frame["home town"] = pd.Categorical(random.choice([*towns, None], 500), towns)
    frame["shop"] = pd.Categorical(random.choice([30, 2, 1], 500), [30, 2, 1])
    frame["size"] = pd.Categorical(random.choice(["S", "L"], 500), ["S", "L"], ordered=True)
    lean = 2 * frame["home town"].isin(towns[1:3]) + (frame.shop == 2) + (frame["size"] == "L")
    frame["target"] = (lean + frame.x > 2).astype(int)
    return frame[:400], frame[400:][lambda rows: rows["home town"] != towns[0]]


def fitted(model, train):
    return model.fit(train.drop(columns="target"), train.target)


def ask(model, held, folder, **options):
    held.to_csv(folder / "held.csv", index=False)
    joblib.dump(model, folder / "m.joblib")
    return evalharness.run(
        folder / "held.csv", fitted=[str(folder / "m.joblib")], jobs=1, **options
    )


def assert_own_predictions(run, model, held):
    found = read_predictions(run, ["m"], "test").frame
    own = model.predict_proba(held.drop(columns="target"))[found.row, 1]
    assert len(found) and found.p_1.to_numpy() == pytest.approx(own)


@pytest.mark.parametrize("make", [lightgbm, xgboost])
@pytest.mark.parametrize(
    ("wrap", "share"),
    [(None, 1), (None, 0.5), (piped, 1), (lambda one: GridSearchCV(one, {}, cv=2), 1)],
)
def test_a_booster_gets_its_own_category_codes(tmp_path, make, wrap, share):
    train, held = table()
    model = fitted(wrap(make()) if wrap else make(), train)
    assert_own_predictions(ask(model, held, tmp_path, test_share=share, test=True), model, held)


def test_codes_may_come_from_an_encoder(tmp_path):
    train, held = table()
    encode = make_column_transformer((OrdinalEncoder(), ["home town", "shop", "size"]))
    model = fitted(make_pipeline(encode, xgboost(feature_types=["c"] * 3)), train)
    assert_own_predictions(ask(model, held, tmp_path, all_items=True), model, held)


def without_categories(model):
    """As XGBoost saved models before 3.1."""
    document = json.loads(model.get_booster().save_raw("json"))
    del document["learner"]["gradient_booster"]["model"]["cats"]
    model.get_booster().load_model(bytearray(json.dumps(document).encode()))
    return model


class ByCodes:
    def predict(self, rows):
        return rows["size"].cat.codes.to_numpy()


def test_unknown_codes_are_refused_before_the_look(tmp_path):
    (train, held), (accented, theirs) = table(), table(["Oak", "Zürich", "Bern", "Elm"])
    for model, rows in [
        (without_categories(fitted(xgboost(), train)), held),
        (fitted(xgboost(), accented), theirs),
        (ByCodes(), held),
    ]:
        with pytest.raises(InputError, match=r"reads (the )?categories"):
            evalharness.run(rows, fitted={"m": model}, all_items=True, jobs=1)
    assert ask(fitted(lightgbm(), train), held, tmp_path, all_items=True).test_looks == 1
