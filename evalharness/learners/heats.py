"""The course of a race: who enters, what each heat fits, and who goes on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from evalharness.core.drop import Drop
from evalharness.learners import racing
from evalharness.learners.contest import Contest
from evalharness.learners.costs import batch_seconds, estimate_seconds
from evalharness.learners.jobs import Fold
from evalharness.learners.output import Output
from evalharness.learners.racing import Race, Standing, leader
from evalharness.learners.shape import Shape
from evalharness.learners.workload import Workload

Fit = Callable[[Iterable[tuple[Contest, Sequence[Fold]]]], None]


def run_heats(
    race: Race, contests: list[Contest], workload: Workload, shape: Shape, fit: Fit
) -> None:
    """Samples come first, where they are cheap, and then one fold after another but the last."""
    folds, seed = contests[0].folds, contests[0].seed
    racers = [one for one in contests if _gains_by_racing(race, one, shape)]
    if not racers:
        return
    rows = racing.sampled_rows(workload, folds[0].train, seed)
    parts = [Fold.of(workload, train, folds[0].valid) for train in rows]
    samples = {one: _thinned(one) or parts for one in racers}
    sampled = racers
    # It takes two samples to see how fast a candidate is gaining.
    for heat in (slice(2), slice(2, None)):
        if not (sampled := [one for one in sampled if _are_cheap(samples[one][heat], one, shape)]):
            break
        for one in sampled:
            one.samples += samples[one][heat]
        # The others go ahead, so that there is a real score to beat.
        fit((one, one.samples or (folds[:1] if one in racers else folds)) for one in contests)
        _cull(race, contests, sampled, shape, 1)
    for count in range(1, len(folds)):
        fit((one, folds[:count] if one in racers else folds) for one in contests)
        _cull(race, contests, racers, shape, count)


def reinstate(contests: list[Contest]) -> bool:
    """Take back the candidates that were dropped behind one that has since failed."""
    field = {one.learner.name: one.tuned.candidates for one in contests}
    void = [
        (contest, index)
        for contest in contests
        for index, one in enumerate(contest.tuned.candidates)
        if one.dropped
        and (rival := field[one.dropped.rival][one.dropped.rival_candidate]).score is None
        and not rival.dropped
    ]
    for contest, index in void:
        contest.mark(index, None)
    return bool(void)


def _gains_by_racing(race: Race, contest: Contest, shape: Shape) -> bool:
    name, plan, folds = contest.learner.name, contest.learner.sampling, contest.folds
    # Evolution breeds from every candidate's score.
    if name not in race.entered or (plan and plan.method == "evolution"):
        return False
    cells = len(contest.params) * sum(len(fold.valid) for fold in folds) * max(shape.classes, 1)
    if cells > racing.MOST_CELLS:
        return False
    learner = contest.among(contest.live)
    spared = estimate_seconds([learner], shape, 1)
    if name in race.kept:
        spared -= max(batch_seconds(learner, [[index] for index in contest.live], shape))
    least = racing.LEAST_SECONDS_BY_MEMBERS if _thinned(contest) else racing.LEAST_SECONDS
    if shape.rows < racing.FEW_ROWS:
        least = racing.LEAST_SECONDS_ON_FEW
    return spared * len(folds) >= least


def _thinned(contest: Contest) -> list[Fold]:
    """A few members on all the rows say more of an ensemble than all of them on a few rows."""
    most = max((contest.members(index) or 0 for index in contest.live), default=0)
    return [replace(contest.folds[0], members=count) for count in racing.sampled_members(most)]


def _are_cheap(samples: list[Fold], contest: Contest, shape: Shape) -> bool:
    if not (samples and contest.live):
        return False
    if samples[0].members:
        return True
    learner = contest.among(contest.live)
    sizes = (shape.rows, *(len(one.train) for one in samples))
    whole, *parts = (estimate_seconds([learner], replace(shape, rows=n), 1) for n in sizes)
    return sum(parts) <= racing.SAMPLES_SHARE * whole


def _cull(
    race: Race, contests: list[Contest], racers: list[Contest], shape: Shape, count: int
) -> None:
    """Drop the learners that trail the leader, and of the others, all that trail but the best."""
    if not (racers := [one for one in racers if one.live]):
        return
    # Were the baseline to drop them all, the run would have nothing to show.
    field = {c: list(_standings(race, c, count)) for c in contests if c.learner.name != "dummy"}
    everyone = [one for standings in field.values() for one in standings]
    for contest in racers:
        if not (own := field.get(contest)):
            continue
        drops: dict[int, Drop] = {}
        if contest.learner.name not in race.kept:
            drops = dict(race.drops(own, leader(everyone), count))
        if len(drops) < len(contest.live):
            best = leader(own)
            drops.pop(best.index, None)
            rest = [one for one in own if one.index not in drops]
            drops = _worth_dropping(drops | dict(race.drops(rest, best, count)), contest, shape)
        for index, drop in drops.items():
            contest.mark(index, drop)


def _standings(race: Race, contest: Contest, count: int) -> Iterator[Standing]:
    """On the first `count` folds, or if it has not yet been fitted there, on the samples."""
    folds, tuned = contest.folds[:count], contest.tuned
    for index in contest.live:
        outputs: list[Output | None] = [contest.output_on(index, folds)]
        last = folds[0]
        if tuned.output and index == tuned.best:
            outputs = [tuned.output.first(sum(len(fold.valid) for fold in folds))]
        elif contest.samples and (index, folds[0]) not in contest.tried:
            outputs = [contest.output_on(index, [sample]) for sample in contest.samples[-2:]]
            last = contest.samples[-1]
        seen = [race.outcomes(output, count) for output in outputs if output]
        scores = [score for score in map(race.score, seen) if score is not None]
        if len(scores) == len(outputs):
            name, rows, gain = contest.learner.name, len(last.train), scores[-1] - scores[0]
            members = last.members and min(last.members, contest.members(index) or last.members)
            yield Standing(name, index, seen[-1], scores[-1], rows, members, gain)


def _worth_dropping(drops: dict[int, Drop], contest: Contest, shape: Shape) -> dict[int, Drop]:
    """Not those that come free with a candidate that stays."""
    learner, live = contest.among(contest.live), contest.live
    for batch in learner.batches():
        if staying := [place for place in batch if live[place] not in drops]:
            with_each = [staying, *([*staying, place] for place in batch)]
            without, *costs = batch_seconds(learner, with_each, shape)
            free = {live[at] for at, cost in zip(batch, costs, strict=True) if cost <= without}
            drops = {index: drop for index, drop in drops.items() if index not in free}
    return drops
