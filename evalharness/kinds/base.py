"""What a kind of problem decides. The defaults suit a number for each item."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from evalharness import scoring
from evalharness.core import Curve, InputError, Problem, Registry
from evalharness.layout import reviews, win_rates

if TYPE_CHECKING:
    from collections.abc import Callable

    import numpy as np
    import pandas as pd

    from evalharness.audits.open_rows import OpenRows
    from evalharness.core.provenance import Source
    from evalharness.core.run import DataSummary, Run
    from evalharness.core.settings import Settings
    from evalharness.core.task import Task
    from evalharness.data import Dataset, Split
    from evalharness.learners import Shape
    from evalharness.learners.output import Answer, Output
    from evalharness.runner.experiment import Execution, Experiment
    from evalharness.runner.importing import ScoreOptions
    from evalharness.runner.importing.pairing import Answers
    from evalharness.scoring import Outcomes, Scorer


class Kind:
    name: str
    answer = "prediction"
    """The column of the predictions that holds a model's answer, and is empty without one."""
    truth = "target"
    """The column that two runs must agree on to be paired."""
    declares: tuple[str, ...] = ()
    """The fields of `Problem` that the user may set."""
    estimator_type: str | None = None
    """scikit-learn's word for the estimators that suit, where another would give nonsense."""
    is_supervised = False
    """Learners are fitted to a table's target."""
    predicts_classes = False
    """An answer is one of the problem's classes."""
    names_classes = False
    """Target and answer are written in the classes' names, and are right if they read alike."""
    has_one_target = False
    """A row's target is one class or number, as most of scikit-learn's tools suppose."""
    classes_title = "classes"
    is_quantity = False
    """Target and answer are numbers on one scale, so an error has a size."""
    is_right_or_wrong = False
    """`correct` has a meaning."""
    is_marked = False
    """An answer comes with its mark, so there is no target to check and nothing to fit."""
    is_poolable = True
    """An answer means the same whichever fit gave it, so folds pool and runs pair."""
    evidence = "evalharness.decide.prediction_evidence:PredictionEvidence"
    """The `Evidence` by which its runs are compared, judged and verified."""
    replies = "evalharness.reviews.replies:ScoredReplies"
    """The `Replies` that `review` shows to people."""
    referee = "evalharness.decide.stages:Referee"
    """What judges its tests stage by stage, for a policy that plans stages."""
    unscored_note = (
        "Unscored items: {}. They count as wrong where that has a meaning, and are otherwise "
        "left out of both sides."
    )
    account = "evalharness.layout.account:Account"
    """The `Account` that gives its runs' tables, charts and sentences."""
    answer_title = "Prediction"
    unit = "row"
    """What its data is counted in."""

    def tasks(self) -> list[Callable[..., Task]]:
        """Built-in tasks that it brings."""
        return []

    def run(self, task: Task, origin: Source, execution: Execution) -> Run | None:
        """The finished run, if the task is one that this kind carries out in its own way."""
        return None

    def run_of_files(self, sources: list[Any], options: ScoreOptions) -> Run | None:
        """The same for what `score` was given."""
        return None

    def cautions(self, run: Run) -> list[str]:
        """What must be said beside any comparison or verdict."""
        staged = [run.staging.caution] if run.staging else []
        return [*staged, *reviews.cautions(run), *win_rates.cautions(run)]

    def scorers(self) -> list[Scorer]:
        """The default metrics. The first selects the winner unless the user names another."""
        return []

    def read_target(self, column: pd.Series, settings: Settings) -> tuple[Problem, pd.Series]:
        """For `run`: the problem, and a table's target column in its proper type."""
        raise InputError(f"`run` makes no {self.name} predictions from a table. Leave out --kind.")

    def truths(self, problem: Problem, column: pd.Series) -> np.ndarray | None:
        """That column as `Outcomes.target`, where `Dataset.y`, one number a row, will not do."""
        return None

    def class_counts(self, dataset: Dataset) -> list[int]:
        """The rows of each of the problem's classes."""
        import numpy as np

        return np.bincount(dataset.y, minlength=len(dataset.problem.classes)).tolist()

    def audited(self, rows: OpenRows, split: Split) -> list[OpenRows]:
        """Problems of one target each. All are searched for leaks, and the first for the rest."""
        return [rows]

    def shape(self, shape: Shape) -> Shape:
        """The problem as a learner's factory is to see it."""
        return shape

    def output(self, answer: Answer, problem: Problem, rows: int) -> Output:
        """What an estimator said of so many rows, checked and coded."""
        return answer.of_one_target(problem, rows)

    def strata(self, unit: np.ndarray, y: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """A number for each unit of rows. Every part and fold gets its share of each number."""
        return sizes * 0

    def labels(self, problem: Problem, y: np.ndarray) -> np.ndarray | None:
        """`Dataset.truths` as estimators are fitted to it."""
        return None

    def extras(self, output: Output, experiment: Experiment, rows: np.ndarray) -> dict[str, Any]:
        """Fields of `Outcomes` that a learner's output does not hold."""
        return {}

    def columns(self, output: Output, experiment: Experiment, rows: np.ndarray) -> dict[str, Any]:
        """A learner's output for these rows, as columns of the predictions."""
        return self.answers(experiment.dataset.problem, output)

    def answers(self, problem: Problem, output: Output) -> dict[str, Any]:
        """Those of the columns that `predict` writes too."""
        return {self.answer: output.prediction}

    def imported(self, answers: Answers, options: ScoreOptions) -> Problem:
        """For `score`: pair the answers, and make them columns of the predictions."""
        raise InputError(
            f"`score` takes no {self.name} predictions from a table. Leave out --kind."
        )

    def upgraded(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Predictions that any release stored, in today's columns."""
        return frame

    def outcomes(self, problem: Problem, block: pd.DataFrame) -> Outcomes:
        """One model's stored columns as the arrays that scorers see."""
        import numpy as np

        return scoring.Outcomes(problem, np.zeros(len(block)), block[self.answer].to_numpy(float))

    def unscored(self, outcomes: Outcomes) -> np.ndarray:
        import numpy as np

        return np.isnan(outcomes.prediction)

    def correct(self, outcomes: Outcomes) -> np.ndarray:
        return outcomes.prediction == outcomes.target

    def extreme(self, outcomes: Outcomes, best: bool) -> np.ndarray | float | None:
        """The best or worst answer that each item could have; None if there is no limit."""
        return None

    def resolved(self, outcomes: Outcomes, best: bool) -> Outcomes | None:
        """The outcomes with each unscored item at that extreme."""
        import numpy as np

        filling = self.extreme(outcomes, best)
        if filling is None or np.isinf(filling).any():
            return None
        # Transposed, since an item's answer may be a row of numbers.
        filled = np.where(outcomes.unscored, np.transpose(filling), outcomes.prediction.T).T
        return replace(outcomes, prediction=filled)

    def detail(self, outcomes: Outcomes, alpha: float) -> dict[str, Any]:
        """Fields of `Detail` to store beside the metrics."""
        return {}

    def curves(self, outcomes: Outcomes) -> list[Curve]:
        """The charts of how a model errs."""
        return []

    def item_figures(self, outcomes: Outcomes) -> dict[str, np.ndarray]:
        """Figures beside each item's answer in the viewer, by title."""
        return {}

    def exported(self, outcomes: Outcomes) -> dict[str, np.ndarray]:
        """Columns that `export` adds to those that are stored."""
        return {"correct": outcomes.correct} if self.is_right_or_wrong else {}

    def hub_task(self, data: DataSummary) -> str:
        """By the Hugging Face Hub's names. Imported predictions do not say what went in."""
        return "other"


KINDS: Registry[Kind] = Registry("kind of problem")
K = TypeVar("K", bound=type[Kind])


def kind(definition: K) -> K:
    """Register a subclass of `Kind` under its `name`."""
    KINDS[definition.name] = definition()
    return definition
