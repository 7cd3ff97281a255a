import pytest
from sklearn.utils.estimator_checks import check_estimator

from evalharness import estimators

QUICK = {"n_estimators": 10, "max_iter": 20, "steps_per_unit": 20, "n_centres": 30}


@pytest.mark.slow
@pytest.mark.parametrize("name", estimators.__all__)
def test_check_estimator_passes(name):
    estimator = getattr(estimators, name)()
    estimator.set_params(**{k: v for k, v in QUICK.items() if k in estimator.get_params()})
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    assert len(results) > 40
    assert not {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
