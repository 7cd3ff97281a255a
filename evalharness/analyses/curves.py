"""How far training scores stand from held-out ones, and what more rows would do."""

import numpy as np

from evalharness.analyses.subject import NotApplicable, Subject, analysis
from evalharness.core import Analysis, Curve, figure

SHARES = (0.1, 0.2, 0.35, 0.5, 0.75, 1.0)
_MOST_SCORED = 5000


@analysis("gap")
def gap(subject: Subject) -> Analysis:
    """The score on training, validation and (if open) test rows."""
    fitted = subject.folds[-1][0]
    scored = fitted[:_MOST_SCORED]
    figures = {"train": subject.estimate(subject.outcomes([(fitted, scored)]), scored)}
    figures |= {split: found[subject.metric] for split, found in subject.model.metrics.items()}
    values = {split: found.value for split, found in figures.items() if found.value is not None}
    steps = [
        f"{figure(values[later] - values[earlier])} from {earlier} to {later} rows"
        for earlier, later in (("train", "validation"), ("validation", "test"))
        if earlier in values and later in values
    ]
    summary = f"{subject.metric} changes by {', and by '.join(steps)}." if steps else ""
    return Analysis(name="gap", title="Generalisation gap", summary=summary, figures=figures)


@analysis("learning-curve")
def learning_curve(subject: Subject) -> Analysis:
    """Scores as whole groups of training rows are added, with the chosen parameters."""
    sizes: list[float] = []
    lines: dict[str, list[float | None]] = {"train": [], "validation": []}
    for share in SHARES:
        samples = [_sample(subject, fitted, share) for fitted, _ in subject.folds]
        # One fit answers for its own rows and for the held-out ones.
        parts = [
            (sample[:_MOST_SCORED], held)
            for sample, (_, held) in zip(samples, subject.folds, strict=True)
        ]
        try:
            both = subject.outcomes(
                [(s, np.concatenate(p)) for s, p in zip(samples, parts, strict=True)]
            )
        except NotApplicable:  # too few rows for these parameters
            continue
        is_held = np.concatenate([np.repeat([False, True], list(map(len, pair))) for pair in parts])
        sizes.append(round(float(np.mean(list(map(len, samples))))))
        lines["train"].append(subject.value(both.take(~is_held)))
        lines["validation"].append(subject.value(both.take(is_held)))
    if len(sizes) < 2:
        raise NotApplicable("it cannot be fitted on fewer rows")
    title = "Learning curve"
    curve = Curve(
        title=title, x_label="training rows", y_label=subject.metric, x=sizes, lines=lines
    )
    steps = zip(sizes, lines["validation"], strict=True)
    told = ", ".join(
        f"{figure(score)} on {size:,.0f}" for size, score in steps if score is not None
    )
    summary = f"Validation {subject.metric} by training rows: {told}. Tuning used these rows."
    return Analysis(name="learning-curve", title=title, summary=summary, curves=[curve])


def _sample(subject: Subject, rows: np.ndarray, share: float) -> np.ndarray:
    units = np.unique(subject.units[rows])
    return rows[subject.units[rows] <= units[int(np.ceil(share * len(units))) - 1]]
