"""Guarantees on the true error rate, and an estimate of a learner's capacity."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evalharness.analyses.subject import NotApplicable, Subject, analysis
from evalharness.core import ALPHA, Analysis, Estimate, figure
from evalharness.core.errors import counted
from evalharness.learners import Shape
from evalharness.learners.shape import MOST_LEVELS
from evalharness.stats.bounds import holdout_bound, vc_bound
from evalharness.store.predictions import read_predictions

LABELLINGS = 10
_LINEAR = {
    "DeltaRuleClassifier",
    "LinearDiscriminantAnalysis",
    "LinearSVC",
    "LogisticRegression",
    "Perceptron",
    "RidgeClassifier",
    "SGDClassifier",
}


@analysis("holdout-bound")
def holdout(subject: Subject) -> Analysis:
    """The exact binomial bound on true risk, corrected for the number of models opened."""
    _require_classes(subject)
    subject.require_exchangeable()
    run, name = subject.experiment.run, subject.model.name
    if "test" not in subject.model.metrics:
        raise NotApplicable("the test set has not been opened for it")
    outcomes = read_predictions(run, [name], "test").outcomes(name, "test")
    wrong = ~outcomes.correct[_one_per_unit(outcomes.groups, len(outcomes))]
    opened = sum("test" in model.metrics for model in run.models)
    bound = holdout_bound(int(wrong.sum()), len(wrong), ALPHA / opened)
    summary = (
        f"{_claim(bound, subject)} It is exact for {counted(int(wrong.sum()), 'error')} in "
        f"{len(wrong):,} independent test rows, and holds for the "
        f"{counted(opened, 'opened model')} at once.{_thinned(len(wrong), len(outcomes))}"
    )
    if run.test_looks > 1:
        summary += (
            f" The rows have had {run.test_looks} looks; if an earlier one shaped this model, "
            "the guarantee is void."
        )
    return Analysis(
        name="holdout-bound",
        title="Holdout bound on true risk",
        summary=summary,
        figures={
            "test error": Estimate(value=wrong.mean(), n=len(wrong)),
            "bound": Estimate(value=bound, n=len(wrong), method="Clopper-Pearson, Bonferroni"),
        },
    )


@analysis("vc-bound")
def vc(subject: Subject) -> Analysis:
    """Vapnik's bound, for a linear rule between two classes.

    It is the training error plus sqrt((d (ln(2n / d) + 1) + ln(4 / delta)) / n). Features that are
    learnt from the data, such as words or bins, leave the dimension d open, and so have no bound.
    """
    _require_classes(subject)
    subject.require_exchangeable()
    dimension, rows = _vc_dimension(subject), np.arange(len(subject.units))
    independent = _one_per_unit(subject.units, len(rows))
    error = float(np.mean(~subject.outcomes([(rows, independent)]).correct))
    bound = vc_bound(error, dimension, len(independent), ALPHA)
    n = len(independent)
    return Analysis(
        name="vc-bound",
        title="VC bound on true risk",
        summary=f"{_claim(bound, subject)} It rests on {n:,} independent training rows and a VC "
        f"dimension of at most {dimension}.{_thinned(n, len(rows))}",
        figures={
            "training error": Estimate(value=error, n=n),
            "VC dimension": Estimate.count(dimension, n),
            "bound": Estimate(value=bound, n=n),
        },
    )


@analysis("rademacher")
def rademacher(subject: Subject) -> Analysis:
    """How well the learner fits random signs: an estimate of its Rademacher complexity."""
    _require_classes(subject)
    rows = _one_per_unit(subject.units, len(subject.units))
    fits = []
    for _ in range(subject.repeats or LABELLINGS):
        signs = subject.random.integers(2, size=len(subject.units))
        noise = replace(subject.workload, target=signs)
        fits.append(2 * subject.outcomes([(rows, rows)], workload=noise).correct.mean() - 1)
    value = float(np.mean(fits))
    return Analysis(
        name="rademacher",
        title="Empirical Rademacher complexity (an estimate)",
        summary=f"Fitted to {len(fits)} random labellings, its predictions correlate "
        f"{figure(value)} with them (0 fits no noise, 1 memorises it). This is an estimate and "
        "guarantees nothing: fitting may miss the best hypothesis.",
        figures={"estimate": Estimate(value=value, n=len(rows))},
    )


def _require_classes(subject: Subject) -> None:
    subject.require_unweighted()
    if not subject.workload.problem.classes:
        raise NotApplicable("it needs classes")


def _one_per_unit(units: np.ndarray | None, rows: int) -> np.ndarray:
    """Bounds assume independent rows, so a group or set of copies gives only its first."""
    return np.arange(rows) if units is None else np.flatnonzero(~pd.Series(units).duplicated())


def _thinned(used: int, rows: int) -> str:
    """With groups of unequal size, the error of a typical row may be above the bound."""
    told = (
        " It counts each group or set of copies once, so it bounds the mean over groups, not rows."
    )
    return told if used < rows else ""


def _claim(bound: float, subject: Subject) -> str:
    if bound >= 1:
        return f"The bound, {figure(bound)}, is vacuous: every error rate is at most 1."
    target = np.asarray(subject.workload.target)
    guessing = 1 - np.bincount(target).max() / len(target)
    weak = f" Always naming the commonest class errs on {figure(guessing)}, so this says little."
    claim = f"With {1 - ALPHA:.0%} confidence the true error rate is at most {figure(bound)}."
    return claim + weak * bool(bound >= guessing)


def _vc_dimension(subject: Subject) -> int:
    """Of half-spaces over the encoded columns. A learnt filling for a blank is a weight on an
    indicator, so it adds one; a learnt vocabulary or target encoding has no fixed dimension."""
    features, problem = subject.workload.features, subject.workload.problem
    estimator = subject.tuned.estimator
    kernel = {**estimator.get_params(), **subject.tuned.candidates()[0]}.get("kernel")
    if len(problem.classes) != 2 or not (type(estimator).__name__ in _LINEAR or kernel == "linear"):
        raise NotApplicable("its VC dimension is known only for a linear rule between two classes")
    levels = features.select_dtypes("category").nunique()
    shape = Shape.of(features, problem)
    is_binned = str(subject.tuned.prepare).startswith("counts")
    if shape.text or is_binned or (levels > MOST_LEVELS).any():
        raise NotApplicable(
            "its features are learnt from the data, so their dimension is not fixed"
        )
    return shape.width + int(features.isna().any().sum()) + 1
