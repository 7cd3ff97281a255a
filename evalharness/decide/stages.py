"""Judges a test stage by stage: as it is asked, and again from the stored predictions."""

import math
from collections.abc import Iterator
from typing import cast

import numpy as np
import pandas as pd

from evalharness.core.policy import Policy, columns_of
from evalharness.core.reason import Reason
from evalharness.core.run import Run
from evalharness.core.staging import Stage
from evalharness.data.slices import crossed, slices_of
from evalharness.data.stages import FEWEST_UNBOUNDED, Course, Step
from evalharness.decide.evidence import Evidence
from evalharness.decide.named_code import scorer_of
from evalharness.decide.prediction_evidence import PredictionEvidence
from evalharness.decide.rules import Trial
from evalharness.decide.verdict import Outcome, RuleResult, outcome_of
from evalharness.runner.doubts import as_read_by
from evalharness.scoring.labels import absent_classes
from evalharness.scoring.named import names_for
from evalharness.scoring.predictions import SLICE, Predictions
from evalharness.store.folder import DamagedRun
from evalharness.store.stages import read_plan, read_stage


class Referee:
    """For a run with a locked policy and a `staging`. Each rule keeps its first settled result."""

    def __init__(self, run: Run, plan: pd.DataFrame) -> None:
        assert run.policy and run.staging
        self.run, self.staging, self.plan = run, run.staging, plan
        self.policy = policy = Policy.parse(run.policy.text)
        self.most = policy.max_items or len(plan)
        batches = [batch.items for batch in self.staging.batches]
        groups = plan["group"].to_numpy()
        self.course = Course(groups, batches, policy.stop_early, self.most, policy.alpha)
        self.steps: Iterator[Step] = self.course.steps()
        self._results: dict[tuple, RuleResult] = {}
        self._slices: dict[tuple, dict[str, np.ndarray]] = {}
        self._growth: dict[tuple, float | None] = {}
        """How many times its items would settle each open rule, at its last alpha."""

    @property
    def results(self) -> list[RuleResult]:
        return list(self._results.values())

    @property
    def outcome(self) -> Outcome:
        return outcome_of(self.results)

    def whole_set_metrics(self) -> list[str]:
        """Those of the open rules that cannot be worked out from answers marked apart."""
        columns, scores = read_stage(self.run, 1).frame.columns, self.run.problem.scores
        metrics = dict.fromkeys(one.metric for one in self.results if one.outcome != "pass")
        return [m for m in metrics if any(f"among:{n}" in columns for n in names_for(m, scores))]

    def hear(self, step: Step, answers: Predictions) -> Stage:
        """`answers` are to every item asked so far."""
        policy, course = self.policy, self.course
        stage = Stage(reach=step.reach, asked=int(course.asked.sum()), alpha=step.alpha)
        evidence = _OneStage(as_read_by(policy, self.run), answers, self.plan)
        trial = Trial(policy.candidate or self.run.selected or "", policy.baseline, step.alpha)
        totals = np.cumsum([batch.items for batch in self.staging.batches])
        at_hand = min(totals[totals >= step.reach][0], self.most)
        for number, rule in enumerate(policy.rules):
            limits = evidence.scale(rule.metric)[1:]
            for part, result in trial.results(evidence, rule):
                if not course.is_open(question := (number, result.bound, result.slice)):
                    continue
                needed = trial.needed(part, result) if result.outcome == "inconclusive" else None
                if not policy.max_items:  # or the verdict has one figure, for a further stage
                    result.grounds += trial.advice(part, result, needed)
                members = self._members(result)
                if result.outcome == "pass" and course.is_too_soon(limits, members):
                    _withhold(result)
                if (~course.asked & members)[:at_hand].any():
                    _await_classes(result, evidence, trial.candidate)
                course.hear(question, result.outcome, members)
                for figure in filter(None, (result.estimate, result.worst_case)):
                    self.staging.labelled(figure, stage)
                self._results[question] = result
                self._growth[question] = needed / result.estimate.size[0] if needed else None
        return stage

    def afterwards(self, result: RuleResult, evidence: Evidence, candidate: str) -> RuleResult:
        """A rule that was added once asking had stopped passes no sooner than a locked one."""
        is_bounded = np.isfinite(evidence.scale(result.metric)[1:]).all()
        is_few = self.staging.is_partial and result.estimate.n < FEWEST_UNBOUNDED
        if result.outcome == "pass" and is_few and not is_bounded:
            _withhold(result)
        if self.staging.is_partial:
            _await_classes(result, cast(PredictionEvidence, evidence), candidate)
        if result.outcome == "inconclusive" and self.outcome == "pass":
            result.grounds.append(Reason.of("added_too_late"))
        return result

    def replay(self) -> None:
        """Hear the stored stages, each of which must be the one that the course asks for."""
        for number, stored in enumerate(self.staging.stages, 1):
            step, answers = next(self.steps, None), read_stage(self.run, number)
            if step is None:
                raise DamagedRun(f"stage {number} was asked after the verdict was settled")
            due = np.sort(self.plan["item"].to_numpy()[self.course.asked])
            items = answers.frame["item"].to_numpy()
            if not all(np.array_equal(items[rows], due) for rows in answers.blocks.values()):
                raise DamagedRun(f"stage {number} does not hold the items that were due")
            heard = self.hear(step, answers)
            is_level = math.isclose(heard.alpha, stored.alpha, rel_tol=1e-4)
            if not is_level or (heard.reach, heard.asked) != (stored.reach, stored.asked):
                raise DamagedRun(f"stage {number} is not of the planned size and level")

    def grounds(self, verdict: Outcome) -> Iterator[Reason]:
        """`verdict` also covers any added rules, whose failure no further item would undo."""
        stages, items = self.staging.stages, self.staging.items
        yield Reason.of("stages", stages=len(stages), asked=stages[-1].asked, items=items)
        if verdict != "fail":
            yield from self.advice()

    def advice(self) -> Iterator[Reason]:
        """How an inconclusive test that planned for more items may go on."""
        if self.outcome != "inconclusive" or not self.policy.max_items:
            return
        items = self.staging.items
        room = self.most - items
        if room <= 0:
            yield Reason.of("plan_spent", most=self.most)
        elif (needed := self._more_items()) is None:
            yield Reason.of("extend_unknown", run=self.run.id, room=room)
        else:
            code = "extend" if needed <= room else "extend_beyond"
            yield Reason.of(code, run=self.run.id, needed=needed, room=room)
            if any(one.estimate.tail for one in self.results if one.outcome == "inconclusive"):
                yield Reason.of("rough_count")

    def _members(self, result: RuleResult) -> np.ndarray | bool:
        if result.slice is None:
            return True
        columns, members = tuple(columns_of(result.by)), np.zeros(len(self.plan), bool)
        if columns not in self._slices:
            every = np.arange(len(self.plan))
            each = {name: slices_of(self.plan[SLICE + name], name, every) for name in columns}
            self._slices[columns] = crossed(each)
        members[self._slices[columns].get(result.slice, [])] = True
        return members

    def _more_items(self) -> int | None:
        """What the slowest open rule needs."""
        growth = [times for one, times in self._growth.items() if self.course.is_open(one)]
        if None in growth:
            return None
        return self.course.more_items(max(filter(None, growth)))


def _withhold(result: RuleResult) -> None:
    result.outcome = "inconclusive"
    result.grounds = [Reason.of("too_soon", fewest=FEWEST_UNBOUNDED)]


def _await_classes(result: RuleResult, evidence: PredictionEvidence, model: str) -> None:
    """A mean over the classes met so far is another figure than that of the whole test, and its
    interval does not allow for a rare class that the model always gets wrong."""
    is_over_classes = scorer_of(evidence.run, result.metric).remark is absent_classes
    if result.outcome == "inconclusive" or not is_over_classes:
        return
    parts = evidence.slices(*columns_of(result.by)) if result.by else {"": evidence}
    own = (part for label, part in parts.items() if result.slice in (None, label))
    if any(absent_classes(part.outcomes(model)) for part in own):
        result.outcome, result.grounds = "inconclusive", [Reason.of("classes_unmet")]


def replayed(run: Run) -> Referee:
    """Refuses a run that stopped sooner, or later, than its own predictions say."""
    referee = Referee(run, read_plan(run))
    referee.replay()
    if step := next(referee.steps, None):
        raise DamagedRun(
            f"it was cut short: a rule was still open, and {len(step.new):,} more items were due"
        )
    return referee


class _OneStage(PredictionEvidence):
    """Slices are the plan's, so that a range of numbers means the same at every stage."""

    def __init__(self, run: Run, answers: Predictions, plan: pd.DataFrame) -> None:
        super().__init__(run, "test")
        self.predictions, self.plan = Predictions(answers.frame, run.problem), plan
        self.models = [name for name, _ in answers.blocks]
        self._staging = None  # the referee gives each stage its own alpha

    def _values_of(self, column: str) -> tuple[np.ndarray, pd.Series]:
        return self.plan["item"].to_numpy(), self.plan[SLICE + column]
