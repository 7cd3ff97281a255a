"""A learner: an estimator with its preparation, its grid and its way of sharing work."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import wraps
from itertools import product
from typing import TYPE_CHECKING, Any

from evalharness.core import Analysis, InputError, unknown
from evalharness.core.values import written
from evalharness.learners.ranges import is_range
from evalharness.learners.shape import Shape

if TYPE_CHECKING:
    from evalharness.learners.output import Answer
    from evalharness.learners.workload import Training

Params = dict[str, Any]
Grid = Mapping[str, Any] | Sequence[Mapping[str, Any]]

PREPARATIONS = (
    *("scaled", "scaled-dense", "unscaled", "unscaled-dense", "counts", "counts-dense"),
    *("frame", "codes", "text", "raw"),
)
COLUMNS = "kept columns"
"""Among a candidate's parameters, the only columns of the table that it sees."""


@dataclass(frozen=True)
class Sampling:
    """How candidates are drawn from a grid, in place of trying them all."""

    method: str
    trials: int
    columns: tuple[str, ...] = ()
    """Those of which each candidate keeps a subset, if features are searched too."""


@dataclass(frozen=True)
class Search:
    """A way to answer for several candidates with less work than fitting each.

    Candidates that differ only in the `shares` parameters make one job. `run(estimators,
    training, held_out)` gets them unfitted and yields, in order, the `Answer` that fitting each
    would give. It must not change its inputs. If it stops early or raises, the rest are
    fitted one by one.
    """

    shares: tuple[str, ...]
    run: Callable[[list[Any], "Training", Any], Iterable["Answer"]]
    cost: Callable[[list[float]], float] = max
    """A job's seconds, from those of its candidates fitted alone."""
    takes_weights: bool = False
    """Whether it honours `training.weights`. If not, weighted rows are fitted one by one."""


@dataclass(frozen=True)
class Learner:
    """For example `Learner("my-svm", SVC(), grid={"C": [1, 10]})`."""

    name: str
    estimator: Any
    grid: Grid = field(default_factory=dict)
    prepare: str | None = None
    """One of `PREPARATIONS`. By default, the one that suits the estimator."""
    search: Search | None = None
    cost: Callable[[Shape, Params], float] | None = None
    """Rough seconds to fit and score one candidate, given all of the estimator's parameters."""
    explain: Callable[[Any, "Training"], list[Analysis]] | None = None
    """Evidence from the fitted estimator and the prepared rows it saw. Never raw rows."""
    ranges: Grid = field(default_factory=dict)
    """A wider grid, which takes the place of `grid` when candidates are drawn."""
    sampling: Sampling | None = None
    is_calibrated: bool = False
    """Set by a run's `calibrate`."""

    def __post_init__(self) -> None:
        if isinstance(self.estimator, type):
            name = self.estimator.__name__
            raise InputError(f"Learner {self.name!r} needs an estimator: write {name}().")
        if not all(hasattr(self.estimator, method) for method in ("fit", "get_params")):
            raise InputError(
                f"Learner {self.name!r} is a {type(self.estimator).__name__}, not a scikit-learn "
                "estimator. Give it fit and predict, and derive it from sklearn.base.BaseEstimator."
            )
        if self.prepare is None:
            from evalharness.learners.preparation import suitable_preparation

            object.__setattr__(self, "prepare", suitable_preparation(self.estimator))
        elif self.prepare not in PREPARATIONS:
            raise unknown("preparation", self.prepare, PREPARATIONS)
        grids = [self.grid] if isinstance(self.grid, Mapping) else self.grid or [{}]
        checked = [self._checked(grid) for grid in grids]
        object.__setattr__(self, "grid", checked[0] if len(checked) == 1 else checked)

    def _checked(self, grid: Mapping[str, Any]) -> dict[str, list[Any]]:
        known = [*self.estimator.get_params(), *grid.keys() & {COLUMNS}]
        checked = {}
        for name, values in grid.items():
            single = isinstance(values, str | Mapping) or not isinstance(values, Iterable)
            choices = [written(value) for value in ([values] if single else values)]
            if not choices:
                raise InputError(f"The grid of {self.name} gives no values for {name}.")
            # A grid that swaps a step in may go on to set that step's own parameters.
            swapped = any(name.startswith(f"{other}__") for other in grid)
            checked[name if swapped else self._full_name(name, known)] = choices
        return checked

    def _full_name(self, name: str, known: list[str]) -> str:
        if name in known:
            return name
        nested = [full for full in known if full.endswith(f"__{name}")]
        if len(nested) == 1:
            return nested[0]
        raise unknown(f"{self.name} parameter", name, nested or known)

    @property
    def grids(self) -> Sequence[Mapping[str, Any]]:
        return [self.grid] if isinstance(self.grid, Mapping) else self.grid

    def choices(self) -> dict[str, list[Any]]:
        """Each parameter's values, in any part of the grid."""
        names = dict.fromkeys(name for grid in self.grids for name in grid)
        return {name: [one for grid in self.grids for one in grid.get(name, ())] for name in names}

    def written_ranges(self) -> list[tuple[str, str]]:
        return [(k, one) for k, values in self.choices().items() for one in values if is_range(one)]

    def candidates(self) -> list[Params]:
        """Every setting in the grid, in the order written. The earliest wins a tie."""
        return [
            dict(zip(grid, values, strict=True))
            for grid in self.grids
            for values in product(*grid.values())
        ]

    def winner(self, place: int, recorded: Params) -> Params:
        """The candidate of which a run has recorded the place and the JSON-safe form."""
        from evalharness.learners.identity import readable

        if not self.sampling:
            return self.candidates()[place]
        # `repr` tells 1 from 1.0. What is none of the grid's values was drawn from a range.
        own = {(k, repr(readable(v))): v for k, values in self.choices().items() for v in values}
        return {name: own.get((name, repr(value)), value) for name, value in recorded.items()}

    def fixed_at(self, *candidates: Params) -> "Learner":
        """The learner with these as its only candidates."""
        grid = [{name: [value] for name, value in params.items()} for params in candidates]
        return replace(self, grid=grid, ranges={}, sampling=None)

    def batches(self, indices: Iterable[int] | None = None) -> list[list[int]]:
        """The candidates' indices, grouped where one job serves several."""
        from evalharness.learners.identity import digest

        candidates = self.candidates()
        groups: dict[object, list[int]] = {}
        for index in range(len(candidates)) if indices is None else indices:
            key: object = index
            if self.search:
                shares = self.search.shares
                key = digest({k: v for k, v in candidates[index].items() if k not in shares})
            groups.setdefault(key, []).append(index)
        return list(groups.values())

    def describe(self) -> dict[str, Any]:
        """A JSON-safe identity. `digest` also covers the code of classes outside any library."""
        from evalharness.learners.identity import digest, qualified, readable

        tried = [self.grid, self.sampling] if self.sampling else self.candidates()
        if search := copy(self.search):
            del vars(search)["takes_weights"]  # it changes no answer, and runs of 0.1.0 lack it
        return {
            "name": self.name,
            "class": qualified(type(self.estimator)),
            "parameters": readable(self.estimator.get_params(deep=False)),
            "grid": readable(self.grid),
            "prepare": self.prepare,
            "digest": digest([self.estimator, tried, self.prepare, search]),
        }


@wraps(Learner.__init__)
def _init(self: Learner, *args: Any, **kwargs: Any) -> None:
    for name in kwargs.keys() - self.__dataclass_fields__:
        raise unknown("option", name, self.__dataclass_fields__)
    _init.__wrapped__(self, *args, **kwargs)


Learner.__init__ = _init  # type: ignore[method-assign]


def as_recorded(learner: Learner, identity: dict[str, Any]) -> Learner:
    """With the settings of a stored run, if only a later release's defaults set the two apart."""
    from sklearn.base import clone

    now = learner.describe()
    if not identity or now == identity:
        return learner
    earlier = {k: v for k, v in identity["parameters"].items() if now["parameters"].get(k, v) != v}
    if not all(isinstance(value, int | float) for value in earlier.values()):
        return learner
    restored = replace(learner, estimator=clone(learner.estimator).set_params(**earlier))
    return restored if restored.describe() == identity else learner


def with_grid(learner: Learner, grid: Grid) -> Learner:
    """The learner with this grid in place of its own. A mistyped parameter is refused."""
    return replace(learner, grid=grid, ranges={})
