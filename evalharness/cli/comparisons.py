"""A comparison as the terminal shows it."""

from itertools import groupby

from evalharness.cli.printing import say, table, verbatim
from evalharness.core import Dendrogram, figure
from evalharness.decide import Comparison


def print_comparison(found: Comparison) -> None:
    say(found.headline, bold=True)
    if found.paired:
        _print_differences(found)
        _print_slices(found)
    else:
        _print_table(found)
    if found.alike:
        say(f"\nWho errs alike ({found.alike.distance})", bold=True)
        for line in _tree(found.alike):
            verbatim(line)
    if found.differs:
        say("\nWhat differs between the runs", bold=True)
        for sentence in found.differs:
            say(f"- {sentence}", indent=2)
    if found.notes:
        say()
    for note in found.notes:
        say(note, indent=2)


def _print_differences(found: Comparison) -> None:
    changes = {one.model: [one, _p(one.p_adjusted)] for one in found.differences}
    rows = [
        [model, estimate, *changes.get(model, ["baseline", ""])]
        for model, estimate in found.estimates.items()
    ]
    table(["model", found.metric, "difference", "p (Holm)"], rows)
    say()
    for one in found.differences:
        say(f"{one.sentence} {one.flips.sentence if one.flips else ''}", indent=2)
    if not found.differences:
        say("There is no other model to compare with.")


def _print_slices(found: Comparison) -> None:
    for one in found.slices:
        say(f"\n{one.column} = {one.value}, {one.n:,} items", bold=True)
        changes = {change.model: [change, change.outcome] for change in one.differences}
        rows = [
            [model, estimate, *changes.get(model, ["baseline", ""])]
            for model, estimate in one.estimates.items()
        ]
        table(["model", found.metric, "difference", ""], rows)


def _print_table(found: Comparison) -> None:
    rows = []
    for run, scores in groupby(found.table, lambda one: one.run):
        first, *_ = ours = list(scores)
        say(f"{first.data}: {first.split} {first.metric} of run {run}", indent=2)
        rows += [[one.data, one.model, f"{one.estimate.n:,}", one.estimate] for one in ours]
    say()
    table(["data", "model", "n", "score, with its 95% interval"], rows)
    if found.optimistic:
        say("Figures that are not on a test set are optimistic: tuning used those rows.")
    if found.ranks:
        say(f"\n{found.ranks_sentence}", bold=True)
        table(["model", "mean rank"], [[m, f"{r:.2f}"] for m, r in found.ranks.mean_ranks.items()])
        if found.baseline:
            pairs = [
                [one.model, f"{one.value:+.2f}", _p(one.p_adjusted)] for one in found.ranks.pairs
            ]
            say()
            table(["model", f"rank against {found.baseline}", "p (Holm)"], pairs)


def _p(value: float | None) -> str:
    return "" if value is None else "<0.001" if value < 0.001 else figure(value)


def _tree(dendrogram: Dendrogram) -> list[str]:
    """Each branch under the distance at which its two halves join."""
    nodes = [[label] for label in dendrogram.labels]
    for left, right, distance, _ in dendrogram.linkage:
        upper, lower = nodes[int(left)], nodes[int(right)]
        nodes.append(
            [
                figure(distance),
                *(("| " if place else "+-") + line for place, line in enumerate(upper)),
                *(("  " if place else "+-") + line for place, line in enumerate(lower)),
            ]
        )
    return nodes[-1]
