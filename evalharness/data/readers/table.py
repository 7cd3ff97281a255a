"""What reading gives."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from evalharness.core import Finding


@dataclass
class Table:
    """Typed cells. Each column is float64, category, datetime64[us] or (free text) str."""

    frame: pd.DataFrame
    notes: list[Finding] = field(default_factory=list)
    """What was assumed or ignored."""
    target: str | None = None
    """The format's own default: an ARFF's last attribute, a folder's `label`."""
    weights: np.ndarray | None = None
    image_shape: tuple[int, ...] | None = None
