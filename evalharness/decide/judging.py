"""From intact evidence and a policy to a verdict. Reads no ledger and writes nothing, so that
`verify` can reach the same verdict anywhere."""

from datetime import UTC, datetime

from evalharness.core import InputError, listed
from evalharness.core.commands import Inputs
from evalharness.core.policy import Policy
from evalharness.core.run import Run
from evalharness.decide.evidence import Evidence, evidence_of
from evalharness.decide.rules import Trial
from evalharness.decide.verdict import PolicyUsed, Verdict


def judge(
    run: Run,
    name: str,
    text: str,
    looks: int | None,
    faults: list[str],
    inputs: Inputs | None = None,
) -> Verdict:
    """`looks` is the ledger's count, if one is at hand; `faults` are failed checks of the files."""
    policy = Policy.parse(text)
    locked = run.policy.locked if run.policy and run.policy.digest == policy.digest else None
    verdict = Verdict(
        verdict="invalid",
        reasons=faults,
        run=run.id,
        candidate=policy.candidate or run.selected,
        baseline=policy.baseline,
        policy=PolicyUsed(name=name, text=text, digest=policy.digest, locked=locked),
        alpha=policy.alpha,
        ledger=run.ledger,
        test_looks=looks,
        time=datetime.now(UTC),
    )
    if run.policy and not locked:
        verdict.reasons = [
            *faults,
            f"The policy differs from the one that this run locked ({run.policy.name}). "
            "Leave out --policy to use that one.",
        ]
    if verdict.reasons:
        return verdict
    if verdict.candidate is None:
        raise InputError(
            f'Run {run.id} selected no model. Add candidate = "NAME" to the policy, naming one of '
            f"{listed(model.name for model in run.models)}."
        )
    evidence = evidence_of(run, "test", inputs)
    models = [run.model(name).name for name in (verdict.candidate, policy.baseline) if name]
    for rule in policy.rules:
        rule.on(evidence.scale(rule.metric))
    verdict.reasons = _objections(run, policy, evidence, models, looks)
    if verdict.reasons:
        return verdict
    is_winner = verdict.candidate == run.selected and "validation" in run.scored_splits
    is_foretold = is_winner or bool(locked and policy.candidate) or not evidence.has_seal
    choices = 1 if is_foretold else len(evidence.models)
    verdict.alpha /= choices
    trial = Trial(verdict.candidate, policy.baseline, verdict.alpha)
    verdict.rules = [result for rule in policy.rules for result in trial.judge(evidence, rule)]
    outcomes = {rule.outcome for rule in verdict.rules}
    verdict.verdict = (
        "fail" if "fail" in outcomes else "pass" if outcomes == {"pass"} else "inconclusive"
    )
    gravest_first = sorted(verdict.rules, key=lambda rule: rule.outcome != "fail")
    verdict.reasons = [rule.sentence for rule in gravest_first if rule.outcome != "pass"]
    verdict.notes = _notes(run, verdict, policy, choices)
    if evidence.has_seal and (unverified := _unverified(run, models)):
        verdict.notes.append(f"Isolation is unverified for {unverified}; the policy admits that.")
    return verdict


def _objections(
    run: Run, policy: Policy, evidence: Evidence, models: list[str], looks: int | None
) -> list[str]:
    found = [f"A blocker stands. {one.kind}: {one.message}" for one in run.findings if one.blocks]
    if len(set(models)) < len(models):
        found.append(f"The run selected {models[0]}, the baseline itself, so it has no candidate.")
    elif models[0] == "dummy" and not policy.candidate:
        found.append("The run selected dummy, which ignores the features, so it has no candidate.")
    if failed := [name for name in models if run.model(name).status != "ok"]:
        found.append(f"{listed(failed)} failed in this run.")
    elif not run.splits.get("test") and not evidence.models:
        found.append("This run has no test set.")
    elif sealed := [name for name in models if name not in evidence.models]:
        found.append(f"The test set has not been opened for {listed(sealed)}.")
    else:
        found += evidence.objections(policy, models)
    return found + (_seal_objections(run, policy, models, looks) if evidence.has_seal else [])


def _seal_objections(run: Run, policy: Policy, models: list[str], looks: int | None) -> list[str]:
    found = []
    if seen := [name for name in models if run.model(name).isolation == "none"]:
        found.append(f"{listed(seen)} was scored on its own training rows.")
    if (unverified := _unverified(run, models)) and not policy.allow_unverified:
        found.append(
            f"Isolation is unverified for {unverified}: nothing shows that these test items were "
            "kept from it. allow_unverified = true in the policy admits that."
        )
    if policy.ledger and (not run.ledger or run.ledger.id != policy.ledger):
        used = f"ledger {run.ledger.id}" if run.ledger else "no ledger"
        found.append(f"The policy accepts only ledger {policy.ledger}, and this run used {used}.")
    if run.ledger and looks is None:
        found.append(
            f"Ledger {run.ledger.id}, which counts the looks at this test set, is not at hand. "
            "Name it with --ledger."
        )
    if (count := max(looks or 0, run.test_looks)) > policy.max_test_looks:
        found.append(
            f"The test rows have been looked at {count} times, and the policy allows "
            f"{policy.max_test_looks}. Test on new rows with --fresh-test."
        )
    return found


def _unverified(run: Run, models: list[str]) -> str:
    return listed(n for n in models if not run.ledger or run.model(n).isolation == "unverified")


def _notes(run: Run, verdict: Verdict, policy: Policy, choices: int) -> list[str]:
    if not verdict.locked:
        notes = ["The policy was not locked beforehand, so it may have been fitted to the results."]
    elif run.openings and run.openings[0].looks > 1:
        notes = ["The policy was locked before this run's look, but after earlier runs' looks."]
    else:
        notes = ["The policy was locked before the test set was opened."]
    if run.ledger:
        notes.append(
            f"Looks at the test rows: {verdict.test_looks} of {policy.max_test_looks} allowed, by "
            f"ledger {run.ledger.id}, kept since {run.ledger.created:%Y-%m-%d %H:%M} UTC."
        )
    causes = [f"a budget of {policy.max_test_looks} looks"] * (policy.max_test_looks > 1)
    causes += [f"a candidate that may have been picked from {choices} on the test set"] * (
        choices > 1
    )
    widened = f", widened for {' and for '.join(causes)}" if causes else ""
    notes.append(f"Intervals are two-sided at {100 * (1 - verdict.alpha):.4g}%{widened}.")
    notes += run.problem.type.cautions(run)
    allowed = [one for one in run.findings if one.resolution == "allowed"]
    return notes + [f"Allowed by the user. {one.kind}: {one.message}" for one in allowed]
