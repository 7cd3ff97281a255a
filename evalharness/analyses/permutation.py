"""The whole search on shuffled labels, where an honest pipeline must find nothing."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evalharness.analyses.subject import NotApplicable, Subject, analysis
from evalharness.core import Analysis, Estimate, figure
from evalharness.scoring import SCORERS

SHUFFLES = 19


@analysis("permutation")
def permutation(subject: Subject) -> Analysis:
    """A label-permutation test of the pipeline, tuning included."""
    workload, shuffles = subject.workload, subject.repeats or SHUFFLES
    real = subject.model.metrics["validation"][subject.metric].value
    skill = "kappa" if workload.problem.classes else "r2"
    scores, skills = [], []
    for _ in range(shuffles):
        noise = replace(workload, target=_shuffled(subject))
        outcomes = subject.outcomes(subject.folds, subject.untuned, noise)
        scores.append(subject.value(outcomes))
        skills.append(SCORERS[skill].value(outcomes) or 0.0)
    if real is None or None in scores:
        raise NotApplicable(f"{subject.metric} is undefined")
    sign = 1 if subject.experiment.run.metrics[subject.metric].higher_is_better else -1
    p = (1 + int((sign * np.array(scores) >= sign * real).sum())) / (1 + shuffles)
    # The best of a grid rises up to about two standard errors above zero by luck alone.
    validated = subject.experiment.dataset.units[subject.experiment.split.validated]
    allowance = 2.5 / np.sqrt(len(np.unique(validated)))
    found = float(np.mean(skills))
    verdict = (
        "the pipeline finds nothing in noise"
        if found <= allowance
        else "THE PIPELINE FINDS SKILL IN NOISE, so labels reach it by some other route"
    )
    values = {"real labels": real, "shuffled, mean": np.mean(np.array(scores))}
    figures = {name: Estimate(value=value, n=shuffles) for name, value in values.items()}
    summary = f"Over {shuffles} shuffles the mean {skill} is {figure(found)}: {verdict}."
    if doubt := _dependence(subject):
        figures["p"] = Estimate.undefined(f"{doubt}, which would make p too small", shuffles)
    else:
        figures["p"] = Estimate(value=p, n=shuffles)
        summary += (
            f" For the real {subject.metric}, p = {figure(p)}; {figure(1 / (1 + shuffles))} is "
            "the least possible. It allows for tuning, but not for picking among learners."
        )
    return Analysis(
        name="permutation", title="Label-permutation test", summary=summary, figures=figures
    )


def _dependence(subject: Subject) -> str | None:
    """What shuffling destroys, besides the link between features and labels."""
    dataset = subject.experiment.dataset
    if dataset.time:
        return "shuffling breaks the order of time"
    labels = pd.Series(np.asarray(subject.workload.target)).groupby(subject.units)
    if dataset.group and (labels.nunique() > 1).any():
        return "shuffling breaks up groups whose labels are related"
    return None


def _shuffled(subject: Subject) -> np.ndarray:
    """Where a group or set of copies has one label, it gets one label."""
    target, units = np.asarray(subject.workload.target), subject.units
    labels = pd.Series(target).groupby(units)
    is_uniform = (labels.nunique() == 1).to_numpy()
    by_unit = labels.first().to_numpy(copy=True)
    by_unit[is_uniform] = subject.random.permutation(by_unit[is_uniform])
    shuffled, mixed = by_unit[units], ~is_uniform[units]
    shuffled[mixed] = subject.random.permutation(target[mixed])
    return shuffled
