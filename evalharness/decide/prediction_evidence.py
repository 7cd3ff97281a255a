"""Evidence from the table of predictions: of one run, or of several on the same items."""

from collections.abc import Callable, Iterable
from copy import copy
from functools import cached_property, partial
from typing import Self, cast

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from evalharness.core import ALPHA, Difference, Estimate, InputError, listed, unknown
from evalharness.core.commands import Inputs
from evalharness.core.policy import Policy, Scale
from evalharness.core.review import LABELS
from evalharness.core.run import Run
from evalharness.data.readers.names import find_column, folded
from evalharness.data.slices import crossed, key_of, slice_labels, slices_of
from evalharness.decide.named_code import scorer_of
from evalharness.scoring import Outcomes
from evalharness.scoring.base import E
from evalharness.scoring.corrected import Corrected
from evalharness.scoring.named import Named
from evalharness.scoring.predictions import FILE, SLICE, Predictions
from evalharness.store.predictions import intact, read_predictions

NO_LIMIT = "an unscored item could have any value"


class PredictionEvidence:
    has_seal = True
    resolution = "unscored counted against the release"

    def __init__(self, run: Run, split: str, inputs: Inputs | None = None) -> None:
        self.run, self.split, self.inputs = run, split, inputs
        self.models = [model.name for model in run.models if split in model.metrics]
        self._outcomes: dict[str, Outcomes] = {}
        self._whole: tuple[PredictionEvidence, np.ndarray] | None = None
        self._staging = run.staging if split == "test" else None

    @cached_property
    def predictions(self) -> Predictions:
        return read_predictions(self.run, split=self.split)

    @property
    def size(self) -> int:
        return len(self.outcomes(self.models[0]))

    def column(self, model: str, name: str = "item") -> pd.Series:
        return self.predictions.frame[name].take(self._block(model)).reset_index(drop=True)

    def item_names(self, model: str) -> pd.Series:
        """What the user knows each item by: its id, or else its row."""
        names = (name for name in ("id", "row", "item") if name in self.predictions.frame)
        return self.column(model, next(names))

    def outcomes(self, model: str) -> Outcomes:
        if model not in self._outcomes:
            if self._whole:
                self._outcomes[model] = self._whole[0].outcomes(model).take(self._whole[1])
            else:
                self._block(model)
                self._outcomes[model] = self.predictions.outcomes(model, self.split)
        return self._outcomes[model]

    def scale(self, metric: str) -> Scale:
        return scorer_of(self.run, metric).scale(self.run.problem)

    def estimate(
        self, model: str, metric: str, alpha: float = ALPHA, best: bool | None = None
    ) -> Estimate:
        outcomes = self._resolved(model, metric, best)
        if outcomes is None:
            return Estimate.undefined(NO_LIMIT)
        measure = partial(scorer_of(self.run, metric).estimate, outcomes)
        return self._in_items(self._for_stages(measure, alpha), model, metric)

    def difference(
        self, model: str, baseline: str, metric: str, alpha: float = ALPHA, best: bool | None = None
    ) -> Difference:
        self.check_paired([model, baseline])
        ours = self._resolved(model, metric, best)
        theirs = self._resolved(baseline, metric, None if best is None else not best)
        if ours is None or theirs is None:
            return Difference.undefined(NO_LIMIT)
        measure = partial(scorer_of(self.run, metric).difference, ours, theirs)
        return self._in_items(self._for_stages(measure, alpha), model, metric)

    def unscored(self, model: str, metric: str) -> int:
        outcomes = self.outcomes(model)
        if corrected := self._corrected(model, metric):
            return corrected.empty(outcomes)
        if isinstance(own := scorer_of(self.run, metric), Named):
            return int(own.gaps(outcomes).sum())
        return int(outcomes.incomplete.sum())

    def slices(self, *columns: str) -> dict[str, Self]:
        self.check_paired(self.models)
        parts = crossed({column: self._slices_of(column) for column in columns})
        absent = [] if all(map(len, parts.values())) else self.absent(*columns)
        return {label: self._part(rows) for label, rows in parts.items() if label not in absent}

    def absent(self, *columns: str) -> list[str]:
        """The intersections that are known to hold no row of the data, tested or not."""
        if len(columns) < 2:
            return []
        met = self.run.split.open_intersections.get(key_of(columns)) if self.run.split else None
        each = {}
        for column in columns:
            items, values, among = self._placed(column)
            if met is None and len(items) < sum(self.run.splits.values()):
                return []
            labels = slice_labels(values, column, among)
            each[column] = {label: items[labels == label] for label in self._slices_of(column)}
        empty = (label for label, held in crossed(each).items() if not len(held))
        return [label for label in empty if label not in (met or ())]

    def overlap(self, model: str, parts: Iterable[Self]) -> float:
        """The greatest share of a slice that lies in groups which reach into another slice."""
        if self.outcomes(model).groups is None:
            return 0
        slices = [part.outcomes(model) for part in parts if len(part.outcomes(model))]
        met = np.bincount(np.concatenate([np.unique(np.asarray(one.groups)) for one in slices]))
        return max(float(np.average(met[one.groups] > 1, weights=one.weights)) for one in slices)

    def _placed(self, column: str) -> tuple[np.ndarray, pd.Series, np.ndarray]:
        """`_values_of`, and the place among those of each item here."""
        items, values = self._values_of(column)
        among = pd.Index(items).get_indexer(self.column(self.models[0]))
        if (among < 0).any():
            raise InputError(f"Some items of run {self.run.id} have no {column}.")
        return items, values, among

    def _slices_of(self, column: str) -> dict[str, np.ndarray]:
        _, values, among = self._placed(column)
        parts = slices_of(values, column, among)
        # A value that only training rows have is in no prediction.
        for name, labels in self.run.split.empty_slices.items() if self.run.split else ():
            if folded(name) == folded(column):
                parts |= {label: among[:0] for label in labels if label not in parts}
        return parts

    def objections(self, policy: Policy, models: list[str]) -> list[str]:
        try:
            self.check_paired(models)
        except InputError as error:
            return [str(error)]
        return []

    def check_paired(self, models: list[str]) -> None:
        if self._whole:
            return
        first, *others = models
        for other in others:
            if np.array_equal(self.column(first), self.column(other)):
                continue
            lacks = [
                f"{one} lacks {listed(names, 5)}."
                for one, two in ((first, other), (other, first))
                if len(names := self.item_names(two)[~self.column(two).isin(self.column(one))])
            ]
            raise InputError(
                " ".join([f"{first} and {other} were not scored on the same items.", *lacks])
            )

    def recomputed(self) -> Run:
        from evalharness.decide.verification.figures import rescored

        return rescored(self.run)

    def _block(self, model: str) -> np.ndarray:
        if (model, self.split) not in self.predictions.blocks:
            raise unknown(f"model with {self.split} results called", model, self.models)
        return self.predictions.blocks[model, self.split]

    def _for_stages(self, measure: Callable[[float], E], alpha: float) -> E:
        """A test in stages is shown as of its last whole one, with intervals that allow for all."""
        staging = self._staging
        return staging.labelled(measure(alpha * staging.share)) if staging else measure(alpha)

    def _in_items(self, found: E, model: str, metric: str) -> E:
        """Nobody collects only positives, or only a slice, so advice counts the whole split."""
        whole = self._whole[0] if self._whole else self
        if corrected := self._corrected(model, metric):
            found.rests_on = corrected.drawn(whole.outcomes(model)), LABELS
        elif (items := len(whole.outcomes(model))) != found.n:
            found.rests_on = items, "items"
        return found

    def _corrected(self, model: str, metric: str) -> Corrected | None:
        scorer = scorer_of(self.run, metric)
        is_drawn = isinstance(scorer, Corrected) and scorer.is_drawn(self.outcomes(model))
        return cast(Corrected, scorer) if is_drawn else None

    def _resolved(self, model: str, metric: str, best: bool | None) -> Outcomes | None:
        outcomes = self.outcomes(model)
        return outcomes if best is None else scorer_of(self.run, metric).resolved(outcomes, best)

    def _part(self, rows: np.ndarray) -> Self:
        part = copy(self)
        part._outcomes, part._whole = {}, (self, rows)
        return part

    def _values_of(self, column: str) -> tuple[np.ndarray, pd.Series]:
        """Every known item with its value, so that a slice with no item here is still met."""
        path = intact(self.run, FILE)
        names = pq.read_schema(path).names
        targets = ["target", self.run.data.target or "target"] if "target" in names else []
        stored = dict.fromkeys(targets, "target")
        stored |= {name.removeprefix(SLICE): name for name in names if name.startswith(SLICE)}
        # A position counts the data's columns, so it must not be looked up among those kept.
        alike = [known for known in stored if folded(known) == folded(column)]
        if not alike and self.run.split:
            return self._reread(column)
        if not alike:
            raise unknown("column", column, stored)
        name = stored[find_column(column, alike)]
        return first_values(pq.read_table(path, columns=["item", name]).to_pandas(), name)

    def _reread(self, column: str) -> tuple[np.ndarray, pd.Series]:
        from evalharness.runner.reopening import reread_table

        dataset = reread_table(self.run, self.inputs.given(Inputs) if self.inputs else {}).dataset
        return dataset.items, dataset.frame[find_column(column, list(dataset.frame))]


def first_values(frame: pd.DataFrame, name: str) -> tuple[np.ndarray, pd.Series]:
    """Each item, and its value from the first model that has one: a file may lack the column."""
    values = frame.groupby("item", sort=False)[name].first()
    return values.index.to_numpy(), values.reset_index(drop=True)
