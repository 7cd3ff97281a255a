"""`analyse`."""

import evalharness
from evalharness.cli.app import Given, command, with_progress
from evalharness.cli.printing import print_json, say


@command("core.commands:AnalyseOptions", "analyse latest --with nested-cv,permutation")
def analyse(options: Given, json: bool) -> None:
    """Add evidence on whether a model generalises."""
    from evalharness.cli.model_summary import print_analysis

    result = with_progress(evalharness.analyse, **options)
    if json:
        print_json(result)
        return
    for model, analyses in result.models.items():
        for analysis in analyses:
            print_analysis(analysis, f"{model}: ")
    say()
    for sentence in result.skipped:
        say(sentence, indent=2, dim=True)
    say(f"Stored in run {result.run}.")
