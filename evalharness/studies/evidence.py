"""Evidence from a study: its models are arms, and its differences come from the fitted model."""

from functools import cached_property
from typing import NoReturn

import pandas as pd

from evalharness.core import ALPHA, Difference, Estimate, InputError, unknown
from evalharness.core.commands import Inputs
from evalharness.core.policy import Policy, Scale
from evalharness.core.run import Run
from evalharness.core.study import ACCURACY, CHECKED, PERSUASION
from evalharness.studies.analysis.effects import StudyFit
from evalharness.studies.doubts import doubts
from evalharness.studies.looks import spent_looks
from evalharness.studies.record import NO_SLICES, SCALES, check_rules, recompute, refit, study_of


class StudyEvidence:
    has_seal = False

    def __init__(self, run: Run, split: str, inputs: Inputs | None = None) -> None:
        self.run, self.study = run, study_of(run)
        self.models = [model.name for model in run.models]
        self.size = run.data.rows
        unrated = "at their worst" if self.study.simulated else "as unchanged"
        self.resolution = (
            f"conversations resolved (missing attitudes {unrated}, unchecked claims at their worst)"
        )

    @cached_property
    def fit(self) -> StudyFit:
        return refit(self.run)

    def scale(self, metric: str) -> Scale:
        known = SCALES if ACCURACY in self.run.metrics else self.run.metrics
        if metric not in known:
            raise unknown("metric of this study called", metric, known)
        return SCALES[metric]

    def estimate(
        self, model: str, metric: str, alpha: float = ALPHA, best: bool | None = None
    ) -> Estimate:
        found = self._measure(model, None, metric, alpha, best)
        return Estimate(**dict(found) | {"rests_on": self._limit(found, model, None, metric)})

    def difference(
        self, model: str, baseline: str, metric: str, alpha: float = ALPHA, best: bool | None = None
    ) -> Difference:
        found = self._measure(model, baseline, metric, alpha, best)
        return Difference(**dict(found) | {"rests_on": self._limit(found, model, baseline, metric)})

    def unscored(self, model: str, metric: str) -> int:
        if metric == ACCURACY and self.fit.reviewed:
            return self.fit.reviewed.empty(model)
        rows = self.fit.rows
        lacking = rows["post"].isna() if metric == PERSUASION else self.fit.checked < 1
        return 0 if metric == CHECKED else int(lacking[rows["arm"] == model].sum())

    def slices(self, *columns: str) -> NoReturn:
        raise InputError(NO_SLICES)

    def objections(self, policy: Policy, models: list[str]) -> list[str]:
        check_rules(policy)
        if self.study.simulated and not policy.allow_simulated:
            return [
                "The persuadees were simulated, and are only a proxy for people. "
                "allow_simulated = true in the policy admits that."
            ]
        if spent := spent_looks(self.run, policy, models[0]):
            return spent
        # A study that an earlier release read has no such findings.
        stored = {one.kind for one in self.run.findings}
        found = (one for one in doubts(self.fit.rows, self.fit.design) if one.kind not in stored)
        again = [one.model_copy(update={"vouch": None}) for one in found]
        return [f"{one.sentence()} Analyse the table again." for one in policy.unsettled(again)]

    def recomputed(self) -> Run:
        return recompute(self.run)

    def _measure(
        self, arm: str, baseline: str | None, metric: str, alpha: float, best: bool | None
    ) -> Estimate:
        self.scale(metric)
        fit = self.fit
        if metric == ACCURACY and fit.reviewed and (fit.design.is_reviewed or best is not None):
            return fit.reviewed.accuracy(arm, baseline, alpha, best)
        if best is not None:
            fit = StudyFit(self._resolved(arm, baseline, best), fit.design)
        if metric == PERSUASION:
            return fit.persuasion(arm, baseline, alpha)
        if metric == CHECKED:
            return self.fit.checked_claims(arm, baseline, alpha)
        found = fit.claim_accuracy(arm, baseline, alpha)
        # A checker's errors shrink every difference, which would let a worse model clear a margin.
        if (measured := fit.design.calibration) and measured.unit == "claim":
            truer = fit.corrected_accuracy(arm, baseline, alpha)
            return Difference(**dict(truer), p=None if truer.value is None else found.p)
        return found

    def _limit(
        self, found: Estimate, arm: str, baseline: str | None, metric: str
    ) -> tuple[int, str]:
        """What there must be more of for a narrower interval."""
        rows, design = self.fit.rows, self.fit.design
        if metric == ACCURACY and design.is_reviewed:
            return self.run.reviews[ACCURACY].draws[-1], "labelled conversations in each arm"
        count, units = found.n, "participants"
        if "cluster" in rows:
            compared = rows["arm"].isin([arm, baseline or design.control * (metric == PERSUASION)])
            count, units = rows["cluster"][compared].nunique(), design.clusters_name
        if metric == ACCURACY and design.calibration and design.calibration.unit == "claim":
            units += ", with the checker's calibration larger in proportion,"
        return count, units

    def _resolved(self, arm: str, baseline: str | None, best: bool) -> pd.DataFrame:
        """Drop-outs keep their attitude. Whatever else is unknown goes to an extreme."""
        rows, control = self.fit.rows.copy(), self.study.control.name
        for name, is_high in ((arm, best), (baseline or control, not best)):
            own = rows["arm"] == name
            if self.study.simulated:
                rows.loc[own & rows["post"].isna(), "post"] = 100.0 * is_high
            if "accuracy" in rows:
                checked = self.fit.checked[own]
                known = rows["accuracy"][own].fillna(0) * checked
                rows.loc[own, "accuracy"] = known + is_high * (1 - checked)
        if self.study.simulated:
            rows["pre"] = rows["pre"].fillna(rows["pre"].mean())
        untouched = rows["pre"] if "pre" in rows else rows["post"][rows["arm"] == control].mean()
        return rows.assign(post=rows["post"].fillna(untouched))
