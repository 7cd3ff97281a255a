"""All that `compare`, `gate` and `verify` ask of a run, whatever kind of run it is."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Protocol

from evalharness.core import ALPHA, Difference, Estimate
from evalharness.core.commands import Inputs
from evalharness.core.policy import Policy, Scale
from evalharness.core.run import Run


class Evidence(Protocol):
    """One split of a run. Making one, from `(run, split, inputs)`, reads nothing yet."""

    run: Run
    models: list[str]
    """Those with results on this split."""
    has_seal: bool
    """Whether isolation, looks and picking a model on the test set are matters for the gate."""
    resolution: str
    """What `best` does, in words that follow a count."""

    @property
    def size(self) -> int:
        """How many items there are."""

    def scale(self, metric: str) -> Scale:
        """Raises `InputError` for a metric that is unknown or does not apply."""

    def estimate(
        self, model: str, metric: str, alpha: float = ALPHA, best: bool | None = None
    ) -> Estimate:
        """With `best`, the model's unscored items take their best (True) or worst value."""

    def difference(
        self, model: str, baseline: str, metric: str, alpha: float = ALPHA, best: bool | None = None
    ) -> Difference:
        """Model minus baseline. `best` is as above, and the baseline's items go the other way."""

    def unscored(self, model: str, metric: str) -> int:
        """How many items `best` would change."""

    def slices(self, *columns: str) -> Mapping[str, "Evidence"]:
        """The evidence within each combination of the columns' values, even one with no item."""

    def objections(self, policy: Policy, models: list[str]) -> list[str]:
        """A sentence for each reason, particular to this kind, why the gate must not use it."""

    def recomputed(self) -> Run:
        """A copy of the run with its figures, on every split, worked out again from its files."""


def evidence_of(run: Run, split: str | None = None, inputs: Inputs | None = None) -> Evidence:
    """By default of the test split once it is open, and until then of the validation split."""
    split = split or last_split(run)
    return resolve_name(run.problem.type.evidence)(run, split, inputs)


def last_split(run: Run) -> str:
    return next(reversed(run.scored_splits), "test")
