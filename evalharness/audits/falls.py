"""Whether a simple model scores worse under a stricter split, beyond chance."""

from dataclasses import dataclass

import numpy as np

FALL = 0.05
_STANDARD_ERRORS = 4


@dataclass(frozen=True)
class Fall:
    metric: str
    before: float
    after: float

    def __str__(self) -> str:
        return f"{self.metric} falls from {self.before:.2f} to {self.after:.2f}"


def fall_between(
    y: np.ndarray, guesses: list[np.ndarray], are_classes: bool, least: float = FALL
) -> Fall | None:
    """From the first guesses at `y` to the second."""
    if are_classes:
        hits, counts = 1.0 * (np.array(guesses) == y), np.bincount(y)
        # Accuracy hardly moves with a rare class, though recall and AUC do.
        weights = len(y) / np.count_nonzero(counts) / counts[y]
        gains = {"accuracy": hits, "balanced accuracy": hits * weights}
    else:
        gains = {"R²": 1 - (np.array(guesses) - y) ** 2 / (y.var() or 1)}
    for metric, (before, after) in gains.items():
        fall = before - after
        if fall.mean() >= max(least, _STANDARD_ERRORS * fall.std() / np.sqrt(len(fall))):
            return Fall(metric, float(before.mean()), float(after.mean()))
    return None
