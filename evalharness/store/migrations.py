"""How what earlier releases stored is read today. A step works in memory: no file is rewritten."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from evalharness.core import Problem

if TYPE_CHECKING:
    import pandas as pd

PREDICTION_STEPS: list[Callable[["pd.DataFrame", Problem], "pd.DataFrame"]] = []
"""Each knows an older table by its columns, since a record can be saved again without its table."""
