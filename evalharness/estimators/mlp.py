"""scikit-learn's multilayer perceptron, stopped early on held-out rows that respect groups."""

import warnings
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, PositiveInt
from sklearn import config_context
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.utils import check_consistent_length, check_random_state

from evalharness.core import InputError
from evalharness.estimators._base import (
    Matrix,
    MostProbableClass,
    NumericEstimator,
    UpToHalf,
    encode_classes,
)

FEWEST_HELD_OUT = 10
CURVE_ROWS = 1000


def hold_out(
    strata: np.ndarray, groups: Any, fraction: float, random: np.random.RandomState
) -> np.ndarray:
    """Marks about `fraction` of each stratum, in whole groups, and never all of one."""
    check_consistent_length(strata, groups)
    unit = np.arange(len(strata))
    if groups is not None:
        unit = pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
    _, first, sizes = np.unique(unit, return_index=True, return_counts=True)
    held = np.zeros(len(sizes), bool)
    for stratum in np.unique(strata):
        members = random.permutation(np.flatnonzero(strata[first] == stratum))
        total = sizes[members].sum()
        members = members[sizes[members] <= 0.4 * total]
        taken_before = np.cumsum(sizes[members]) - sizes[members]
        held[members[taken_before < fraction * total]] = True
    held[unit[~np.isin(strata, strata[~held[unit]])]] = False
    return held[unit]


@dataclass(eq=False, repr=False)
class _Network(NumericEstimator):
    """Parameters are named as in scikit-learn; `momentum` is also Adam's `beta_1`.

    Attributes:
        loss_curve_: the loss after each epoch on (at most 1,000 of) the rows trained on.
        validation_loss_curve_: the same loss on the held-out rows; empty if none were held out.
        best_epoch_: the epoch, counted from 1, whose weights were kept.
        held_out_: marks the held-out rows. With under ten, none are and training loss decides.
    """

    hidden_layer_sizes: int | Iterable[int] = (100,)
    activation: str = "relu"
    _: KW_ONLY
    solver: Literal["adam", "sgd"] = "adam"
    alpha: float = 1e-4
    batch_size: PositiveInt | Literal["auto"] = "auto"
    learning_rate_init: float = 0.005
    momentum: float = 0.9
    max_iter: PositiveInt = 200
    early_stopping: bool = True
    validation_fraction: UpToHalf = 0.1
    n_iter_no_change: PositiveInt = 10
    tol: NonNegativeFloat = 1e-4
    random_state: Any = None

    def _loss(self, network: Any, X: Matrix, y: np.ndarray) -> float:
        raise NotImplementedError

    def _train(
        self, kind: Any, X: Matrix, y: np.ndarray, strata: np.ndarray, groups: Any, **extra: Any
    ) -> Self:
        random = check_random_state(self.random_state)
        held = hold_out(strata, groups, self.validation_fraction, random)
        stops_early = self.early_stopping and held.sum() >= FEWEST_HELD_OUT
        self.held_out_ = held & stops_early
        rows = random.permutation(np.flatnonzero(~self.held_out_))
        training, validation = (X[rows], y[rows]), (X[self.held_out_], y[self.held_out_])
        sample = X[rows[:CURVE_ROWS]], y[rows[:CURVE_ROWS]]
        network = self._network(kind, len(rows), random)
        self.loss_curve_: list[float] = []
        self.validation_loss_curve_: list[float] = []
        watched = self.validation_loss_curve_ if stops_early else self.loss_curve_
        best, last_gain = np.inf, 0
        for epoch in range(1, self.max_iter + 1):
            with config_context(assume_finite=True), np.errstate(all="ignore"):
                _epoch(network, *training, **extra)
                self.loss_curve_.append(self._loss(network, *sample))
                if stops_early:
                    self.validation_loss_curve_.append(self._loss(network, *validation))
            if not np.isfinite(watched[-1]):
                raise InputError("The network diverged. Scale X or lower learning_rate_init.")
            if watched[-1] < best - self.tol:
                last_gain = epoch
            if watched[-1] < best:
                best, self.best_epoch_ = watched[-1], epoch
                weights = deepcopy((network.coefs_, network.intercepts_))
            if epoch - last_gain >= self.n_iter_no_change:
                break
            extra = {}
        # Double precision keeps a row's prediction from depending on the rows beside it.
        network.coefs_, network.intercepts_ = ([w.astype(float) for w in part] for part in weights)
        self.network_, self.n_iter_ = network, epoch
        return self

    def _network(self, kind: Any, n_rows: int, random: np.random.RandomState) -> Any:
        batch: Any = np.clip(n_rows // 8, 32, 200) if self.batch_size == "auto" else self.batch_size
        return kind(
            hidden_layer_sizes=self.hidden_layer_sizes,
            activation=self.activation,
            solver=self.solver,
            alpha=self.alpha,
            batch_size=int(min(batch, n_rows)),
            learning_rate_init=self.learning_rate_init,
            momentum=self.momentum,
            beta_1=self.momentum,
            n_iter_no_change=np.inf,
            random_state=random,
        )


def _epoch(network: Any, X: Matrix, y: np.ndarray, **extra: Any) -> None:
    """One pass. scikit-learn turns Ctrl-C into a warning, which would let training go on."""
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Training interrupted")
        try:
            network.partial_fit(X, y, **extra)
        except UserWarning as warning:
            if isinstance(warning.__context__, KeyboardInterrupt):
                raise KeyboardInterrupt from None
            raise


class EarlyStoppingMLPClassifier(MostProbableClass, ClassifierMixin, _Network):
    """A multilayer perceptron that keeps the epoch with the lowest held-out log loss."""

    def fit(self, X: Matrix, y: Any, groups: Any = None) -> Self:
        """Rows that share a value of `groups` are held out together or not at all."""
        X, y = self._training(X, y, dtype=np.float32)
        self.classes_, y = encode_classes(y)
        classes = np.arange(max(len(self.classes_), 2))
        return self._train(MLPClassifier, X, y, y, groups, classes=classes)

    def predict_proba(self, X: Matrix) -> np.ndarray:
        X = self._queries(X)
        if len(self.classes_) == 1:
            return np.ones((X.shape[0], 1))
        return self.network_.predict_proba(X)

    def _loss(self, network: Any, X: Matrix, y: np.ndarray) -> float:
        given = network.predict_proba(X)[np.arange(len(y)), y]
        return float(-np.log(np.maximum(given, 1e-7)).mean())


class EarlyStoppingMLPRegressor(RegressorMixin, _Network):
    """A multilayer perceptron on a standardised target; losses are its mean squared errors."""

    def fit(self, X: Matrix, y: Any, groups: Any = None) -> Self:
        """Rows that share a value of `groups` are held out together or not at all."""
        X, y = self._training(X, y, dtype=np.float32, y_numeric=True)
        self.target_mean_, self.target_scale_ = float(y.mean()), float(y.std())
        scaled = ((y - self.target_mean_) / (self.target_scale_ or 1)).astype(np.float32)
        return self._train(MLPRegressor, X, scaled, np.zeros(len(y), int), groups)

    def predict(self, X: Matrix) -> np.ndarray:
        X = self._queries(X)
        return self.network_.predict(X) * self.target_scale_ + self.target_mean_

    def _loss(self, network: Any, X: Matrix, y: np.ndarray) -> float:
        return float(np.mean((network.predict(X) - y) ** 2))
