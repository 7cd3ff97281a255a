"""Finds the stretches that two runs of targets share, too long and irregular to be chance."""

import numpy as np
import pandas as pd
from scipy.stats import entropy

from evalharness.data.keys import mix

_BITS = 48
"""How much a stretch must say."""
_CLASSES = 50


def common_stretches(ours: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions in each that lie in a stretch which both hold exactly once."""
    are_classes = len(pd.unique(theirs)) <= _CLASSES
    # Steps outlast a change of unit, and of the classes' names.
    new, old = (
        (one[1:] != one[:-1]) if are_classes else (one[1:] > one[:-1]) for one in (ours, theirs)
    )
    # Sorted or alternating targets say nothing, however many there are.
    says = min(entropy(np.bincount(one), base=2) for one in (old, np.diff(old)))
    if says * min(len(new), len(old)) < 2 * _BITS:
        return np.arange(0), np.arange(0)
    doublings = int(np.ceil(np.log2(_BITS / says)))
    here, there = (_stretches(steps, doublings) for steps in (new, old))
    found = pd.Index(there).get_indexer(pd.Index(here))
    starts = here.index[found >= 0]
    shifts = pd.Series(there.index[found[found >= 0]] - starts, starts, float)
    shifts = shifts.reindex(range(len(ours))).ffill(limit=2**doublings).dropna()
    partners = (shifts + shifts.index).astype(int).drop_duplicates()
    return partners.index.to_numpy(), partners.to_numpy()


def _stretches(steps: np.ndarray, doublings: int) -> pd.Series:
    """A hash of each stretch that occurs once, by where it starts."""
    hashes = steps.astype(np.uint64)
    for half in 2 ** np.arange(doublings):
        hashes = mix(mix(hashes[:-half]) + hashes[half:])
    return pd.Series(hashes).drop_duplicates(keep=False)
