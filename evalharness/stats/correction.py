"""A judge's mean, corrected by people's labels on a random part of the items.

The value is that of PPI++ (Angelopoulos, Duchi and Zrnic, 2023). Its normal interval covers too
little when outcomes or disagreements are rare. So the interval is the one that the labels alone
would have, narrowed by as much as the judge is seen to help.
"""

import math
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from evalharness.core import ALPHA, Difference, Estimate
from evalharness.stats.groups import Grouping, critical_value, upper_tail
from evalharness.stats.jackknife import UNBOUNDED
from evalharness.stats.means import Bounds, are_hits, mean, paired_means
from evalharness.stats.proportions import wilson

E = TypeVar("E", bound=Estimate)
Groups = np.ndarray | Grouping | None
METHOD = "PPI++"
UNSEEN = 1.5
"""Whole disagreements that the sample may lack. With 1, too many pass at their margin."""
FEWEST_LABELS, FEWEST_GROUPS = 30, 10


@dataclass(frozen=True)
class _Fit:
    human: np.ndarray
    """NaN for an item with no label."""
    guess: np.ndarray
    """The judge's value for every item, times the weight that it has earned."""

    @classmethod
    def of(cls, judged: np.ndarray, human: np.ndarray) -> Self:
        known, scored = ~np.isnan(human), ~np.isnan(judged)
        if known.all() or not scored.any() or not np.ptp(judged[scored]):
            return cls(human, np.zeros(len(human)))
        # Any stand-in will do, so long as labelled and unlabelled items get the same.
        judged = np.where(scored, judged, judged[scored].mean())
        covariance = np.mean((human[known] - human[known].mean()) * judged[known])
        weight = covariance * np.mean(~known) / judged.var(ddof=1)
        return cls(human, judged * np.clip(weight, 0, 1))

    def __sub__(self, other: Self) -> "_Fit":
        return _Fit(self.human - other.human, self.guess - other.guess)

    @property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.human)

    @property
    def value(self) -> float:
        rest = self.guess[~self.known]
        return float(np.nanmean(self.human - self.guess) + (rest.mean() if len(rest) else 0))

    def squares(self, groups: Groups) -> float:
        """The variance of `value`, times the square of the number of labels."""
        known = self.known
        pulls = self.human - self.guess - np.nanmean(self.human - self.guess)
        if len(rest := self.guess[~known]):
            pulls[~known] = (rest - rest.mean()) * known.sum() / len(rest)
        totals = Grouping.of(groups, len(pulls)).totals(pulls)
        return max(float(pulls @ pulls), float(totals @ totals))


def corrected_mean(
    judged: np.ndarray,
    human: np.ndarray,
    groups: Groups = None,
    alpha: float = ALPHA,
    bounds: Bounds = UNBOUNDED,
) -> Estimate:
    """The mean that people would give all the items. NaN marks a gap in either array."""
    fit = _Fit.of(judged, human)
    labels = human[fit.known]
    if not len(labels):
        return Estimate.undefined("no item here has a human label", len(human))
    bounds, grouping = scale_of(bounds, judged, human), _among(groups, fit.known)
    is_rate = are_hits(bounds, labels)
    if is_rate and Grouping.of(groups, len(human)).is_independent:
        return _rate(fit, alpha)
    alone = mean(labels, grouping, alpha, bounds)
    return _narrowed(alone, fit, groups, _span(bounds, judged, human), bounds, is_rate)


def corrected_difference(
    judged: tuple[np.ndarray, np.ndarray],
    human: tuple[np.ndarray, np.ndarray],
    groups: Groups = None,
    alpha: float = ALPHA,
    bounds: Bounds = UNBOUNDED,
) -> Difference:
    """The first model less the second, on the same items. Each has a correction of its own."""
    known = ~np.isnan(human)
    both = np.asarray(known.all(axis=0))
    if 2 * both.sum() <= known.sum(axis=1).min():
        pairs = zip(judged, human, strict=True)
        ours, theirs = (corrected_mean(*pair, groups, alpha, bounds) for pair in pairs)
        return unpaired_difference(ours, theirs, alpha)
    bounds = scale_of(bounds, *judged, *human)
    first, second = (_Fit.of(judged[at], np.where(both, human[at], np.nan)) for at in (0, 1))
    labels = human[0][both], human[1][both]
    alone = paired_means(*labels, _among(groups, both), alpha, bounds)
    limits, is_rate = (bounds[0] - bounds[1], bounds[1] - bounds[0]), are_hits(bounds, *labels)
    span = _span(bounds, *judged, *human) * math.sqrt(2)  # either model's sample may lack some
    return _with_p(_narrowed(alone, first - second, groups, span, limits, is_rate), alpha)


def unpaired_difference(ours: Estimate, theirs: Estimate, alpha: float = ALPHA) -> Difference:
    """Of two figures whose labels are on different items, by Newcombe's rule."""
    ends = np.array([[one.low, one.value, one.high] for one in (ours, theirs)], float)
    if np.isnan(ends).any():
        return Difference.undefined("both models need human labels", ours.n)
    (down, up), (their_down, their_up) = np.diff(ends)
    value = float(ends[0, 1] - ends[1, 1])
    found = Difference(
        value=value,
        low=value - math.hypot(down, their_up),
        high=value + math.hypot(up, their_down),
        n=ours.n,
        method=f"{METHOD}, unpaired",
        reason=ours.reason or theirs.reason,
        approximate=ours.approximate or theirs.approximate,
    )
    return _with_p(found, alpha)


def scale_of(bounds: Bounds, *values: np.ndarray) -> Bounds:
    """Scores with no declared range, all of which are 0 or 1, are a rate."""
    every = np.concatenate(values)
    is_rate = bounds == UNBOUNDED and np.isin(every[~np.isnan(every)], (0, 1)).all()
    return (0, 1) if is_rate else bounds


def _rate(fit: _Fit, alpha: float) -> Estimate:
    """Wilson's interval, on the number of labels that these are worth."""
    value, labels = min(max(fit.value, 0), 1), int(fit.known.sum())
    worth = labels * max((labels * value * (1 - value) + UNSEEN) / (fit.squares(None) + UNSEEN), 1)
    low, high = wilson(value * worth, worth, alpha)
    return Estimate(value=value, low=low, high=high, n=len(fit.human), method=f"{METHOD}, Wilson")


def _narrowed(alone: E, fit: _Fit, groups: Groups, span: float, bounds: Bounds, is_rate: bool) -> E:
    unaided, unseen = _Fit(fit.human, np.zeros(len(fit.human))), UNSEEN * span**2
    share = math.sqrt(min((fit.squares(groups) + unseen) / (unaided.squares(groups) + unseen), 1))
    value = float(np.clip(fit.value, *bounds))
    reaches = np.array([alone.low, alone.high], float) - unaided.value
    alone.low, alone.high = np.clip(value + share * reaches, *bounds).tolist()
    grouping = _among(groups, fit.known)
    if not is_rate and alone.n < FEWEST_LABELS:
        alone.approximate, alone.reason = True, f"approximate with under {FEWEST_LABELS} labels"
    if not is_rate and grouping.codes is not None and grouping.effective_units < FEWEST_GROUPS:
        alone.approximate, alone.reason = True, f"approximate with under {FEWEST_GROUPS} groups"
    alone.value, alone.n, alone.method = value, len(fit.human), f"{METHOD}, {alone.method}"
    return alone


def _with_p(found: Difference, alpha: float) -> Difference:
    """The alpha at which the interval would touch 0, were it to shrink as a normal one does."""
    value = found.value or 0.0
    reach = abs(value - ((found.low if value > 0 else found.high) or 0.0))
    found.p = 2 * upper_tail(critical_value(alpha) * abs(value) / reach, math.inf) if reach else 1.0
    return found


def _span(bounds: Bounds, *values: np.ndarray) -> float:
    every, declared = np.concatenate(values), bounds[1] - bounds[0]
    return declared if math.isfinite(declared) else float(np.nanmax(every) - np.nanmin(every)) or 1


def _among(groups: Groups, kept: np.ndarray) -> Grouping:
    return Grouping.of(groups, len(kept)).among(kept)
