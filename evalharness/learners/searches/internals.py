"""Every use of scikit-learn's private names. They are why pyproject.toml caps its version."""

from copy import copy
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.tree import _classes as cart

from evalharness.learners.searches.threads import on_spare_cores, spare_cores
from evalharness.learners.workload import Training

_MOST = np.iinfo(np.int32).max


def check_unfitted(estimator: Any) -> None:
    """Raise what `fit` would for a bad parameter, without the fit."""
    if hasattr(estimator, "_parameter_constraints"):
        estimator._validate_params()


def pruned(grown: Any, penalty: float) -> Any:
    """The tree that `fit` gives under this penalty, without growing it again."""
    tree = copy(grown).set_params(ccp_alpha=penalty)
    tree._prune_tree()
    return tree


def forest_trees(forest: Any, training: Training, count: int) -> list[Any]:
    """All the trees of a forest that has grown its first, from scikit-learn's own builder.

    Its `fit` clones an estimator and checks the target again for each, which on a thousand rows
    takes longer than growing the tree.
    """
    first, X, y = forest.estimators_[0], training.X.astype(np.float32), training.y
    rows, classes = len(y), first.tree_.n_classes.copy()
    if hasattr(forest, "classes_"):
        y = np.searchsorted(forest.classes_, y)
        make_criterion = partial(cart.CRITERIA_CLF[first.criterion], 1, classes)
    else:
        make_criterion = partial(cart.CRITERIA_REG[first.criterion], 1, rows)
    y = np.ascontiguousarray(y[:, None], dtype=float)
    if sparse.issparse(X):
        X, make_splitter = X.tocsc().sorted_indices(), cart.SPARSE_SPLITTERS["best"]
    else:
        X, make_splitter = np.asfortranarray(X), cart.DENSE_SPLITTERS["best"]

    def grow(seeds: np.ndarray) -> list[Any]:
        random, criterion, trees = np.random.RandomState(0), make_criterion(), []
        for seed in seeds.tolist():
            random.seed(seed)
            sample = random.randint(0, rows, forest._n_samples_bootstrap)
            random.seed(seed)
            splitter = make_splitter(criterion, first.max_features_, 1, 0.0, random, None)
            trees.append(tree := copy(first))
            tree.random_state, tree.tree_ = seed, cart.Tree(*first.tree_.__reduce__()[1])
            builder = cart.DepthFirstTreeBuilder(splitter, 2, 1, 0.0, _MOST, 0.0)
            builder.build(tree.tree_, X, y, np.bincount(sample, minlength=rows).astype(float))
        return trees

    seeds = np.random.RandomState(forest.random_state).randint(_MOST, size=count)
    parts = on_spare_cores(grow, np.array_split(seeds, spare_cores()))
    return [tree for part in parts for tree in part]
