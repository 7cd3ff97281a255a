"""`study`, and the commands that prepare for one."""

import evalharness
from evalharness.cli.app import Given, command, with_progress
from evalharness.cli.printing import print_json, print_table, say


@command("studies.options:StudyOptions", "study participants.csv --cluster issue")
def study(options: Given, json: bool) -> None:
    """Analyse a persuasion experiment."""
    from evalharness.cli.summary import print_run

    print_run(evalharness.study(**options), json)


@command(
    "studies.options:CalibrateOptions",
    "calibrate claims.csv --checker openai/gpt-4o --out checker.json",
)
def calibrate(options: Given, json: bool) -> None:
    """Measure a claim checker against human labels."""
    from evalharness.studies.layout import calibration

    result = with_progress(evalharness.calibrate, **options)
    if json:
        print_json(result)
        return
    for table in calibration(result):
        print_table(table)


@command("studies.options:SampleSizeOptions", "sample-size --pilot latest --policy policy.toml")
def sample_size(options: Given, json: bool) -> None:
    """Count the items that a policy needs, or a study's participants."""
    from evalharness.decide.planning import Needs

    plan = evalharness.sample_size(**options)
    if json:
        print_json(plan)
        return
    if isinstance(plan, Needs):
        say(plan.headline, bold=True)
        print_table(plan.table)
        return
    say(f"Recruit {plan.total:,}: {plan.per_arm:,} in each arm, the control included.", bold=True)
    say(
        f"That gives {plan.power:.0%} power to show a difference of {plan.difference:g} "
        f"points between two arms at alpha {plan.alpha / plan.arms:.3g}, if attitudes spread by "
        f"{plan.sd:.3g} points and {plan.dropout:.1%} drop out."
    )
    if plan.clusters:
        say(f"Spread them over {plan.clusters:,} {plan.clusters_name}, which limit the interval.")
    else:
        say("It speaks for the issues tested.")
