"""The rows that the audit may relate to the target."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from evalharness.core.settings import Settings
from evalharness.data import Split
from evalharness.data.readers.names import columns_among

FEWEST_ROWS = 50
MOST_ROWS, _TESTED = 50_000, 5000


@dataclass(frozen=True, eq=False)
class OpenRows:
    """Training and validation rows in key order, which is a random one: at most `MOST_ROWS`."""

    frame: pd.DataFrame
    y: np.ndarray
    units: np.ndarray
    classes: list[str]
    features: list[str]
    dropped: list[str]
    allowed: list[str]
    identifiers: list[str]
    tested: pd.DataFrame
    """Some test rows, without their targets."""
    time: str | None
    is_random: bool
    """Neither time nor the user drew the test set."""

    @classmethod
    def of(cls, split: Split, settings: Settings) -> Self:
        dataset, rows = split.dataset, split.development[:MOST_ROWS]
        roles = {column.name: column.role for column in dataset.columns}
        sealed = np.flatnonzero(split.sealed)
        sealed = sealed[np.argsort(dataset.items[sealed])]
        return cls(
            frame=dataset.frame.take(rows),
            y=dataset.y[rows],
            units=dataset.units[rows],
            classes=dataset.problem.classes,
            features=dataset.features,
            dropped=[name for name, role in roles.items() if role == "dropped"],
            allowed=columns_among(settings.allow, list(roles)),
            identifiers=[name for name, role in roles.items() if role == "identifier"],
            tested=dataset.frame.take(sealed[:_TESTED]).drop(columns=dataset.target),
            time=dataset.time,
            is_random=not dataset.time and dataset.parts is None,
        )

    def __len__(self) -> int:
        return len(self.y)

    def numbers(self, name: str) -> np.ndarray | None:
        """A column of numbers or dates as floats, with NaN for missing; None for other kinds."""
        column = self.frame[name]
        if column.dtype.kind == "M":
            return (column - column.min()).dt.total_seconds().to_numpy()
        return column.to_numpy() if column.dtype.kind == "f" else None
