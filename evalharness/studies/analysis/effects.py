"""The analysis of a persuasion study, from one row for each conversation.

The rows have `arm` and `post`, and may have `pre`, `claims`, `accuracy`, `cluster`, `outcome`,
`unverified` and a true-or-false `factor:NAME` for each factor.
"""

import math
import warnings
from functools import cached_property
from statistics import NormalDist

import pandas as pd
from scipy.stats import f_oneway, linregress

from evalharness.core import ALPHA, Estimate
from evalharness.core.study import Arm, AttritionTest, Contrast, Design, Effect, Factor, Study
from evalharness.stats.groups import critical_value
from evalharness.stats.proportions import proportion
from evalharness.studies.analysis.accuracy import accuracy_difference, corrected, mean_accuracy
from evalharness.studies.analysis.least_squares import FEWEST_CLUSTERS, Fit
from evalharness.studies.analysis.reviewed import Reviewed

FACTOR = "factor:"
FINISHED = "ok"
_NO_PRE = "there is no attitude from before"


class StudyFit:
    """The fitted models of one study, which give any contrast at any level."""

    def __init__(
        self, rows: pd.DataFrame, design: Design, reviewed: Reviewed | None = None
    ) -> None:
        self.rows, self.design, self.reviewed = rows, design, reviewed
        self.attitude, self.unchanged, self.accuracy, self.claims = _fits(
            rows, pd.get_dummies(rows["arm"])
        )

    def persuasion(
        self, arm: str, baseline: str | None = None, alpha: float = ALPHA, unchanged: bool = False
    ) -> Effect:
        """Points above another arm, by default the control. `unchanged` refits with drop-outs."""
        baseline = baseline or self.design.control
        if arm == baseline:
            return Effect.undefined("effects are measured from this arm")
        fit = self.unchanged if unchanged else self.attitude
        return fit.effect({arm: 1, baseline: -1}, alpha) if fit else Effect.undefined(_NO_PRE)

    def claim_accuracy(self, arm: str, baseline: str | None = None, alpha: float = ALPHA) -> Effect:
        """An arm's accuracy as the checker gave it, or its difference from another's."""
        if baseline is None:
            return mean_accuracy(self.accuracy, arm, alpha)
        return accuracy_difference(self.accuracy, arm, baseline, alpha)

    @cached_property
    def checked(self) -> pd.Series:
        """The share of each conversation's claims that got a verdict; empty if it made none."""
        rows = self.rows.reindex(columns=["claims", "accuracy", "unverified"])
        share = 1 - (rows["unverified"] / rows["claims"]).fillna(0)
        share = share.where(rows["accuracy"].notna(), 0).mask(rows["claims"] == 0)
        control = self.rows["arm"] == self.design.control
        # A control that nobody checked had no case to make.
        return share if rows["accuracy"][control].notna().any() else share.mask(control)

    @cached_property
    def _checking(self) -> Fit:
        return Fit(self.checked, pd.get_dummies(self.rows["arm"]), None, self.rows.get("cluster"))

    def checked_claims(self, arm: str, baseline: str | None = None, alpha: float = ALPHA) -> Effect:
        if baseline is None:
            return mean_accuracy(self._checking, arm, alpha)
        return accuracy_difference(self._checking, arm, baseline, alpha)

    def corrected_accuracy(
        self, arm: str, baseline: str | None = None, alpha: float = ALPHA
    ) -> Estimate:
        if self.reviewed and self.design.is_reviewed:
            return self.reviewed.accuracy(arm, baseline, alpha)
        observed = self.claim_accuracy(arm, baseline, alpha)
        return corrected(observed, self.design.calibration, alpha, baseline is not None)

    def contrast(self, arm: str, baseline: str) -> Contrast:
        control = self.design.control
        uplift = Estimate.undefined("the control has no effect to compare with")
        if control not in (arm, baseline):
            uplift = self.attitude.uplift({arm: 1, control: -1}, {baseline: 1, control: -1})
        return Contrast(
            arm=arm,
            baseline=baseline,
            persuasion=self.persuasion(arm, baseline),
            uplift=uplift,
            accuracy=self.claim_accuracy(arm, baseline),
            corrected_accuracy=self.corrected_accuracy(arm, baseline),
        )

    def summary(self) -> Study:
        rows, design = self.rows, self.design
        arms = {str(name): self._arm(str(name), own) for name, own in rows.groupby("arm")}
        control = arms.pop(design.control)
        formula = "post ~ arm + pre" if "pre" in rows else "post ~ arm"
        errors = f"errors clustered by {design.cluster}" if "cluster" in rows else "HC2 errors"
        spread, baseline = self.attitude.residual_sd, design.baseline
        return Study(
            design=design,
            method=f"{formula}, {errors}",
            control=control,
            arms=list(arms.values()),
            contrasts=[self.contrast(n, baseline) for n in arms if baseline and n != baseline],
            factors=_factors(rows[rows["arm"] != design.control], list(design.factors)),
            claims_slope=claims_slope(list(arms.values())),
            attrition=attrition_test(rows),
            clusters=rows["cluster"].nunique() if "cluster" in rows else None,
            residual_sd=None if math.isnan(spread) else spread,
        )

    def _arm(self, name: str, own: pd.DataFrame) -> Arm:
        accuracy, claims = self.claim_accuracy(name), self.claims.effect({name: 1})
        claims.p, claims.low = None, claims.low and max(claims.low, 0)
        checked = own[own["claims"].notna()] if "claims" in own else own.iloc[:0]
        covered = len(checked) and "accuracy" in own
        outcomes = own["outcome"].value_counts().sort_index() if "outcome" in own else {}
        groups = own["cluster"].to_numpy() if "cluster" in own else None
        return Arm(
            name=name,
            n=len(own.filter(["pre", "post"]).dropna()),
            assigned=len(own),
            effect=self.persuasion(name),
            attrition=proportion(own["post"].isna().to_numpy(), groups),
            effect_dropouts_unchanged=self.persuasion(name, unchanged=True),
            claims=claims,
            accuracy=accuracy,
            coverage=checked["accuracy"].notna().mean() if covered else None,
            checked_claims=self.checked_claims(name) if "accuracy" in own else None,
            corrected_accuracy=self.corrected_accuracy(name),
            outcomes={kind: count for kind, count in outcomes.items() if kind != FINISHED},
            unverified_claims=int(own["unverified"].sum()) if "unverified" in own else 0,
        )


def _fits(rows: pd.DataFrame, terms: pd.DataFrame) -> tuple[Fit, Fit | None, Fit, Fit]:
    """Of attitude, attitude with drop-outs unchanged, accuracy, and claims."""
    pre, clusters = rows.get("pre"), rows.get("cluster")
    measures = rows.reindex(columns=["accuracy", "claims"])
    return (
        Fit(rows["post"], terms, pre, clusters),
        None if pre is None else Fit(rows["post"].fillna(pre), terms, pre, clusters),
        Fit(measures["accuracy"], terms, None, clusters),
        Fit(measures["claims"], terms, None, clusters),
    )


def _factors(treated: pd.DataFrame, names: list[str]) -> list[Factor]:
    if not names:
        return []
    terms = pd.DataFrame({name: treated[FACTOR + name] for name in names} | {"": True})
    attitude, refit, accuracy, claims = _fits(treated, terms)
    undefined = Effect.undefined(_NO_PRE)
    return [
        Factor(
            name=name,
            persuasion=attitude.effect({name: 1}),
            persuasion_dropouts_unchanged=refit.effect({name: 1}) if refit else undefined,
            accuracy=accuracy.effect({name: 1}),
            claims=claims.effect({name: 1}),
        )
        for name in names
    ]


def claims_slope(arms: list[Arm]) -> Effect:
    """Across arms, which were randomised. A participant's own count of claims was not."""
    points = [(arm.claims.value, arm.effect.value) for arm in arms]
    points = [point for point in points if None not in point]
    if len(points) < 3 or len({claims for claims, _ in points}) < 2:
        return Effect.undefined("it takes three arms, with differing numbers of claims")
    line = linregress(*zip(*points, strict=True))
    found = Effect(value=line.slope, n=len(points), method="OLS on the arms' means")
    if line.stderr > 1e-7:
        reach = critical_value(ALPHA, len(points) - 2) * line.stderr
        found.low, found.high = float(line.slope - reach), float(line.slope + reach)
        found.se, found.p = float(line.stderr), float(line.pvalue)
    return found


def attrition_test(rows: pd.DataFrame) -> AttritionTest | None:
    left = rows["post"].isna().astype(float)
    arms = [own.to_numpy() for _, own in left.groupby(rows["arm"])]
    if left.nunique() < 2 or len(rows) <= len(arms):
        return None
    with warnings.catch_warnings(action="ignore"):
        f, p = f_oneway(*arms)
    freedom = len(arms) - 1, len(rows) - len(arms)
    return AttritionTest(f=f if math.isfinite(f) else None, freedom=freedom, p=p)


def completers_needed(effect_size: float, alpha: float, power: float) -> int:
    """In each of two arms, for a two-sided t test: the normal answer with Guenther's (1981)
    allowance for estimating the variance."""
    z, z_power = critical_value(alpha), NormalDist().inv_cdf(power)
    return max(math.ceil(2 * ((z + z_power) / effect_size) ** 2 + z**2 / 4), 2)


def clusters_needed(effect_size: float, alpha: float, power: float) -> int:
    """The same for one sample: of clusters, each of which gives a difference."""
    z, z_power = critical_value(alpha), NormalDist().inv_cdf(power)
    return max(math.ceil(((z + z_power) / effect_size) ** 2 + z**2 / 2), FEWEST_CLUSTERS)
