"""One ensemble serves every size, and one grown tree every strength of pruning."""

from collections.abc import Iterator
from copy import copy
from typing import Any

import numpy as np
from scipy import sparse

from evalharness.learners import Answer, Search, Training
from evalharness.learners.searches.internals import pruned
from evalharness.learners.searches.threads import using_spare_cores


def as_tree_input(X: Any) -> Any:
    """What a tree would convert its input to, on every call."""
    return X.astype(np.float32).tocsr() if sparse.issparse(X) else np.asarray(X, dtype=np.float32)


def member_output(ensemble: Any, index: int, X: Any) -> np.ndarray:
    """One tree's class shares, or its numbers as a single column, for `as_tree_input(X)`."""
    tree = ensemble.estimators_[index]
    if hasattr(ensemble, "estimators_features_"):
        X = X[:, ensemble.estimators_features_[index]]
    leaves = tree.tree_.predict(X)
    if not hasattr(ensemble, "classes_"):
        return leaves.reshape(-1, 1)
    if leaves.shape[1] == len(ensemble.classes_):
        return leaves
    shares = np.zeros((X.shape[0], len(ensemble.classes_)))
    shares[:, tree.classes_.astype(int)] = leaves
    return shares


def _sizes(estimators: list[Any], training: Training, held_out: Any) -> Iterator[Answer]:
    sizes = [estimator.n_estimators for estimator in estimators]
    with using_spare_cores():
        whole = training.fit(estimators[sizes.index(max(sizes))])
    return answer_sizes(whole, sizes, held_out)


def answer_sizes(whole: Any, sizes: list[int], held_out: Any) -> Iterator[Answer]:
    """Trees take their seeds in turn from one stream, so a small ensemble starts a large one."""
    classes, X = getattr(whole, "classes_", None), as_tree_input(held_out)
    total, means = np.zeros(1), {}
    for size in range(1, max(sizes) + 1):
        total = total + member_output(whole, size - 1, X)
        if size in sizes:
            means[size] = total / size
    for size in sizes:
        part, mean = copy(whole), means[size]
        part.n_estimators, part.estimators_ = size, whole.estimators_[:size]
        if classes is None:
            yield Answer(mean[:, 0], model=part)
        else:
            yield Answer(classes[mean.argmax(axis=1)], mean, classes=classes, model=part)


def _prunings(estimators: list[Any], training: Training, held_out: Any) -> Iterator[Answer]:
    """scikit-learn grows the whole tree and then prunes it, whatever the penalty."""
    grown = training.fit(copy(estimators[0]).set_params(ccp_alpha=0.0))
    for estimator in estimators:
        yield Answer.of(pruned(grown, estimator.ccp_alpha), held_out)


SIZES = Search(("n_estimators",), _sizes, takes_weights=True)
PRUNINGS = Search(("ccp_alpha",), _prunings, takes_weights=True)
