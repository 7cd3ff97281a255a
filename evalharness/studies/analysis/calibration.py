"""A claim checker's error, measured against human labels."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import pearsonr

from evalharness.core import Estimate
from evalharness.stats.proportions import paired_proportions, proportion
from evalharness.studies.conversations import ACCURATE_ABOVE, UNDECIDED


def against_labels(
    labels: np.ndarray, verdicts: np.ndarray, groups: np.ndarray | None
) -> dict[str, Any]:
    """The fields of a `Calibration`, from a label and a verdict for each claim.

    An accuracy counts only claims with a verdict, so the two rates that correct it do too.
    """
    decided, agreed = verdicts != UNDECIDED, labels == verdicts

    def share(hits: np.ndarray, among: np.ndarray) -> Estimate:
        return proportion(hits[among], None if groups is None else groups[among])

    counts = pd.crosstab(labels, verdicts)
    return {
        "n": len(labels),
        "agreement": proportion(agreed, groups),
        "sensitivity": share(agreed, decided & (labels == "supported")),
        "specificity": share(agreed, decided & (labels == "refuted")),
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
    by_people, by_checker = human > ACCURATE_ABOVE, checker > ACCURATE_ABOVE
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
        "agreement": proportion(by_people == by_checker, groups),
        "shift": Estimate(**dict(paired_proportions(by_people, by_checker, groups))),
        "figures": figures,
    }
