"""A learner: an estimator with its preparation, its grid and its way of sharing work."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import wraps
from itertools import product
from typing import TYPE_CHECKING, Any

from evalharness.core import Analysis, InputError, unknown
from evalharness.learners.shape import Shape

if TYPE_CHECKING:
    from evalharness.learners.output import Answer
    from evalharness.learners.workload import Training

Params = dict[str, Any]
Grid = Mapping[str, Any] | Sequence[Mapping[str, Any]]

PREPARATIONS = (
    *("scaled", "scaled-dense", "unscaled", "unscaled-dense", "counts", "counts-dense"),
    *("frame", "text", "raw"),
)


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
        known = list(self.estimator.get_params())
        checked = {}
        for name, values in grid.items():
            single = isinstance(values, str | Mapping) or not isinstance(values, Iterable)
            choices = [values] if single else list(values)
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

    def candidates(self) -> list[Params]:
        """Every setting in the grid, in the order written. The earliest wins a tie."""
        grids = [self.grid] if isinstance(self.grid, Mapping) else self.grid
        return [
            dict(zip(grid, values, strict=True))
            for grid in grids
            for values in product(*grid.values())
        ]

    def fixed_at(self, params: Params) -> "Learner":
        """The learner with this as its only candidate."""
        return replace(self, grid={name: [value] for name, value in params.items()})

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

        return {
            "name": self.name,
            "class": qualified(type(self.estimator)),
            "parameters": readable(self.estimator.get_params(deep=False)),
            "grid": readable(self.grid),
            "prepare": self.prepare,
            "digest": digest([self.estimator, self.candidates(), self.prepare, self.search]),
        }


@wraps(Learner.__init__)
def _init(self: Learner, *args: Any, **kwargs: Any) -> None:
    for name in kwargs.keys() - self.__dataclass_fields__:
        raise unknown("option", name, self.__dataclass_fields__)
    _init.__wrapped__(self, *args, **kwargs)


Learner.__init__ = _init  # type: ignore[method-assign]


def with_grid(learner: Learner, grid: Grid) -> Learner:
    """The learner with this grid in place of its own. A mistyped parameter is refused."""
    return replace(learner, grid=grid)
