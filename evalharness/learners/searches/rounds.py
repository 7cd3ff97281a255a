"""One run of LightGBM or XGBoost serves every number of rounds."""

from collections.abc import Iterator
from typing import Any

from evalharness.learners import Answer, Search, Training
from evalharness.learners.models import for_labels, is_from


def _run(estimators: list[Any], training: Training, held_out: Any) -> Iterator[Answer]:
    longest = max(estimators, key=lambda one: one.n_estimators)
    params = longest.get_params()
    # Later rounds of DART rescale the earlier ones, and a linear booster has no trees to leave out.
    if {params.get("booster"), params.get("boosting_type")} - {None, "gbtree", "gbdt"}:
        return
    model = training.fit(for_labels(longest, training.y))
    classes = getattr(model, "classes_", None)
    for count in (one.n_estimators for one in estimators):
        is_xgboost = is_from(longest, "xgboost")
        first = {"iteration_range": (0, count)} if is_xgboost else {"num_iteration": count}
        chances = None if classes is None else model.predict_proba(held_out, **first)
        yield Answer(model.predict(held_out, **first), chances, classes=classes)


ROUNDS = Search(("n_estimators",), _run, takes_weights=True)
