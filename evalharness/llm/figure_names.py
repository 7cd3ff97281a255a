"""A log's figures as named scores: what each is called, which comes first, which way it runs."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from evalharness.core import Finding, InputError, Problem, listed, unknown
from evalharness.core.commands import ScoreOptions
from evalharness.core.problem import NamedScore
from evalharness.core.settings import Settings
from evalharness.llm.figures import NO_CODE, Figure, Figures
from evalharness.scoring.named import Marks, names_for
from evalharness.scoring.numeric import check_bounds
from evalharness.scoring.win_rates import WIN_RATE, declare_win_rate


@dataclass(frozen=True)
class Wanted:
    """What the user said of the scores. All but `names` and `directions` speak of the first."""

    names: list[str] = field(default_factory=list)
    higher_is_better: bool | None = None
    bounds: tuple[float, float] | None = None
    is_grade: bool = False
    directions: dict[str, bool] = field(default_factory=dict)
    metric: str = ""
    """The one that ranks. With no `names` it is the first, so that a direction is said of it."""

    @classmethod
    def of(
        cls, options: Settings | ScoreOptions, is_grade: bool, directions: dict[str, bool]
    ) -> Self:
        names = [name.strip() for name in (options.score or "").split(",") if name.strip()]
        if options.bounds and not -np.inf < options.bounds[0] < options.bounds[1] < np.inf:
            raise InputError("--bounds takes the least score and then the greatest, as in 1,5.")
        scale = options.higher_is_better, options.bounds, is_grade
        return cls(names, *scale, directions, options.metric or "")


@dataclass
class Scored:
    problem: Problem
    scorer: str
    """The one behind the headline."""
    columns: pd.DataFrame
    """`score` and the named scores' columns, with a row for each item."""


def name_figures(found: Figures, wanted: Wanted) -> Scored:
    figures = _named(found.every)
    scores = {name: _described(one, found) for name, one in figures.items()}
    usual = next((name for name, one in figures.items() if one.key == found.headline), None)
    ranks = names_for(wanted.metric, scores) or names_for(wanted.metric.rpartition(".")[0], scores)
    usual = ranks[0] if len(ranks) == 1 else usual
    first = [_meant(name, scores) for name in wanted.names] or [usual or next(iter(figures))]
    head = figures[first[0]]
    if head.is_meaningless:
        raise InputError(f"There is no {first[0]}: {head.missing}.")
    scores = {name: scores[name] for name in (*first, *scores)}
    for name, higher_is_better in wanted.directions.items():
        for meant in names_for(name, scores)[:1]:
            _declare(Wanted(higher_is_better=higher_is_better), figures[meant], figures, scores)
    _declare(wanted, head, figures, scores)
    top = scores[first[0]]
    is_overlap = head.key.scorer == "f1"  # of tokens, so it must not be called accuracy
    is_graded = top.is_grade and not is_overlap and wanted.higher_is_better is None
    kind = "graded" if is_graded else "score"
    if head.averages and (is_graded or wanted.higher_is_better is not None):
        alias = top.model_copy(update={"same_as": first[0], "words": []})
        scores.setdefault("accuracy" if is_graded else "score", alias)
    columns: dict[str, Any] = {"score": _own_score(head, found)}
    for name, one in figures.items():
        columns |= {f"{field}:{name}": values for field, values in one.columns.items()}
    for source, epochs in found.epochs.items():
        if epochs.shape[1] > 1:
            columns[f"epochs:{source}"] = pd.array(list(map(_as_json, epochs.tolist())), "str")
    repeats = max((epochs.shape[1] for epochs in found.epochs.values()), default=1)
    problem = Problem(kind=kind, scores=scores, headline=first[0], epochs=repeats)
    if found.opponent and WIN_RATE in scores:
        declare_win_rate(problem, found.opponent)
    return Scored(problem, head.key.scorer, pd.DataFrame(columns))


def missing_note(problem: Problem) -> list[Finding]:
    reasons = defaultdict(list)
    for name, score in problem.scores.items():
        reasons[score.missing].append(name)
    return [
        Finding(
            kind="missing_figures",
            severity="warning",
            message=f"The task reports {listed(names, 20)}, which cannot be given: {why}.",
            fix="--scorer FILE, with the task's file, or install its package" * (why == NO_CODE)
            or None,
        )
        for why, names in reasons.items()
        if why
    ]


def _as_json(values: list[float]) -> str:
    return json.dumps([None if np.isnan(one) else one for one in values])


def _named(figures: list[Figure]) -> dict[str, Figure]:
    """Each under the shortest name that tells it from the others."""
    stems, scorers, reducers = [], defaultdict(set), dict[tuple, str]()
    for one in figures:
        scorer, part, metric, reducer = *one.key[:2], one.title, one.key.reducer
        is_plain = metric in (None, "accuracy", "mean")
        stem = ".".join(filter(None, [part, None if part and is_plain else metric]))
        stems.append((stem or scorer, is_plain and not part))
        scorers[stem or scorer].add(scorer)
        reducers.setdefault(one.key[:3], reducer)
    named: dict[str, Figure] = {}
    for one, (stem, is_whole) in zip(figures, stems, strict=True):
        scorer, reducer = one.key.scorer, one.key.reducer
        if len(scorers[stem]) > 1:
            stem = scorer if is_whole else f"{scorer}.{stem}"
        names = [stem]
        if reducer != reducers[one.key[:3]]:
            names = [reducer] * (len(reducers) == 1) + [f"{stem}.{reducer}"]
        named[next(name for name in (*names, ".".join(_words(one))) if name not in named)] = one
    return named


def _words(figure: Figure) -> list[str]:
    return [word for word in (*figure.key[:2], figure.title, figure.key.reducer) if word]


def _described(figure: Figure, found: Figures) -> NamedScore:
    key = figure.key
    epochs = found.epochs.get(key.source)
    repeats = 1 if epochs is None else epochs.shape[1]
    over = f", by the {key.reducer} of {repeats} epochs" * (repeats > 1)
    return NamedScore(
        summary=f"The {figure.title or 'mean'} of {key.source}{over}",
        words=_words(figure),
        higher_is_better=figure.is_grade or None,
        bounds=(0, 1) if figure.is_rate else None,
        is_grade=figure.is_grade,
        epochs=key.source if repeats > 1 and figure.averages else None,
        judge=found.judges.get(key.scorer),
        missing=figure.missing,
    )


def _meant(name: str, scores: dict[str, NamedScore]) -> str:
    """A scorer's name stands for its first figure."""
    for meant in names_for(name, scores):
        return meant
    raise unknown("score", name, scores)


def _declare(
    wanted: Wanted, head: Figure, figures: dict[str, Figure], scores: dict[str, NamedScore]
) -> None:
    """What is said of a figure holds for those on its scale: its groups and other reducers."""
    for name, one in figures.items():
        is_alike = (one.averages and head.averages) or one.key.metric == head.key.metric
        if one.key.source != head.key.source or not is_alike:
            continue
        score = scores[name]
        if wanted.is_grade:
            score.is_grade, score.higher_is_better, score.bounds = True, True, (0, 1)
        if wanted.higher_is_better is not None:
            score.higher_is_better = wanted.higher_is_better
            score.is_grade &= wanted.higher_is_better
        # Counting passes puts a reducer's figure on a scale of its own.
        if one is head or not one.key.reducer.startswith(("pass_", "at_least")):
            score.bounds = wanted.bounds or score.bounds
        if score.bounds and "score" in one.columns and "among" not in one.columns:
            values = one.columns["score"]
            check_bounds(values[np.isfinite(values)], score.bounds, f"The score {name}")


def _own_score(head: Figure, found: Figures) -> np.ndarray:
    """Each item's part in the headline where it has one, and otherwise the scorer's value."""
    usable = [one for one in (head, *found.every) if one.columns]
    if not usable and head.missing:
        raise InputError(f"No figure of this task can be given: {head.missing}.")
    if not usable:
        return np.full(found.items, np.nan)
    own = (one for one in usable if "among" not in one.columns)
    chosen = next((one for one in own if not np.isinf(one.columns["score"]).any()), usable[0])
    none = np.full(len(chosen.columns["score"]), np.nan)
    marks = Marks(*(chosen.columns.get(name, none) for name in Marks._fields))
    is_short = np.isfinite(marks.least) & chosen.is_grade
    return np.where(is_short, marks.least, np.where(np.isinf(marks.score), np.nan, marks.score))
