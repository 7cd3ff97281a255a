"""What the steps of a run share, and what they need from each kind of model."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pandas as pd

from evalharness.core.commands import Execution
from evalharness.core.pending import Files
from evalharness.core.policy import Policy
from evalharness.core.run import ModelResult, Run
from evalharness.core.task import Task
from evalharness.data import Dataset, Split
from evalharness.data.keys import cell_hashes
from evalharness.data.readers import find_columns
from evalharness.scoring import Scorer
from evalharness.scoring.predictions import OWN_GROUP, SLICE, Predictions

if TYPE_CHECKING:
    from evalharness.learners import Executor


@dataclass(eq=False)
class Ahead:
    """The next stage's first rows, which may be asked while a stage ends and is judged."""

    rows: np.ndarray = field(default_factory=lambda: np.arange(0))
    finish: Callable[[], Files] | None = None
    """Set by entrants that ask them. Awaits those of a stage that never came; gives their logs."""


@dataclass(frozen=True, eq=False)
class Experiment:
    run: Run
    task: Task
    split: Split
    scorers: list[Scorer]
    """The first selects the model."""
    execution: Execution
    executor: "Executor"
    while_open: ExitStack = field(default_factory=ExitStack)
    """Is left once the test rows have all their answers, in however many stages."""
    ahead: Ahead = field(default_factory=Ahead)

    @property
    def dataset(self) -> Dataset:
        return self.split.dataset

    @property
    def is_staged(self) -> bool:
        return bool(self.run.policy and Policy.parse(self.run.policy.text).is_staged)

    @property
    def validation_name(self) -> str:
        return "train" if self.split.is_fit_only else "validation"

    @property
    def tuning_rows(self) -> np.ndarray:
        """The rows that a choice may rest on. Without examples, no model sees training items."""
        rows = self.split.development
        is_only_asked = self.dataset.problem.type.is_marked and not self.task.shots
        return self.split.validated if is_only_asked and len(rows) else rows

    def features(self, rows: np.ndarray) -> pd.DataFrame:
        return self.dataset.frame[self.dataset.features].take(rows).reset_index(drop=True)

    def predictions(
        self, model: str, split: str, rows: np.ndarray, answers: dict[str, Any]
    ) -> Predictions:
        """A model's answers for these rows, beside what the data says of them."""
        items = pd.DataFrame(self.items(rows) | answers)
        return Predictions.of(model, split, items, self.dataset.problem)

    def items(self, rows: np.ndarray) -> dict[str, Any]:
        dataset, frame = self.dataset, self.dataset.frame
        columns = {"id": dataset.id, "target": dataset.target, "time": dataset.time}
        columns |= {"weight": dataset.problem.weight}
        kept = [*self.task.by, *(name for scorer in self.scorers for name in scorer.columns)]
        columns |= {SLICE + name: name for name in find_columns(kept, list(frame))}
        items = {
            "item": dataset.items[rows],
            "row": frame.index[rows],
            "group": dataset.units[rows],
            **{key: frame[name].array.take(rows) for key, name in columns.items() if name},
        }
        for key, cells in items.items():
            # The list of categories would name those that only sealed rows have.
            if isinstance(cells, pd.Categorical) and key != "target":
                items[key] = cells.remove_unused_categories()
        if dataset.group:
            named = frame[dataset.group]
            own = np.where(named.isna(), dataset.units, cell_hashes(named))
            if len(pd.unique(own)) > len(pd.unique(dataset.units)):
                items[OWN_GROUP] = own[rows]
        return items


@dataclass
class Attempt:
    """What came of one model on one split."""

    model: ModelResult
    predictions: Predictions | None = None
    files: Files = field(default_factory=dict)
    size: int | None = None
    """Of a tested model as it is saved, in bytes."""
    ask: Callable[[int], object] | None = None
    """Has a tested model answer for one row of the table again, to be timed."""


Answerer = Callable[[np.ndarray], list[Attempt]]


class Entrants(Protocol):
    """The models of one kind in an experiment. Making one checks its input, and does no work."""

    models: list[ModelResult]
    """Each with its name, kind, isolation and identity."""

    def __init__(self, experiment: Experiment) -> None: ...

    def validate(self) -> list[Attempt]:
        """Tune if there is tuning to do, and answer for the validation rows."""

    def ready(self, models: list[ModelResult]) -> Answerer:
        """Do all that can be done without the test rows; the result answers for them.

        In a test by stages it is called again with more rows, the earlier ones among them.
        """
