"""A comparison as the terminal shows it."""

from typing import Any

from evalharness.cli.printing import print_table, say, verbatim
from evalharness.core import Dendrogram, figure
from evalharness.core.errors import counted
from evalharness.decide import Comparison
from evalharness.layout import decisions
from evalharness.layout.items import flip_titles, preview
from evalharness.layout.table import table, text_of


def print_comparison(found: Comparison) -> None:
    say(found.headline, bold=True)
    if found.paired:
        _print_differences(found)
    else:
        print_table(decisions.scores(found))
        print_table(decisions.ranks(found))
    for model, rows in found.flipped.items():
        _print_flips(rows, model, found.baseline or "")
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


def _print_flips(rows: list[dict[str, Any]], model: str, baseline: str) -> None:
    titles = flip_titles(model, baseline)
    rows = [{key: preview(cell) for key, cell in row.items()} for row in rows]
    say(f"\n{counted(len(rows), 'item')} changed from {baseline} to {model}", indent=2, bold=True)
    if rows and not rows[0].keys() & {"question", "reply"}:
        print_table(table([titles[key] for key in rows[0]], (list(row.values()) for row in rows)))
        return
    # Three texts do not fit side by side.
    for row in rows:
        name = f"Item {row['id']}" if "id" in row else f"Row {row['row']} (from 0)"
        say(f"\n{name}: {row['change']}", bold=True)
        lines = {"Question": row.get("question"), "Target": row.get("target")}
        for side, speaker in (("baseline_", baseline), ("", model)):
            reply, answer = row.get(side + "reply"), text_of(row[side + "answer"])
            lines[speaker] = answer if reply in (None, answer) else f"[{answer}] {reply}"
        for label, words in lines.items():
            if words:
                say(f"  {label}: {words}", indent=4)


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
