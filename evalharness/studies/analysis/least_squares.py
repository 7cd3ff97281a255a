"""Least squares with robust errors, and the contrasts and ratios that a study reads from it."""

import math
import warnings

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS

from evalharness.core import ALPHA, Estimate
from evalharness.core.study import Effect
from evalharness.stats.groups import critical_value, upper_tail

FEWEST_ROWS, FEWEST_CLUSTERS = 20, 8
"""With fewer behind a term, robust errors are too noisy to reach their stated coverage."""
_NOTHING = 1e-7

Weights = dict[str, float]


class Fit:
    """`outcome ~ terms + covariate`, on the rows that have them all. Terms are true or false."""

    def __init__(
        self,
        outcome: pd.Series,
        terms: pd.DataFrame,
        covariate: pd.Series | None = None,
        clusters: pd.Series | None = None,
    ) -> None:
        used = outcome.notna() if covariate is None else outcome.notna() & covariate.notna()
        self.terms = terms[used].loc[:, lambda kept: kept.any()]
        self.clusters = None if clusters is None else clusters[used].to_numpy()
        self.method = "OLS, HC2" if clusters is None else "OLS, CR1 clustered"
        self.n = int(used.sum())
        self.units = {name: self._units(has.to_numpy()) for name, has in self.terms.items()}
        self.values = self.covariance = np.zeros(0)
        self.freedom, self.residual_sd = 0.0, math.nan
        design = self.terms.to_numpy(float)
        self.identified = bool(self.n) and _independent(design)
        if not self.identified:
            return
        if covariate is not None:
            # One that the arms already determine, such as a constant, has nothing to add.
            wider = np.column_stack([design, covariate[used] - covariate[used].mean()])
            design = wider if _independent(wider) else design
        self._solve(outcome[used].to_numpy(float), design)

    def _units(self, has: np.ndarray) -> int:
        return int(has.sum()) if self.clusters is None else len(np.unique(self.clusters[has]))

    def _solve(self, outcome: np.ndarray, design: np.ndarray) -> None:
        model, size = OLS(outcome, design), self.terms.shape[1]
        with warnings.catch_warnings(action="ignore"):
            fitted = model.fit()
            self.values, self.freedom = fitted.params[:size], float(fitted.df_resid)
            if not self.freedom:
                return
            self.residual_sd = math.sqrt(fitted.scale)
            if self.clusters is None:
                # statsmodels' own HC2 is 0/0 for a row fitted exactly, which spoils every arm.
                spread = model.pinv_wexog
                room = 1 - np.einsum("ij,ji->i", design, spread)
                covariance = (spread * fitted.resid**2 / np.maximum(room, _NOTHING)) @ spread.T
            elif max(self.units.values()) > 1:
                groups = {"groups": self.clusters}
                covariance = model.fit(cov_type="cluster", cov_kwds=groups).cov_params()
            else:
                return
        self.covariance = covariance[:size, :size]

    def vector(self, weights: Weights) -> np.ndarray:
        return np.array([weights.get(name, 0.0) for name in self.terms])

    def degrees(self, *weights: Weights) -> float:
        """Clustered errors rest on the clusters of the thinnest term, whatever the rows."""
        fewest = min(self.units[name] for one in weights for name in one)
        if fewest < 2 or not self.covariance.size:
            return 0
        return self.freedom if self.clusters is None else fewest - 1

    def effect(self, weights: Weights, alpha: float = ALPHA) -> Effect:
        """A weighted sum of coefficients, such as {"a": 1, "control": -1}."""
        if absent := [name for name in weights if name not in self.units]:
            return Effect.undefined(f"{absent[0]} has no conversation with this measure")
        if not self.identified:
            return Effect.undefined("these rows cannot tell the terms apart")
        vector, freedom = self.vector(weights), self.degrees(weights)
        n = int(self.terms[list(weights)].any(axis=1).sum())
        value = round(float(vector @ self.values), 12) + 0.0
        found = Effect(value=value, n=n, method=self.method)
        unit = "conversations" if self.clusters is None else "clusters"
        if not freedom:
            found.reason = f"too few {unit} for an interval"
            return found
        found.se = math.sqrt(max(vector @ self.covariance @ vector, 0))
        if found.se < _NOTHING:
            found.se, found.reason = 0.0, f"the {unit} all gave one result, so there is no interval"
            return found
        reach = critical_value(alpha, freedom) * found.se
        found.low, found.high = value - reach, value + reach
        found.p = 2 * upper_tail(abs(value) / found.se, freedom)
        least = FEWEST_ROWS if self.clusters is None else FEWEST_CLUSTERS
        if min(self.units[name] for name in weights) < least:
            found.approximate, found.reason = True, f"fewer than {least} {unit} in an arm"
        return found

    def uplift(self, above: Weights, below: Weights, alpha: float = ALPHA) -> Estimate:
        """One effect over another, less 1, with Fieller's interval."""
        top, bottom = self.effect(above, alpha), self.effect(below, alpha)
        if top.value is None or bottom.value is None or top.low is None or bottom.low is None:
            return Estimate.undefined(top.reason or bottom.reason or "")
        pair = np.array([self.vector(above), self.vector(below)])
        quantile = critical_value(alpha, self.degrees(above, below))
        ends = fieller(top.value, bottom.value, pair @ self.covariance @ pair.T, quantile)
        if ends is None:
            return Estimate.undefined(
                "the baseline's effect may be zero or less, so read the difference in points"
            )
        exact = ends[1] - ends[0] < _NOTHING
        return Estimate(
            value=top.value / bottom.value - 1,
            low=None if exact else ends[0] - 1,
            high=None if exact else ends[1] - 1,
            n=int(self.terms[list(above | below)].any(axis=1).sum()),
            method="Fieller",
            approximate=top.approximate or bottom.approximate,
        )


def fieller(
    top: float, bottom: float, covariance: np.ndarray, quantile: float
) -> tuple[float, float] | None:
    """The interval of top / bottom, or None unless the bottom is clearly above zero."""
    spread = quantile**2 * covariance
    square = bottom**2 - spread[1, 1]
    if bottom <= 0 or square <= 0:
        return None
    middle = top * bottom - spread[0, 1]
    reach = math.sqrt(max(middle**2 - square * (top**2 - spread[0, 0]), 0))
    return float((middle - reach) / square), float((middle + reach) / square)


def _independent(design: np.ndarray) -> bool:
    return bool(np.linalg.matrix_rank(design) == design.shape[1])
