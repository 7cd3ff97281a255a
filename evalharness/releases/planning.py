"""`release --plan`: what a release would cost, and its chance of a clear answer. It asks no
language model anything, and opens no test."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import NormalDist
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import computed_field

from evalharness.core import InputError, Record, Result, listed
from evalharness.core.observer import Observer
from evalharness.core.policy import GAPS, rule_name
from evalharness.core.run import Run
from evalharness.decide.evidence import evidence_of
from evalharness.decide.rules import Trial
from evalharness.decide.verdict import RuleResult
from evalharness.layout.table import Table, table
from evalharness.releases.checking import CheckedFile
from evalharness.releases.jobs import Job
from evalharness.stats.groups import critical_value
from evalharness.store import read_run
from evalharness.store.logs import run_folders

NOTHING = "nothing to go on"
_SPENDING = ("requests", "tokens", "dollars")


class RulePlan(Record):
    name: str
    items: int | None
    clear: float | None = None
    """The chance of a pass or a fail."""
    passes: float | None = None


class TaskPlan(Record):
    name: str
    basis: str
    rules: list[RulePlan]
    requests: int | None = 0
    tokens: int | None = 0
    dollars: float | None = 0
    """Each of the three is None where nothing shows it."""


class Plan(Result):
    name: str
    tasks: list[TaskPlan]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def totals(self) -> dict[str, float | None]:
        each = {key: [getattr(task, key) for task in self.tasks] for key in _SPENDING}
        return {key: None if None in found else sum(found) for key, found in each.items()}

    def rows(self) -> list[dict[str, Any]]:
        return [{"task": task.name} | dict(rule) for task in self.tasks for rule in task.rules]

    def tables(self) -> list[Table]:
        rules = (
            [task.name, one.name, _known(one.items), _chance(one.clear), _chance(one.passes)]
            for task in self.tasks
            for one in task.rules
        )
        bases: dict[str, list[str]] = {}
        for task in self.tasks:
            bases.setdefault(task.basis, []).append(task.name)
        notes = [f"{listed(names, 4)}: {basis}." for basis, names in bases.items()]
        costs = [
            [one.name, *(_known(getattr(one, key)) for key in _SPENDING)] for one in self.tasks
        ]
        costs = [row for row in costs if row[1]] + [["in all", *map(_known, self.totals.values())]]
        rough = (
            "A request is one item or conversation for one model; judges, tools and turns add to "
            "them, and stopping early saves some. Tokens and dollars come from a stored run "
            "of the task, and dollars need prices."
        )
        return [
            table(
                ["Task", "Rule", "Items", "Clear answer", "Pass"],
                rules,
                "chances",
                "Chances",
                notes,
            ),
            table(["Task", "Requests", "Tokens", "Dollars"], costs, "costs", "Cost", [rough]),
        ]


def plan(checked: CheckedFile, observer: Observer) -> Plan:
    logs = checked.jobs[0].workplace.logs
    stored = list(_complete_runs(logs))
    guides = {job.task.name: _guide(job, stored, checked) for job in checked.jobs}
    due = [job for job in checked.jobs if _can_validate(job) and guides[job.task.name] is None]
    fits = f" It fits and validates {listed(job.task.name for job in due)}." * bool(due)
    observer.announce(f"The plan asks no language model anything, and opens no test.{fits}")
    for job in due:
        with TemporaryDirectory() as folder:
            job.start(Path(folder, "policy.toml"), lambda: None)
        guides[job.task.name] = job.run
    tasks = [_task_plan(job, guides[job.task.name]) for job in checked.jobs]
    return Plan(name=checked.file.name, tasks=tasks)


def _complete_runs(logs: Path) -> Iterator[Run]:
    for folder in run_folders(logs):
        with suppress(InputError):
            if (run := read_run(folder)).status == "complete" and run.scored_splits:
                yield run


def _can_validate(job: Job) -> bool:
    is_free = not job.draft.account.is_of_language_models
    return job.run is None and job.has_seal and is_free


def _guide(job: Job, stored: list[Run], checked: CheckedFile) -> Run | None:
    """A run whose results are already known, and say something of this task's."""
    draft = job.draft
    if job.run and job.run.scored_splits:
        return job.run
    if _can_validate(job):
        return None
    alike = [
        run
        for run in stored
        if (
            run.data.fingerprint == draft.data.fingerprint
            and run.problem.kind == draft.problem.kind
        )
        or (
            not draft.data.fingerprint
            and run.source.task == draft.source.task
            and run.source.arguments == draft.source.arguments
        )
    ]
    for old in checked.previous.tasks if checked.previous else []:
        alike += [run for run in stored if run.id == old.run and old.name == job.task.name]
    names = {job.task.policy.candidate, job.task.policy.baseline}
    return max(alike, key=lambda run: len(names & {one.name for one in run.models}), default=None)


def _task_plan(job: Job, guide: Run | None) -> TaskPlan:
    policy, size = job.task.policy, job.draft.splits.get("test")
    basis = NOTHING
    rules = [
        RulePlan(
            name=rule_name(rule.metric, key, amount, None, None),
            items=None if rule.by and key not in GAPS else size,
        )
        for rule in policy.rules
        for key, amount in rule.bounds.items()
    ]
    if guide:
        with suppress(InputError):
            basis, rules = _forecast(job, guide)
    return TaskPlan(name=job.task.name, basis=basis, rules=rules, **_spending(job, guide))


def _forecast(job: Job, guide: Run) -> tuple[str, list[RulePlan]]:
    policy, evidence = job.task.policy, evidence_of(guide, inputs=job.inputs())
    split, names = guide.scored_splits[-1], [policy.candidate or guide.selected, policy.baseline]
    are_ours = {*names} <= {*evidence.models, None} and names[0] is not None
    if not are_ours:
        others = (one.name for one in guide.ranked(split) if one.name in evidence.models)
        pair = dict.fromkeys([*(one for one in others if one != guide.baseline), guide.baseline])
        names = [next(iter(pair)), guide.baseline]
    if split == "train" or names[0] == names[1]:
        raise InputError(NOTHING)
    trial = Trial(str(names[0]), names[1], policy.alpha)
    growth = (job.draft.splits.get("test") or evidence.size) / evidence.size
    is_settled = job.is_open and guide is job.run
    rules = [
        _rule_plan(found, growth, policy.alpha, is_settled)
        for rule in policy.rules
        for found in trial.judge(evidence, rule)
    ]
    basis = f"the {split} results of run {guide.id}"
    basis += f", if the models differ as {listed(filter(None, names))} did" * (not are_ours)
    return basis, rules


def _rule_plan(rule: RuleResult, growth: float, alpha: float, is_settled: bool) -> RulePlan:
    """The truth is as uncertain as the guide leaves it, and the test adds its own noise."""
    found = rule.estimate
    planned = RulePlan(name=rule.name, items=round(found.n * growth))
    if is_settled:
        planned.clear, planned.passes = rule.outcome != "inconclusive", rule.outcome == "pass"
    elif found.value is not None and found.low is not None and found.high is not None:
        below, above = (
            (gap / math.sqrt(growth)) for gap in (found.value - found.low, found.high - found.value)
        )
        error = (found.high - found.low) / 2 / critical_value(alpha) * math.sqrt(1 + 1 / growth)
        if 0 < error < math.inf and not (found.approximate and growth <= 1):
            figure = NormalDist(found.value, error)
            over, under = 1 - figure.cdf(rule.threshold + below), figure.cdf(rule.threshold - above)
            planned.clear, planned.passes = over + under, over if rule.is_floor else under
    return planned


def _spending(job: Job, guide: Run | None) -> dict[str, Any]:
    draft = job.draft
    if job.is_open or not (job.task.options.get("model") or draft.account.is_of_language_models):
        return {}
    seen = [
        (one.usage[split], one.details[split].n)
        for one in (guide.models if guide else [])
        for split in one.usage.keys() & one.details.keys()
    ]
    items = sum(count for _, count in seen)
    requests = _requests(job) if job.has_seal else draft.data.rows
    if not (requests and items):
        return {"requests": requests, "tokens": None, "dollars": None}
    scale = requests / items / (guide.settings.epochs or 1 if guide else 1)
    read = scale * sum(usage.input_tokens for usage, _ in seen)
    written = scale * sum(usage.output_tokens for usage, _ in seen)
    prices = [draft.settings.prices.get(one.name) for one in draft.models]
    known = [
        (read * price[0] + written * price[1]) / 1e6 / len(prices) for price in prices if price
    ]
    costs = [usage.cost for usage, _ in seen if usage.cost is not None]
    is_same = guide and {one.name for one in guide.models} == {one.name for one in draft.models}
    paid = scale * sum(costs) if is_same and len(costs) == len(seen) else None
    dollars = sum(known) if prices and len(known) == len(prices) else paid
    return {"requests": requests, "tokens": round(read + written), "dollars": dollars}


def _requests(job: Job) -> int:
    draft, settings = job.draft, job.draft.settings
    tuned = draft.splits.get("validation", 0)
    tuned += draft.splits.get("train", 0) if draft.split and draft.split.folds else 0
    items = draft.splits["test"] + (0 if job.run else tuned * max(len(settings.prompts), 1))
    return (
        items * (settings.epochs or 1) * sum(one.kind == "language-model" for one in draft.models)
    )


def _known(value: float | None) -> float | str:
    return "unknown" if value is None else value


def _chance(value: float | None) -> str:
    return "unknown" if value is None else f"{value:.0%}"
