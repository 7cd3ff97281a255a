"""What `compare` returns, with the sentences that every page and terminal shares."""

from typing import Any, Literal

from pydantic import computed_field

from evalharness.core import ALPHA, Dendrogram, Difference, Estimate, Record, Result, figure
from evalharness.core.reason import Reason
from evalharness.core.wording import DIRECTIONS, SPLIT_TITLES
from evalharness.stats import Friedman


class Flips(Record):
    """Items by who got them right. `flipped_items` lists them."""

    both_right: int
    fixed: int
    """Wrong for the baseline and right for the model."""
    broken: int
    both_wrong: int

    @property
    def sentence(self) -> str:
        return f"{self.fixed:,} went from wrong to right, and {self.broken:,} from right to wrong."


class ModelDifference(Difference):
    """Model minus baseline. The interval is the model's own; `p_adjusted` is Holm's."""

    model: str
    baseline: str
    metric: str
    higher_is_better: bool | None
    p_adjusted: float | None = None
    flips: Flips | None = None
    more_items: int | None = None
    """Roughly how many more items would tell, if the true difference is the one seen."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def outcome(self) -> Literal["better", "worse", "higher", "lower", "cannot tell"]:
        if not self._excludes_zero or self.p_adjusted is None or self.p_adjusted >= ALPHA:
            return "cannot tell"
        if self.higher_is_better is None:
            return "higher" if (self.value or 0) > 0 else "lower"
        return "better" if ((self.value or 0) > 0) == self.higher_is_better else "worse"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def sentence(self) -> str:
        if self.value is None or self.low is None:
            return f"{self.model} cannot be compared with {self.baseline}: {self.reason}."
        figures = f"{self.metric} differs by {self}"
        if self.outcome != "cannot tell":
            return f"{self.model} is {self.outcome} than {self.baseline}: {figures}."
        if self.approximate:
            advice = f"The interval cannot be relied on: {self.reason}."
        elif self.more_items:
            advice = (
                f"About {self.more_items:,} more {self.size[1]} would tell, if that gap is real."
            )
            advice += f" {Reason.of('rough_count').sentence()}" * bool(self.tail)
        elif self._excludes_zero and self.p_adjusted is not None:
            allowance = ", allowing for the other comparisons" * (self.p_adjusted != self.p)
            advice = f"That could be chance (p = {figure(self.p_adjusted)}{allowance})."
        else:
            advice = "That does not show them to be equally good."
        return f"Cannot tell {self.model} from {self.baseline}: {figures}. {advice}"

    @property
    def _excludes_zero(self) -> bool:
        if self.low is None or self.high is None or self.approximate:
            return False
        return self.low > 0 or self.high < 0


class Slice(Record):
    column: str
    value: str
    n: int
    estimates: dict[str, Estimate]
    differences: list[ModelDifference]
    """Adjusted over every model and slice of this column."""


class RunScore(Record):
    run: str
    data: str
    model: str
    split: str
    metric: str
    estimate: Estimate
    items: int
    """The model's or arm's own."""


class Comparison(Result):
    metric: str
    baseline: str | None = None
    differences: list[ModelDifference] = []
    higher_is_better: bool | None = True
    split: str | None = None
    """None when the runs are shown on different splits."""
    runs: list[str]
    paired: bool = True
    """False when the runs cannot be paired, as `differs` explains; `table` then stands alone."""
    n: int = 0
    estimates: dict[str, Estimate] = {}
    slices: list[Slice] = []
    flipped: dict[str, list[dict[str, Any]]] = {}
    """With `flips`, for each model the items that changed from the baseline, the worst first."""
    alike: Dendrogram | None = None
    table: list[RunScore] = []
    """With several runs, a row for each run and model."""
    ranks: Friedman | None = None
    differs: list[str] = []
    """A sentence on each way in which the runs differ: items, data, split, code, packages."""
    notes: list[str] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def optimistic(self) -> bool:
        return bool({self.split, *(row.split for row in self.table)} - {"test", None})

    @property
    def headline(self) -> str:
        if not self.paired:
            runs = f"These {len(self.runs)} runs"
            return f"{runs} cannot be matched item by item, so no paired difference is given"
        sense = DIRECTIONS[self.higher_is_better]
        return (
            f"{self.metric} ({sense}) on {SPLIT_TITLES[self.split or 'test']}, "
            f"{self.n:,} items, 95% intervals"
        )

    @property
    def ranks_sentence(self) -> str | None:
        if self.ranks is None:
            return None
        finding = "the models differ" if self.ranks.p < ALPHA else "cannot tell the models apart"
        test = f"Friedman's test over {self.ranks.data_sets} data sets"
        return f"{test}: {finding} (p = {figure(self.ranks.p)})."

    def rows(self) -> list[dict[str, Any]]:
        if not self.paired:
            interval = {"value", "low", "high", "n"}
            return [
                row.model_dump(exclude={"estimate"}) | row.estimate.model_dump(include=interval)
                for row in self.table
            ]
        columns = ("model", "baseline", "value", "low", "high", "p", "p_adjusted", "n", "outcome")
        return [{name: getattr(one, name) for name in columns} for one in self.differences]
