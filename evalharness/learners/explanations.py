"""What a fitted tree or ensemble can say about itself."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from evalharness.core import Analysis, Estimate
from evalharness.learners.searches.trees import as_tree_input, member_output
from evalharness.learners.workload import Training
from evalharness.stats import Grouping, proportion

_SHOWN_DEPTH = 5


def rules(tree: Any, training: Training) -> list[Analysis]:
    summary = (
        f"{tree.get_n_leaves():,} leaves, {tree.get_depth()} levels deep. Shown: up to "
        f"{_SHOWN_DEPTH} levels, and no split that sets one row apart."
    )
    text = "\n".join(_branch(tree, training.names, 0, 0))
    return [Analysis(name="rules", title="The fitted tree", summary=summary, text=text)]


def condition(name: str, value: float, above: bool) -> str:
    if value == 0.5 and (" = " in name or name.endswith(" is missing")):  # an indicator
        return name if above else f"NOT {name}"
    return f"{name} {'>' if above else '<='} {value:.6g}"


def _branch(tree: Any, names: list[str], node: int, depth: int) -> Iterator[str]:
    nodes, indent = tree.tree_, "|   " * depth + "|--- "
    children, rows = [nodes.children_left[node], nodes.children_right[node]], nodes.n_node_samples
    splits = children[0] >= 0
    # A rule that covers one row would put that row in the run.
    if splits and depth < _SHOWN_DEPTH and rows[children].min() > 1:
        for above, child in zip((False, True), children, strict=True):
            yield indent + condition(names[nodes.feature[node]], nodes.threshold[node], above)
            yield from _branch(tree, names, child, depth + 1)
    elif rows[node] > 1:
        value = nodes.value[node, 0]
        answer = tree.classes_[value.argmax()] if hasattr(tree, "classes_") else f"{value[0]:.6g}"
        yield f"{indent}{answer} ({rows[node]:,} rows{', split further' * int(splits)})"


def out_of_bag(ensemble: Any, training: Training) -> list[Analysis]:
    """Each training row is predicted by the trees that saw no row of its group or copies."""
    X, y = as_tree_input(training.X), training.y
    units = np.arange(len(y)) if training.groups is None else training.groups
    classes = getattr(ensemble, "classes_", None)
    totals, votes = np.zeros((len(y), 1 if classes is None else len(classes))), np.zeros(len(y))
    for index, sample in enumerate(ensemble.estimators_samples_[: len(ensemble.estimators_)]):
        seen = np.zeros(len(y), dtype=bool)
        seen[units[sample]] = True
        rows = np.flatnonzero(~seen[units])
        totals[rows] += member_output(ensemble, index, X[rows])
        votes[rows] += 1
    voted = votes > 0
    grouping = Grouping.of(units, len(y)).weighted(training.weights).among(voted)
    if np.average(voted, weights=training.weights) < 0.9:
        figure = Estimate.undefined("too many rows, or their groups, were in every tree's sample")
    elif classes is None:
        errors = totals[voted, 0] / votes[voted] - y[voted]
        figure = Estimate(
            value=float(np.sqrt(np.average(errors**2, weights=grouping.weights))),
            n=len(errors),
            reason="no interval is computed for an out-of-bag RMSE",
        )
    else:
        figure = proportion(classes[totals[voted].argmax(axis=1)] != y[voted], grouping)
    return [
        Analysis(
            name="out_of_bag",
            title="Out-of-bag error",
            summary="Training rows, each predicted by the trees that saw no row of its group or "
            "copies. It ignores time order.",
            figures={"rmse" if classes is None else "error": figure},
        )
    ]
