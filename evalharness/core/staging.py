"""What a run records of a test that was asked in stages."""

from typing import TypeVar

from evalharness.core.base import Record
from evalharness.core.estimate import Difference, Estimate

E = TypeVar("E", bound=Estimate)


class Batch(Record):
    """Test items that arrived together: the first run's, or an extension's."""

    run: str
    items: int
    data: str
    """The table's fingerprint at the time."""
    test: str
    """The digest of all test rows at the time."""
    plan: str
    """The digest of their groups and slices."""


class Stage(Record):
    """One for each of the run's openings."""

    reach: int
    """How far down the order it went."""
    asked: int
    """Items so far. Fewer than `reach` once only some slices are open."""
    alpha: float
    unjudged: int = 0
    """Items that were asked ahead, and that this stage's result made needless."""


class Staging(Record):
    alpha: float
    """Of all the stages together."""
    batches: list[Batch]
    stages: list[Stage] = []

    @property
    def items(self) -> int:
        return sum(batch.items for batch in self.batches)

    @property
    def opened(self) -> int:
        """Every item that was asked, judged or not."""
        return self.stages[-1].asked + sum(stage.unjudged for stage in self.stages)

    @property
    def whole(self) -> list[Stage]:
        """The stages that passed over no item. The run's figures are those of the last."""
        return [stage for stage in self.stages if stage.asked == stage.reach]

    @property
    def is_partial(self) -> bool:
        return self.whole[-1].asked < self.items

    @property
    def share(self) -> float:
        """The run's figures are worked out at this share of the alpha that they claim."""
        return self.whole[-1].alpha / self.alpha

    def labelled(self, found: E, stage: Stage | None = None) -> E:
        """A figure that was worked out at a stage's alpha, saying so."""
        stage = stage or self.whole[-1]
        early = f"stopped early, within the first {stage.reach:,} of {self.items:,} items"
        notes = [early * (stage.reach < self.items), found.reason]
        if found.value is not None:
            found.method += ", allowing for stages"
            found.reason = "; ".join(filter(None, notes)) or None
        if isinstance(found, Difference) and found.p is not None:
            found.p = min(found.p * self.alpha / stage.alpha, 1.0)
        return found

    @property
    def caution(self) -> str:
        if not self.is_partial:
            return "The test was planned in stages, and its intervals allow for that."
        return (
            f"Stopped early: test figures are of {self.whole[-1].asked:,} of {self.items:,} items, "
            "and are not full scores. Their intervals allow for the stopping; the values "
            "themselves lean towards the verdict."
        )
