"""The tables of a run and of its models."""

from collections.abc import Iterable, Mapping
from typing import Any

from evalharness.core import Analysis, Estimate, listed
from evalharness.core.errors import counted
from evalharness.core.finding import gravest_first
from evalharness.core.run import ModelResult, Run
from evalharness.core.wording import SPLIT_TITLES
from evalharness.layout import racing, win_rates
from evalharness.layout.table import NOTES, Table, Tag, table, tag, tally

NO_CLASS = "(no class)"
_BESIDE = ("accuracy", "sensitivity", "specificity", "roc_auc", "mae", "r2")
"""The metrics that most readers know, of which the first goes beside the one that ranks."""


def marks(run: Run, model: ModelResult, split: str) -> list[Tag]:
    holds = {
        "selected": model.name == run.selected,
        "baseline": model.name == run.baseline,
        "unverified": model.isolation == "unverified",
        "failed": model.status == "failed",
        "dropped": model.status == "dropped",
        "stopped early": split == "test" and run.stopped_early,
    }
    statuses = model.details[split].statuses if split in model.details else {}
    line = [] if model.threshold is None else [Tag(f"threshold {model.threshold:.3g}")]
    return [*(tag(word) for word in holds if holds[word]), *line, *tally(statuses)]


def operating_point(run: Run) -> str | None:
    settings, told = run.settings, []
    if costs := run.problem.costs:
        each = " and ".join(f"{cost:g} on an item of “{name}”" for name, cost in costs.items())
        told.append(f"A mistake costs {each}.")
    if any(model.threshold is not None for model in run.models):
        told.append(f"A model answers “{run.problem.positive}” from its threshold of probability.")
    is_tuned = any(model.kind == "learner" and model.threshold is not None for model in run.models)
    if is_tuned and settings.fixed_threshold is None:
        aim = f", to give {settings.threshold}" * bool(settings.constraint)
        told.append(f"Learners' thresholds were chosen on validation rows{aim}.")
    return " ".join(told + ["Learners' probabilities are calibrated."] * settings.calibrate) or None


def ranked(run: Run, split: str, metric: str) -> list[ModelResult]:
    return run.model_copy(update={"metric": metric}).ranked(split)


def ranking(run: Run, split: str, metric: str) -> Table:
    """The first split's also accounts for the models that have no figure at all."""
    is_first = split == run.scored_splits[0]
    every = ranked(run, split, metric)
    models = [one for one in every if split in one.metrics or (is_first and not one.metrics)]
    usual = ("judged_score", *(() if run.problem.headline else _BESIDE))
    others = [name for name in (run.metric, *usual, *distinct(run)) if name in run.metrics]
    shown = list(dict.fromkeys([metric, *others]))[:2]
    rows = (
        [one.name, *map(one.metrics.get(split, {}).get, shown), marks(run, one, split)]
        for one in models
    )
    items = counted(next(one.details[split].n for one in models if one.metrics), "item")
    items += " (stopped early)" * (split == "test" and run.stopped_early)
    title = f"{SPLIT_TITLES[split].capitalize()}, {items}, 95% intervals"
    notes = [*win_rates.standard_errors(run, split), *(absences(run) if is_first else [])]
    return table(["Model", *shown, NOTES], rows, split, title, notes)


def distinct(run: Run) -> list[str]:
    """Its metrics, less those that are only another name for one."""
    aliases = {name for name, score in run.problem.scores.items() if score.same_as}
    return [name for name in run.metrics if name not in aliases]


def named_scores(run: Run) -> Table:
    """Every figure of a task that has more than its ranking shows, on the last split scored."""
    split = run.scored_splits[-1]
    figures = {one.name: one.metrics[split] for one in run.models if split in one.metrics}
    words = {True: "higher", False: "lower", None: "not declared"}
    rows = [
        [name, *(one.get(name) for one in figures.values()), words[info.higher_is_better]]
        for name, info in run.metrics.items()
        if name in distinct(run) and any(name in one for one in figures.values())
    ]
    title = f"The task's figures on {split}, 95% intervals"
    return table(["Figure", *figures, "Better"], rows, "scores", title, win_rates.meanings(run))


def absences(run: Run) -> list[str]:
    told = [f"{one.name} failed: {one.error}" for one in run.models if one.status == "failed"]
    reasons = "; ".join(f"{name} {why}" for name, why in run.left_out.items())
    are_only_slow = all(why.startswith("would take") for why in run.left_out.values())
    advice = " --learners runs them anyway." * are_only_slow
    return told + [f"Left out: {reasons}.{advice}"] * bool(reasons)


def metrics(run: Run, columns: Mapping[str, dict[str, Estimate]], title: str = "") -> Table:
    """Every metric, with a column for each split of one model or for each of several models."""
    rows = ([name, *(figures.get(name) for figures in columns.values())] for name in run.metrics)
    notes = [f"Weighted by {run.problem.weight}."] * bool(run.problem.weight)
    return table(["Metric", *columns], rows, "metrics", title, notes)


def per_class(model: ModelResult, split: str) -> Table:
    classes = model.details[split].per_class
    names = list(dict.fromkeys(name for figures in classes.values() for name in figures))
    rows = ([label, *map(figures.get, names)] for label, figures in classes.items())
    return table(["Class", *names], rows, "classes", f"By class, on {split}")


def confusion(run: Run, model: ModelResult, split: str) -> Table:
    classes, counts = run.problem.classes, model.details[split].confusion or []
    rows = ([label, *row] for label, row in zip(classes, counts, strict=False))
    header = ["Target", *classes, *[NO_CLASS] * any(row[-1] for row in counts)]
    title = f"Confusion matrix, {split}: targets down, predictions across"
    weight = run.problem.weight
    notes = [f"Counts take each row once; the figures are weighted by {weight}."] * bool(weight)
    return table(header, (row[: len(header)] for row in rows), "confusion", title, notes)


def candidates(run: Run, model: ModelResult) -> Table:
    names = list(dict.fromkeys(name for one in model.candidates for name in one.params))
    rows: list[list[Any]] = [
        [
            *(str(one.params[name]) if name in one.params else None for name in names),
            one.score,
            one.error
            or (one.dropped and [tag("dropped"), racing.evidence(run, model, one.dropped)])
            or [tag("selected")] * (place == model.best and model.status == "ok"),
        ]
        for place, one in enumerate(model.candidates)
    ]
    return table([*names, run.metric, NOTES], rows, "tuning")


def figures(analysis: Analysis, name: str = "") -> Table:
    return table(["Figure", "Value"], analysis.figures.items(), name)


def usage(models: Iterable[ModelResult]) -> Table:
    spent = [(model.name, split, used) for model in models for split, used in model.usage.items()]
    rows = (
        [
            *(name, split, used.input_tokens, used.output_tokens, used.seconds),
            "unknown" if used.cost is None else used.cost,
        ]
        for name, split, used in spent
    )
    reused = sum(used.reused for _, _, used in spent)
    notes = [f"{reused:,} replies were already at hand, and not asked for again."] * bool(reused)
    header = ["Model", "On", "Tokens in", "Tokens out", "Seconds", "US dollars"]
    return table(header, rows, "usage", "Spent", notes)


def findings(run: Run, details: bool = True) -> Table:
    """Without `details` it has no rows' numbers and no fixes, which can quote the data."""
    rows = (
        [
            tag(one.severity),
            one.kind.replace("_", " "),
            one.message,
            listed(one.rows) if details else None,
            one.fix if details and not one.resolution else None,
            one.resolution,
        ]
        for one in gravest_first(run.findings)
    )
    header = ["Severity", "Kind", "Finding", "Rows", "To change it", "Settled"]
    return table(header, rows, "findings")
