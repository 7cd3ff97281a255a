"""How well one column alone predicts a class."""

import numpy as np

_FOLDS = 5


def kappa(target: np.ndarray, prediction: np.ndarray) -> float:
    size = max(target.max(), prediction.max()) + 1
    shares = [np.bincount(labels, minlength=size) / len(target) for labels in (target, prediction)]
    chance = float(shares[0] @ shares[1])
    return (float(np.mean(target == prediction)) - chance) / (1 - chance) if chance < 1 else 0.0


def neighbours_agree(values: np.ndarray, y: np.ndarray) -> float:
    """Kappa between rows that are next to each other by value: one sort, to screen columns."""
    ordered = y[np.argsort(values, kind="stable")]
    return kappa(ordered[1:], ordered[:-1])


def out_of_fold_kappa(values: np.ndarray, y: np.ndarray, units: np.ndarray, ordered: bool) -> float:
    """Each row gets the commonest class among other folds' rows with its value.

    A value that they lack takes the nearest one's class if values are `ordered`, and otherwise
    the commonest class of all.
    """
    values = np.nan_to_num(values.astype(float), nan=-1e300)
    folds, prediction = units % np.uint64(_FOLDS), np.zeros_like(y)
    if len(np.unique(folds)) < 2:
        return 0.0
    for fold in np.unique(folds):
        held = folds == fold
        known, usual = _commonest(values[~held], y[~held])
        nearest = np.searchsorted(known[:-1] / 2 + known[1:] / 2, values[held])
        is_known = ordered | (known[nearest] == values[held])
        prediction[held] = np.where(is_known, usual[nearest], np.bincount(y[~held]).argmax())
    return kappa(y, prediction)


def _commonest(values: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    known, level = np.unique(values, return_inverse=True)
    size = y.max() + 1
    pairs, counts = np.unique(level * size + y, return_counts=True)
    ranked = pairs[np.lexsort([-counts, pairs // size])]
    return known, ranked[np.unique(ranked // size, return_index=True)[1]] % size
