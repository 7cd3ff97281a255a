"""The record of a run, from which every later command starts."""

from datetime import datetime
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, PrivateAttr, computed_field

from evalharness.core.analysis import Analysis
from evalharness.core.base import Record, Result
from evalharness.core.drop import Drop
from evalharness.core.errors import unknown
from evalharness.core.estimate import Estimate
from evalharness.core.finding import Finding
from evalharness.core.policy import Policy
from evalharness.core.problem import Problem
from evalharness.core.provenance import Provenance, Source
from evalharness.core.reason import Reason
from evalharness.core.review import Review
from evalharness.core.seal import LedgerRef, LockedPolicy, Opening
from evalharness.core.settings import Settings
from evalharness.core.staging import Staging
from evalharness.core.study import Study
from evalharness.core.version import methods_version

if TYPE_CHECKING:
    from evalharness.layout.account import Account

FORMAT_VERSION = 2

Isolation = Literal["sealed", "unverified", "none"]
"""`unverified`: made elsewhere. `none`: scored on its own training rows. Strongest first."""
Status = Literal["running", "complete", "failed", "interrupted"]


class Column(Record):
    name: str
    type: Literal["number", "category", "date", "text"]
    role: Literal["feature", "target", "identifier", "group", "split", "weight", "dropped"]
    missing: int = 0


class DataSummary(Record):
    name: str
    rows: int
    features: int = 0
    missing_cells: int = 0
    classes: dict[str, int] | None = None
    fingerprint: str
    target: str | None = None
    columns: list[Column] = []
    image_shape: tuple[int, ...] | None = None


class SplitSummary(Record):
    rule: str
    """The rule in words."""
    folds: int = 0
    """0 for a holdout. With folds, validation scores cover training and validation rows."""
    test_units: int = 0
    test_digest: str = ""
    items_digest: str = ""
    key_columns: dict[str, str] = {}
    coarse: bool = False
    empty_slices: dict[str, list[str]] = {}
    """For each column kept for slicing, the values that no test row has."""
    open_intersections: dict[str, list[str]] = {}
    """For each list of columns in the locked policy, the intersections met outside the test."""


class Candidate(Record):
    params: dict[str, Any]
    score: float | None = None
    error: str | None = None
    dropped: Drop | None = Field(None, exclude_if=lambda given: given is None)
    """Why a race did not fit it in full. It then has no score."""


class Detail(Record):
    """The counts behind one model's figures on one split."""

    n: int
    unscored: int = 0
    statuses: dict[str, int] = {}
    """Items that did not simply get an answer (errors, refusals and so on), by kind."""
    confusion: list[list[int]] | None = None
    """Rows are targets, columns are predictions; the last column is no class at all."""
    per_class: dict[str, dict[str, Estimate]] = {}


class Usage(Record):
    """What a language model spent on one split, its judges and every prompt included."""

    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0.0
    cost: float | None = None
    """In US dollars; None unless every price is known."""
    reused: int = 0
    """Replies that were kept from an earlier attempt. Their tokens and cost are counted."""

    def __add__(self, other: "Usage") -> "Usage":
        pairs = {name: (value, getattr(other, name)) for name, value in self}
        return Usage(**{name: None if None in two else sum(two) for name, two in pairs.items()})


class ModelResult(Record):
    name: str
    kind: str = "learner"
    """What made its predictions: `learner`, `fitted`, `language-model` or `imported`."""
    status: Literal["ok", "failed", "dropped"] = "ok"
    error: str | None = None
    isolation: Isolation = "sealed"
    identity: dict[str, Any] = {}
    """What was run, exactly enough to tell a replay from a new look."""
    params: dict[str, Any] = {}
    candidates: list[Candidate] = []
    best: int = 0
    """Which candidate `params` is."""
    threshold: float | None = None
    """It answers with the positive class wherever that class's probability reaches this."""
    metrics: dict[str, dict[str, Estimate]] = {}
    """Split, then metric. `test` is there only once it has been opened for this model."""
    details: dict[str, Detail] = {}
    analyses: list[Analysis] = []
    seconds: float = 0.0
    cached_fits: int = 0
    usage: dict[str, Usage] = {}
    """By split, for a language model."""
    file: str | None = None
    """The tested model, within the run's folder."""


class MetricInfo(Record):
    higher_is_better: bool | None
    """None if nothing says which way it runs."""
    source: str | None = None
    """The file of a user's scorer."""


class Run(Result):
    """One comparison of models on one set of data, as stored. `to_frame` gives its figures."""

    format_version: int = FORMAT_VERSION
    id: str
    created: datetime
    status: Status = "running"
    progress: tuple[int, int] | None = None
    error: str | None = None
    source: Source = Field(default_factory=Source)
    settings: Settings = Field(default_factory=Settings)
    problem: Problem
    data: DataSummary
    splits: dict[str, int] = {}
    split: SplitSummary | None = None
    findings: list[Finding] = []
    metric: str
    """The metric that ranks and selects."""
    metrics: dict[str, MetricInfo] = {}
    baseline: str | None = None
    selected: str | None = None
    selected_by: list[Reason] = []
    models: list[ModelResult] = []
    left_out: dict[str, str] = {}
    """Default learners that do not suit this table, and why."""
    study: Study | None = None
    """The figures of a persuasion study, whose arms are this run's models."""
    reviews: dict[str, Review] = {}
    """For each judged score that people were asked to label."""
    policy: LockedPolicy | None = None
    ledger: LedgerRef | None = None
    openings: list[Opening] = []
    staging: Staging | None = None
    """If the test was asked in stages."""
    provenance: Provenance
    timings: dict[str, float] = {}
    files: dict[str, str] = {}
    """The SHA-256 of every other file in the run's folder."""
    path: Path = Field(Path(), exclude=True)
    _task: Any = PrivateAttr(None)
    """The live task, while the process that made the run lasts: a DataFrame has no path."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def selection(self) -> str:
        """Why that model was selected, or why none was."""
        return " ".join(reason.sentence() for reason in self.selected_by)

    @property
    def locked_policy(self) -> Policy | None:
        return Policy.parse(self.policy.text) if self.policy else None

    @property
    def candidate(self) -> str | None:
        """The model that the locked policy names, or else the selected one."""
        return ((policy := self.locked_policy) and policy.candidate) or self.selected

    @property
    def has_earlier_figures(self) -> bool:
        """Whether any was worked out by other methods than today's."""
        splits = (split for model in self.models for split in model.metrics.values())
        return any(one.version != methods_version() for split in splits for one in split.values())

    @property
    def isolation(self) -> Isolation:
        """The weakest isolation of any model."""
        found = {model.isolation for model in self.models}
        return "none" if "none" in found else "unverified" if "unverified" in found else "sealed"

    @property
    def test_looks(self) -> int:
        """The ledger's count when this run last opened its test set; 0 while it is sealed."""
        return max((opening.looks for opening in self.openings), default=0)

    @property
    def stopped_early(self) -> bool:
        """Whether its test figures are of only some of the test items."""
        return bool(self.staging and self.staging.is_partial)

    @property
    def scored_splits(self) -> list[str]:
        found = {split for model in self.models for split in model.metrics}
        return [split for split in ("train", "validation", "test") if split in found]

    @property
    def account(self) -> "Account":
        """Its tables, charts and sentences, as its kind gives them."""
        found: Account = resolve_name(self.problem.type.account)(self)
        return found

    def draft(self) -> "Run":
        """A copy to work on, which shares nothing with this but the live task."""
        copy = Run.model_validate(self.model_dump() | {"path": self.path})
        copy._task = self._task
        return copy

    def model(self, name: str) -> ModelResult:
        for model in self.models:
            if model.name == name:
                return model
        raise unknown("model", name, (model.name for model in self.models))

    def ranked(self, split: str | None = None) -> list[ModelResult]:
        """Best first by the run's metric, on the split that selects unless another is named."""
        split = split or next(iter(self.scored_splits), "")
        info = self.metrics.get(self.metric)
        sign = {True: -1, False: 1, None: 0}[info.higher_is_better if info else True]

        def rank(model: ModelResult) -> tuple[bool, bool, float]:
            value = model.metrics.get(split, {}).get(self.metric, Estimate()).value
            return model.status != "ok", value is None, sign * (value or 0.0)

        return sorted(self.models, key=rank)

    def rows(self) -> list[dict[str, Any]]:
        """One row for each model and split, with each metric's value and interval."""
        rows = []
        for model in self.ranked():
            for split, estimates in (model.metrics or {"": {}}).items():
                row: dict[str, Any] = {"model": model.name, "split": split, "status": model.status}
                for name, found in estimates.items():
                    row |= found.cells(name)
                rows.append(row)
        return rows

    def _repr_html_(self) -> str:
        return self.account.to_html()

    def to_document(self) -> dict[str, Any]:
        """What `--json` prints."""
        arms = self.study.model_dump(mode="json", include={"arms"}) if self.study else {}
        return {
            "run": self.id,
            "path": str(self.path),
            "isolation": self.isolation,
            "test_looks": self.test_looks,
            **arms,
            **self.model_dump(mode="json", exclude={"id"}),
        }
