"""Reading people's labels, and putting what they show of the judge into a run's record."""

import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from evalharness.core import InputError, listed
from evalharness.core.labels import TRUTH
from evalharness.core.review import Checked, Review
from evalharness.core.run import Run
from evalharness.scoring import find_scorer
from evalharness.scoring.corrected import judged_name, score_meant
from evalharness.scoring.named import APART
from evalharness.scoring.predictions import Predictions
from evalharness.scoring.win_rates import WIN_RATE
from evalharness.stats.agreement import against_people
from evalharness.stats.correction import scale_of
from evalharness.store.labels import by_item, people_in

_OF_A_RATE = TRUTH | {"y": 1.0, "n": 0.0, "c": 1.0, "i": 0.0, "p": 0.5}
_OF_A_GRADE = {"correct": 1.0, "right": 1.0, "incorrect": 0.0, "wrong": 0.0, "partial": 0.5}


@dataclass(frozen=True)
class Scale:
    bounds: tuple[float, float]
    guide: str
    """What to write in a label's cell."""
    words: dict[str, float] = field(default_factory=dict)
    is_of_pairs: bool = False
    """A label is for the reply shown first, and must be one of the `words`."""

    @classmethod
    def of(cls, run: Run, score: str, judged: np.ndarray) -> Self:
        problem, named = run.problem, run.problem.scores.get(score)
        bounds = scale_of(find_scorer(score, problem).range(problem), judged[judged != APART])
        if named.is_grade if named else problem.type.is_right_or_wrong:
            return cls(bounds, "1 or C if correct, 0 or I if not", _OF_A_RATE | _OF_A_GRADE)
        if tuple(bounds) == (0, 1):
            return cls(bounds, "from 0 (no, or grade I) to 1 (yes, or grade C)", _OF_A_RATE)
        is_bounded = math.isfinite(bounds[1] - bounds[0])
        within = f"from {bounds[0]:g} to {bounds[1]:g}" if is_bounded else "on the rubric's scale"
        return cls(bounds, f"a number {within}")

    def numbers(self, cells: pd.Series, where: str) -> pd.Series:
        """NaN for an empty cell. The index names the rows, for a message."""
        text = cells.astype("str").str.normalize("NFKC").str.strip().str.casefold()
        plain = text.str.replace(r"^(-?\d+),(\d{1,2})$", r"\1.\2", regex=True)
        values = text.map(self.words).astype(float)
        if not self.is_of_pairs:
            values = values.fillna(pd.to_numeric(plain, errors="coerce"))
        is_valid = values.between(*self.bounds) & np.isfinite(values)
        if len(wrong := cells[text.notna() & (text != "") & ~is_valid]):
            shown = listed((f"{str(one)[:30]!r} (row {row})" for row, one in wrong.items()), 4)
            raise InputError(
                f"The column {where} holds {shown}. A label is {self.guide}, as the judge's "
                "grades are. Correct those cells, or empty them."
            )
        return values.astype(float)


PAIRS = Scale((0, 1), "A, B or tie", {"a": 1.0, "b": 0.0, "tie": 0.5}, is_of_pairs=True)


def correctable(run: Run, predictions: Predictions, name: str | None) -> str:
    """The score that labels are to correct, provided that they can."""
    problem = run.problem
    if not (problem.type.is_marked or name in problem.scores):
        raise InputError(
            f"These {problem.kind} predictions are compared with targets, so no judge can be "
            "checked. Human labels correct a column of scores or grades."
        )
    if run.staging:
        raise InputError(
            "This test was asked in stages, which were settled on the judge's word, so labels "
            "cannot correct it. A run without stop_early and max_items can be labelled, but is "
            f"another look at these items; --reuse {run.id} keeps their replies."
        )
    if problem.weight:
        raise InputError("Human labels cannot correct weighted items. Leave out --weight.")
    first = problem.headline or problem.type.scorers()[0].name
    find_scorer(name or first, problem)
    score = score_meant(name or first, problem)
    named = problem.scores.get(score)
    is_reduced = named and problem.epochs > 1 and not (named.epochs and named.words[-1] == "mean")
    if named and named.opponent and score != WIN_RATE:
        raise InputError(f"People say which reply wins, so labels correct {WIN_RATE}, not {score}.")
    if (named is None and score != first) or is_reduced or f"among:{score}" in predictions.frame:
        raise InputError(
            f"{score} is not the mean of a grade for each reply, so labels cannot correct it. "
            "Name one that is with --score."
        )
    return score


def measured(labels: pd.DataFrame, bounds: tuple[float, float]) -> dict[str, Checked]:
    """The judge on each model, from the rows of one score."""
    found = {}
    for model, own in labels.groupby("model", sort=False):
        judged, items = own["judged"].to_numpy(float), own["item"].to_numpy()
        agreement = against_people(judged, people_in(own), items, bounds)
        # An item that has no reply to label is done with, though it counts against the release.
        is_done = ~np.isnan(people_in(own)).all(axis=1) | own["id"].isna()
        labelled = int(is_done.groupby(items).all().sum()) * bool(agreement.agreement.n)
        found[str(model)] = Checked(**dict(agreement), drawn=len(by_item(own)), labelled=labelled)
    return found


def declare(run: Run, score: str, review: Review) -> None:
    """From now on `score` is the corrected figure, and the judge's stands beside it."""
    run.reviews[score], run.problem.reviewed[score] = review, review.share
    judged, metrics = judged_name(score, run.problem), {}
    for name, info in run.metrics.items():
        metrics[name] = info
        if name == score:
            metrics[judged] = info.model_copy()
    run.metrics = metrics
