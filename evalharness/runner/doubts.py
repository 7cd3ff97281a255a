"""What must be settled before a policy can give a run a verdict. A lock and the gate both ask."""

from collections.abc import Iterator

from evalharness.core import Finding, InputError, listed
from evalharness.core.finding import vouched
from evalharness.core.policy import Policy
from evalharness.core.run import Run
from evalharness.data.labels import conventional_positive
from evalharness.data.target import class_named
from evalharness.scoring import find_scorer
from evalharness.scoring.named import names_for
from evalharness.scoring.predictions import FILE
from evalharness.scoring.probing import depends_on_positive
from evalharness.store.predictions import read_predictions


def as_read_by(policy: Policy, run: Run) -> Run:
    """The run with the policy's ranges and positive class. Its predictions serve either class."""
    run = _with_ranges(policy, run)
    if policy.positive is None:
        return run
    if "positive" not in run.problem.type.declares:
        raise InputError(
            f"The policy names a positive class, but this is a {run.problem.kind} problem. "
            "Remove that key, or make the run with --kind classification."
        )
    positive = class_named(policy.positive, run.problem.classes)
    return run.model_copy(update={"problem": run.problem.model_copy(update={"positive": positive})})


def _with_ranges(policy: Policy, run: Run) -> Run:
    scores = dict(run.problem.scores)
    for rule in policy.rules:
        if rule.range is None or run.problem.awaits_scores:
            continue
        bounds, names = tuple(rule.range), names_for(rule.metric, scores)
        known = scores[names[0]].bounds if names else None
        if not names or known not in (None, bounds):
            raise InputError(
                f"range is for a task's figure that has none, and {rule.metric} is no such "
                "figure. Remove range from its rule."
            )
        scores[names[0]] = scores[names[0]].model_copy(update={"bounds": bounds})
    return run.model_copy(update={"problem": run.problem.model_copy(update={"scores": scores})})


def metrics_of_positive(policy: Policy, run: Run) -> list[str]:
    """Those of the policy whose value depends on which class is positive."""
    problem = run.problem
    if problem.positive is None or "positive" not in problem.type.declares:
        return []
    metrics = dict.fromkeys(rule.metric for rule in policy.rules)
    return [name for name in metrics if depends_on_positive(find_scorer(name, problem), problem)]


def findings_under(policy: Policy, run: Run) -> list[Finding]:
    """The run's findings and those that only a policy brings out, marked where vouched for."""
    findings = [*run.findings, *_guessed_positive(policy, run), *_overlooked_repeats(run)]
    return vouched(findings, [*run.settings.allow, *policy.allow])


def _guessed_positive(policy: Policy, run: Run) -> Iterator[Finding]:
    problem = run.problem
    is_named = policy.positive is not None or run.settings.positive is not None
    if is_named or problem.positive == conventional_positive(problem.classes):
        return
    if metrics := metrics_of_positive(policy, run):
        yield Finding(
            kind="positive_class",
            severity="warning",
            message=f"Of {listed(map(repr, problem.classes))}, {problem.positive!r} was taken as "
            f"positive only for being the rarer, and that decides {listed(metrics)}.",
            fix='positive = "CLASS" in the policy, or --positive CLASS',
            undermines=metrics,
        )


def _overlooked_repeats(run: Run) -> list[Finding]:
    """Under format 1, `score` took the rows of a repeated question for independent items."""
    if run.format_version > 1 or run.split or not run.settings.by or FILE not in run.files:
        return []
    from evalharness.runner.importing.units import overlooked_units

    return overlooked_units(read_predictions(run, [run.models[0].name]).frame)
