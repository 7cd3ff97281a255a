"""One model's figures and analyses as the terminal shows them."""

from evalharness.cli.printing import WIDTH, print_reasons, say, table
from evalharness.core import Analysis
from evalharness.core.run import ModelResult, Run

_MOST_CLASSES = 50


def print_model(run: Run, model: ModelResult) -> None:
    say(f"\n{model.name}", bold=True)
    if model.error:
        say(f"Failed: {model.error}", indent=2, fg="red")
    if model.params:
        chosen = ", ".join(f"{name}={value}" for name, value in model.params.items())
        tried = len(model.candidates)
        say(f"Best of {tried} candidates: {chosen}" if tried > 1 else chosen, indent=2)
    splits = [split for split in run.scored_splits if split in model.metrics]
    if not splits:
        return
    rows = [[name, *(model.metrics[s].get(name, "") for s in splits)] for name in run.metrics]
    table(["metric", *splits], rows)
    print_reasons(pair for split in splits for pair in model.metrics[split].items())
    for caution in run.study.cautions if run.study else []:
        say(caution, indent=2, fg="yellow")
    detail = model.details[splits[-1]]
    if detail.per_class:
        say(f"\nBy class, {splits[-1]}", bold=True)
        names = list(next(iter(detail.per_class.values())))
        table(["class", *names], [[c, *found.values()] for c, found in detail.per_class.items()])
    if detail.confusion:
        say(f"\nConfusion matrix, {splits[-1]}: targets down, predictions across", bold=True)
        _print_confusion(run.problem.classes, detail.confusion)
    for analysis in model.analyses:
        print_analysis(analysis)


def print_analysis(analysis: Analysis, prefix: str = "") -> None:
    say(f"\n{prefix}{analysis.title}", bold=True)
    say(analysis.summary)
    if analysis.figures:
        table(["figure", "value"], analysis.figures.items())
        print_reasons(analysis.figures.items())
    if analysis.text:
        say(analysis.text, indent=4)
    if analysis.curves or analysis.dendrogram:
        say("`view` and `report` draw it.", dim=True)


def _print_confusion(classes: list[str], counts: list[list[int]]) -> None:
    """Classes go by number where their names would not fit, and in as many blocks as it takes."""
    if len(classes) > _MOST_CLASSES:
        say(f"With more than {_MOST_CLASSES} classes, only --json has it.")
        return
    digits = max(len(str(count)) for row in [*counts, [len(classes)]] for count in row)
    unanswered = ["none"] * any(row[-1] for row in counts)
    down, across = classes, classes + unanswered
    if max(map(len, down)) + sum(max(len(name), digits) + 2 for name in across) > WIDTH:
        down = [f"{number} {name}" for number, name in enumerate(classes, 1)]
        across = [str(number + 1) for number in range(len(classes))] + unanswered
        step = (WIDTH - min(max(map(len, down)), WIDTH // 2) - 3) // (digits + 2)
    else:
        step = len(across)
    for start in range(0, len(across), step):
        block = slice(start, min(start + step, len(across)))
        if start:
            say()
        table(["", *across[block]], [[n, *row[block]] for n, row in zip(down, counts, strict=True)])
