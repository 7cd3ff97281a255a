"""Every choice that can change a result. A run stores them, and a replay starts from them."""

from typing import Any, Literal

from pydantic import ConfigDict, Field, NonNegativeFloat, field_validator

from evalharness.core.base import Record
from evalharness.core.reading import ReadOptions
from evalharness.core.secrets import without_secrets


class SplitRule(Record):
    """How rows are divided. With no arguments: 60/20/20 by content, stratified by target."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    group: str | None = None
    """A column, such as a patient, whose rows stay on one side."""
    time: str | None = None
    """A column that orders the rows; the latest are the test."""
    cv: int | None = Field(None, ge=0)
    """Folds for validation. 0 forces a holdout; by default the table's size decides."""
    split_seed: int = Field(0, ge=0, lt=2**32)
    test_share: float = Field(0.2, ge=0, le=1)
    split_column: str | None = None
    """A column that says `train`, `validation` or `test`."""
    fresh_test: bool = False
    """Test only on rows that the ledger has never seen used."""
    limit: int | None = Field(None, ge=1)
    """Score only the first so many validation rows, and test rows, by hash."""


class Settings(ReadOptions):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    target: str | None = None
    kind: Literal["classification", "regression", "clustering", "graded", "score"] | None = None
    positive: str | None = None
    drop: list[str] = []
    allow: list[str] = []
    """Columns that the user vouches for: kept as features whatever the audit says."""
    id: str | None = None
    image_shape: tuple[int, ...] | None = None
    """Height and width, when the features are an image's pixels in order."""
    split: SplitRule = Field(default_factory=SplitRule)
    grid: dict[str, dict[str, list[Any]]] = {}
    """Learner, then parameter, then values. Replaces that learner's default grid."""
    metric: str | None = None
    baseline: str | None = None
    by: list[str] = []
    """Columns kept beside the predictions, for slices."""
    seed: int = Field(0, ge=0, lt=2**32)
    prompts: list[str] = []
    """Templates around `{question}` for language models. Each model keeps its best."""
    shots: int = Field(0, ge=0)
    """Training items shown to a language model as worked examples."""
    generate: dict[str, Any] = {}
    """Inspect's generation settings, such as `temperature` and `max_tokens`."""
    prices: dict[str, tuple[NonNegativeFloat, NonNegativeFloat]] = {}
    """A model's US dollars for a million tokens in, and out."""
    score: str | None = None
    """Which of an Inspect task's scores to read. By default its first."""
    higher_is_better: bool | None = None
    """The direction of a score that is not right or wrong."""
    bounds: tuple[float, float] | None = None
    """The range of such a score."""

    @field_validator("generate")
    @classmethod
    def _no_keys(cls, generate: dict[str, Any]) -> dict[str, Any]:
        headers = generate.get("extra_headers")
        if isinstance(headers, dict) and without_secrets(headers) != headers:
            raise ValueError("these settings are stored, so give a key with -M or the environment")
        return generate

    @field_validator("grid", mode="before")
    @classmethod
    def _storable_grid(cls, grid: Any) -> Any:
        if not isinstance(grid, dict) or not all(isinstance(one, dict) for one in grid.values()):
            raise ValueError('it reads like {"knn": {"n_neighbors": [1, 3, 5]}}')
        return {
            name: {key: _as_tuple(_plain(values)) for key, values in parameters.items()}
            for name, parameters in grid.items()
        }


def _as_tuple(value: Any) -> tuple:
    return value if isinstance(value, tuple) else (value,)


def _plain(value: Any) -> Any:
    """The value as it will come back from JSON, so that a stored run fits the same models."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple | range):
        return tuple(map(_plain, value))
    if value is None or isinstance(value, str | int | float):
        return value
    raise ValueError(f"{value!r} cannot be stored; give it as Learner(name, estimator, grid=...)")
