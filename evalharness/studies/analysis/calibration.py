"""A claim checker's error, measured against human labels."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import pearsonr

from evalharness.core import Estimate
from evalharness.stats.agreement import against_people
from evalharness.stats.proportions import proportion
from evalharness.studies.conversations import ACCURATE_ABOVE, UNDECIDED, VALUES


def against_labels(
    labels: np.ndarray, verdicts: np.ndarray, groups: np.ndarray | None
) -> dict[str, Any]:
    """The fields of a `Calibration`, from a label and a verdict for each claim.

    An accuracy counts only claims with a verdict, so the two rates that correct it do too.
    """
    decided = verdicts != UNDECIDED
    checker, people = (np.array([VALUES.get(v, 0.5) for v in side]) for side in (verdicts, labels))
    found = against_people(checker, people, groups, (0, 1))

    def share(hits: np.ndarray, among: np.ndarray) -> Estimate:
        return proportion(hits[among], None if groups is None else groups[among])

    counts = pd.crosstab(labels, verdicts)
    return {
        "n": len(labels),
        "agreement": found.agreement,
        "sensitivity": found.sensitivity,
        "specificity": found.specificity,
        "figures": {
            "no verdict where people had one": share(~decided, labels != UNDECIDED),
            "a verdict where people had none": share(decided, labels == UNDECIDED),
        },
        "confusion": counts.to_dict("index"),
    }


def against_scores(
    human: np.ndarray, checker: np.ndarray, groups: np.ndarray | None
) -> dict[str, Any]:
    """The same from two 0-100 scores for each message, which say nothing of single claims."""
    by_people, by_checker = (1.0 * (side > ACCURATE_ABOVE) for side in (human, checker))
    # Turned round, since a shift is people's share less the checker's.
    measured = against_people(by_people, by_checker, groups, (0, 1))
    figures = {}
    if len(human) > 3 and np.ptp(human) and np.ptp(checker):
        found = pearsonr(human, checker)
        low, high = found.confidence_interval()
        figures["correlation"] = Estimate(
            value=found.statistic, low=low, high=high, n=len(human), method="Fisher"
        )
    return {
        "n": len(human),
        "unit": "message",
        "agreement": measured.agreement,
        "shift": measured.bias,
        "figures": figures,
    }
