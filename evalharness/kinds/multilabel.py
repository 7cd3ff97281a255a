"""Each item has any number of labels. Arrays have a column of 0 and 1 for each."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from evalharness import scoring
from evalharness.core import InputError, Problem
from evalharness.kinds.base import Kind, kind
from evalharness.kinds.classification import MOST_CLASSES_IN_DETAIL

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from evalharness.audits.open_rows import OpenRows
    from evalharness.core.settings import Settings
    from evalharness.data import Dataset, Split
    from evalharness.learners import Shape
    from evalharness.learners.output import Answer, Output
    from evalharness.runner.importing import ScoreOptions
    from evalharness.runner.importing.pairing import Answers
    from evalharness.scoring import Outcomes, Scorer

FEWEST_IN_STRATUM = 10
MOST_AUDITED = 20


@kind
class MultiLabel(Kind):
    name = "multilabel"
    is_supervised = is_right_or_wrong = names_classes = True
    classes_title = "labels"
    declares, estimator_type = ("positive", "weight"), "classifier"

    def scorers(self) -> list[Scorer]:
        return scoring.label_sets.LABEL_SET_SCORERS

    def read_target(self, column: pd.Series, settings: Settings) -> tuple[Problem, pd.Series]:
        from evalharness.data.label_sets import as_label_sets

        labels, (cells,) = as_label_sets(column)
        return self._problem(labels, settings.positive), cells

    def truths(self, problem: Problem, column: pd.Series) -> np.ndarray:
        from evalharness.data.label_sets import flags_of

        return flags_of(column, problem.classes)

    def class_counts(self, dataset: Dataset) -> list[int]:
        return dataset.truths.sum(axis=0).tolist()

    def audited(self, rows: OpenRows, split: Split) -> list[OpenRows]:
        """A problem of two classes for each of the labels that divide the rows most evenly."""
        flags = split.dataset.truths[split.development[: len(rows)]].astype("int64")
        order = abs(flags.mean(axis=0) - 0.5).argsort(kind="stable")[:MOST_AUDITED]
        names = ((place, rows.classes[place]) for place in order)
        return [replace(rows, y=flags[:, k], classes=[f"not {name}", name]) for k, name in names]

    def shape(self, shape: Shape) -> Shape:
        return replace(shape, kind="classification", classes=2, labels=shape.classes)

    def output(self, answer: Answer, problem: Problem, rows: int) -> Output:
        import numpy as np

        from evalharness.learners.output import Output

        said, labels = answer.prediction, len(problem.classes)
        flags = np.asarray(said.toarray() if hasattr(said, "toarray") else said)
        if flags.shape != (rows, labels) or not np.isin(flags, (0, 1)).all():
            raise ValueError(f"it did not give a 0 or 1 for each of the {labels} labels")
        return Output(flags.astype(np.int8))

    def strata(self, unit: np.ndarray, y: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """By the set of labels. Rare sets share a stratum, or the test set would get none."""
        import numpy as np

        from evalharness.data.folds import majority_classes

        sets = majority_classes(unit, y, sizes).astype(int)
        return np.where(np.bincount(sets)[sets] >= FEWEST_IN_STRATUM, sets, -1)

    def labels(self, problem: Problem, y: np.ndarray) -> np.ndarray:
        return y.astype(int)

    def answers(self, problem: Problem, output: Output) -> dict[str, Any]:
        import pandas as pd

        from evalharness.data.label_sets import cells_of

        return {self.answer: pd.Categorical(cells_of(output.prediction, problem.classes))}

    def imported(self, answers: Answers, options: ScoreOptions) -> Problem:
        from evalharness.data.label_sets import as_label_sets
        from evalharness.runner.importing.pairing import pair

        frame = answers.keep_as_slices(name for name in answers.frame if name.startswith("p_"))
        if "prediction" not in frame:
            raise InputError("There is no prediction column. Name it with --prediction.")
        labels, (frame["target"], frame["prediction"]) = as_label_sets(
            frame["target"], frame["prediction"]
        )
        pair(answers)
        return self._problem(labels, options.positive)

    def outcomes(self, problem: Problem, block: pd.DataFrame) -> Outcomes:
        target, answer = (self.truths(problem, block[name]) for name in ("target", self.answer))
        return scoring.Outcomes(problem, target, answer)

    def unscored(self, outcomes: Outcomes) -> np.ndarray:
        return outcomes.prediction[:, 0] == scoring.UNSCORED

    def correct(self, outcomes: Outcomes) -> np.ndarray:
        return (outcomes.prediction == outcomes.target).all(axis=1)

    def extreme(self, outcomes: Outcomes, best: bool) -> np.ndarray:
        return outcomes.target if best else 1 - outcomes.target

    def detail(self, outcomes: Outcomes, alpha: float) -> dict[str, Any]:
        return {"per_class": scoring.label_sets.per_label(outcomes, MOST_CLASSES_IN_DETAIL, alpha)}

    def _problem(self, labels: list[str], positive: str | None) -> Problem:
        from evalharness.data.target import class_named

        named = None if positive is None else class_named(positive, labels)
        return Problem(kind=self.name, classes=labels, positive=named)
