"""`run --policy`: fix the policy before any result exists, and refuse a hopeless run."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

import numpy as np

from evalharness.core import InputError, listed, require_known
from evalharness.core.policy import Policy, Rule, policy_text
from evalharness.core.run import Run
from evalharness.core.seal import LockedPolicy
from evalharness.core.task import Task
from evalharness.data import Dataset, Split
from evalharness.data.labels import label_of
from evalharness.data.readers.names import find_column, folded
from evalharness.data.slices import crossed, intersections_met, slices_of
from evalharness.runner.doubts import findings_under
from evalharness.runner.measuring import require_measurable
from evalharness.scoring import Scorer, find_scorer
from evalharness.store.ledger import Ledger

UNDECIDABLE, DEFEATED = "undecidable_rule", "policy_cannot_pass"


@dataclass(frozen=True)
class Lock:
    policy: Policy
    record: LockedPolicy

    @classmethod
    def of(cls, task: Task) -> Self | None:
        if task.policy is None:
            return None
        text = policy_text(task.policy)
        policy, name = Policy.parse(text), Path(task.policy).name
        record = LockedPolicy(name=name, text=text, digest=policy.digest, locked=datetime.now(UTC))
        return cls(policy, record)

    def with_positive(self, task: Task) -> Task:
        """The task with the policy's positive class, which reading the data needs."""
        ours, theirs = self.policy.positive, task.positive
        if ours is None:
            return task
        if theirs is not None and label_of(theirs).casefold() != label_of(ours).casefold():
            raise InputError(
                f"The policy's positive class is {ours}, but the task's or --positive is {theirs}. "
                "Make them agree."
            )
        return task.with_options(positive=ours)

    def applied(
        self, task: Task, dataset: Dataset, scorers: list[Scorer]
    ) -> tuple[Task, list[Scorer]]:
        """The task with the policy's baseline and slices, and the scorers with its metrics."""
        policy, problem = self.policy, dataset.problem
        if policy.baseline and task.baseline not in (None, policy.baseline):
            raise InputError(
                f"The policy's baseline is {policy.baseline}, but this run's is {task.baseline}. "
                f'Leave --baseline out, or write baseline = "{task.baseline}" in the policy.'
            )
        by, named = list(task.by), {one.name: one for one in scorers}
        for rule in policy.rules:
            scorer = find_scorer(rule.metric, problem)
            if not problem.awaits_scores:
                rule.on(scorer.scale(problem))
            named.setdefault(scorer.name, scorer)
            for name in rule.columns:
                by.append(column := find_column(name, dataset.frame))
                if folded(column) != folded(name):
                    raise InputError(f'A policy names its columns. Write by = "{column}".')
            if rule.by:
                slices_by(rule, dataset, np.arange(len(dataset)))
        task = task.with_options(by=[*dict.fromkeys(by)], baseline=policy.baseline or task.baseline)
        return task, list(named.values())

    def open_intersections(self, split: Split) -> dict[str, list[str]]:
        """Rows that only train leave no prediction, so the gate could not learn of theirs."""
        frame, rows = split.dataset.frame, np.flatnonzero(~split.sealed)
        found: dict[str, list[str]] = {}
        for rule in self.policy.rules:
            table = frame[[find_column(name, frame) for name in rule.columns]]
            found |= intersections_met(table, rows)
        return found

    def attach(self, run: Run, ledger: Ledger) -> None:
        """Refuse, before any training, a run on which this policy could never pass."""
        policy, names = self.policy, [model.name for model in run.models]
        named = [name for name in (policy.candidate, policy.baseline) if name]
        require_known("model in this run, as the policy requires, called", named, names)
        unverified = [name for name in named if run.model(name).isolation == "unverified"]
        if unverified and not policy.allow_unverified:
            raise InputError(
                f"A gate would refuse models fitted elsewhere ({listed(unverified)}). "
                "Add allow_unverified = true to the policy."
            )
        if not run.splits.get("test"):
            raise InputError("A policy is judged on a test set, and this run has none.")
        if policy.ledger and (not ledger.path.is_file() or ledger.reference().id != policy.ledger):
            raise InputError(
                f"The policy accepts only ledger {policy.ledger}, and {ledger.path} is not that "
                "one. Restore it, or name it with --ledger."
            )
        require_measurable(run, policy)
        run.policy = self.record
        require_settled(run)


def slices_by(rule: Rule, dataset: Dataset, rows: np.ndarray) -> dict[str, np.ndarray]:
    columns = {name: dataset.frame[find_column(name, dataset.frame)] for name in rule.columns}
    return crossed({name: slices_of(values, name, rows) for name, values in columns.items()})


def policy_models(run: Run) -> list[str]:
    """The models whose test results the locked policy needs."""
    policy = run.locked_policy
    return [name for name in (run.candidate, policy.baseline) if name] if policy else []


def require_settled(run: Run) -> None:
    """Spend nothing on a run to which its locked policy could give no verdict."""
    policy = run.locked_policy
    if policy and (reasons := policy.unsettled(findings_under(policy, run))):
        told = [reason.sentence() for reason in reasons]
        raise InputError("\n".join(["The policy could give this run no verdict.", *told]))
