"""One learner's candidates, and what has come of each."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from evalharness.core import Analysis
from evalharness.core.drop import Drop
from evalharness.learners.definition import Learner, Params
from evalharness.learners.identity import digest, readable
from evalharness.learners.jobs import Fold, Job, Trial
from evalharness.learners.output import Output

Judge = Callable[[Output], float | None]


@dataclass
class Candidate:
    params: Params
    """JSON-safe. `Learner.winner` gives the values themselves."""
    score: float | None = None
    error: str | None = None
    dropped: Drop | None = None


@dataclass
class Tuned:
    learner: Learner
    candidates: list[Candidate]
    best: int | None = None
    """The winner's index in `candidates`."""
    generations: list[int] = field(default_factory=list)
    """How many candidates there were after each round of drawing. A grid has one round."""
    output: Output | None = None
    """The winner's output on the folds' validation rows, one fold after another."""
    analyses: list[Analysis] = field(default_factory=list)
    seconds: float = 0.0
    """Time spent fitting, whether now or when a reused fit was made."""
    cached: int = 0
    failed_search: str | None = None

    @property
    def params(self) -> Params:
        return {} if self.best is None else self.candidates[self.best].params

    @property
    def error(self) -> str | None:
        """Why the learner failed, if every candidate did."""
        return self.candidates[0].error if self.best is None else None

    @property
    def is_dropped(self) -> bool:
        return self.best is None and any(one.dropped for one in self.candidates)


class Contest:
    """One learner's candidates. Each is judged once its folds are in, and only the best is held."""

    def __init__(self, learner: Learner, folds: list[Fold], judge: Judge, seed: int) -> None:
        self.learner, self.folds, self.judge, self.seed = learner, folds, judge, seed
        self.samples: list[Fold] = []
        """Lighter forms of the first fold, if it is raced on them."""
        self.params: list[Params] = []
        self.keys: list[str] = []
        self.tuned = Tuned(learner, [])
        fitting = [learner.estimator, learner.prepare, learner.search, learner.is_calibrated]
        self.base = digest([*fitting, learner.explain, seed])
        self.waiting: dict[int, dict[Fold, Trial]] = {}
        self.tried: set[tuple[int, Fold]] = set()
        self.first_trial = Trial()
        trials = learner.sampling.trials if learner.sampling else len(learner.candidates())
        self.size, self.settled = trials * len(folds), 0
        """Fits on a whole fold: in all, and those that are made or have been spared."""
        self.shipped = replace(learner, grid={}, cost=None, ranges={}, sampling=None)
        self.sampler = None
        if learner.sampling:
            from evalharness.learners.sampling import Sampler  # Optuna is slow to import

            self.sampler = Sampler(learner, seed)

    def advance(self) -> bool:
        """Enter the next candidates, once all the earlier ones have been judged."""
        if self.sampler:
            new = self.sampler.next([_rounded(one.score) for one in self.tuned.candidates])
        else:
            new = [] if self.params else self.learner.candidates()
        self.params += new
        self.keys += [digest([self.base, params]) for params in new]
        self.tuned.candidates += [Candidate(readable(params)) for params in new]
        self.tuned.generations += [len(self.params)] * bool(new)
        return bool(new)

    @property
    def live(self) -> list[int]:
        return [index for index, one in enumerate(self.tuned.candidates) if not one.dropped]

    def key(self, candidate: int, fold: Fold) -> str:
        return f"{self.keys[candidate]} {fold.digest} {fold.members}"

    def members(self, index: int) -> int | None:
        """Of a candidate that is a bagged ensemble, as a forest is."""
        params = self.learner.estimator.get_params(deep=False) | self.params[index]
        count = params.get("n_estimators") if "oob_score" in params else None
        return count if isinstance(count, int) else None

    def _params_on(self, index: int, fold: Fold | None) -> Params:
        if fold and fold.members and (members := self.members(index)):
            return self.params[index] | {"n_estimators": min(members, fold.members)}
        return self.params[index]

    def job(self, batch: list[int], fold: Fold) -> Job:
        params = [self._params_on(index, fold) for index in batch]
        return Job(self.shipped, params, fold, self.seed, explain=fold is self.folds[0])

    def among(self, indices: Iterable[int], fold: Fold | None = None) -> Learner:
        """The learner with only these candidates, as they are fitted on that fold."""
        return self.learner.fixed_at(*(self._params_on(index, fold) for index in indices))

    def output_on(self, index: int, folds: Sequence[Fold]) -> Output | None:
        """An unfinished candidate's, unless it failed on one of them."""
        outputs = [self.waiting.get(index, {}).get(fold, Trial()).output for fold in folds]
        return Output.pooled([one for one in outputs if one]) if all(outputs) else None

    def mark(self, index: int, drop: Drop | None) -> None:
        """Drop a candidate, or take it back."""
        spared = sum((index, fold) not in self.tried for fold in self.folds)
        self.settled += spared * (bool(drop) - bool(self.tuned.candidates[index].dropped))
        self.tuned.candidates[index].dropped = drop

    def add(self, index: int, fold: Fold, trial: Trial) -> None:
        self.tuned.seconds += trial.seconds
        self.tuned.failed_search = self.tuned.failed_search or trial.failed_search
        self.tried.add((index, fold))
        self.settled += fold in self.folds
        self.waiting.setdefault(index, {})[fold] = trial
        if not all(one in self.waiting[index] for one in self.folds):
            return
        trials = list(map(self.waiting.pop(index).__getitem__, self.folds))
        candidate = self.tuned.candidates[index]
        candidate.error = next((trial.error for trial in trials if trial.error), None)
        if candidate.error:
            return
        output = Output.pooled([trial.output for trial in trials if trial.output])
        score = self.judge(output)
        candidate.score = None if score is None or math.isnan(score) else float(score)
        if self.tuned.best is None or self._rank(index) > self._rank(self.tuned.best):
            self.tuned.best, self.tuned.output, self.first_trial = index, output, trials[0]
            self.tuned.analyses = trials[0].analyses or []

    def _rank(self, index: int) -> tuple[bool, float, int]:
        score = self.tuned.candidates[index].score
        return score is not None, _rounded(score) or 0.0, -index


def _rounded(score: float | None) -> float | None:
    """So that the order of a sum cannot break a tie."""
    return score and float(f"{score:.12g}")
