"""What language models spent."""

from typing import TYPE_CHECKING

from evalharness.cli.printing import say, table

if TYPE_CHECKING:
    from evalharness.core.run import Run


def print_language_models(run: "Run") -> None:
    spent = [(model, split, used) for model in run.models for split, used in model.usage.items()]
    if not spent:
        return
    say("\nSpent", bold=True)
    rows = [
        [
            model.name,
            split,
            f"{used.input_tokens:,} + {used.output_tokens:,}",
            f"{used.seconds:,.1f} s",
            "unknown" if used.cost is None else f"${used.cost:,.4f}",
        ]
        for model, split, used in spent
    ]
    table(["model", "on", "tokens in + out", "time", "cost"], rows)
    if reused := sum(used.reused for _, _, used in spent):
        say(f"  {reused:,} replies were kept from an earlier run.", indent=4, dim=True)
    for model in (model for model in run.models if model.usage):
        if len(model.candidates) > 1 and model.status == "ok":
            say(
                f"{model.name}: prompt {model.best + 1} of {len(model.candidates)} is best.",
                indent=2,
            )
        for analysis in model.analyses:
            say(f"{model.name}: {analysis.summary}", indent=2)
