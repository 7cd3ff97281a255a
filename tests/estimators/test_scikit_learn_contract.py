import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from evalharness import estimators

QUICK = {"n_estimators": 10, "max_iter": 20, "steps_per_unit": 20, "n_centres": 30}
ROWS_APART = {"check_methods_sample_order_invariance", "check_methods_subset_invariance"}
"""These ask that a row's answer owe nothing to other rows, which no filter can grant."""


@pytest.mark.slow
@pytest.mark.parametrize("name", estimators.__all__)
def test_check_estimator_passes(name):
    estimator = getattr(estimators, name)()
    estimator.set_params(**{k: v for k, v in QUICK.items() if k in estimator.get_params()})
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    assert len(results) > 40
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert failed.keys() == (ROWS_APART if hasattr(estimator, "is_sequential") else set()), failed


@pytest.mark.parametrize(
    ("name", "parameter", "good", "bad"),
    [
        ("StumpBoostClassifier", "n_estimators", np.int64(2), [0, 2.0, "2", None]),
        ("XorBoostClassifier", "max_tests", 2, [1, 4097]),
        ("C45Classifier", "confidence", None, [0, 0.6]),
        ("TANClassifier", "alpha", 1, [0, np.nan, np.inf]),
        ("DeltaRuleClassifier", "learning_rate", np.float32(1), [1.5]),
        ("EarlyStoppingMLPClassifier", "solver", "sgd", ["lbfgs"]),
        ("EarlyStoppingMLPClassifier", "batch_size", 4, [0, "all"]),
        ("EarlyStoppingMLPClassifier", "early_stopping", np.False_, ["no"]),
        ("UPGMA", "n_clusters", 1, [0]),
    ],
)
def test_a_parameter_out_of_range_is_named(name, parameter, good, bad):
    X, y = np.arange(16.0).reshape(8, 2), np.arange(8) // 4
    getattr(estimators, name)(**{parameter: good}).fit(X, y)
    for value in bad:
        with pytest.raises(ValueError, match=f"'{parameter}' parameter of {name} should be"):
            getattr(estimators, name)(**{parameter: value}).fit(X, y)
