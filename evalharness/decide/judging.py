"""From intact evidence and a policy to a verdict. Reads no ledger and writes nothing, so that
`verify` can reach the same verdict anywhere."""

from collections.abc import Iterator

from evalharness.core import InputError, listed
from evalharness.core.commands import Inputs
from evalharness.core.errors import counted
from evalharness.core.finding import Finding, vouched
from evalharness.core.policy import Policy
from evalharness.core.reason import Reason
from evalharness.core.run import Run
from evalharness.decide import labels
from evalharness.decide.evidence import Evidence, evidence_of
from evalharness.decide.rules import Trial
from evalharness.decide.stages import replayed
from evalharness.decide.verdict import PolicyUsed, Verdict, outcome_of
from evalharness.runner.doubts import as_read_by, findings_under, metrics_of_positive
from evalharness.runner.retries import TESTED_BEFORE
from evalharness.store.neighbours import LEDGER_BUSY, LOOKED_ELSEWHERE
from evalharness.store.reviewed import labels_elsewhere


def judge(
    run: Run,
    name: str,
    text: str,
    looks: int | None,
    faults: list[Reason],
    inputs: Inputs | None = None,
    may_add: bool = False,
) -> Verdict:
    """`looks` is the ledger's count, if one is at hand; `faults` are failed checks of the files.
    A release `may_add` rules to those that the run locked."""
    policy = Policy.parse(text)
    locked = run.policy.locked if run.policy and run.policy.digest == policy.digest else None
    added = policy.added_to(run.locked_policy) if may_add and run.locked_policy else None
    verdict = Verdict(
        verdict="invalid",
        objections=faults,
        run=run.id,
        candidate=policy.candidate or run.selected,
        baseline=policy.baseline,
        policy=PolicyUsed(name=name, text=text, digest=policy.digest, locked=locked),
        alpha=policy.alpha,
        ledger=run.ledger,
        test_looks=looks,
    )
    if run.policy and not locked and added is None:
        verdict.objections.append(Reason.of("other_policy", name=run.policy.name))
    if verdict.objections:
        return verdict
    verdict.candidate = candidate_of(run, policy)
    run = as_read_by(policy, run)
    evidence = evidence_of(run, "test", inputs)
    models = [run.model(name).name for name in (verdict.candidate, policy.baseline) if name]
    for rule in policy.rules:
        rule.on(evidence.scale(rule.metric))
    verdict.objections = list(_objections(run, policy, evidence, models, looks))
    if verdict.objections:
        return verdict
    is_winner = verdict.candidate == run.selected and "validation" in run.scored_splits
    is_foretold = is_winner or bool(run.policy and policy.candidate) or not evidence.has_seal
    choices = 1 if is_foretold else len(evidence.models)
    verdict.alpha /= choices
    trial = Trial(verdict.candidate, policy.baseline, verdict.alpha)
    referee = replayed(run) if run.staging else None
    verdict.rules = referee.results if referee else []
    for rule in (added or []) if referee else policy.rules:
        for result in trial.judge(evidence, rule):
            verdict.rules.append(
                referee.afterwards(result, evidence, trial.candidate) if referee else result
            )
    verdict.verdict = outcome = outcome_of(verdict.rules)
    verdict.positive = run.problem.positive if metrics_of_positive(policy, run) else None
    verdict.grounds = [*labels.unchecked(policy, run), *_grounds(run, verdict, policy, choices)]
    verdict.grounds += referee.grounds(outcome) if referee else []
    if evidence.has_seal and (unverified := _unverified(run, models)):
        verdict.grounds.append(Reason.of("unverified_admitted", models=unverified))
    return verdict


def shed_labels(run: Run, policy: Policy) -> list[Reason]:
    """A fault for `judge`, since it takes the other runs of the log folder to see it."""
    candidate = policy.candidate or run.selected
    found = candidate and labels.judges_of(policy, run) and labels_elsewhere(run, candidate)
    return [found] if found else []


def candidate_of(run: Run, policy: Policy) -> str:
    if candidate := policy.candidate or run.selected:
        return candidate
    raise InputError(
        f'Run {run.id} selected no model. Add candidate = "NAME" to the policy, naming one of '
        f"{listed(model.name for model in run.models)}."
    )


def _objections(
    run: Run, policy: Policy, evidence: Evidence, models: list[str], looks: int | None
) -> Iterator[Reason]:
    for one in run.findings:
        if one.blocks:
            yield Reason.of("blocker", kind=one.kind, words=one.message)
    yield from policy.unsettled(_findings(policy, run))
    if len(set(models)) < len(models):
        yield Reason.of("baseline_selected", model=models[0])
    elif models[0] == "dummy" and not policy.candidate:
        yield Reason.of("dummy_selected")
    if dropped := [name for name in models if run.model(name).status == "dropped"]:
        yield Reason.of("models_dropped", models=listed(dropped))
    elif failed := [name for name in models if run.model(name).status != "ok"]:
        yield Reason.of("models_failed", models=listed(failed))
    elif not run.splits.get("test") and not evidence.models:
        yield Reason.of("no_test")
    elif sealed := [name for name in models if name not in evidence.models]:
        yield Reason.of("sealed", models=listed(sealed))
    else:
        yield from (Reason.of("quoted", words=one) for one in evidence.objections(policy, models))
        yield from labels.objections(policy, run, models)
    if evidence.has_seal:
        yield from _seal_objections(run, policy, models, looks)


def _findings(policy: Policy, run: Run) -> list[Finding]:
    biases = labels.biases(policy, run, [candidate_of(run, policy), policy.baseline or ""])
    return [*findings_under(policy, run), *vouched(biases, policy.allow)]


def _seal_objections(
    run: Run, policy: Policy, models: list[str], looks: int | None
) -> Iterator[Reason]:
    if seen := [name for name in models if run.model(name).isolation == "none"]:
        yield Reason.of("own_rows", models=listed(seen))
    if (unverified := _unverified(run, models)) and not policy.allow_unverified:
        yield Reason.of("unverified", models=unverified)
    if policy.ledger and (not run.ledger or run.ledger.id != policy.ledger):
        used = f"ledger {run.ledger.id}" if run.ledger else "no ledger"
        yield Reason.of("other_ledger", wanted=policy.ledger, used=used)
    if run.ledger and looks is None:
        yield Reason.of("ledger_absent", ledger=run.ledger.id)
    if (count := max(looks or 0, run.test_looks)) > policy.max_test_looks:
        yield Reason.of("looks_spent", looks=count, allowed=policy.max_test_looks)


def _unverified(run: Run, models: list[str]) -> str:
    return listed(n for n in models if not run.ledger or run.model(n).isolation == "unverified")


def _grounds(run: Run, verdict: Verdict, policy: Policy, choices: int) -> Iterator[Reason]:
    elsewhere = next((one for one in run.findings if one.kind == LOOKED_ELSEWHERE), None)
    is_late = elsewhere or (run.openings and run.openings[0].looks > 1)
    yield Reason.of("lock_none" if not run.policy else "lock_late" if is_late else "lock_early")
    if run.locked_policy and (added := policy.added_to(run.locked_policy)):
        yield Reason.of("rules_added", rules=listed(name for one in added for name in one.names))
    if run.ledger:
        counts = {"looks": verdict.test_looks, "allowed": policy.max_test_looks}
        since = f"{run.ledger.created:%Y-%m-%d %H:%M}"
        yield Reason.of("looks", **counts, ledger=run.ledger.id, since=since)
    if elsewhere:
        yield Reason.of(LOOKED_ELSEWHERE, looks=counted(int(elsewhere.evidence["looks"]), "look"))
    for one in run.findings:
        if one.kind == TESTED_BEFORE:
            tests = counted(int(one.evidence["tests"]), "earlier test")
            yield Reason.of(TESTED_BEFORE, model=run.candidate, tests=tests)
        if one.kind in (TESTED_BEFORE, LEDGER_BUSY):
            yield Reason.of("quoted", words=one.message)
    if verdict.positive:
        yield Reason.of("positive", name=verdict.positive)
    yield Reason.of("level", percent=100 * (1 - verdict.alpha))
    if policy.max_test_looks > 1:
        yield Reason.of("budget", looks=policy.max_test_looks)
    if choices > 1:
        yield Reason.of("picked", choices=choices)
    for caution in run.problem.type.cautions(run):
        yield Reason.of("quoted", words=caution)
    for one in _findings(policy, run):
        if one.resolution == "allowed":
            yield Reason.of("allowed", kind=one.kind, words=one.message)
