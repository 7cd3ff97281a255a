"""A model beside the people who answered the same questions."""

import numpy as np
import pandas as pd

from evalharness.core import Analysis, InputError, Problem
from evalharness.runner.experiment import Experiment
from evalharness.scoring import SCORERS, Outcomes
from evalharness.scoring.predictions import Predictions

PREFIX = "human_accuracy"
"""A sample's metadata under this name, or `human_accuracy:GROUP`, is the share who were right."""
_SHARE = Problem(kind="score", higher_is_better=True, bounds=(0, 1))


def against_humans(experiment: Experiment, predictions: Predictions, split: str) -> list[Analysis]:
    frame, block = experiment.dataset.frame, predictions.frame
    if not (predictions.problem.type.is_marked and predictions.problem.type.is_right_or_wrong):
        return []
    analyses = []
    for column in (name for name in frame if name.partition(":")[0] == PREFIX):
        shares = pd.to_numeric(frame[column].astype(object), errors="coerce")
        if not shares[frame[column].notna()].between(0, 1).all():
            raise InputError(f"The metadata {column} must be a share from 0 to 1.")
        shares = shares.loc[block["row"]].to_numpy(float)
        if (known := ~np.isnan(shares)).any():
            groups = pd.factorize(block["group"][known])[0]
            model, people = (
                Outcomes(_SHARE, np.zeros(known.sum()), values[known], groups=groups)
                for values in (block["score"].fillna(0).to_numpy(), shares)
            )
            analyses.append(_compared(model, people, column.partition(":")[2] or "people", split))
    return analyses


def _compared(model: Outcomes, people: Outcomes, who: str, split: str) -> Analysis:
    mean = SCORERS["score"]
    figures = {who: mean.estimate(people), f"model minus {who}": mean.difference(model, people)}
    theirs, lead = figures.values()
    return Analysis(
        name=f"humans:{split}:{who}",
        title=f"Against {who}, {split}",
        summary=f"On {len(people):,} {split} items {who} score {theirs}, and the model differs "
        f"by {lead}.",
        figures=figures,
    )
