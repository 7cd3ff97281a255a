"""A user's scorer: one decorated function."""

import inspect
import math
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from filecmp import cmp
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from evalharness.core import Difference, Estimate, InputError, Problem, describe
from evalharness.core.api import checked
from evalharness.scoring.base import Scorer, Undefined
from evalharness.scoring.numeric import check_bounds
from evalharness.scoring.outcomes import Outcomes, wrong_labels
from evalharness.scoring.probing import made_up
from evalharness.scoring.registry import SCORERS, TOP_K
from evalharness.scoring.shown_labels import check_spelling, labels_for
from evalharness.stats import (
    UNBOUNDED,
    Grouping,
    Jackknife,
    jackknifed,
    paired_jackknifed,
    paired_proportions,
    proportion,
)

STAND_INS = 5


@dataclass(frozen=True, eq=False)
class Custom(Scorer):
    """Wraps `function(target, prediction)`, which gives one number, or one for each item."""

    function: Callable[..., Any]
    fewest: int = 0
    wants_probabilities: bool = False

    _labels: dict[tuple[str, ...], np.ndarray] = field(default_factory=dict, repr=False)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def _labels_of(self, problem: Problem) -> np.ndarray:
        if (key := tuple(problem.classes)) not in self._labels:
            ask = partial(self._ask, made_up(problem))
            try:
                labels = labels_for(ask, problem.classes)
                check_spelling(self.function, ask, labels, problem.classes)
                self._labels[key] = labels
            except InputError as error:
                raise InputError(f"The scorer {self.name} failed: {error}.") from None
        return self._labels[key]

    def _call(self, outcomes: Outcomes) -> np.ndarray:
        """The function's answer: one number, or one for each item with NaN for the unscored."""
        has_labels = outcomes.problem.type.predicts_classes
        return self._ask(outcomes, self._labels_of(outcomes.problem) if has_labels else None)

    def _ask(self, outcomes: Outcomes, labels: np.ndarray | None) -> np.ndarray:
        target, prediction, missing = outcomes.target, outcomes.prediction, outcomes.unscored
        shown = ~missing
        if labels is not None:
            # Dropping these items would flatter the model, so each is shown as a wrong label.
            missing, shown = prediction < 0, np.ones(len(outcomes), bool)
            if missing.any():
                prediction = np.where(missing, wrong_labels(outcomes), prediction)
            target, prediction = labels[target], labels[prediction]
        extra = {}
        if self.wants_probabilities:
            if outcomes.probabilities is None:
                raise Undefined("the model gives no probabilities")
            shown = shown & ~outcomes.unranked
            extra["probabilities"] = outcomes.probabilities[shown]
        if not shown.any():
            raise Undefined("no item was scored")
        try:
            with warnings.catch_warnings(action="ignore"):
                answer = np.array(self.function(target[shown], prediction[shown], **extra), float)
        except Exception as error:
            raise InputError(f"The scorer {self.name} failed: {describe(error)}") from error
        check_bounds(answer, self.bounds, f"The scorer {self.name}")
        if answer.ndim == 0:
            return answer
        if answer.shape != (shown.sum(),):
            raise InputError(
                f"The scorer {self.name} gave an array of shape {answer.shape} for "
                f"{shown.sum():,} items. Return one number, or one for each item."
            )
        values = np.full(len(outcomes), np.nan)
        values[shown] = answer
        values[missing | np.isinf(values)] = np.nan
        return values

    def _answer(self, outcomes: Outcomes) -> np.ndarray:
        return outcomes.derived(self._call)

    def _filled(self, outcomes: Outcomes) -> np.ndarray:
        """Each item's value, an unscored one taking the worst possible where there is one."""
        values, worst = self._answer(outcomes), self.bounds[not self.higher_is_better]
        if math.isfinite(worst):
            return np.where(np.isnan(values), worst, values)
        if count := outcomes.derived(self._rejected):
            raise Undefined(
                f"{self.name} gives no value for {count:,} of the model's predictions, and leaving "
                "those out would flatter it"
            )
        return values

    def _rejected(self, outcomes: Outcomes) -> int:
        """How many items lack a value that another of the model's predictions would give them."""
        is_gap = np.isnan(self._answer(outcomes))
        gaps = is_gap & ~outcomes.unscored & ~outcomes.unranked
        if outcomes.problem.type.predicts_classes:
            gaps &= outcomes.prediction >= 0
        if not gaps.any() or is_gap.all():
            return 0
        scored = np.flatnonzero(~is_gap)
        scored = scored[np.argsort(outcomes.prediction[scored], kind="stable")]
        mended = np.zeros(len(outcomes), bool)
        for item in {*scored[np.linspace(0, len(scored) - 1, STAND_INS, dtype=int)]}:
            others = outcomes.take(np.where(gaps, item, np.arange(len(outcomes))))
            with suppress(InputError):
                mended |= ~np.isnan(self._call(replace(others, target=outcomes.target)))
        return int((mended & gaps).sum())

    def _per_item(self, *models: Outcomes) -> tuple[list[np.ndarray], Grouping]:
        """The models' values on the items that have one for all of them, and their groups."""
        values = [self._filled(model) for model in models]
        kept = ~np.isnan(values).any(axis=0)
        if not kept.any():
            raise Undefined("no item was scored")
        return [one[kept] for one in values], models[0].grouping.among(kept)

    def _is_rate(self, values: list[np.ndarray]) -> bool:
        return self.bounds == (0, 1) and bool(np.isin(values, (0, 1)).all())

    def _value(self, outcomes: Outcomes, /) -> float:
        answer = self._answer(outcomes)
        if answer.ndim:
            return float(self._per_item(outcomes)[0][0].mean())
        if not np.isfinite(answer):
            raise Undefined(f"{self.name} has no finite value on these items")
        if not outcomes.problem.type.predicts_classes and outcomes.derived(self._skips_some):
            raise Undefined(
                f"{self.name} leaves out predictions that it has no value for, which would flatter "
                "the model"
            )
        return float(answer)

    def _skips_some(self, outcomes: Outcomes) -> bool:
        """As `nanmean` does: the arithmetic fails, and the model's extreme predictions are why."""
        if not self._is_invalid(outcomes):
            return False
        scored = np.flatnonzero(~outcomes.unscored)
        scored = scored[np.argsort(outcomes.prediction[scored], kind="stable")]
        for item in scored[[0, -1]]:
            alone = outcomes.take(np.array([item]))
            stand_ins = outcomes.prediction[scored[[0, len(scored) // 2, -1]]]
            others = (replace(alone, prediction=np.array([one])) for one in stand_ins)
            with suppress(InputError):
                if np.isnan(self._call(alone)) and any(np.isfinite(self._call(o)) for o in others):
                    return True
        return False

    def _is_invalid(self, outcomes: Outcomes) -> bool:
        faults: list[str] = []
        with np.errstate(invalid="call", call=lambda fault, _: faults.append(fault)):
            self._call(outcomes)
        return bool(faults)

    def _estimate(self, outcomes: Outcomes, alpha: float) -> Estimate:
        if not self._answer(outcomes).ndim:
            found = super()._estimate(outcomes, alpha)
        else:
            values, groups = self._per_item(outcomes)
            if self._is_rate(values):
                found = proportion(values[0], groups, alpha)
            else:
                mean = Jackknife.of_mean(values[0], self.bounds)
                found = jackknifed(mean, groups, alpha, self.bounds)
        self._count_unscored(found, outcomes)
        return found

    def _difference(self, candidate: Outcomes, baseline: Outcomes, alpha: float) -> Difference:
        if not self._answer(candidate).ndim:
            found = super()._difference(candidate, baseline, alpha)
        else:
            values, groups = self._per_item(candidate, baseline)
            if self._is_rate(values):
                found = paired_proportions(values[0], values[1], groups, alpha)
            else:
                ours, theirs = (Jackknife.of_mean(one, self.bounds) for one in values)
                found = paired_jackknifed(ours, theirs, groups, alpha, self.bounds)
        self._count_unscored(found, candidate, baseline)
        return found

    def _count_unscored(self, found: Estimate, *models: Outcomes) -> None:
        ungraded = np.logical_or.reduce([np.isnan(self._answer(model)) for model in models])
        unscored = np.logical_or.reduce([model.unscored for model in models])
        if count := int((ungraded | unscored).sum()):
            found.reason = "; ".join(filter(None, [f"{count:,} unscored", found.reason]))
        # A gate can resolve the items that a model missed, but not those that the scorer did.
        # Dropping them, or marking the baseline down for them, might favour the candidate.
        last = models[-1]
        dropped = found.n < len(last) and (ungraded & ~unscored).any()
        marked_down = len(models) > 1 and (np.isnan(self._answer(last)) & ~last.unscored).any()
        found.approximate |= bool(dropped or marked_down)

    def _doubt(self, outcomes: Outcomes) -> str | None:
        answer = self._answer(outcomes)
        if answer.ndim and self._is_rate([self._filled(outcomes)]):
            return None
        fewest = SCORERS["score"].fewest if answer.ndim else Scorer.fewest
        return Scorer._doubt(replace(self, fewest=fewest), outcomes)


@checked
def scorer(
    *undeclared: Any,
    higher_is_better: bool | None = None,
    bounds: tuple[float, float] | None = None,
    name: str | None = None,
    kinds: tuple[str, ...] = ("classification", "regression"),
) -> Callable[[Callable[..., Any]], Custom]:
    """Register `function(target, prediction)` as a metric, under its own name.

    It gets arrays of labels as strings, or of numbers for regression, and `probabilities` too if
    it has a parameter of that name. It returns one number, or one for each item. Labels that stand
    for numbers may be compared with numbers too.

    >>> @scorer(higher_is_better=True, bounds=(0, 1))
    ... def within_ten(target, prediction):
    ...     return abs(target - prediction) <= 10
    """
    if undeclared or higher_is_better is None:
        raise InputError("A scorer declares its direction: @scorer(higher_is_better=True).")
    low, high = bounds or UNBOUNDED
    if not low < high:
        raise InputError(f"A scorer's bounds are (least, greatest), but these are {bounds}.")

    def register(function: Callable[..., Any]) -> Custom:
        title = name or function.__name__
        source = str(Path(inspect.getfile(inspect.unwrap(function))).resolve())
        known = SCORERS.get(title)
        if TOP_K.fullmatch(title) or (known and known.source is None):
            raise InputError(f"{title} is a built-in metric. Give your scorer another name.")
        if known and known.source != source and Path(known.source or "").is_file():
            same = Path(source).is_file() and cmp(source, known.source or "", shallow=False)
            if not same:
                raise InputError(
                    f"The scorer {title} is already defined in {known.source}. Rename one of them."
                )
        SCORERS[title] = made = Custom(
            title,
            (inspect.getdoc(function) or "").partition("\n")[0],
            kinds,
            function,
            higher_is_better,
            (low, high),
            source,
            wants_probabilities="probabilities" in inspect.signature(function).parameters,
        )
        return made

    return register
