"""What a run records of people's labels on a judged score."""

from evalharness.core.base import Record
from evalharness.core.estimate import Estimate

JUDGED = "judged_"
"""Before a score's name, the judge's own figure. That of a run's first score is `judged_score`."""
LABELS = "labelled items for each model"
"""What limits a corrected figure's interval."""


class Agreement(Record):
    agreement: Estimate = Estimate()
    """The share of people's labels that the judge gave too."""
    bias: Estimate = Estimate()
    """The judge's mean less people's, on the labelled items."""
    sensitivity: Estimate = Estimate()
    """Of what people called 1 and the judge called 0 or 1, the share that it called 1."""
    specificity: Estimate = Estimate()
    between_people: Estimate = Estimate()
    """The share of pairs of people who gave a reply the same label."""


class Checked(Agreement):
    """The judge, on one model's replies."""

    drawn: int = 0
    labelled: int = 0
    """Items all of whose replies have a label."""


class Review(Record):
    draws: list[int] = []
    """How many items had been drawn by each round of labelling. Empty if a table brought them."""
    sheets: dict[str, str] = {}
    """The name of each file that was taken in, by its SHA-256."""
    changed: int = 0
    """Labels that were given another value after they had been taken in."""
    models: dict[str, Checked] = {}

    @property
    def share(self) -> float:
        """Of alpha. Each further round is another chance to pass by luck, so it gets half as much
        as the last, and all of them together twice as much as the first."""
        return 0.5 ** max(len(self.draws) - 1, 0)

    def labels_of(self, model: str) -> int:
        return self.models[model].labelled if model in self.models else 0

    @property
    def has_labels(self) -> bool:
        return any(one.agreement.n for one in self.models.values())
