"""Checks a stored verdict against the one that the evidence gives today."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evalharness.core import InputError, Record, listed
from evalharness.core.commands import Inputs
from evalharness.core.policy import VERDICT_FILE, Policy
from evalharness.core.reason import Reason
from evalharness.core.run import Run
from evalharness.decide.judging import judge, shed_labels
from evalharness.decide.named_code import is_loaded
from evalharness.decide.verdict import PolicyUsed, Verdict, outcome_of, stored_verdict
from evalharness.decide.verification.disagreements import disagreements
from evalharness.decide.verification.results import NOT_JUDGED, OUTDATED, Check
from evalharness.store.migrations import FIRST, redefined
from evalharness.store.reviewed import LABELS_ELSEWHERE

MISWORDED = "its sentences are not those of its codes and numbers"
_SUBJECT = {"run", "candidate", "baseline", "policy", "ledger"}
_MEASURED = {"metric", "bound", "amount", "by", "slice", "threshold", "is_floor", "estimate"}
_SIDES = {"pass": 1, "fail": -1}


def check_verdict(run: Run, ledger_looks: int | None = None, inputs: Inputs | None = None) -> Check:
    stored = stored_verdict(run)
    if stored is None:
        return Check.skipped("verdict", "This run has not been gated.")
    if not stored.is_earlier and not is_as_worded(stored, run.path / VERDICT_FILE):
        return Check.failure("verdict", MISWORDED)
    return check_against(run, stored, ledger_looks, inputs)


def is_as_worded(stored: Record, path: Path) -> bool:
    return bool(json.loads(path.read_bytes()) == _json(stored))


def has_outlived_its_fault(stored: Verdict) -> bool:
    """Of a verdict on evidence that verifies today."""
    return stored.verdict == "invalid" and any(x.code == "unverifiable" for x in stored.objections)


def check_against(
    run: Run, stored: Verdict, ledger_looks: int | None, inputs: Inputs | None
) -> Check:
    """Of a verdict on this run, wherever it is kept."""
    if has_outlived_its_fault(stored):
        return Check.skipped("verdict", "It is invalid for a fault that is gone. Gate again.")
    if stored.policy is None:
        return Check.failure("verdict", "it names no policy. Gate the run again")
    if stored.rules and (shed := shed_labels(run, Policy.parse(stored.policy.text))):
        return Check.failure("verdict", f"it no longer holds. {shed[0].sentence().rstrip('.')}")
    looks = stored.test_looks
    if looks is not None and not run.test_looks <= looks <= (ledger_looks or looks):
        return Check.failure("verdict", f"its count of looks, {looks}, is not the ledger's")
    try:
        fresh = judge_again(run, stored, stored.policy, looks, inputs)
    except InputError as error:
        if _needs_more(run, stored.policy):
            columns = listed(_unkept(run, stored.policy))
            why = f" A rule is by {columns}, which only the data holds." * bool(columns)
            return Check.skipped("verdict", f"{NOT_JUDGED}{why} {error}")
        raise
    dated: list[str] = []
    faults = list(_lasting(run, stored, fresh, dated) if stored.is_earlier else _all(stored, fresh))
    if not faults and (dated or _outcomes(stored) != _outcomes(fresh)):
        told = f"It says {stored.verdict}, and today's methods give {fresh.verdict}. Gate again."
        return Check.skipped("verdict", f"{OUTDATED} {told}")
    told = f"The stored verdict, {stored.verdict}, follows from the evidence and its policy."
    if looks is not None and (ledger_looks or 0) > looks:
        told += f" It dates from look {looks}, and there have been more since: gate again."
    return Check.of("verdict", faults, told)


def judge_again(
    run: Run, stored: Verdict, policy: PolicyUsed, looks: int | None, inputs: Inputs | None
) -> Verdict:
    """What an earlier gate judged and today's refuses to is invalid evidence."""
    # The other run may not be at hand, and this fault can only withhold a verdict.
    faults = [why for why in stored.objections if why.code == LABELS_ELSEWHERE]
    try:
        fresh = judge(run, policy.name, policy.text, looks, faults, inputs, stored.may_add)
    except InputError as error:
        if not stored.is_earlier or _needs_more(run, policy):
            raise
        refusal = {"verdict": "invalid", "objections": [Reason.of("quoted", words=str(error))]}
        return stored.model_copy(update=refusal | {"rules": [], "grounds": []})
    fresh.time = stored.time
    return fresh


def _needs_more(run: Run, policy: PolicyUsed) -> bool:
    """Only a scorer or a column that is not in the folder excuses a verdict from its check."""
    rules = Policy.parse(policy.text).rules
    return bool(_unkept(run, policy)) or not all(is_loaded(run, rule.metric) for rule in rules)


def _unkept(run: Run, policy: PolicyUsed) -> list[str]:
    columns = {name for rule in Policy.parse(policy.text).rules for name in rule.columns}
    return sorted(columns - set(run.settings.by)) if run.split else []


def _all(stored: Verdict, fresh: Verdict) -> Iterator[str]:
    yield from disagreements(*(_json(one, exclude={"reasons", "notes"}) for one in (stored, fresh)))


def _lasting(run: Run, stored: Verdict, fresh: Verdict, dated: list[str]) -> Iterator[str]:
    """What must hold whichever methods judged: the subject, the values, and its own logic."""
    if stored.verdict != (outcome_of(stored.rules) if stored.rules else "invalid"):
        yield f"its rules do not give {stored.verdict}"
    for rule in (rule for rule in stored.rules if rule.outcome != "inconclusive"):
        low, high = rule.estimate.low, rule.estimate.high
        if low is None or high is None or rule.demand.side(low, high) != _SIDES[rule.outcome]:
            yield f"the interval of {rule.name} does not give {rule.outcome}"
    parts: dict[str, Any] = dict.fromkeys(_SUBJECT, True)
    if stored.rules and fresh.rules:
        parts["rules"] = {"__all__": _MEASURED}
    for then, now in zip(stored.rules, fresh.rules, strict=False):
        if then.metric in redefined(run) and then.estimate.version == FIRST:
            now.estimate.value = then.estimate.value
            dated.append(then.name)
    before = _json(stored, include=parts, exclude_unset=True)
    yield from disagreements(before, _json(fresh, include=parts), dated=dated)


def _outcomes(verdict: Verdict) -> list[str]:
    return [verdict.verdict, *(rule.outcome for rule in verdict.rules)]


def _json(verdict: Record, **parts: Any) -> Any:
    return json.loads(verdict.model_dump_json(**parts))
