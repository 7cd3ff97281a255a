"""A run that is being looked at, with what has been worked out about it so far."""

from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from evalharness.core import Curve, Estimate, InputError
from evalharness.core.run import Run
from evalharness.data.slices import MOST_SLICES, can_slice
from evalharness.decide import Evidence, evidence_of
from evalharness.decide.prediction_evidence import PredictionEvidence, first_values
from evalharness.scoring.curves import curves
from evalharness.scoring.predictions import FILE, SLICE, Predictions
from evalharness.store import DamagedRun, file_in, read_run
from evalharness.store.predictions import with_labels
from evalharness.viewer.background import StillReading
from evalharness.viewer.features import dataset_of
from evalharness.viewer.library import ListedRun, Stamp, stamp_of
from evalharness.viewer.standing import Judgement, faults_of, standing_of


class OpenRun:
    def __init__(self, entry: ListedRun) -> None:
        self.entry, self.id = entry, entry.id
        self.run = read_run(entry.folder)
        self._evidence: dict[str, ViewedEvidence] = {}

    @property
    def faults(self) -> list[str]:
        return faults_of(self.entry)

    @property
    def judgement(self) -> Judgement:
        return standing_of(self.entry).judgement

    def evidence(self, split: str) -> "ViewedEvidence":
        if self.faults:
            raise DamagedRun(f"Run {self.id} is damaged. {self.faults[0]}")
        return self._evidence.setdefault(split, ViewedEvidence(self.run, split))

    def any_evidence(self, split: str) -> Evidence:
        """Of a run without items too."""
        return self.evidence(split) if self.run.account.has_items or self.faults else self._whole

    @cached_property
    def _whole(self) -> Evidence:
        return evidence_of(self.run)

    def curves(self, model: str, split: str) -> list[Curve]:
        return self.evidence(split).outcomes(model).derived(curves)

    def slice_columns(self, split: str) -> list[str]:
        """Those that can be sliced: what the run kept, then the data's if it can be read again."""
        run, predictions = self.run, self.evidence(split).predictions
        columns = {name: predictions.frame[SLICE + name] for name in predictions.slices}
        if run.problem.type.is_supervised and "target" in predictions.frame:
            columns.setdefault(run.data.target or "target", predictions.frame["target"])
        usable = (c for c in run.data.columns if c.type != "text" and c.role != "identifier")
        others = [c.name for c in usable if c.name not in (*columns, run.data.target)]
        unread = []
        try:
            if others and not run.data.image_shape:
                columns |= dataset_of(run, patience=0.3).frame[others].items()
        except StillReading:  # meanwhile, those that are sure to have few enough slices
            types = {c.name: c.type for c in run.data.columns}
            unread = [n for n in others if types[n] != "category" or run.data.rows <= MOST_SLICES]
        except InputError:
            pass
        return [name for name, values in columns.items() if can_slice(values)] + unread


class ViewedEvidence(PredictionEvidence):
    """Slices by a column that the run did not keep come from the viewer's copy of the data."""

    def __init__(self, run: Run, split: str) -> None:
        super().__init__(run, split)
        # A page and each of its charts ask for the same things.
        self.slices = lru_cache(2)(self.slices)  # type: ignore[method-assign]
        self.sliced = lru_cache(16)(self._sliced)
        self.listing_order = lru_cache(2)(self._listing_order)

    @cached_property
    def predictions(self) -> Predictions:
        """`OpenRun` has checked the digest, which takes as long as a large page's figures."""
        read = Predictions.read(file_in(self.run, FILE), self.run.problem, split=self.split)
        return with_labels(self.run, read)

    def positions(self, column: str, value: str) -> np.ndarray:
        """Of one slice's items, among each model's."""
        part = self.slices(column).get(value)
        return part._whole[1] if part and part._whole else np.array([], int)

    def _sliced(self, model: str, metric: str, column: str) -> dict[str, tuple[int, Estimate]]:
        sizes = {value: len(self.positions(column, value)) for value in self.slices(column)}
        parts = self.slices(column).items()
        return {v: (sizes[v], part.estimate(model, metric)) for v, part in parts if sizes[v]}

    def _listing_order(self, model: str) -> np.ndarray:
        """The largest errors first where they have a size, and otherwise the file's order."""
        outcomes = self.outcomes(model)
        if self.run.problem.type.is_quantity:
            return np.argsort(
                -np.nan_to_num(np.abs(outcomes.prediction - outcomes.target), nan=np.inf)
            )
        return np.argsort(self.column(model, "row").to_numpy())

    def _values_of(self, column: str) -> tuple[np.ndarray, pd.Series]:
        if self.run.split is None and column in self.predictions.slices:
            return first_values(self.predictions.frame, SLICE + column)
        return super()._values_of(column)

    def _reread(self, column: str) -> tuple[np.ndarray, pd.Series]:
        dataset = dataset_of(self.run)
        if column not in dataset.frame:
            raise InputError(f"Run {self.run.id} has no column {column!r}.")
        return dataset.items, dataset.frame[column]


def opened(entry: ListedRun) -> OpenRun:
    if entry.status == "running":
        return OpenRun(entry)
    return _opened(entry, stamp_of(*sorted(entry.folder.glob("*.parquet"))))


@lru_cache(maxsize=6)
def _opened(entry: ListedRun, stamp: Stamp) -> OpenRun:
    return OpenRun(entry)
