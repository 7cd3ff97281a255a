"""Learners that take nominal columns and missing cells as they are, and can be read."""

from math import log2
from typing import TYPE_CHECKING, Any

from evalharness.core import Analysis, Estimate, figure
from evalharness.learners import Learner, Params, Shape, learner

if TYPE_CHECKING:
    from evalharness.learners.workload import Training

_RULES_SHOWN = 100
_COLUMNS_SHOWN = 20


def _tree_seconds(shape: Shape, params: Params) -> float:
    a_cell = 3e-8 + 2e-9 * shape.classes
    return 0.01 + a_cell * shape.rows * log2(shape.rows + 2) * shape.dense_width


@learner("id3", kinds="classification")
def id3(shape: Shape) -> Learner:
    """Quinlan's ID3: multiway splits by information gain, unpruned."""
    from evalharness.estimators import ID3Classifier

    return Learner("id3", ID3Classifier(), {}, "frame", cost=_tree_seconds, explain=_explain_tree)


@learner("c45", kinds="classification")
def c45(shape: Shape) -> Learner:
    """Quinlan's C4.5 (Weka's J48): gain ratio, missing values and pruning."""
    from evalharness.estimators import C45Classifier

    grid = {"confidence": [0.25, 0.05], "min_samples_leaf": [2, 1]}
    return Learner("c45", C45Classifier(), grid, "frame", cost=_tree_seconds, explain=_explain_tree)


@learner("tan", kinds="classification")
def tan(shape: Shape) -> Learner:
    """Naive Bayes augmented with a tree of dependences between columns."""
    from evalharness.estimators import TANClassifier

    def cost(shape: Shape, params: Params) -> float:
        values = params["n_bins"] * shape.dense_width
        return (
            0.01
            + 2e-8 * shape.rows * values
            + values**2 * 2e-8 * (shape.classes + shape.rows / 2000)
        )

    grid = {"n_bins": [2, 4] if shape.dense_width > 500 else [5, 10], "alpha": [5.0, 50.0]}
    return Learner("tan", TANClassifier(), grid, "frame", cost=cost, explain=_explain_network)


def _explain_tree(model: Any, training: "Training") -> list[Analysis]:
    return [_rules(model, len(training.y)), _gains(model, len(training.y))]


def _rules(model: Any, rows: int) -> Analysis:
    rules, sizes = model.rules(), model.leaf_sizes()
    widest = (-sizes).argsort(kind="stable")[:_RULES_SHOWN]
    # A rule that covers one row would put that row in the run.
    shown = sorted(widest[sizes[widest] > 2 - 1e-6])
    summary = f"Leaves: {len(rules):,}, from {rows:,} training rows."
    if len(shown) < len(rules):
        summary += f" Shown: the {len(shown)} widest rules of those that cover two rows or more."
    text = "\n".join(rules[index] for index in shown)
    return Analysis(name="rules", title="The tree as rules", summary=summary, text=text)


def _gains(model: Any, rows: int) -> Analysis:
    best = sorted(model.gains_, key=model.gains_.get, reverse=True)[:_COLUMNS_SHOWN]
    bits = {"entropy": model.entropy_} | {f"gain: {name}": model.gains_[name] for name in best}
    return Analysis(
        name="information_gain",
        title="Information gain at the root",
        summary=f"The classes of the {rows:,} training rows hold {figure(model.entropy_)} bits.",
        figures={
            name: Estimate(value=value, n=rows, method="bits") for name, value in bits.items()
        },
    )


def _explain_network(model: Any, training: "Training") -> list[Analysis]:
    names = training.names
    edges = [(model.dependence_[p, c], p, c) for c, p in enumerate(model.parents_) if p >= 0]
    strongest = sorted(edges, reverse=True)[:_COLUMNS_SHOWN]
    analysis = Analysis(
        name="dependences",
        title="The network's tree",
        summary=f"The strongest {len(strongest)} of {len(edges):,} edges, with the bits that the "
        "two columns share once the class is known.",
        text="\n".join(f"{max(b, 0):.3f}  {names[p]} -> {names[c]}" for b, p, c in strongest),
    )
    return [analysis]
