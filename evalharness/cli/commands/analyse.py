"""`analyse`."""

import evalharness
from evalharness.cli.app import Given, command
from evalharness.cli.printing import print_json, say


@command(
    "analyse",
    "core.commands:AnalyseOptions",
    "run",
    example="analyse latest --with nested-cv,permutation",
)
def analyse(options: Given, json: bool) -> None:
    """Add evidence on whether a model generalises."""
    from evalharness.cli.model_summary import print_analysis
    from evalharness.cli.progress import progress_bar

    with progress_bar() as observer:
        result = evalharness.analyse(observer=observer, **options)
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
