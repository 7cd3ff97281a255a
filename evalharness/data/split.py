"""Which rows are train, validation and test: a pure function of keys, targets and a seed."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from evalharness.core import InputError
from evalharness.core.errors import counted
from evalharness.core.seal import Opening
from evalharness.core.settings import SplitRule
from evalharness.data.dataset import Dataset
from evalharness.data.folds import FOLDS, Fold, cut, rank_units, time_blocks, unit_folds
from evalharness.data.keys import among

TRAIN, VALIDATION, TEST, LEFT_OUT = range(4)
PARTS = ("train", "validation", "test", "left_out")
POOLED_BELOW = 5000
TOO_FEW_TO_SPLIT = 20


@dataclass(frozen=True, eq=False)
class Split:
    dataset: Dataset
    rule: SplitRule
    parts: np.ndarray
    """`TRAIN`, `VALIDATION`, `TEST` or `LEFT_OUT` for each row."""
    seen: np.ndarray | None = None
    """A mask of the rows that a model fitted elsewhere was trained on. Others may train on them."""

    @cached_property
    def development(self) -> np.ndarray:
        """Positions of the training and validation rows, in key order."""
        return self._in_key_order(self.parts <= VALIDATION)

    def test_rows(self, opening: Opening) -> np.ndarray:
        """Positions of the test rows, in key order, for whoever holds a ledger entry."""
        if not isinstance(opening, Opening):
            raise TypeError("test rows are handed out only against a ledger entry")
        return self._in_key_order(self.sealed)

    @property
    def sealed(self) -> np.ndarray:
        """A mask of the test rows, for counting them and for comparing their features."""
        return self.parts == TEST

    @property
    def is_fit_only(self) -> bool:
        return bool((self.parts == TRAIN).all())

    @property
    def is_pooled(self) -> bool:
        is_poolable = self.dataset.problem.type.is_poolable
        if not is_poolable or self.rule.limit or not len(self.development):
            return False
        supplied = self.dataset.parts is not None and (self.dataset.parts == "validation").any()
        if self.rule.cv is None:
            return len(self.dataset) < POOLED_BELOW and not supplied and not self.is_fit_only
        return self.rule.cv > 0

    @cached_property
    def folds(self) -> list[Fold]:
        """Pairs of positions within `development`: rows to fit on, and rows to score."""
        rows = self.development
        if self.is_fit_only:
            return [(np.arange(len(rows)),) * 2]
        if not self.is_pooled:
            is_validation = self.parts[rows] == VALIDATION
            return [self._fold(~is_validation, is_validation)]
        scorable = _scorable(self.dataset, self.parts <= VALIDATION, self.seen)[rows]
        places = np.flatnonzero(scorable)
        if self.dataset.time:
            blocks = np.full(len(rows), -1)
            count, is_asked = self.rule.cv or FOLDS, bool(self.rule.cv)
            blocks[places] = time_blocks(self.dataset, rows[places], count, is_asked)
            return [self._fold(blocks < k, blocks == k) for k in range(1, blocks.max() + 1)]
        dealt = unit_folds(self.dataset, rows[places], self.rule.cv, self.rule.split_seed)
        every = np.arange(len(rows))
        return [(np.delete(every, places[held]), places[held]) for _, held in dealt]

    def _fold(self, fit: np.ndarray, score: np.ndarray) -> Fold:
        rows, time = self.development, self.dataset.time
        if self.seen is not None and time:  # Seen rows may lie anywhere in time.
            times = self.dataset.frame[time].to_numpy()[rows]
            fit = fit & ~(self.seen[rows] & (times >= times[score].min()))
        return _apart(self.dataset.units[rows], fit, score)

    @cached_property
    def validated(self) -> np.ndarray:
        """Positions of the rows that are scored before the test, one fold after another."""
        return self.development[np.concatenate([rows for _, rows in self.folds])]

    def limited(self) -> "Split":
        """With only the first `limit` validation rows and test rows; the rest take no part."""
        if self.rule.limit is None:
            return self
        parts = self.parts.copy()
        ordered = np.lexsort([self.dataset.items, self.dataset.keys])
        for part in (VALIDATION, TEST):
            parts[ordered[self.parts[ordered] == part][self.rule.limit :]] = LEFT_OUT
        return replace(self, parts=parts)

    def counts(self) -> dict[str, int]:
        found = np.bincount(self.parts, minlength=len(PARTS)).tolist()
        return {part: n for part, n in zip(PARTS, found, strict=True) if n or part != "left_out"}

    def _in_key_order(self, mask: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(mask)
        return rows[np.argsort(self.dataset.items[rows])]


def make_split(
    dataset: Dataset,
    rule: SplitRule,
    used: np.ndarray | None = None,
    seen: np.ndarray | None = None,
) -> Split:
    """`used` marks rows that the ledger has seen used; `seen`, rows that can test no model."""
    if rule.cv == 1:
        raise InputError("--cv 1 leaves nothing to train on. Use 2 or more, or 0 for a holdout.")
    if rule.cv and rule.limit:
        raise InputError("--limit scores part of one holdout, so it cannot go with --cv.")
    if rule.cv and not dataset.problem.type.is_poolable:
        raise InputError("Clusters from different folds cannot be pooled. Leave out --cv.")
    parts = np.full(len(dataset), TRAIN, np.int8)
    is_plain = rule == SplitRule() and dataset.parts is None and seen is None
    if len(dataset) < TOO_FEW_TO_SPLIT and is_plain:
        return Split(dataset, rule, parts)
    units = dataset.units
    unseen = parts == TRAIN if seen is None else ~seen
    if rule.test_share == 1:
        parts[~unseen] = LEFT_OUT
    eligible = unseen.copy()
    if rule.fresh_test and used is not None:
        eligible &= ~among(units, units[used])
        if rule.test_share == 1 and dataset.parts is None:
            parts[~eligible] = LEFT_OUT
    test = _choose_test(dataset, rule, unseen, eligible)
    if dataset.parts is not None:
        parts[dataset.parts == "test"] = LEFT_OUT
    parts[among(units, units[test])] = LEFT_OUT
    if dataset.time and dataset.parts is None and test.any():
        # A fresh test passes over used rows, which must not bring the future into training.
        times = dataset.frame[dataset.time]
        parts[(times >= times[test].min()).to_numpy()] = LEFT_OUT
    parts[test] = TEST
    if rule.test_share < 1:
        scorable = _scorable(dataset, parts == TRAIN, seen)
        parts[_choose_validation(dataset, rule, scorable)] = VALIDATION
    split = Split(dataset, rule, parts, seen)
    if rule.test_share < 1:
        split.folds  # noqa: B018  (refuse impossible folds before any work starts)
    return split


def _scorable(dataset: Dataset, rows: np.ndarray, seen: np.ndarray | None) -> np.ndarray:
    """The unseen rows. If they are too few, all will do: then only learners are validated."""
    if seen is None or len(pd.unique(dataset.units[rows & ~seen])) < TOO_FEW_TO_SPLIT:
        return rows
    return rows & ~seen


def _choose_test(
    dataset: Dataset, rule: SplitRule, present: np.ndarray, eligible: np.ndarray
) -> np.ndarray:
    if dataset.parts is not None:
        test = (dataset.parts == "test") & eligible
    elif rule.test_share in (0, 1):
        test = eligible & bool(rule.test_share)
    elif dataset.time:
        test = _latest(dataset, present, rule.test_share) & eligible
    else:
        ranked = rank_units(dataset, np.flatnonzero(present), rule.split_seed)
        if len(ranked) < 3:
            raise InputError(_too_few(dataset, len(ranked)))
        fresh = ranked[~ranked.index.isin(dataset.units[present & ~eligible])]
        spare = max(0, 2 - (len(ranked) - len(fresh)))
        test = among(dataset.units, cut(fresh, rule.test_share * present.sum(), spare)) & eligible
    if rule.test_share and not test.any():
        raise InputError(
            "No row is left for a fresh test: earlier runs have trained on or opened them all. "
            "Add new rows, or leave out --fresh-test and budget for the look in the policy."
            if rule.fresh_test
            else "No row with a target is left for the test set."
        )
    return test


def _choose_validation(dataset: Dataset, rule: SplitRule, free: np.ndarray) -> np.ndarray:
    if dataset.time and dataset.group and free.sum() < min(TOO_FEW_TO_SPLIT, len(dataset) / 2):
        raise InputError(
            f"Nearly every group of {dataset.group!r} has rows in the latest period, which leaves "
            f"{counted(int(free.sum()), 'row')} to train on. Use --group or --time alone."
        )
    if not free.any():
        raise InputError(
            "Every training row is a copy of a test row or shares its group, so none is left. "
            "Check the test set, and --group. If a column such as the date makes near copies "
            "different cases, name it with --allow."
        )
    if dataset.parts is not None and (given := free & (dataset.parts == "validation")).any():
        return given
    if dataset.time:
        return _latest(dataset, free, 0.25)
    ranked = rank_units(dataset, np.flatnonzero(free), rule.split_seed)
    if len(ranked) < 2:
        raise InputError(_too_few(dataset, len(ranked)))
    return among(dataset.units, cut(ranked, 0.25 * free.sum(), spare=1)) & free


def _latest(dataset: Dataset, rows: np.ndarray, share: float) -> np.ndarray:
    """The latest share of the rows. Rows of one moment stay together."""
    times = dataset.frame[dataset.time]
    moments = times[rows].value_counts().sort_index(ascending=False)
    if len(moments) < 2:
        raise InputError(f"--time {dataset.time!r} needs at least three different values.")
    return rows & times.isin(cut(moments, share * rows.sum(), spare=1)).to_numpy()


def _apart(units: np.ndarray, fit: np.ndarray, score: np.ndarray) -> Fold:
    """Where time or the user drew the line, units that cross it leave the fitting side."""
    fit = fit & ~among(units, units[score])
    if not fit.any():
        raise InputError(
            "Every group has rows on both sides of the validation cut, so none is left to "
            "train on. Leave out --group, or else the --time or --split-column that made the cut."
        )
    return np.flatnonzero(fit), np.flatnonzero(score)


def _too_few(dataset: Dataset, usable: int) -> str:
    noun = "groups" if dataset.group else "different rows"
    return (
        f"Too little data to split: {len(pd.unique(dataset.units)):,} {noun}, of which {usable} "
        f"can be held out. A class needs three {noun} to be tested. Check --target"
        f"{' and --group' if dataset.group else ''}."
    )
