"""Metrics of a clustering: its silhouette, and its agreement with labels."""

import numpy as np

from evalharness.core import Problem
from evalharness.scoring.base import Scorer, Undefined
from evalharness.scoring.outcomes import Outcomes


class _Unproven(Scorer):
    """These relate items to each other, which resampling items does not respect."""

    def _doubt(self, outcomes: Outcomes) -> str:
        return "approximate: this interval's coverage is not established"


def _silhouette(outcomes: Outcomes) -> float:
    if outcomes.silhouettes is None or np.isnan(outcomes.silhouettes).any():
        raise Undefined("the items fall in one cluster, or each in its own")
    return float(outcomes.silhouettes.mean())


def _contingency(outcomes: Outcomes) -> np.ndarray:
    clusters = np.unique(outcomes.prediction, return_inverse=True)[1]
    shape = (outcomes.target.max() + 1, clusters.max() + 1)
    cells = outcomes.target * shape[1] + clusters
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def _adjusted_rand(outcomes: Outcomes) -> float:
    table = _contingency(outcomes)
    both, by_label, by_cluster, every = (
        float((counts * (counts - 1)).sum())
        for counts in (table, table.sum(axis=1), table.sum(axis=0), table.sum())
    )
    chance, most = by_label * by_cluster / max(every, 1), (by_label + by_cluster) / 2
    if most == chance:
        raise Undefined("neither the labels nor the clusters divide the items")
    return (both - chance) / (most - chance)


def _nmi(outcomes: Outcomes) -> float:
    def entropy(shares: np.ndarray) -> float:
        return float(-(shares[shares > 0] * np.log(shares[shares > 0])).sum())

    table = _contingency(outcomes) / len(outcomes)
    separately = entropy(table.sum(axis=1)) + entropy(table.sum(axis=0))
    if separately < 1e-12:
        raise Undefined("neither the labels nor the clusters divide the items")
    return max(0.0, 2 * (1 - entropy(table) / separately))


def _needs_labels(problem: Problem) -> str | None:
    return None if problem.classes else "it needs labels: name them with --target"


_KINDS = ("clustering",)
CLUSTER_SCORERS: list[Scorer] = [
    _Unproven("silhouette", "How well clusters stand apart", _KINDS, _silhouette, bounds=(-1, 1)),
    _Unproven(
        "adjusted_rand",
        "Agreement of clusters with labels, by pairs of items",
        _KINDS,
        _adjusted_rand,
        bounds=(-1, 1),
        objection=_needs_labels,
    ),
    _Unproven(
        "nmi",
        "Normalised mutual information of clusters and labels",
        _KINDS,
        _nmi,
        bounds=(0, 1),
        objection=_needs_labels,
    ),
]
