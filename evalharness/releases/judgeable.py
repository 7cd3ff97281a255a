"""For results that no lock has seen: whether a task's policy could judge them."""

from evalharness.core import InputError, listed, unknown
from evalharness.core.commands import Inputs
from evalharness.core.policy import Policy, Rule
from evalharness.core.run import Run
from evalharness.data.readers.names import folded
from evalharness.decide.evidence import evidence_of
from evalharness.runner.doubts import as_read_by, findings_under
from evalharness.store.outputs import texts_in


def require_judgeable(run: Run, policy: Policy) -> None:
    """Refuse results to which this policy could give no verdict, without reading a figure."""
    names = [model.name for model in run.models]
    if not (policy.candidate or run.selected):
        raise InputError(f'It needs candidate = "NAME", naming one of {listed(names)}.')
    named = [name for name in (policy.candidate or run.selected, policy.baseline) if name]
    for name in set(named) - set(names):
        raise unknown("model in this task's run called", name, names)
    run = as_read_by(policy, run)
    evidence = evidence_of(run, "test")
    kept = [*run.settings.by, *["target"] * evidence.has_seal]
    for rule in policy.rules:
        rule.on(evidence.scale(rule.metric))
        for column in texts_in(rule.by) if run.split is None else ():
            if folded(column) not in map(folded, kept):
                raise unknown("column to slice by called", column, kept)
    is_unverified = any(run.model(name).isolation == "unverified" for name in named)
    if evidence.has_seal and is_unverified and not policy.allow_unverified:
        raise InputError(
            "Nothing shows that these items were kept from models made elsewhere. Add "
            "allow_unverified = true to admit that."
        )
    if run.study and run.study.simulated and not policy.allow_simulated:
        raise InputError("Its persuadees were simulated. Add allow_simulated = true to admit that.")
    if reasons := policy.unsettled(findings_under(policy, run)):
        raise InputError(" ".join(reason.sentence() for reason in reasons))


def require_measured(run: Run, policy: Policy, added: list[Rule], inputs: Inputs) -> None:
    """A release can never drop a rule, so one that a tested run cannot answer is refused."""
    require_judgeable(run, policy)
    evidence = evidence_of(as_read_by(policy, run), "test", inputs)
    for rule in added:
        if rule.by:
            evidence.slices(*rule.columns)
        found = evidence.estimate(policy.candidate or run.selected or "", rule.metric)
        if found.value is None:
            raise InputError(
                f"Run {run.id} has no {rule.metric}, since {found.reason}. Remove that rule, or "
                f"test again with max_test_looks = {run.test_looks + 1}."
            )
