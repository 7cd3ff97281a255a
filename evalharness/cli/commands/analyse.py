"""`analyse`."""

from typing import Annotated, Any

from typer import Option

import evalharness
from evalharness.cli import options as shared
from evalharness.cli.app import command
from evalharness.cli.printing import print_json, say


@command(
    "analyse", shared.moved, shared.execution, example="analyse latest --with nested-cv,permutation"
)
def analyse(
    run: shared.RunArgument,
    json: bool,
    names: Annotated[
        list[str] | None,
        shared.several(
            "gap, learning-curve, holdout-bound, vc-bound and blur (the default); "
            "repeated-cv, nested-cv, bootstrap, permutation, rademacher; or all.",
            "--with",
        ),
    ] = None,
    models: Annotated[
        list[str] | None, shared.several("The models to analyse. [default: the best learner]")
    ] = None,
    every: Annotated[bool, Option("--all", help="Analyse every learner.")] = False,
    repeats: Annotated[
        int | None, Option(metavar="N", help="Draws, resamples or shuffles.")
    ] = None,
    image_shape: Annotated[
        tuple[int, int] | None, Option(metavar="H W", help="When the features are pixels.")
    ] = None,
    **options: Any,
) -> None:
    """Add evidence on whether a model generalises."""
    from evalharness.cli.model_summary import print_analysis
    from evalharness.cli.progress import progress_bar

    options |= {"analyses": names} if names else {}
    options |= {"models": models or (), "repeats": repeats, "image_shape": image_shape}
    with progress_bar() as observer:
        result = evalharness.analyse(run, all=every, observer=observer, **options)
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
