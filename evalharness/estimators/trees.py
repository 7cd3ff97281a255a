"""Quinlan's decision trees, which give a nominal column one branch for each of its values."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, PositiveInt
from sklearn.utils.validation import check_is_fitted

from evalharness.estimators import _tree
from evalharness.estimators._base import Matrix, UpToHalf
from evalharness.estimators._columns import MixedClassifier
from evalharness.estimators._splits import SLACK, Splits, Splitter, information


def _first_best(scores: np.ndarray) -> np.ndarray:
    best = scores.max(axis=1)
    first = np.argmax(scores >= best[:, None] - 1e-9, axis=1)
    return np.where(np.isfinite(best), first, _tree.LEAF)


class _MultiwayTree(MixedClassifier):
    """Attributes:
    entropy_: the entropy of the training classes, in bits.
    gains_: each column's information gain at the root, by name. It is 0 where no test is
        allowed; under C4.5 a numeric column's is net of the cost of choosing a threshold.
    """

    min_samples_leaf: float
    max_depth: int | None
    _cautious: ClassVar[bool]

    def fit(self, X: Matrix, y: Any) -> Self:
        X, y = self._training(X, y)
        nominal = np.isin(np.arange(X.shape[1]), list(self.categories_))
        splitter = Splitter(X, y, nominal, float(self.min_samples_leaf), self._cautious)
        self.entropy_ = float(information(np.bincount(y)) / len(y))
        gains = np.maximum(splitter.root.gain[0], 0)
        self.gains_ = dict(zip(self._names(), gains.tolist(), strict=True))
        self.levels_ = self._grow(X, splitter)
        return self

    def _grow(self, X: np.ndarray, splitter: Splitter) -> list[_tree.Level]:
        raise NotImplementedError

    def predict_proba(self, X: Matrix) -> np.ndarray:
        X = self._queries(X)
        return _tree.probabilities(self.levels_, X)

    def leaf_sizes(self) -> np.ndarray:
        """The training rows, in fractions where cells were missing, that each rule covers."""
        check_is_fitted(self)
        return np.array([counts.sum() for _, counts in _tree.paths(self.levels_)])

    def rules(self) -> list[str]:
        """One rule for each leaf, with the training rows that it gets right of those it covers."""
        check_is_fitted(self)
        names, rules = self._names(), []
        for steps, counts in _tree.paths(self.levels_):
            # A later test of a column in the same direction is tighter, and replaces the earlier.
            tests = {(step[0], step[2]): self._condition(names, *step) for step in steps}
            premise = f"IF {' AND '.join(tests.values())} THEN" if tests else "ALWAYS"
            right, covered = (f"{n:.1f}".removesuffix(".0") for n in (counts.max(), counts.sum()))
            rules.append(f"{premise} {self.classes_[counts.argmax()]} ({right} of {covered})")
        return rules

    def _condition(self, names: list[str], feature: int, threshold: float, branch: int) -> str:
        if feature in self.categories_:
            return f"{names[feature]} = {self.categories_[feature][branch]}"
        return f"{names[feature]} {'>' if branch else '<='} {threshold:.12g}"


@dataclass(eq=False, repr=False, kw_only=True)
class ID3Classifier(_MultiwayTree):
    """ID3: splits on the greatest information gain until the leaves are pure, and never prunes.

    So that it runs on any table, it takes thresholds and fractional rows from C4.5.

    >>> tree = ID3Classifier(categorical_features=[0]).fit([["a"], ["b"], ["c"]], [0, 1, 0])
    >>> tree.rules()[1]
    'IF x0 = b THEN 1 (1 of 1)'
    """

    _cautious = False
    min_samples_leaf: Annotated[float, Field(ge=1)] = 1
    max_depth: PositiveInt | None = None
    categorical_features: Iterable[Any] | None = None

    def _grow(self, X: np.ndarray, splitter: Splitter) -> list[_tree.Level]:
        return _tree.grow(X, splitter, lambda splits: _first_best(splits.gain), self.max_depth)


@dataclass(eq=False, repr=False, kw_only=True)
class C45Classifier(_MultiwayTree):
    """C4.5: gain ratio, numeric thresholds, fractional rows for missing cells, and pruning.

    A lower `confidence` prunes more, and `None` not at all. Pruning replaces subtrees by leaves;
    it does not raise them. A test needs two branches of at least `min_samples_leaf` rows.
    """

    _cautious = True
    confidence: UpToHalf | None = 0.25
    min_samples_leaf: Annotated[float, Field(ge=1)] = 2
    max_depth: PositiveInt | None = None
    categorical_features: Iterable[Any] | None = None

    def _grow(self, X: np.ndarray, splitter: Splitter) -> list[_tree.Level]:
        # A column with nearly a value to a row has a gain that would distort the average.
        ordinary = ~splitter.nominal | (splitter.sizes < 0.3 * len(X))
        ordinary |= ~ordinary.any()

        def choose(splits: Splits) -> np.ndarray:
            """The best gain ratio among the tests of at least average gain."""
            counted = np.isfinite(splits.gain) & ordinary
            tests = counted.sum(axis=1, keepdims=True)
            average = splits.gain.sum(axis=1, where=counted, keepdims=True) / np.maximum(tests, 1)
            eligible = (splits.gain >= np.maximum(average - 1e-3, SLACK)) & (tests > 0)
            ratio = splits.gain / np.maximum(splits.split_information, SLACK)
            return _first_best(np.where(eligible, ratio, -np.inf))

        levels = _tree.grow(X, splitter, choose, self.max_depth)
        if self.confidence is not None:
            _tree.prune(levels, self.confidence)
        return levels
