"""One model's figures and analyses as the terminal shows them."""

from evalharness.cli.printing import WIDTH, print_table, say
from evalharness.core import Analysis
from evalharness.core.run import ModelResult, Run
from evalharness.layout import racing, runs
from evalharness.layout.table import Table
from evalharness.store.migrations import earlier_notes

_MOST_CLASSES = 50


def print_model(run: Run, model: ModelResult) -> None:
    say(f"\n{model.name}", bold=True)
    if model.error:
        say(f"Failed: {model.error}", indent=2, fg="red")
    if model.status == "dropped":
        say(racing.why_dropped(run, model), indent=2)
    if model.params:
        chosen = ", ".join(f"{name}={value}" for name, value in model.params.items())
        tried = len(model.candidates)
        early = sum(bool(one.dropped) for one in model.candidates)
        told = f"Best of {tried} candidates" + f" ({early} dropped early)" * bool(early)
        say(f"{told}: {chosen}" if tried > 1 else chosen, indent=2)
    splits = [split for split in run.scored_splits if split in model.metrics]
    if not splits:
        return
    print_table(runs.metrics(run, {split: model.metrics[split] for split in splits}))
    for caution in (*run.account.cautions, *earlier_notes(run)):
        say(caution, indent=2, fg="yellow")
    print_table(runs.per_class(model, splits[-1]))
    matrix = runs.confusion(run, model, splits[-1])
    if len(matrix.rows) > _MOST_CLASSES:
        say(f"\nWith more than {_MOST_CLASSES} classes, only --json has the confusion matrix.")
    else:
        print_table(_numbered(matrix) if len("  ".join(matrix.header)) > WIDTH else matrix)
    for analysis in model.analyses:
        print_analysis(analysis)


def print_analysis(analysis: Analysis, prefix: str = "") -> None:
    say(f"\n{prefix}{analysis.title}", bold=True)
    say(analysis.summary)
    print_table(runs.figures(analysis))
    if analysis.text:
        say(analysis.text, indent=4)
    if analysis.curves or analysis.dendrogram:
        say("`view` and `report` draw it.", dim=True)


def _numbered(matrix: Table) -> Table:
    """Classes go by number where their names would not fit across."""
    rows = [[f"{number} {name}", *row] for number, (name, *row) in enumerate(matrix.rows, 1)]
    header = list(matrix.header)
    header[1 : len(rows) + 1] = map(str, range(1, len(rows) + 1))
    return matrix._replace(header=header, rows=rows)
