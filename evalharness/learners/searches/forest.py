"""One random forest serves every size, and its rows and settings are checked once for all trees."""

from collections.abc import Iterator
from copy import copy
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.tree import _classes as cart

from evalharness.learners.definition import Search
from evalharness.learners.output import Answer
from evalharness.learners.searches.trees import answer_sizes
from evalharness.learners.workload import Training

_PASSED_ON = {"n_estimators", "random_state", "max_features", "max_samples", "criterion", "n_jobs"}
"""The parameters that `_trees` honours. A forest that sets another is fitted as usual."""
_MOST = np.iinfo(np.int32).max


def _run(estimators: list[Any], training: Training, held_out: Any) -> Iterator[Answer]:
    sizes = [estimator.n_estimators for estimator in estimators]
    forest = estimators[0]
    usual = type(forest)().get_params()
    changed = {name for name, value in forest.get_params().items() if value != usual[name]}
    forest.n_estimators = 1 if changed <= _PASSED_ON else max(sizes)
    forest.fit(training.X, training.y)
    if forest.n_estimators < max(sizes):
        (first,), trees = forest.estimators_, list(_trees(forest, training, max(sizes)))
        # The builder is private, so a release that uses it differently must not go unnoticed.
        if not np.array_equal(trees[0].tree_.value, first.tree_.value):
            raise RuntimeError("this scikit-learn grows its forests differently")
        forest.estimators_ = trees
    return answer_sizes(forest, sizes, held_out)


def _trees(forest: Any, training: Training, count: int) -> Iterator[Any]:
    """All the trees of a forest that has grown its first, from scikit-learn's own builder.

    Its `fit` clones an estimator and checks the target again for each, which on a thousand rows
    takes longer than growing the tree.
    """
    first, X, y = forest.estimators_[0], training.X.astype(np.float32), training.y
    rows, classes = len(y), first.tree_.n_classes.copy()
    if hasattr(forest, "classes_"):
        y = np.searchsorted(forest.classes_, y)
        criterion = cart.CRITERIA_CLF[first.criterion](1, classes)
    else:
        criterion = cart.CRITERIA_REG[first.criterion](1, rows)
    y = np.ascontiguousarray(y[:, None], dtype=float)
    if sparse.issparse(X):
        X, make_splitter = X.tocsc().sorted_indices(), cart.SPARSE_SPLITTERS["best"]
    else:
        X, make_splitter = np.asfortranarray(X), cart.DENSE_SPLITTERS["best"]
    random = np.random.RandomState(forest.random_state)
    for seed in random.randint(_MOST, size=count).tolist():
        random.seed(seed)
        sample = random.randint(0, rows, forest._n_samples_bootstrap)
        random.seed(seed)
        splitter = make_splitter(criterion, first.max_features_, 1, 0.0, random, None)
        tree = copy(first)
        tree.random_state, tree.tree_ = seed, cart.Tree(*first.tree_.__reduce__()[1])
        builder = cart.DepthFirstTreeBuilder(splitter, 2, 1, 0.0, _MOST, 0.0)
        builder.build(tree.tree_, X, y, np.bincount(sample, minlength=rows).astype(float))
        yield tree


FOREST = Search(("n_estimators",), _run)
