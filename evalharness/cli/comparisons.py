"""A comparison as the terminal shows it."""

from evalharness.cli.printing import print_table, say, verbatim
from evalharness.core import Dendrogram, figure
from evalharness.decide import Comparison
from evalharness.layout import decisions


def print_comparison(found: Comparison) -> None:
    say(found.headline, bold=True)
    if found.paired:
        _print_differences(found)
    else:
        print_table(decisions.scores(found))
        print_table(decisions.ranks(found))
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
    print_table(decisions.differences(found))
    say()
    for one in found.differences:
        say(one.sentence, indent=2)
    if not found.differences:
        say("There is no other model to compare with.")
    for model in [one.model for one in found.differences] or found.estimates:
        sliced = decisions.slices(found.slices, model, found.baseline)
        print_table(sliced._replace(title=f"{found.metric} of {model}, by slice"))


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
