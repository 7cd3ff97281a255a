"""A bootstrap particle filter, which tracks a hidden quantity through noisy readings of it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt, PositiveFloat
from scipy.special import softmax
from sklearn.base import RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from evalharness.estimators._base import Matrix, NumericEstimator, Several, dense

_ROUNDS = 50
_TINY = 1e-12


def time_and_readings(table: pd.DataFrame, time: str) -> np.ndarray:
    """The time as a number, and then the table's other numeric columns."""
    if time not in table:
        raise ValueError(f"it needs the column {time!r}, to put the rows in order")
    when = table[time]
    if when.dtype.kind == "M":
        when = (pd.to_datetime(when, utc=True) - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    readings = table.drop(columns=time).select_dtypes(["number", "bool"])
    return np.column_stack([when, readings.to_numpy(float, na_value=np.nan)])


@dataclass(eq=False, repr=False)
class ParticleFilterRegressor(RegressorMixin, NumericEstimator):
    """The target is the state, and each column a reading of it. A reading may be missing.

    `fit` learns how the state moves, `x - mean = persistence * (previous x - mean) + noise`, and
    each `reading = intercept + slope * x + noise`. The noise is Student's t with `df` degrees of
    freedom, or Gaussian for None. `predict` takes its rows as one series, in the order of column
    `time` or else as given, and answers each from the readings up to its own moment.
    """

    time: NonNegativeInt | None = None
    df: PositiveFloat | None = 4.0
    n_particles: Several = 1000
    random_state: Any = None

    is_sequential = True
    """A row's answer depends on the rows before it, so they cannot be asked for in batches."""

    def fit(self, X: Matrix, y: Any) -> Self:
        X, y = self._training(X, y, y_numeric=True, ensure_all_finite="allow-nan")
        times, moment, readings = self._series(X)
        y = y.astype(float)
        self.mean_, self.spread_ = y.mean(), y.std()
        self._learn_motion(times, np.bincount(moment, y - self.mean_) / np.bincount(moment))
        lines = [self._line(y[np.isfinite(one)], one[np.isfinite(one)]) for one in readings.T]
        self.intercepts_, self.slopes_, self.scales_ = np.reshape(lines, (-1, 3)).T
        return self

    def predict(self, X: Matrix) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", reset=False, ensure_all_finite="allow-nan")
        times, moment, readings = self._series(X)
        random, count = check_random_state(self.random_state), self.n_particles
        stretches = np.split(readings[np.argsort(moment)], np.cumsum(np.bincount(moment))[:-1])
        kept = self.persistence_ ** (np.diff(times, append=times[-1]) / self.step_)
        jolts = self.jolt_ * np.sqrt((1 - kept**2) / (1 - self.persistence_**2))
        particles, means = self.mean_ + self.spread_ * self._noise(random), np.empty(len(times))
        for now, rows in enumerate(stretches):
            weights = softmax(sum(self._log_likelihood(row, particles) for row in rows))
            means[now] = weights @ particles
            # Systematic resampling, and then a move to the next moment.
            marks = (random.uniform() + np.arange(count)) / count
            particles = particles[np.searchsorted(np.cumsum(weights), marks).clip(max=count - 1)]
            particles = self.mean_ + kept[now] * (particles - self.mean_)
            particles += jolts[now] * self._noise(random)
        return means[moment]

    def _series(self, X: Matrix) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The distinct times, each row's place among them, and the readings."""
        X = dense(X).astype(float)
        if self.time is None:
            return np.arange(len(X)), np.arange(len(X)), X
        if np.isnan(X[:, self.time]).any():
            raise ValueError("Every row needs a time, and some have none.")
        times, moment = np.unique(X[:, self.time], return_inverse=True)
        return times, moment, np.delete(X, self.time, axis=1)

    def _learn_motion(self, times: np.ndarray, states: np.ndarray) -> None:
        """From the pairs of moments that are at most about one usual step apart."""
        gaps = np.diff(times)
        self.step_ = np.median(gaps) if len(gaps) else 1.0
        near = gaps <= 1.5 * self.step_
        before, after = states[:-1][near], states[1:][near]
        self.persistence_ = np.clip(before @ after / (before @ before or 1), 0, 1 - 1e-6)
        self.jolt_ = np.sqrt(np.sum((after - self.persistence_ * before) ** 2) / max(near.sum(), 1))

    def _line(self, states: np.ndarray, values: np.ndarray) -> tuple[float, float, float]:
        """A reading's intercept, slope and scale of noise, by EM."""
        if len(values) < 3 or not np.ptp(values) or not np.ptp(states):
            return 0.0, 0.0, 1.0  # It says nothing of the state.
        weights = np.ones(len(values))
        for _ in range(_ROUNDS):
            state, value = (np.average(one, weights=weights) for one in (states, values))
            pull = weights * (states - state)
            slope = pull @ (values - value) / (pull @ (states - state))
            squares = (values - value - slope * (states - state)) ** 2
            variance = max(np.mean(weights * squares), _TINY * values.var())
            if self.df is None:
                break
            weights = (self.df + 1) / (self.df + squares / variance)
        return value - slope * state, slope, np.sqrt(variance)

    def _log_likelihood(self, row: np.ndarray, particles: np.ndarray) -> np.ndarray:
        heard = np.isfinite(row) & (self.slopes_ != 0)
        errors = (row - self.intercepts_)[heard, None] - np.outer(self.slopes_[heard], particles)
        squares = (errors / self.scales_[heard, None]) ** 2
        costs = squares if self.df is None else (self.df + 1) * np.log1p(squares / self.df)
        return -costs.sum(axis=0) / 2

    def _noise(self, random: np.random.RandomState) -> np.ndarray:
        """Of variance 1, where it has one. Heavy tails let particles catch up with a jump."""
        if self.df is None:
            return random.standard_normal(self.n_particles)
        return random.standard_t(self.df, self.n_particles) * np.sqrt(max(1 - 2 / self.df, 0.25))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
