"""Clusterers. Each is tuned over the number of clusters, on held-out rows."""

from typing import TYPE_CHECKING, Any

from evalharness.core import Analysis, Dendrogram
from evalharness.learners import Learner, Params, Shape, learner

if TYPE_CHECKING:
    from evalharness.learners.workload import Training

_LEAVES = 30


def _cost(shape: Shape, params: Params) -> float:
    return 0.1 + 2e-8 * shape.rows * shape.dense_width * params["n_clusters"]


def _sizes(shape: Shape, *sizes: int) -> dict[str, list[int]]:
    return {"n_clusters": [size for size in sizes if size <= max(sizes[0], shape.rows // 4)]}


@learner("k-means", kinds="clustering", default=True)
def k_means(shape: Shape) -> Learner:
    """k-means, the best of four starts."""
    from sklearn.cluster import KMeans

    grid = _sizes(shape, 2, 3, 4, 5, 6, 8, 10)
    return Learner("k-means", KMeans(n_init=4), grid, "scaled-dense", cost=_cost)


@learner("hierarchical", kinds="clustering", default=True)
def hierarchical(shape: Shape) -> Learner:
    """Average linkage (UPGMA), with its dendrogram."""
    from evalharness.estimators import UPGMA

    grid = _sizes(shape, 2, 3, 4, 5, 6, 8, 10)
    return Learner("hierarchical", UPGMA(), grid, "scaled-dense", cost=_cost, explain=_dendrogram)


@learner("som", kinds="clustering", default=True)
def som(shape: Shape) -> Learner:
    """A self-organising map; each unit is a cluster."""
    from evalharness.estimators import SelfOrganisingMap

    grid = _sizes(shape, 2, 3, 4, 6, 9, 16)
    return Learner("som", SelfOrganisingMap(), grid, "scaled-dense", cost=_cost)


def _dendrogram(model: Any, training: "Training") -> list[Analysis]:
    """The last merges alone, each leaf being a cluster."""
    merges = model.linkage_
    rows, top = len(merges) + 1, merges[-(_LEAVES - 1) :]
    first_kept = 2 * rows - 1 - len(top)
    leaves = [int(node) for node in top[:, :2].ravel() if node < first_kept]
    number = {node: index for index, node in enumerate([*leaves, *range(first_kept, 2 * rows)])}
    sizes, linkage = [1] * len(leaves), []
    for left, right, height, _ in top:
        sizes.append(sizes[number[int(left)]] + sizes[number[int(right)]])
        linkage.append([number[int(left)], number[int(right)], height, sizes[-1]])
    counts = [1 if node < rows else int(merges[node - rows, 3]) for node in leaves]
    labels = [f"{index + 1} (n={count})" for index, count in enumerate(counts)]
    return [
        Analysis(
            name="dendrogram",
            title="Dendrogram",
            summary=f"The last {len(top)} merges of {rows:,} training rows, cut into "
            f"{model.n_clusters} clusters.",
            dendrogram=Dendrogram(labels=labels, linkage=linkage, distance="mean distance"),
        )
    ]
