"""`sample_size`: how many participants a planned study needs, or how many items a policy."""

import math

from evalharness.core import InputError
from evalharness.core.api import takes
from evalharness.core.policy import Policy, policy_text
from evalharness.core.study import Plan, Study
from evalharness.decide.planning import Needs, needs
from evalharness.store import load_complete_run
from evalharness.studies.analysis.effects import clusters_needed, completers_needed
from evalharness.studies.options import SampleSizeOptions
from evalharness.studies.record import study_of


@takes(SampleSizeOptions, "difference")
def sample_size(options: SampleSizeOptions) -> Plan | Needs:
    """The participants needed to show `difference` points between two arms. With no `difference`,
    the test items that each rule of a `policy` needs, going by the `pilot`, which is any run.

    `sd` is the spread of attitudes afterwards that is left once arm and attitude before are
    allowed for; a `pilot` study gives that and the `dropout`. `alpha` is shared among the `arms`,
    which do not count the control.

    >>> sample_size(5, sd=10).per_arm
    64
    """
    if not 0.5 <= options.power < 1:
        raise InputError("--power is a share from 0.5, such as 0.8.")
    if options.difference is None:
        return _for_policy(options)
    if options.policy:
        raise InputError("A policy's rules hold their own margins. Leave out the difference.")
    return _for_study(options, options.difference)


def _for_policy(options: SampleSizeOptions) -> Needs:
    if options.pilot is None:
        raise InputError(
            "Give an earlier run and a policy, as --pilot RUN --policy FILE; or for a study, the "
            "difference in points."
        )
    if extra := sorted(options.model_fields_set & {"sd", "arms", "dropout", "alpha"}):
        raise InputError(f"--{extra[0]} is for a study, and needs the difference in points.")
    run = load_complete_run(options.pilot, options.log_dir)
    locked = run.policy.text if run.policy else None
    if (text := policy_text(options.policy) if options.policy else locked) is None:
        raise InputError(f"Run {run.id} locked no policy. Name one with --policy FILE.")
    return needs(run, Policy.parse(text), options.power, options)


def _for_study(options: SampleSizeOptions, difference: float) -> Plan:
    sd, dropout = options.sd, options.dropout
    arms, power, alpha = options.arms, options.power, options.alpha
    study = None
    if options.pilot is not None:
        run = load_complete_run(options.pilot, options.log_dir)
        if run.study is None:
            raise InputError(
                f"Run {run.id} is not a study. Leave out the difference, and give the margin as a "
                "rule, in the metric's own units, with --policy FILE."
            )
        study = study_of(run)
        if study.simulated:
            raise InputError("Simulated persuadees do not show how much people vary. Give --sd.")
        if study.design.people:
            raise InputError("This plans for one row a person, and the pilot has more. Give --sd.")
        every = [*study.arms, study.control]
        lost = 1 - sum(arm.n for arm in every) / sum(arm.assigned for arm in every)
        sd = study.residual_sd if sd is None else sd
        dropout = lost if dropout is None else dropout
    if sd is None:
        raise InputError("Give the spread of attitudes by --sd, or an earlier study by --pilot.")
    dropout = dropout or 0.0
    for holds, rule in (
        (0.001 <= abs(difference) <= 100, "The difference is in points, from 0.001 to 100"),
        (0 < sd <= 100, "--sd is in points, above 0 and up to 100"),
        (arms >= 1, "--arms counts the treated arms, so it is at least 1"),
        (0 <= dropout < 1, "--dropout is a share, such as 0.05"),
        (0 < alpha < 0.5, "--alpha is a share, such as 0.05"),
    ):
        if not holds:
            raise InputError(f"{rule}.")
    finishers = completers_needed(abs(difference) / sd, alpha / arms, power)
    per_arm = math.ceil(round(finishers / (1 - dropout), 6))
    plan = Plan(
        per_arm=per_arm,
        total=per_arm * (arms + 1),
        arms=arms,
        difference=difference,
        sd=sd,
        dropout=dropout,
        power=power,
        alpha=alpha,
    )
    return _over_clusters(plan, study) if study and study.clusters else plan


def _over_clusters(plan: Plan, pilot: Study) -> Plan:
    """Where effects differ between issues, more people on the same ones cannot make up for it."""
    every, held = [*pilot.arms, pilot.control], pilot.clusters or 0
    if not (error := max(arm.effect.se or 0 for arm in pilot.arms)):
        raise InputError("The pilot has too few clusters to show how effects vary among them.")
    size = abs(plan.difference) / (error * math.sqrt(held))
    plan.clusters = clusters_needed(size, plan.alpha / plan.arms, plan.power)
    plan.clusters_name = pilot.design.clusters_name
    in_each = sum(arm.assigned for arm in every) / len(every) / held
    plan.per_arm = max(plan.per_arm, math.ceil(plan.clusters * in_each))
    plan.total = plan.per_arm * (plan.arms + 1)
    return plan
