"""Try each learner's candidates on every fold, or race them, and keep each learner's best."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from evalharness.core.drop import Drop
from evalharness.learners.cache import FitCache
from evalharness.learners.contest import Contest, Judge, Tuned
from evalharness.learners.costs import batch_seconds
from evalharness.learners.definition import Learner
from evalharness.learners.execution import Executor, Lost
from evalharness.learners.heats import reinstate, run_heats
from evalharness.learners.jobs import Fold, Trial, run_trials
from evalharness.learners.racing import Race
from evalharness.learners.shape import Shape
from evalharness.learners.workload import Workload

_Piece = tuple[Contest, list[int], Fold]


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
    race: Race | None = None,
    dropped: Mapping[tuple[str, int], Drop | None] | None = None,
) -> list[Tuned]:
    """Tune each learner. `judge` scores pooled output, higher is better; the first wins a tie.

    `dropped` has the candidates, by learner and index, that an earlier race has ruled out.
    """
    parts = [Fold.of(workload, *fold) for fold in folds]
    contests = [Contest(learner, parts, judge, seed) for learner in learners]
    shape = Shape.of(workload.features, workload.problem, rows=len(parts[0].train))
    fitter = _Fitter(contests, workload, shape, executor, FitCache(cache), progress)
    while any([contest.advance() for contest in contests]):  # noqa: C419  (each must advance)
        for contest in contests:
            for index in contest.live:
                if dropped and (drop := dropped.get((contest.learner.name, index))):
                    contest.mark(index, drop)
        if race and max(len(contest.tuned.generations) for contest in contests) == 1:
            run_heats(race, contests, workload, shape, fitter.fit)
        fitter.fit((contest, parts) for contest in contests)
        while race and reinstate(contests):
            fitter.fit((contest, parts) for contest in contests)
    fitter.explain_winners()
    return [contest.tuned for contest in contests]


@dataclass
class _Fitter:
    contests: list[Contest]
    workload: Workload
    shape: Shape
    executor: Executor
    store: FitCache
    progress: Callable[[int, int], None] | None

    def fit(self, wanted: Iterable[tuple[Contest, Sequence[Fold]]]) -> None:
        """Each contest's live candidates on these folds, unless they have been tried there."""
        costed = [one for contest, folds in wanted for one in self._plan(contest, folds)]
        pieces = [piece for _, piece in sorted(costed, key=lambda pair: -pair[0])]
        self._report()
        while pieces:
            pieces = list(self._run(pieces))

    def _plan(self, contest: Contest, folds: Sequence[Fold]) -> Iterator[tuple[float, _Piece]]:
        """Take what the cache has, and make jobs of the rest, with their cost."""
        missing: dict[Fold, list[int]] = {fold: [] for fold in folds}
        for index in contest.live:
            for fold, absent in missing.items():
                if (index, fold) in contest.tried:
                    continue
                if trial := self.store.get(contest.key(index, fold)):
                    contest.tuned.cached += fold in contest.folds
                    contest.add(index, fold, trial)
                else:
                    absent.append(index)
        for fold, absent in missing.items():
            if absent:
                learner = contest.among(absent, fold)
                batches = learner.batches()
                costs = batch_seconds(learner, batches, replace(self.shape, rows=len(fold.train)))
                for cost, batch in zip(costs, batches, strict=True):
                    yield cost, (contest, [absent[place] for place in batch], fold)

    def _run(self, pieces: list[_Piece]) -> Iterator[_Piece]:
        """Yields what is to be tried again."""
        jobs = [contest.job(batch, fold) for contest, batch, fold in pieces]
        with closing(self.executor.map(run_trials, self.workload, jobs)) as results:
            for position, result in results:
                contest, batch, fold = pieces[position]
                if isinstance(result, Lost) and len(batch) > 1:
                    # One of them ended the job; the others deserve a try of their own.
                    yield from ((contest, [index], fold) for index in batch)
                    continue
                trials = [Trial(error=result.reason)] if isinstance(result, Lost) else result
                for index, trial in zip(batch, trials, strict=True):
                    self.store.put(contest.key(index, fold), trial)
                    contest.add(index, fold, trial)
                self._report()

    def _report(self) -> None:
        if self.progress:
            contests = self.contests
            self.progress(sum(one.settled for one in contests), sum(one.size for one in contests))

    def explain_winners(self) -> None:
        """Fit a winner once more where its search left no model to explain."""
        wanting = [
            (contest, contest.tuned.best)
            for contest in self.contests
            if contest.learner.explain
            and contest.tuned.best is not None
            and contest.first_trial.analyses is None
        ]
        jobs = [
            replace(one.job([best], one.folds[0]), learner=replace(one.shipped, search=None))
            for one, best in wanting
        ]
        with closing(self.executor.map(run_trials, self.workload, jobs)) as results:
            for position, result in results:
                contest, best = wanting[position]
                if not isinstance(result, Lost):
                    contest.tuned.analyses = contest.first_trial.analyses = result[0].analyses or []
                    self.store.put(contest.key(best, contest.folds[0]), contest.first_trial)
