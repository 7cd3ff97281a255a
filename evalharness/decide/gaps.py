"""The gap between a model's slices, offered to a rule as one more figure."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evalharness.core import ALPHA, Estimate, figure, listed
from evalharness.core.policy import Scale
from evalharness.stats.gaps import Pairs

METHOD = "pairs of slices, Newcombe"


@dataclass(frozen=True)
class Gaps:
    """Stands in for the `whole` evidence. Its `estimate` is the highest slice less the lowest, or
    the lowest over the highest."""

    whole: Any
    parts: Mapping[str, Any]
    is_ratio: bool

    def __getattr__(self, name: str) -> Any:
        return getattr(self.whole, name)

    def estimate(
        self, model: str, metric: str, alpha: float = ALPHA, best: bool | None = None
    ) -> Estimate:
        """With any `best`, unscored items go whichever way widens the gap."""
        scale: Scale = self.whole.scale(metric)

        def figures(level: float, is_up: bool) -> dict[str, Estimate]:
            towards = None if best is None else is_up == (scale.higher_is_better is not False)
            return {
                label: part.estimate(model, metric, level, towards)
                for label, part in self.parts.items()
            }

        def both(level: float) -> tuple[dict[str, Estimate], dict[str, Estimate]]:
            higher = figures(level, True)
            return higher, higher if best is None else figures(level, False)

        # One pair has the true gap, so the end that passes a rule needs no allowance for the
        # others. Any pair may seem far apart by chance, so the end that fails one does.
        pairs = max(math.comb(len(self.parts), 2), 1)
        plain = both(alpha)
        strict = plain if pairs == 1 else both(alpha / pairs)
        return self._spread(plain, strict, scale, self.whole.overlap(model, self.parts.values()))

    def _spread(self, plain: Any, strict: Any, scale: Scale, overlap: float) -> Estimate:
        def pairs(sides: Any, labels: list[str]) -> Pairs:
            higher, lower = ([side[label] for label in labels] for side in sides)
            return Pairs(higher, lower, overlap)

        higher, lower = plain
        n = sum(one.n for one in higher.values())
        known = [name for name in higher if None not in (higher[name].value, lower[name].value)]
        sure = [name for name in known if all(_is_sure(side[name]) for side in (*plain, *strict))]
        weak = [f"{name} ({higher[name].reason})" for name in higher if name not in sure]
        doubt = f"too little is known of {listed(weak, 3)}" if weak else None
        if len(known) < 2:
            return Estimate.undefined(doubt or "there is only one slice", n)
        top = max(known, key=lambda name: higher[name].value)
        bottom = min(reversed(known), key=lambda name: lower[name].value)
        if self.is_ratio and not higher[top].value:
            return Estimate.undefined("the figure is 0 in every slice", n)
        measure = Pairs.ratio if self.is_ratio else Pairs.gap
        nearest, furthest = (1, 0) if self.is_ratio else (0, scale.high - scale.low)
        value = measure(pairs(plain, known), 0)
        near = measure(pairs(strict, sure), -1) if len(sure) > 1 else nearest
        far = furthest if weak else measure(pairs(plain, sure), 1)
        ends = [value, near, far if math.isfinite(far) else value]
        told = f"from {figure(lower[bottom].value)} for {bottom} "
        told += f"to {figure(higher[top].value)} for {top}"
        return Estimate(
            value=value,
            low=min(ends),
            high=max(ends),
            n=n,
            method=METHOD,
            reason="; ".join(filter(None, [told, doubt])),
            approximate=math.isinf(far),
        )


def _is_sure(found: Estimate) -> bool:
    return found.low is not None and found.high is not None and not found.approximate
