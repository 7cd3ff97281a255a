"""A run as the terminal shows it."""

import shlex

from evalharness.cli.language import print_language_models
from evalharness.cli.printing import print_findings, print_json, print_reasons, say, table, verbatim
from evalharness.cli.study_summary import print_study
from evalharness.core import Estimate, Problem
from evalharness.core.run import DataSummary, ModelResult, Run
from evalharness.core.wording import seal_sentence, split_sizes
from evalharness.store import log_folder

_HEADLINE = ("accuracy", "sensitivity", "specificity", "roc_auc", "mae", "r2")
_DETAILS = "show {run} --all"


def print_run(run: Run, as_json: bool) -> None:
    if as_json:
        print_json(run.to_document())
        return
    say(f"Run {run.id}", bold=True)
    if run.study:
        print_study(run, run.study)
        return
    print_data(run.data, run.problem)
    if run.split:
        say(f"Split: {split_sizes(run)} ({run.split.rule})", indent=2)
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
    if tested := _test_sentence(run):
        say(tested, indent=2, bold=True)
    say(seal_sentence(run), indent=2)
    if (step := _next_step(run)) != _DETAILS:
        verbatim(f"More: {command_for(run, _DETAILS)}")
    verbatim(f"Next: {command_for(run, step)}")


def print_data(data: DataSummary, problem: Problem) -> None:
    facts = [f"{data.rows:,} rows"] + [f"{data.features:,} features"] * bool(data.features)
    facts += [f"{data.missing_cells:,} missing cells"] * bool(data.missing_cells)
    facts += [f"target {data.target}"] * bool(data.target)
    facts.append(f"{len(problem.classes)} classes" if problem.classes else problem.kind)
    facts += [f"positive class {problem.positive}"] * bool(problem.positive)
    say(f"Data: {data.name}, {', '.join(facts)}", indent=2)


def command_for(run: Run, words: str) -> str:
    """A command on this run, as it can be typed here."""
    in_default_folder = run.path.parent.resolve() == log_folder().resolve()
    name = run.id if in_default_folder else shlex.quote(str(run.path))
    return f"evalharness {words.format(run=name)}"


def _test_sentence(run: Run) -> str:
    """The figure to quote, which is the selected model's on rows that did not select it."""
    found = run.model(run.selected).metrics.get("test", {}) if run.selected else {}
    if run.metric not in found or run.scored_splits == ["test"]:
        return ""
    return f"Result: {run.selected} has a test {run.metric} of {found[run.metric]}."


def _next_step(run: Run) -> str:
    if run.splits.get("test") and not run.openings and "test" not in run.scored_splits:
        return "test {run}"
    if run.policy:
        return "gate {run}"
    scored = [model for model in run.models if model.metrics]
    return "compare {run}" if run.isolation != "none" and len(scored) > 1 else _DETAILS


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
    print_reasons(
        (name, m.metrics[split].get(name, Estimate())) for m in models for name in metrics
    )


def _notes(run: Run, model: ModelResult, split: str) -> str:
    notes = ["selected"] * (model.name == run.selected) + ["baseline"] * (
        model.name == run.baseline
    )
    notes += ["unverified"] * (model.isolation == "unverified")
    notes += [f"{count:,} {status}" for status, count in model.details[split].statuses.items()]
    return ", ".join(notes)
