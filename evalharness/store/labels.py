"""People's labels, kept beside a run's predictions.

The table has a row for each drawn reply: `score`, `model`, `item`; `id`, by which the sheet knows
it, empty where there was nothing to label; `judged`; and a `label:NAME` for each person. An item
has several rows if it has several epochs, or claims.
"""

import numpy as np
import pandas as pd

from evalharness.data.keys import Keys, mix, salt

FILE = "labels.parquet"
PERSON = "label:"


def drawing_order(items: Keys) -> np.ndarray:
    """By the items alone, so that no new run of them, and no other model, gets another draw."""
    return np.argsort(mix(items ^ salt("review")), kind="stable")


def is_shown_second(items: Keys) -> np.ndarray:
    """Where two replies are shown together, whether the model's follows its opponent's."""
    return mix(items ^ salt("side")) % 2 == 1


def people_in(labels: pd.DataFrame) -> np.ndarray:
    return labels[[name for name in labels if name.startswith(PERSON)]].to_numpy(float)


def by_item(labels: pd.DataFrame) -> pd.DataFrame:
    """For each model and item: `human`, its mean label, and `filled`, the share that have one."""
    label = pd.DataFrame(people_in(labels), labels.index).mean(axis=1).astype(float)
    rows = labels[["model", "item"]].assign(human=label, filled=label.notna())
    return rows.groupby(["model", "item"]).mean()
