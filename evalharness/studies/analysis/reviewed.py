"""The accuracy of claims as people would have found it, from their labels on some conversations."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evalharness.core import ALPHA, Estimate
from evalharness.scoring.corrected import Labels
from evalharness.stats.correction import corrected_mean, unpaired_difference


@dataclass(frozen=True, eq=False)
class Reviewed:
    rows: pd.DataFrame
    labels: pd.DataFrame
    """`human` and `filled`, by arm and by place among the rows."""
    share: float

    def accuracy(
        self, arm: str, baseline: str | None, alpha: float = ALPHA, best: bool | None = None
    ) -> Estimate:
        """With `best`, claims that were left empty are accurate, or not; the baseline's reverse."""
        ours = self._of(arm, alpha * self.share, best)
        if baseline is None:
            return ours
        theirs = self._of(baseline, alpha * self.share, None if best is None else not best)
        found = unpaired_difference(ours, theirs, alpha * self.share)
        found.p = found.p and min(found.p / self.share, 1.0)
        return found

    def empty(self, arm: str) -> int:
        return int((self._rows(arm)["filled"] < 1).sum())

    def _of(self, arm: str, alpha: float, best: bool | None) -> Estimate:
        own = self._rows(arm)
        labels = Labels(*(own[name].to_numpy(float) for name in ("accuracy", "human", "filled")))
        human = labels.human if best is None else labels.at(float(best))
        return corrected_mean(labels.judged, human, own["cluster"].to_numpy(), alpha, (0, 1))

    def _rows(self, arm: str) -> pd.DataFrame:
        labels = self.labels.droplevel("model")
        rows = self.rows.join(labels.set_axis(labels.index.astype(np.int64)))
        return rows[(rows["arm"] == arm) & (rows["claims"] != 0)]
