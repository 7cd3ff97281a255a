"""Other estimates of the score on new rows: repeated and nested folds, and the bootstrap."""

from typing import Any

import numpy as np

from evalharness.analyses.subject import NotApplicable, Subject, analysis
from evalharness.core import Analysis, Estimate, InputError, figure
from evalharness.data.folds import Fold, unit_folds
from evalharness.scoring import Outcomes

REPEATS, RESAMPLES = 5, 50


def _folds(subject: Subject, rows: np.ndarray, seed: int) -> list[Fold]:
    split = subject.experiment.split
    seed += split.rule.split_seed
    try:
        folds = unit_folds(split.dataset, split.development[rows], split.rule.cv or None, seed)
    except InputError as error:
        raise NotApplicable("there are too few groups for folds within folds") from error
    return [(rows[fitted], rows[scored]) for fitted, scored in folds]


@analysis("repeated-cv")
def repeated_cv(subject: Subject) -> Analysis:
    """Cross-validation under other draws of the folds, with the chosen parameters."""
    subject.require_exchangeable()
    rows, repeats = np.arange(len(subject.units)), subject.repeats or REPEATS
    draws = [_folds(subject, rows, seed + 1) for seed in range(repeats)]
    scores = [value for d in draws if (value := subject.value(subject.outcomes(d))) is not None]
    if not scores:
        raise NotApplicable(f"{subject.metric} is undefined")
    statistics = {"mean": np.mean(scores), "lowest": min(scores), "highest": max(scores)}
    return Analysis(
        name="repeated-cv",
        title="Repeated cross-validation",
        summary=f"{subject.metric} over {len(scores)} draws of {len(draws[0])} folds. The spread "
        "shows the luck of the folds and is no interval; tuning used these rows.",
        figures={name: Estimate(value=value, n=len(rows)) for name, value in statistics.items()},
    )


@analysis("nested-cv")
def nested_cv(subject: Subject) -> Analysis:
    """Tuning is repeated inside each fold, so the score owes nothing to it."""
    subject.require_exchangeable()
    outer = _folds(subject, np.arange(len(subject.units)), 0)
    parts = []
    for fold in outer:
        chosen, _ = subject.search(_folds(subject, fold[0], 0), subject.untuned)
        parts.append(subject.outcomes([fold], chosen))
    rows = np.concatenate([scored for _, scored in outer])
    return Analysis(
        name="nested-cv",
        title="Nested cross-validation",
        summary=f"{subject.metric} with the grid searched afresh inside each of {len(outer)} "
        "folds. This removes the optimism of tuning, though not that of picking among learners.",
        figures={
            "nested": subject.estimate(_pooled(parts), rows),
            "validation": subject.model.metrics["validation"][subject.metric],
        },
    )


def _pooled(parts: list[Outcomes]) -> Outcomes:
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("target", "prediction", "probabilities", "decisions", "weights")
        if all(getattr(part, name) is not None for part in parts)
    }
    return Outcomes(parts[0].problem, **arrays)


@analysis("bootstrap")
def bootstrap(subject: Subject) -> Analysis:
    """Efron and Tibshirani's .632+ estimate of the error rate, or of the mean squared error."""
    subject.require_unweighted()
    subject.require_exchangeable()
    units, rows = subject.units, np.arange(len(subject.units))
    folds, count = [], units.max() + 1
    for _ in range(subject.repeats or RESAMPLES):
        drawn = np.bincount(subject.random.choice(count, count), minlength=count)
        folds.append((rows.repeat(drawn[units]), rows[drawn[units] == 0]))
    folds = [fold for fold in folds if len(fold[1])]
    left_out = np.concatenate([scored for _, scored in folds])
    losses, times = np.bincount(left_out, _loss(subject.outcomes(folds))), np.bincount(left_out)
    out_of_bag = float(np.mean(losses[times > 0] / times[times > 0]))
    fitted = subject.outcomes([(rows, rows)])
    apparent, uninformed = float(_loss(fitted).mean()), no_information_loss(fitted)
    values = {
        ".632+": point_632_plus(apparent, out_of_bag, uninformed),
        "training": apparent,
        "out of bag": out_of_bag,
        "no information": uninformed,
    }
    loss = "error rate" if fitted.problem.classes else "mean squared error"
    return Analysis(
        name="bootstrap",
        title="The .632+ bootstrap",
        summary=f"An estimate of the {loss} on new rows: {figure(values['.632+'])}, from "
        f"{len(folds)} resamples of whole groups with the chosen parameters.",
        figures={name: Estimate(value=value, n=len(rows)) for name, value in values.items()},
    )


def _loss(outcomes: Outcomes) -> np.ndarray:
    if outcomes.problem.classes:
        return 1.0 * ~outcomes.correct
    return (outcomes.prediction - outcomes.target) ** 2


def no_information_loss(outcomes: Outcomes) -> float:
    """The mean loss over every pairing of a target with a prediction."""
    target, prediction = outcomes.target, outcomes.prediction
    if outcomes.problem.classes:
        return float(1 - np.mean(outcomes.support[prediction] * (prediction >= 0)) / len(target))
    return float(target.var() + prediction.var() + (target.mean() - prediction.mean()) ** 2)


def point_632_plus(apparent: float, out_of_bag: float, uninformed: float) -> float:
    capped = min(out_of_bag, uninformed)
    overfit = (capped - apparent) / (uninformed - apparent) if capped > apparent else 0.0
    correction = (capped - apparent) * 0.368 * 0.632 * overfit / (1 - 0.368 * overfit)
    return 0.368 * apparent + 0.632 * out_of_bag + correction
