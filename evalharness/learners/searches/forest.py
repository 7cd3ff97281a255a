"""One random forest serves every size, and its rows and settings are checked once for all trees."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from evalharness.learners import Answer, Search, Training
from evalharness.learners.searches.internals import forest_trees
from evalharness.learners.searches.threads import using_spare_cores
from evalharness.learners.searches.trees import answer_sizes

_PASSED_ON = {"n_estimators", "random_state", "max_features", "max_samples", "criterion", "n_jobs"}
"""The parameters that `forest_trees` honours. A forest that sets another is fitted as usual."""


def _run(estimators: list[Any], training: Training, held_out: Any) -> Iterator[Answer]:
    sizes = [estimator.n_estimators for estimator in estimators]
    forest = estimators[0]
    usual = type(forest)().get_params()
    changed = {name for name, value in forest.get_params().items() if value != usual[name]}
    forest.n_estimators = 1 if changed <= _PASSED_ON and training.weights is None else max(sizes)
    with using_spare_cores():
        training.fit(forest)
    if forest.n_estimators < max(sizes):
        (first,), trees = forest.estimators_, forest_trees(forest, training, max(sizes))
        # The builder is private, so a release that uses it differently must not go unnoticed.
        if not np.array_equal(trees[0].tree_.value, first.tree_.value):
            raise RuntimeError("this scikit-learn grows its forests differently")
        forest.estimators_ = trees
    return answer_sizes(forest, sizes, held_out)


FOREST = Search(("n_estimators",), _run, takes_weights=True)
