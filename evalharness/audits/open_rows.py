"""The rows that the audit may relate to the target."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from evalharness.core.settings import Settings
from evalharness.data import Split
from evalharness.data.readers.names import columns_among

FEWEST_ROWS = 50
MOST_ROWS = 50_000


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
    is_grouped: bool
    is_random: bool
    """Neither time nor the user drew the test set."""

    @classmethod
    def of(cls, split: Split, settings: Settings) -> Self:
        dataset, rows = split.dataset, split.development[:MOST_ROWS]
        roles = {column.name: column.role for column in dataset.columns}
        return cls(
            frame=dataset.frame.take(rows),
            y=dataset.y[rows],
            units=dataset.units[rows],
            classes=dataset.problem.classes,
            features=dataset.features,
            dropped=[name for name, role in roles.items() if role == "dropped"],
            allowed=columns_among(settings.allow, list(roles)),
            identifiers=[name for name, role in roles.items() if role == "identifier"],
            is_grouped=bool(dataset.group),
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
