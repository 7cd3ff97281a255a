"""The gap between a model's slices, offered to a rule as one more figure."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evalharness.core import ALPHA, Estimate
from evalharness.stats.gaps import Gap


@dataclass(frozen=True)
class Gaps:
    """Stands in for the `whole` evidence, with the gap between its `parts` as the estimate."""

    whole: Any
    parts: Mapping[str, Any]
    is_ratio: bool

    def __getattr__(self, name: str) -> Any:
        return getattr(self.whole, name)

    def estimate(
        self, model: str, metric: str, alpha: float = ALPHA, best: bool | None = None
    ) -> Estimate:
        """With any `best`, unscored items go whichever way widens the gap."""
        scale, parts = self.whole.scale(metric), self.parts.items()
        upwards = scale.higher_is_better is not False

        def figures(level: float) -> list[dict[str, Estimate]]:
            return [
                {label: part.estimate(model, metric, level, way) for label, part in parts}
                for way in ([None] if best is None else [upwards, not upwards])
            ]

        overlap = self.whole.overlap(model, self.parts.values())
        return Gap(self.is_ratio, scale.high - scale.low, overlap).estimate(figures, alpha)
