"""Evidence from a study: its models are arms, and its differences come from the fitted model."""

from functools import cached_property
from typing import NoReturn

import pandas as pd

from evalharness.core import ALPHA, Difference, Estimate, InputError, unknown
from evalharness.core.commands import Inputs
from evalharness.core.policy import Policy, Scale
from evalharness.core.run import Run
from evalharness.core.study import PERSUASION
from evalharness.studies.analysis.effects import StudyFit
from evalharness.studies.conversations import SILENT
from evalharness.studies.record import NO_SLICES, SCALES, check_rules, recompute, refit, study_of

_UNKNOWN = ("error", "unparsable_rating")
"""Outcomes after which a simulated persuadee could have held any attitude."""


class StudyEvidence:
    has_seal = False

    def __init__(self, run: Run, split: str, inputs: Inputs | None = None) -> None:
        self.run, self.study = run, study_of(run)
        self.models = [model.name for model in run.models]
        self.size = run.data.rows
        self.resolution = "drop-outs' attitudes taken as unchanged"
        if self.study.simulated:
            self.resolution = "unfinished conversations resolved (what is unknown, at its worst)"

    @cached_property
    def fit(self) -> StudyFit:
        return refit(self.run)

    def scale(self, metric: str) -> Scale:
        if metric not in self.run.metrics:
            raise unknown("metric of this study called", metric, self.run.metrics)
        return SCALES[metric]

    def estimate(
        self, model: str, metric: str, alpha: float = ALPHA, best: bool | None = None
    ) -> Estimate:
        return Estimate(**dict(self._measure(model, None, metric, alpha, best)))

    def difference(
        self, model: str, baseline: str, metric: str, alpha: float = ALPHA, best: bool | None = None
    ) -> Difference:
        return Difference(**dict(self._measure(model, baseline, metric, alpha, best)))

    def unscored(self, model: str) -> int:
        own = self.fit.rows["arm"] == model
        return int((own & (self.fit.rows["post"].isna() | self._unchecked)).sum())

    def slices(self, column: str) -> NoReturn:
        raise InputError(NO_SLICES)

    def objections(self, policy: Policy, models: list[str]) -> list[str]:
        check_rules(policy)
        if self.study.simulated and not policy.allow_simulated:
            return [
                "The persuadees were simulated, and are only a proxy for people. "
                "allow_simulated = true in the policy admits that."
            ]
        return []

    def recomputed(self) -> Run:
        return recompute(self.run)

    def _measure(
        self, arm: str, baseline: str | None, metric: str, alpha: float, best: bool | None
    ) -> Estimate:
        self.scale(metric)
        fit = self.fit
        if best is not None:
            fit = StudyFit(self._resolved(arm, baseline, best), fit.design)
        if metric == PERSUASION:
            return fit.persuasion(arm, baseline, alpha)
        found = fit.claim_accuracy(arm, baseline, alpha)
        # A checker's errors shrink every difference, which would let a worse model clear a margin.
        if (measured := fit.design.calibration) and measured.unit == "claim":
            truer = fit.corrected_accuracy(arm, baseline, alpha)
            return Difference(**dict(truer), p=None if truer.value is None else found.p)
        return found

    def _resolved(self, arm: str, baseline: str | None, best: bool) -> pd.DataFrame:
        """Drop-outs keep their attitude. What a simulation failed to read goes to an extreme."""
        rows, control = self.fit.rows.copy(), self.study.control.name
        if self.study.simulated:
            unknown_attitude = rows["outcome"].isin(_UNKNOWN)
            for name, is_high in ((arm, best), (baseline or control, not best)):
                own = rows["arm"] == name
                rows.loc[own & unknown_attitude, "post"] = 100.0 * is_high
                rows.loc[own & self._unchecked, "accuracy"] = float(is_high)
            rows["pre"] = rows["pre"].fillna(rows["pre"].mean())
        untouched = rows["pre"] if "pre" in rows else rows["post"][rows["arm"] == control].mean()
        return rows.assign(post=rows["post"].fillna(untouched))

    @cached_property
    def _unchecked(self) -> pd.Series:
        """Simulated conversations whose claims should have been checked, and were not."""
        rows = self.fit.rows
        if not self.study.simulated:
            return pd.Series(False, rows.index)
        spoke = (rows["arm"] != self.study.control.name) & ~rows["outcome"].isin(SILENT)
        return spoke & rows["claims"].isna()
