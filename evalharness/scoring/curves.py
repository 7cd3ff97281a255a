"""Curves that show how a model errs, small enough to store with the run."""

import numpy as np

from evalharness.core import Curve
from evalharness.scoring.outcomes import Outcomes
from evalharness.scoring.probabilities import calibration_bins, ranked_classes
from evalharness.stats.weights import Weights, countable

GRID = np.arange(101) / 100
RESIDUAL_BINS = 20


def curves(outcomes: Outcomes) -> list[Curve]:
    return outcomes.problem.type.curves(outcomes)


def ranking_curves(outcomes: Outcomes) -> list[Curve]:
    """ROC, precision-recall and calibration: whichever can be drawn."""
    if outcomes.ranking is None or outcomes.unranked.all():
        return []
    scored = outcomes.take(~outcomes.unranked) if outcomes.unranked.any() else outcomes
    drawn = _trade_offs(scored) if np.count_nonzero(scored.support) > 1 else []
    return drawn if scored.probabilities is None else [*drawn, _calibration(scored)]


def _on_grid(positive: np.ndarray, scores: np.ndarray, weights: Weights) -> np.ndarray:
    """Sensitivity at each false positive rate of the grid, and precision at each sensitivity."""
    levels = np.unique(scores[positive])[::-1]

    def above(side: np.ndarray) -> tuple[np.ndarray, float]:
        """Just above each level, then at it: a tie of positives and negatives is a diagonal."""
        own = scores[side]
        ascending, below = np.sort(own), np.arange(len(own) + 1)
        if weights is not None:
            below = np.append(0, weights[side][own.argsort()].cumsum())
        places = [ascending.searchsorted(levels, "right"), ascending.searchsorted(levels)]
        return below[-1] - below[np.column_stack(places).ravel()], below[-1]

    (hits, positives), (alarms, negatives) = above(positive), above(~positive)
    found = hits / positives
    roc = np.interp(GRID, alarms / negatives, found)
    precision = hits[1::2] / (hits[1::2] + alarms[1::2])
    return np.array([roc, precision[found[1::2].searchsorted(GRID)]])


def _trade_offs(outcomes: Outcomes) -> list[Curve]:
    assert outcomes.ranking is not None
    codes = ranked_classes(outcomes)
    scores, weights = outcomes.ranking.T, countable(outcomes.weights)
    lines = [_on_grid(outcomes.target == code, scores[code].copy(), weights) for code in codes]
    roc, precision = np.mean(lines, axis=0).round(4).tolist()
    name = outcomes.problem.classes[codes[0]] if len(codes) == 1 else "mean of classes"
    charts = [
        ("ROC", "false positive rate", "sensitivity", roc),
        ("Precision-recall", "sensitivity", "precision", precision),
    ]
    return [
        Curve(title=title, x_label=across, y_label=up, x=GRID.tolist(), lines={name: line})
        for title, across, up, line in charts
    ]


def _bin_means(bins: np.ndarray, values: np.ndarray, weights: Weights) -> list:
    sizes = np.bincount(bins, weights)
    totals = np.bincount(bins, values if weights is None else values * weights)
    return (totals[sizes > 0] / sizes[sizes > 0]).tolist()


def _calibration(outcomes: Outcomes) -> Curve:
    bins, confidence, right = calibration_bins(outcomes)
    stated, problem = _bin_means(bins, confidence, outcomes.weights), outcomes.problem
    of = (problem.positive or problem.classes[1]) if len(problem.classes) == 2 else None
    return Curve(
        title="Calibration",
        x_label=f"probability of {of}" if of else "confidence",
        y_label=f"share that is {of}" if of else "share right",
        x=stated,
        lines={"observed": _bin_means(bins, right, outcomes.weights), "ideal": stated},
    )


def residual_curves(outcomes: Outcomes) -> list[Curve]:
    outcomes = outcomes.take(np.isfinite(outcomes.prediction))
    if not len(outcomes):
        return []
    count = min(RESIDUAL_BINS, max(len(outcomes) // 10, 1))
    edges = np.quantile(outcomes.prediction, np.arange(1, count) / count)
    bins = np.searchsorted(edges, outcomes.prediction)
    residuals = outcomes.target - outcomes.prediction
    curve = Curve(
        title="Residuals",
        x_label="prediction",
        y_label="target minus prediction",
        x=_bin_means(bins, outcomes.prediction, outcomes.weights),
        lines={
            "mean": _bin_means(bins, residuals, outcomes.weights),
            "mean size": _bin_means(bins, np.abs(residuals), outcomes.weights),
        },
    )
    return [curve]
