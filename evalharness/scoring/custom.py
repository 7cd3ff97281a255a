"""A user's scorer: one decorated function."""

import inspect
import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from filecmp import cmp
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evalharness.core import Difference, Estimate, InputError, describe
from evalharness.core.api import checked
from evalharness.core.code import load_module
from evalharness.scoring.arguments import WEIGHTS, Arguments, own_groups
from evalharness.scoring.base import Scorer, Undefined
from evalharness.scoring.numeric import check_bounds
from evalharness.scoring.outcomes import Outcomes, filled_with, wrong_labels
from evalharness.scoring.probing import made_up
from evalharness.scoring.registry import SCORERS, TOP_K
from evalharness.scoring.searched import Searched, labels_to_try
from evalharness.scoring.shown_labels import check_spelling, labels_for
from evalharness.stats import UNBOUNDED, Grouping
from evalharness.stats.means import are_hits, mean, paired_means

ANSWERS = ("prediction", "probabilities", "decisions")
STAND_INS = 5


class Said(NamedTuple):
    values: np.ndarray
    """One number, or one for each item with NaN for the unscored."""
    counted: np.ndarray | None = None
    """If the function gave a value for each group: the one item that stands for each."""


@dataclass(frozen=True, eq=False)
class Custom(Searched):
    """Wraps `function(target, prediction)`, which gives one number, or one an item or group."""

    function: Callable[..., Any]
    fewest: int = 0
    arguments: Arguments = field(default_factory=Arguments)

    _labels: dict[tuple[str, ...], np.ndarray] = field(default_factory=dict, repr=False)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    @property
    def columns(self) -> list[str]:
        return list(self.arguments.columns)

    def _labels_of(self, outcomes: Outcomes) -> np.ndarray:
        if (key := tuple(outcomes.problem.classes)) not in self._labels:
            items = made_up(outcomes.problem)
            if outcomes.places is not None:
                places = np.resize(outcomes.places, len(items))
                items = replace(items, table=outcomes.table, places=places)

            def ask(labels: np.ndarray) -> np.ndarray:
                return self._ask(items, labels).values

            try:
                labels = labels_for(ask, [*key])
                check_spelling(self.function, ask, labels, [*key])
                self._labels[key] = labels
            except InputError as error:
                raise InputError(f"The scorer {self.name} failed: {error}.") from None
        return self._labels[key]

    def _call(self, outcomes: Outcomes) -> Said:
        has_labels = outcomes.problem.type.predicts_classes
        return self._ask(outcomes, self._labels_of(outcomes) if has_labels else None)

    def _ask(self, outcomes: Outcomes, labels: np.ndarray | None) -> Said:
        target, prediction, missing = outcomes.target, outcomes.prediction, outcomes.unscored
        shown = ~missing
        if labels is not None:
            # Dropping these items would flatter the model, so each is shown as a wrong label.
            missing, shown = prediction < 0, np.ones(len(outcomes), bool)
            if missing.any():
                prediction = np.where(missing, wrong_labels(outcomes), prediction)
            target, prediction = labels[target], labels[prediction]
        if "probabilities" in self.arguments.special:
            shown = shown & ~outcomes.unranked
        extra = self.arguments.of(outcomes, shown, self.name)
        if not shown.any():
            raise Undefined("no item was scored")
        try:
            with warnings.catch_warnings(action="ignore"):
                answer = np.array(self.function(target[shown], prediction[shown], **extra), float)
        except Exception as error:
            raise InputError(f"The scorer {self.name} failed: {describe(error)}") from error
        check_bounds(answer, self.bounds, f"The scorer {self.name}")
        if answer.ndim == 0:
            return Said(answer)
        if "groups" in self.arguments.special and answer.shape != (shown.sum(),):
            return self._by_group(answer, outcomes, shown, missing | ~shown)
        if answer.shape != (shown.sum(),):
            raise InputError(
                f"The scorer {self.name} gave an array of shape {answer.shape} for "
                f"{shown.sum():,} items. Return one number, or one for each item."
            )
        if outcomes.weights is not None and not {*WEIGHTS}.isdisjoint(self.arguments.special):
            raise InputError(
                f"The scorer {self.name} takes the weights and gives a value for each item. Their "
                "mean is weighted already, so the weights would count twice. Remove that "
                "parameter, or ask for the column by its own name."
            )
        values = np.full(len(outcomes), np.nan)
        values[shown] = answer
        values[missing | np.isinf(values)] = np.nan
        return Said(values)

    def _by_group(
        self, answer: np.ndarray, outcomes: Outcomes, shown: np.ndarray, missing: np.ndarray
    ) -> Said:
        """A group that lacks a prediction is unscored, since the rest may be its easy part."""
        groups = outcomes.derived(own_groups)
        if answer.shape != (asked := pd.unique(groups[shown])).shape:
            raise InputError(
                f"The scorer {self.name} gave an array of shape {answer.shape} for "
                f"{len(asked):,} groups. Return one number, or one for each item or group."
            )
        values = np.full(groups.max() + 1, np.nan)
        values[asked] = np.where(np.isinf(answer), np.nan, answer)
        values[groups[missing]] = np.nan
        return Said(values[groups], ~pd.Series(groups).duplicated().to_numpy())

    def _answer(self, outcomes: Outcomes) -> np.ndarray:
        return outcomes.derived(self._call).values

    def _search(self, outcomes: Outcomes, labels: np.ndarray, sign: int) -> Outcomes | None:
        """With other columns each item may have its own worst label, and only its value tells."""
        if not self.columns:
            return super()._search(outcomes, labels, sign)
        said = self._call(filled_with(outcomes, labels))
        if not said.values.ndim or said.counted is not None:
            return None
        tried = np.array([labels, *(np.full_like(labels, one) for one in labels_to_try(outcomes))])
        merits = sign * np.array([self._answer(filled_with(outcomes, one)) for one in tried])
        chosen = np.nan_to_num(merits, nan=-np.inf).argmax(axis=0)
        return filled_with(outcomes, tried[chosen, np.arange(len(outcomes))])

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
        gaps = is_gap & ~outcomes.incomplete
        if outcomes.problem.type.predicts_classes:
            gaps &= outcomes.prediction >= 0
        if not gaps.any() or is_gap.all():
            return 0
        scored = np.flatnonzero(~is_gap)
        scored = scored[np.argsort(outcomes.prediction[scored], kind="stable")]
        mended = np.zeros(len(outcomes), bool)
        for item in {*scored[np.linspace(0, len(scored) - 1, STAND_INS, dtype=int)]}:
            others = outcomes.take(np.where(gaps, item, np.arange(len(outcomes))))
            answers = {name: getattr(others, name) for name in ANSWERS}
            with suppress(InputError):
                mended |= ~np.isnan(self._call(replace(outcomes, **answers)).values)
        return int((mended & gaps).sum())

    def _per_item(self, *models: Outcomes) -> tuple[list[np.ndarray], Grouping]:
        """The models' values on the items that have one for all of them, and their groups."""
        values = [self._filled(model) for model in models]
        kept = np.asarray(~np.isnan(values).any(axis=0))
        grouping = models[0].grouping
        if (counted := models[0].derived(self._call).counted) is not None:
            kept &= counted
            if grouping.weights is not None:
                each = pd.Series(grouping.weights).groupby(models[0].derived(own_groups))
                grouping = grouping.weighted(each.transform("mean").to_numpy())
        if not kept.any():
            raise Undefined("no item was scored")
        return [one[kept] for one in values], grouping.among(kept)

    def _value(self, outcomes: Outcomes, /) -> float:
        answer = self._answer(outcomes)
        if answer.ndim:
            values, grouping = self._per_item(outcomes)
            return float(np.average(values[0], weights=grouping.weights))
        if outcomes.weights is not None and {*WEIGHTS}.isdisjoint(self.arguments.special):
            raise InputError(
                f"The items have weights, which the scorer {self.name} would ignore. Give it a "
                "parameter called weights, or return a value for each item."
            )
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
                instead = (np.isfinite(self._answer(one)) for one in others)
                if np.isnan(self._answer(alone)) and any(instead):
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
            found = mean(values[0], groups, alpha, self.bounds)
        self._count_unscored(found, outcomes)
        return found

    def _difference(self, candidate: Outcomes, baseline: Outcomes, alpha: float) -> Difference:
        if not self._answer(candidate).ndim:
            found = super()._difference(candidate, baseline, alpha)
        else:
            values, groups = self._per_item(candidate, baseline)
            found = paired_means(values[0], values[1], groups, alpha, self.bounds)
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
        if answer.ndim and are_hits(self.bounds, self._filled(outcomes)):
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
) -> Callable[[Callable[..., Any]], Scorer]:
    """Register `function(target, prediction)` as a metric, under its own name.

    It gets arrays of labels as strings, or of numbers for regression. Further parameters ask for
    `probabilities`, `weights`, `groups` or the column of that name. It returns one number, or one
    for each item or group. Labels that stand for numbers may be compared with numbers too.

    >>> @scorer(higher_is_better=True, bounds=(0, 1))
    ... def within_ten(target, prediction):
    ...     return abs(target - prediction) <= 10
    """
    if undeclared or higher_is_better is None:
        raise InputError("A scorer declares its direction: @scorer(higher_is_better=True).")
    low, high = bounds or UNBOUNDED
    if not low < high:
        raise InputError(f"A scorer's bounds are (least, greatest), but these are {bounds}.")

    def register(function: Callable[..., Any]) -> Scorer:
        if made := _from_scikit(function, name):
            if made.higher_is_better != higher_is_better:
                raise InputError(f"{made.name} needs higher_is_better={made.higher_is_better}.")
            return _registered(replace(made, bounds=(low, high)))
        source = str(Path(inspect.getfile(inspect.unwrap(function))).resolve())
        made = Custom(
            name or function.__name__,
            (inspect.getdoc(function) or "").partition("\n")[0],
            kinds,
            function,
            higher_is_better,
            (low, high),
            source,
            arguments=Arguments.asked_by(function),
        )
        return _registered(made)

    return register


def _registered(made: Scorer) -> Scorer:
    title, source, known = made.name, made.source or "", SCORERS.get(made.name)
    if TOP_K.fullmatch(title) or (known and known.source is None):
        raise InputError(f"{title} is a built-in metric. Give your scorer another name.")
    if known and known.source != source and Path(known.source or "").is_file():
        same = Path(source).is_file() and cmp(source, known.source or "", shallow=False)
        if not same:
            raise InputError(
                f"The scorer {title} is already defined in {known.source}. Rename one of them."
            )
    SCORERS[title] = made
    return made


def _from_scikit(given: Any, name: str | None = None) -> Scorer | None:
    if not getattr(getattr(given, "func", given), "__module__", "").startswith("sklearn."):
        return None
    from evalharness.scoring.scikit import from_scikit

    return from_scikit(given, name)


def scorers_in(given: Any) -> list[Scorer]:
    """Those that a file defines, or the one that an object is or stands for."""
    if isinstance(given, str | Path):
        return list(_defined_in(load_module(Path(given))))
    if made := given if isinstance(given, Scorer) else _from_scikit(given):
        return [made]
    raise InputError(
        f"{getattr(given, '__name__', given)} is neither scikit-learn's nor marked with @scorer, "
        "so nothing says which way it runs."
    )


def _defined_in(module: ModuleType) -> Iterator[Scorer]:
    """A function that it only imports from scikit-learn is none of them."""
    for name, value in vars(module).items():
        if isinstance(value, Scorer):
            yield value
        elif type(value).__module__.startswith("sklearn.metrics.") and callable(value):
            made = _from_scikit(value, name)
            yield from [_registered(replace(made, source=module.__file__))] if made else []
