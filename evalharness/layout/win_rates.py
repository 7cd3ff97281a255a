"""What must be said beside a win rate."""

from collections.abc import Iterator

from evalharness.core.run import Run


def cautions(run: Run) -> Iterator[str]:
    if opponent := run.problem.opponent:
        is_here = any(model.name == opponent for model in run.models)
        yield f"win_rate is against {opponent}" + ", whose own is 0.5" * is_here + "."


def standard_errors(run: Run, split: str) -> list[str]:
    found = {one.name: one.metrics.get(split, {}).get("win_rate") for one in run.ranked(split)}
    errors = [
        f"{name} {one.standard_error:.5f}"
        for name, one in found.items()
        if one and one.standard_error
    ]
    return [f"Standard error of win_rate: {', '.join(errors)}."] * bool(errors)


def meanings(run: Run) -> list[str]:
    return [f"{name}: {one.summary}." for name, one in run.problem.scores.items() if one.opponent]
