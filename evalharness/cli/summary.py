"""A run as the terminal shows it."""

import shlex

from evalharness.cli.language import print_language_models
from evalharness.cli.printing import print_findings, print_json, say, table, verbatim
from evalharness.cli.study_summary import print_study
from evalharness.core import Analysis, Estimate, Problem
from evalharness.core.run import DataSummary, ModelResult, Run
from evalharness.core.wording import seal_sentence
from evalharness.store import log_folder

_HEADLINE = ("accuracy", "sensitivity", "specificity", "roc_auc", "mae", "r2")


def print_run(run: Run, as_json: bool) -> None:
    if as_json:
        print_json(run.to_document())
        return
    say(f"Run {run.id}", bold=True)
    if run.study:
        print_study(run, run.study)
        return
    print_data(run.data, run.problem)
    print_split(run)
    if run.status != "complete":
        say(f"\nThis run has no results: it is {run.status}. {run.error or ''}")
        return
    if run.findings:
        say()
        print_findings(run.findings)
    for split in run.scored_splits:
        say()
        _print_ranking(run, split)
    print_language_models(run)
    say()
    for model in run.models:
        if model.status == "failed":
            say(f"{model.name} failed: {model.error}", indent=2, fg="red")
    if run.left_out:
        reasons = "; ".join(f"{name} {why}" for name, why in run.left_out.items())
        say(f"Left out: {reasons}. --learners runs them anyway.", indent=2)
    if run.selection:
        say(f"Selected: {run.selection}" if run.selected else run.selection, indent=2, bold=True)
    say(seal_sentence(run), indent=2)
    verbatim(f"Next: {command_for(run, _next_step(run))}")


def print_data(data: DataSummary, problem: Problem) -> None:
    facts = [f"{data.rows:,} rows"] + [f"{data.features:,} features"] * bool(data.features)
    facts += [f"{data.missing_cells:,} missing cells"] * bool(data.missing_cells)
    facts += [f"target {data.target}"] * bool(data.target)
    facts.append(f"{len(problem.classes)} classes" if problem.classes else problem.kind)
    facts += [f"positive class {problem.positive}"] * bool(problem.positive)
    say(f"Data: {data.name}, {', '.join(facts)}", indent=2)


def print_split(run: Run) -> None:
    if run.split is None:
        return
    counts = {part.replace("_", " "): rows for part, rows in run.splits.items() if rows}
    if run.split.folds:
        pooled = counts.pop("train") + counts.pop("validation")
        counts = {f"in {run.split.folds} folds": pooled, **counts}
    parts = ", ".join(f"{rows:,} {part}" for part, rows in counts.items())
    say(f"Split: {parts} ({run.split.rule})", indent=2)


def command_for(run: Run, words: str) -> str:
    """A command on this run, as it can be typed here."""
    in_default_folder = run.path.parent.resolve() == log_folder().resolve()
    name = run.id if in_default_folder else shlex.quote(str(run.path))
    return f"evalharness {words.format(run=name)}"


def _next_step(run: Run) -> str:
    if run.splits.get("test") and "test" not in run.scored_splits:
        return "test {run}"
    if run.policy:
        return "gate {run}"
    return "compare {run}" if run.isolation != "none" else "show {run} --models NAME"


def _print_ranking(run: Run, split: str) -> None:
    models = [model for model in run.ranked(split) if split in model.metrics]
    second = [name for name in (*_HEADLINE, *run.metrics) if name in run.metrics]
    metrics = list(dict.fromkeys([run.metric, *second]))[:2]
    titles = {
        "train": "Training rows (a fit, not an evaluation)",
        "validation": "Validation (optimistic: tuning used these rows)",
        "test": "Test",
    }
    say(f"{titles[split]}, {models[0].details[split].n:,} items, 95% intervals", bold=True)
    rows = [
        [
            model.name,
            *(model.metrics[split].get(name, "") for name in metrics),
            _notes(run, model, split),
        ]
        for model in models
    ]
    is_first = split == run.scored_splits[0]
    if is_first:
        rows += [[m.name, *[""] * len(metrics), "failed"] for m in run.models if not m.metrics]
    selected = next((i for i, model in enumerate(models) if model.name == run.selected), None)
    table(["model", *metrics, ""], rows, bold=selected)
    shown = [(name, m.metrics[split].get(name, Estimate())) for m in models for name in metrics]
    for remark in dict.fromkeys(f"{name}: {one.reason}" for name, one in shown if one.reason):
        say(f"  {remark}", indent=4, dim=True)


def _notes(run: Run, model: ModelResult, split: str) -> str:
    notes = ["selected"] * (model.name == run.selected) + ["baseline"] * (
        model.name == run.baseline
    )
    notes += ["unverified"] * (model.isolation == "unverified")
    notes += [f"{count:,} {status}" for status, count in model.details[split].statuses.items()]
    return ", ".join(notes)


def print_model(run: Run, model: ModelResult) -> None:
    """Every figure of one model."""
    say(f"\n{model.name}", bold=True)
    if model.error:
        say(f"Failed: {model.error}", indent=2, fg="red")
    if model.params:
        chosen = ", ".join(f"{name}={value}" for name, value in model.params.items())
        say(f"Best of {len(model.candidates)} candidates: {chosen}", indent=2)
    splits = [split for split in run.scored_splits if split in model.metrics]
    if not splits:
        return
    rows = [[name, *(model.metrics[s].get(name, "") for s in splits)] for name in run.metrics]
    table(["metric", *splits], rows)
    for name, found in model.metrics[splits[-1]].items():
        if found.reason:
            say(f"  {name}: {found.reason}", indent=4, dim=True)
    for caution in run.study.cautions if run.study else []:
        say(caution, indent=2, fg="yellow")
    _print_classes(run, model, splits[-1])
    for analysis in model.analyses:
        print_analysis(analysis)


def print_analysis(analysis: Analysis, prefix: str = "") -> None:
    say(f"\n{prefix}{analysis.title}", bold=True)
    say(analysis.summary)
    if analysis.figures:
        table(["figure", "value"], analysis.figures.items())
    if analysis.text:
        verbatim(analysis.text)


def _print_classes(run: Run, model: ModelResult, split: str) -> None:
    detail, classes = model.details[split], run.problem.classes
    if detail.per_class:
        say(f"\nBy class, {split}", bold=True)
        names = list(next(iter(detail.per_class.values())))
        table(["class", *names], [[c, *found.values()] for c, found in detail.per_class.items()])
    if detail.confusion and len(classes) <= 12:
        say(f"\nConfusion matrix, {split}: a row for each target", bold=True)
        labels = [*classes, "none"] if any(row[-1] for row in detail.confusion) else classes
        rows = [[c, *row[: len(labels)]] for c, row in zip(classes, detail.confusion, strict=True)]
        table(["", *labels], rows)
