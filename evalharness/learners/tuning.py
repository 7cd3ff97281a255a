"""Try each learner's candidates on every fold, and keep each learner's best."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from evalharness.core import Analysis
from evalharness.learners.cache import FitCache
from evalharness.learners.costs import batch_seconds
from evalharness.learners.definition import Learner, Params
from evalharness.learners.execution import Executor, Lost
from evalharness.learners.identity import digest, readable
from evalharness.learners.jobs import Fold, Job, Trial, run_trials
from evalharness.learners.output import Output
from evalharness.learners.shape import Shape
from evalharness.learners.workload import Workload

Judge = Callable[[Output], float | None]


@dataclass
class Candidate:
    params: Params
    """JSON-safe. `Learner.winner` gives the values themselves."""
    score: float | None = None
    error: str | None = None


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


class _Contest:
    """One learner's candidates. Each is judged once its folds are in, and only the best is held."""

    def __init__(self, learner: Learner, folds: list[Fold], judge: Judge, seed: int) -> None:
        self.learner, self.folds, self.judge, self.seed = learner, folds, judge, seed
        self.params: list[Params] = []
        self.keys: list[str] = []
        self.tuned = Tuned(learner, [])
        fitting = [learner.estimator, learner.prepare, learner.search, learner.is_calibrated]
        self.base = digest([*fitting, learner.explain, seed])
        self.waiting: dict[int, dict[int, Trial]] = {}
        self.first_trial = Trial()
        self.shipped = replace(learner, grid={}, cost=None, ranges={}, sampling=None)
        self.sampler = None
        if learner.sampling:
            from evalharness.learners.sampling import Sampler  # Optuna is slow to import

            self.sampler = Sampler(learner, seed)

    def advance(self) -> list[Params]:
        """Enter the next candidates, once all the earlier ones have been judged."""
        if self.sampler:
            new = self.sampler.next([_rounded(one.score) for one in self.tuned.candidates])
        else:
            new = [] if self.params else self.learner.candidates()
        self.params += new
        self.keys += [digest([self.base, params]) for params in new]
        self.tuned.candidates += [Candidate(readable(params)) for params in new]
        self.tuned.generations += [len(self.params)] * bool(new)
        return new

    def key(self, candidate: int, fold: int) -> str:
        return f"{self.keys[candidate]} {self.folds[fold].digest}"

    def job(self, batch: list[int], fold: int) -> Job:
        params = [self.params[index] for index in batch]
        return Job(self.shipped, params, self.folds[fold], self.seed, explain=fold == 0)

    def add(self, index: int, fold: int, trial: Trial) -> None:
        self.tuned.seconds += trial.seconds
        self.tuned.failed_search = self.tuned.failed_search or trial.failed_search
        self.waiting.setdefault(index, {})[fold] = trial
        if len(self.waiting[index]) < len(self.folds):
            return
        trials = [trial for _, trial in sorted(self.waiting.pop(index).items())]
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


_Piece = tuple[_Contest, list[int], int]


def tune(
    learners: Sequence[Learner],
    workload: Workload,
    folds: Sequence[tuple[np.ndarray, np.ndarray]],
    judge: Judge,
    *,
    seed: int = 0,
    executor: Executor,
    cache: Path | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> list[Tuned]:
    """Tune each learner. `judge` scores pooled output, higher is better; the first wins a tie."""
    rows = [[np.asarray(part, dtype=np.int32) for part in fold] for fold in folds]
    parts = [Fold(train, valid, digest([workload.digest, train, valid])) for train, valid in rows]
    contests = [_Contest(learner, parts, judge, seed) for learner in learners]
    store = FitCache(cache)
    shape = Shape.of(workload.features, workload.problem, rows=len(parts[0].train))
    sizes = (one.sampling.trials if one.sampling else len(one.candidates()) for one in learners)
    total, fitted = len(parts) * sum(sizes), 0

    def report(more: int) -> None:
        nonlocal fitted
        fitted += more
        if progress:
            progress(fitted + sum(contest.tuned.cached for contest in contests), total)

    while entered := [(contest, new) for contest in contests if (new := contest.advance())]:
        pieces = [one for contest, new in entered for one in _plan(contest, new, store, shape)]
        report(0)
        longest_first = [piece for _, piece in sorted(pieces, key=lambda pair: -pair[0])]
        _fit(longest_first, workload, executor, store, report)
    _explain_winners(contests, workload, executor, store)
    return [contest.tuned for contest in contests]


def _plan(
    contest: _Contest, new: list[Params], store: FitCache, shape: Shape
) -> Iterator[tuple[float, _Piece]]:
    """Take what the cache has of the new candidates, and make jobs of the rest, with their cost."""
    learner, first = contest.learner.fixed_at(*new), len(contest.params) - len(new)
    missing: list[list[int]] = [[] for _ in contest.folds]
    for index in range(len(new)):
        for fold, absent in enumerate(missing):
            if trial := store.get(contest.key(first + index, fold)):
                contest.tuned.cached += 1
                contest.add(first + index, fold, trial)
            else:
                absent.append(index)
    for fold, absent in enumerate(missing):
        batches = learner.batches(absent)
        for seconds, batch in zip(batch_seconds(learner, batches, shape), batches, strict=True):
            yield seconds, (contest, [first + index for index in batch], fold)


def _fit(
    pieces: list[_Piece],
    workload: Workload,
    executor: Executor,
    store: FitCache,
    report: Callable[[int], None],
) -> None:
    while pieces:
        jobs, again = [contest.job(batch, fold) for contest, batch, fold in pieces], []
        with closing(executor.map(run_trials, workload, jobs)) as results:
            for position, result in results:
                contest, batch, fold = pieces[position]
                if isinstance(result, Lost) and len(batch) > 1:
                    # One of them ended the job; the others deserve a try of their own.
                    again += [(contest, [index], fold) for index in batch]
                    continue
                trials = [Trial(error=result.reason)] if isinstance(result, Lost) else result
                for index, trial in zip(batch, trials, strict=True):
                    store.put(contest.key(index, fold), trial)
                    contest.add(index, fold, trial)
                report(len(batch))
        pieces = again


def _explain_winners(
    contests: list[_Contest], workload: Workload, executor: Executor, store: FitCache
) -> None:
    """Fit a winner once more where its search left no model to explain."""
    wanting = [
        (contest, contest.tuned.best)
        for contest in contests
        if contest.learner.explain
        and contest.tuned.best is not None
        and contest.first_trial.analyses is None
    ]
    jobs = [
        replace(contest.job([best], 0), learner=replace(contest.shipped, search=None))
        for contest, best in wanting
    ]
    with closing(executor.map(run_trials, workload, jobs)) as results:
        for position, result in results:
            contest, best = wanting[position]
            if not isinstance(result, Lost):
                contest.tuned.analyses = contest.first_trial.analyses = result[0].analyses or []
                store.put(contest.key(best, 0), contest.first_trial)
