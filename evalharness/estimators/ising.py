"""A Markov random field that removes noise from two-tone images."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import validate_data

from evalharness.estimators._base import (
    Matrix,
    NumericEstimator,
    UpToHalf,
    check_parameters,
    dense,
)


class Restorer(OneToOneFeatureMixin, TransformerMixin, NumericEstimator):
    """Reads a pixel as -1 or 1 by the half of the fitted range in which it lies.

    Pixels that `_settle` overrules are inverted, and the others keep their shade.
    """

    def fit(self, X: Matrix, y: Any = None) -> Self:
        check_parameters(self)
        X = dense(validate_data(self, X, accept_sparse="csr", dtype=float))
        self.middle_ = (X.min() + X.max()) / 2
        self._learn(self._spins(X))
        return self

    def transform(self, X: Matrix) -> np.ndarray:
        X = dense(self._queries(X))
        spins = self._spins(X)
        return np.where(self._settle(spins) == spins, X, 2 * self.middle_ - X)

    def _spins(self, X: np.ndarray) -> np.ndarray:
        return np.where(self.middle_ < X, 1.0, -1.0)

    def _learn(self, spins: np.ndarray) -> None:
        raise NotImplementedError

    def _settle(self, spins: np.ndarray) -> np.ndarray:
        raise NotImplementedError


@dataclass(eq=False, repr=False)
class IsingDenoiser(Restorer):
    """Lowers the energy of an Ising model by iterated conditional modes.

    Each pixel is drawn to its four neighbours by `coupling`, and to what was observed by half the
    log odds against `flip_rate`. A row is one image; with no `image_shape`, a line of pixels.
    """

    image_shape: tuple[PositiveInt, PositiveInt] | None = None
    coupling: NonNegativeFloat = 1.0
    flip_rate: UpToHalf = 0.1

    def energy(self, spins: np.ndarray, observed: np.ndarray) -> np.ndarray:
        """Of each row of -1 and 1, given the observed row."""
        images = spins.reshape(-1, *self.shape_)
        pairs = (images * _neighbours(images)).sum(axis=(1, 2)) / 2
        return -self.coupling * pairs - self.field_ * (spins * observed).sum(axis=-1)

    def _learn(self, spins: np.ndarray) -> None:
        self.shape_ = self.image_shape or (1, spins.shape[1])
        if np.prod(self.shape_) != spins.shape[1]:
            raise ValueError(f"image_shape {self.shape_} does not fit {spins.shape[1]} columns.")
        self.field_ = np.log(1 / self.flip_rate - 1) / 2

    def _settle(self, spins: np.ndarray) -> np.ndarray:
        observed = spins.reshape(-1, *self.shape_)
        images, is_moving = observed.copy(), True
        # Squares of one colour on a chessboard share no edge, so they can all turn at once.
        black = np.indices(self.shape_).sum(axis=0) % 2 == 0
        while is_moving:
            is_moving = False
            for colour in (black, ~black):
                pull = self.coupling * _neighbours(images) + self.field_ * observed
                turned = colour & (pull * images < 0)
                images[turned] *= -1
                is_moving |= bool(turned.any())
        return images.reshape(spins.shape)


def _neighbours(images: np.ndarray) -> np.ndarray:
    padded = np.pad(images, [(0, 0), (1, 1), (1, 1)])
    return padded[:, :-2, 1:-1] + padded[:, 2:, 1:-1] + padded[:, 1:-1, :-2] + padded[:, 1:-1, 2:]
