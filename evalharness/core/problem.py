"""What is being predicted, which decides the metrics that apply."""

from functools import cache
from importlib import import_module
from itertools import combinations
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, Field

from evalharness.core.base import Record
from evalharness.core.registry import Registry

if TYPE_CHECKING:
    from evalharness.kinds import Kind


@cache
def kinds() -> "Registry[Kind]":
    """Every kind of problem. They build on all the layers, so each layer asks for them here."""
    return import_module("evalharness.kinds").KINDS


KindName = Annotated[str, AfterValidator(lambda name: kinds()[name].name)]


class NamedScore(Record):
    """A figure that the predictions hold item by item, in the columns of `scoring.named`."""

    summary: str = ""
    higher_is_better: bool | None = None
    """None if nothing says which way it runs."""
    bounds: tuple[float, float] | None = None
    is_grade: bool = False
    """It says right or wrong, so an unscored item is wrong."""
    words: list[str] = []
    """By which it is also known, such as its scorer, part, metric and reducer."""
    epochs: str | None = None
    """Which `epochs:` column holds the values that were reduced to it."""
    same_as: str | None = None
    """The score of which this is only another name."""
    judge: str | None = None
    """The model that gave it, if one did."""
    opponent: str | None = None
    """Whose replies a model's were compared with, if it is one of `scoring.win_rates`."""
    missing: str | None = None
    """Why it cannot be given, though the source reports it."""

    @property
    def spellings(self) -> list[str]:
        """Any of its words in order, with dots between."""
        sizes = range(1, len(self.words) + 1)
        return [".".join(some) for size in sizes for some in combinations(self.words, size)]

    def joined(self, other: "NamedScore") -> "NamedScore":
        """What holds of it in two sets of items."""
        if self.missing or other.missing:
            return other if self.missing else self
        fields = ("higher_is_better", "bounds")
        doubted = {name: None for name in fields if getattr(self, name) != getattr(other, name)}
        judges = {name for one in (self, other) if one.judge for name in one.judge.split(", ")}
        judge = ", ".join(sorted(judges)) or None
        both = {"is_grade": self.is_grade and other.is_grade, "judge": judge}
        return self.model_copy(update=doubted | both)


class Problem(Record):
    kind: KindName
    classes: list[str] = []
    positive: str | None = None
    """The class that precision, sensitivity, specificity, F1 and the binary AUCs speak of."""
    costs: dict[str, float] = {}
    """For each class, the cost of getting one of its items wrong."""
    weight: str | None = None
    """The column that says how much each item counts."""
    higher_is_better: bool | None = None
    """The declared direction of a `score`."""
    bounds: tuple[float, float] | None = None
    """The declared range of a `score`."""
    scores: dict[str, NamedScore] = {}
    headline: str | None = None
    """One of `scores`, if they stand in place of the kind's own metrics and not beside them."""
    epochs: int = 1
    judge: str | None = None
    """What gave a table's scores, if the table says."""
    reviewed: dict[str, float] = {}
    """The scores that human labels correct, each with its `Review.share`."""
    awaits_scores: bool = Field(False, exclude=True)
    """Its task will name its scores only once it has marked some answers."""

    def with_costs(self, costs: dict[Any, float]) -> "Problem":
        """From `fn` and `fp`. Kept by class, they mean the same if a policy turns the classes."""
        by_class = {c: costs["fn" if c == self.positive else "fp"] for c in self.classes if costs}
        return self.model_copy(update={"costs": by_class})

    def take_scores(self, other: "Problem") -> None:
        """Learn the named scores of further answers. The first headline stays."""
        if self.headline is None:
            self.kind, self.headline, self.epochs = other.kind, other.headline, other.epochs
        for name, score in other.scores.items():
            self.scores[name] = self.scores.get(name, score).joined(score)
        if self.headline and not self.scores[self.headline].is_grade:
            self.kind = "score"
        self.awaits_scores = False

    @property
    def judges(self) -> list[str]:
        """Whatever gave any of its scores."""
        return sorted(filter(None, {self.judge, *(one.judge for one in self.scores.values())}))

    def judge_of(self, score: str | None) -> str | None:
        return self.scores[score].judge if score in self.scores else self.judge

    @property
    def opponent(self) -> str | None:
        """Whom its win rates are against."""
        return next((one.opponent for one in self.scores.values() if one.opponent), None)

    def is_opponent(self, model: str, score: str) -> bool:
        """Whether it is compared with itself there, so that it draws and needs no label."""
        return score in self.scores and self.scores[score].opponent == model

    @property
    def type(self) -> "Kind":
        """The kind itself: all that differs between one kind of problem and another."""
        return kinds()[self.kind]
