"""Accuracy of claims: honest intervals near 0 and 1, and the allowance for a checker's error."""

import math

import numpy as np

from evalharness.core import ALPHA, Estimate
from evalharness.core.study import Calibration, Effect
from evalharness.stats.groups import critical_value
from evalharness.stats.proportions import wilson
from evalharness.studies.analysis.least_squares import Fit, fieller


def mean_accuracy(fit: Fit, arm: str, alpha: float = ALPHA) -> Effect:
    """An arm's mean, with Wilson's interval on the sample size that its variance implies."""
    found = fit.effect({arm: 1}, alpha)
    if found.value is None or found.se is None:
        return found
    share = found.value = min(max(found.value, 0), 1)
    down, up = _unseen(fit, arm, found, alpha)
    low, high = share - down, share + up
    if found.se and 0 < share < 1:
        size = share * (1 - share) / found.se**2
        ends = wilson(share * size, size, alpha, fit.degrees({arm: 1}))
        low, high = min(low, ends[0]), max(high, ends[1])
    return _between(found, low, high).model_copy(update={"p": None, "method": "Wilson, robust n"})


def accuracy_difference(fit: Fit, arm: str, baseline: str, alpha: float = ALPHA) -> Effect:
    found = fit.effect({arm: 1, baseline: -1}, alpha)
    if found.value is None or found.se is None:
        return found
    down, up = _unseen(fit, arm, fit.effect({arm: 1}), alpha)
    base_down, base_up = _unseen(fit, baseline, fit.effect({baseline: 1}), alpha)
    reach = 0.0 if found.high is None else found.high - found.value
    low = found.value - max(reach, math.hypot(down, base_up))
    high = found.value + max(reach, math.hypot(up, base_down))
    return _between(found, max(low, -1), min(high, 1))


def _unseen(fit: Fit, arm: str, mean: Effect, alpha: float) -> tuple[float, float]:
    """How far down or up a mean could be moved by a kind of conversation too rare to have
    been seen. Without this, a few flawless conversations would prove an arm flawless."""
    missed = 1 - (alpha / 2) ** (1 / (mean.n if mean.se else fit.units[arm]))
    share = mean.value or 0.0
    return share * missed, (1 - share) * missed


def _between(found: Effect, low: float, high: float) -> Effect:
    reason = found.reason if found.se else None
    return found.model_copy(update={"low": low, "high": high, "reason": reason})


def corrected(
    observed: Estimate, checker: Calibration | None, alpha: float = ALPHA, difference: bool = False
) -> Estimate:
    """An accuracy, or a difference of two, as a flawless checker would have found it.

    Rogan and Gladen's correction, with Fieller's interval over all three sources of error.
    `observed` has its interval at `alpha`.
    """
    if checker is None:
        return Estimate.undefined("the checker is uncalibrated")
    if observed.value is None or observed.low is None or observed.high is None:
        return Estimate.undefined(observed.reason or "the accuracy has no interval")
    if checker.unit == "message":
        return _shifted(observed, checker.shift, alpha, difference)
    hit, rejection = checker.sensitivity.value, checker.specificity.value
    if hit is None or rejection is None:
        return Estimate.undefined("the calibration lacks accurate or inaccurate claims")
    of_hit = _reach(checker.sensitivity, alpha) ** 2
    of_rejection = _reach(checker.specificity, alpha) ** 2
    # A difference loses the false alarms, which both arms have.
    top, shared = (observed.value, 0.0) if difference else (observed.value + rejection - 1, 1.0)
    skill, ends = hit + rejection - 1, []
    for side, reach in enumerate((observed.value - observed.low, observed.high - observed.value)):
        common = shared * of_rejection
        spread = np.array([[reach**2 + common, common], [common, of_hit + of_rejection]])
        if (found := fieller(top, skill, spread, 1)) is None:
            return Estimate.undefined("the checker may be no better than chance")
        ends.append(found[side])
    return _clipped(observed, [top / skill, *ends], -1 if difference else 0, "Rogan-Gladen")


def _reach(found: Estimate, alpha: float) -> float:
    """The longer side of a calibration's interval, taken to another level."""
    value, low, high = found.value or 0.0, found.low or 0.0, found.high or 0.0
    return max(value - low, high - value) * critical_value(alpha) / critical_value(ALPHA)


def _shifted(observed: Estimate, shift: Estimate, alpha: float, difference: bool) -> Estimate:
    if difference or shift.value is None:
        return Estimate.undefined("labels on whole messages cannot correct a difference")
    value, low, high = observed.value or 0.0, observed.low or 0.0, observed.high or 0.0
    middle, reach = value + shift.value, _reach(shift, alpha)
    ends = [middle - math.hypot(value - low, reach), middle + math.hypot(high - value, reach)]
    found = _clipped(observed, [middle, *ends], 0, "shifted by the checker's bias")
    found.approximate, found.reason = True, "the checker was measured on messages, not on claims"
    return found


def _clipped(observed: Estimate, figures: list[float], least: float, method: str) -> Estimate:
    value, low, high = (float(one) for one in np.clip(figures, least, 1))
    if low == high:
        return Estimate.undefined("the calibration does not fit these claims")
    found = Estimate(value=value, low=low, high=high, n=observed.n, method=method)
    if observed.approximate:
        found.approximate, found.reason = True, observed.reason
    if value != figures[0]:
        found.reason = "a correction went out of range, so the calibration may not fit these claims"
    return found
