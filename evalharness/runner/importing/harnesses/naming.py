"""A harness's figures as a run's named scores: what each is called, and which comes first."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from evalharness.core import Finding, InputError, Problem, listed, require_known
from evalharness.core.commands import ScoreOptions
from evalharness.core.problem import NamedScore
from evalharness.data.readers.table import assumed
from evalharness.scoring.named import APART, names_for
from evalharness.scoring.numeric import check_bounds
from evalharness.scoring.win_rates import LENGTH_SHARE

NO_MEAN = "it is not a mean of the items' own values"
_MOST_TASKS = 8
"""With more, a figure that tasks share is given for each only by `--by task`."""


@dataclass
class Figure:
    words: tuple[str, ...]
    values: np.ndarray | None = None
    """For each item: NaN if it is unscored, and `APART` if the figure is not of it."""
    stated: float | None = None
    """What the tool's summary says of the items that have a value."""
    higher_is_better: bool | None = None
    is_rate: bool = False
    """It cannot leave the range from 0 to 1."""
    why: str = NO_MEAN
    """There are no values."""
    group: str | None = None
    """Of tasks, if it is this task's part in that group's figure."""
    group_size: int = 0

    @property
    def name(self) -> str:
        return ".".join(self.words)

    @property
    def mean(self) -> float:
        known = np.array([] if self.values is None else self.values[np.isfinite(self.values)])
        return float(known.mean()) if len(known) else np.nan

    @property
    def is_as_stated(self) -> bool:
        is_checked = self.values is not None and self.stated is not None
        return not is_checked or bool(np.isclose(self.mean, self.stated or 0, 1e-6, 1e-9))


class _Key(NamedTuple):
    scope: str
    """A task or a group of them; empty for every task that has the figure."""
    words: tuple[str, ...]


@dataclass
class Scores:
    problem: Problem
    keys: dict[str, _Key]
    notes: list[Finding]

    def columns(self, task: str, figures: list[Figure]) -> dict[str, np.ndarray | float]:
        """One sheet's part in each score. Its `score` is the headline's, or else its own first."""
        own = {key: one.values for one in figures for key in _keys(task, one)}
        found = {name: own.get(key) for name, key in self.keys.items()}
        usable = [one for one in (*found.values(), *own.values()) if one is not None]
        whole = next((one for one in usable if not np.isinf(one).any()), np.nan)
        columns = {f"score:{name}": APART if one is None else one for name, one in found.items()}
        return {"score": whole, **columns}


def name_scores(sheets: list[tuple[str, list[Figure]]], tool: str, options: ScoreOptions) -> Scores:
    parts, covered = _gathered(sheets)
    tasks = {task for task, _ in sheets}
    keys = {".".join(filter(None, (key.scope, *key.words))): key for key in parts}
    scores = {name: _described(key, parts[key], tool) for name, key in keys.items()}
    given = [name for name in scores if not scores[name].missing]
    given.sort(key=lambda name: covered[keys[name]] != tasks)
    headline = _headline(options.score, given, scores)
    head, notes = scores[headline], _missing(scores, tool)
    _declare(head, parts[keys[headline]], options)
    rivals = [name for name in given if name not in (headline, LENGTH_SHARE)]
    if rivals and not options.score:
        message = f"{tool} gives several figures, and models are ranked by the first, {headline}."
        notes.append(assumed(message, f"--score {rivals[0]}"))
    is_whole = covered[keys[headline]] == tasks
    if not is_whole:
        message = f"{headline} leaves out {listed(sorted(tasks - covered[keys[headline]]), 5)}."
        notes.append(assumed(message, "a rule for each task's figure", "warning"))
    elif len(tasks) > 1:
        message = f"{headline} pools the items of {len(tasks)} tasks; `--by task` parts them."
        notes.append(Finding(kind="several_tasks", severity="info", message=message))
    scores = {name: scores[name] for name in (headline, *given)}
    keys = {name: keys[name] for name in scores}
    is_graded = head.is_grade and is_whole
    # Which of several figures a policy means by `accuracy` is not for us to guess.
    if is_graded and (options.score or not rivals):
        scores.setdefault("accuracy", head.model_copy(update={"same_as": headline, "words": []}))
    problem = Problem(kind="graded" if is_graded else "score", scores=scores, headline=headline)
    return Scores(problem, keys, notes)


def _keys(task: str, figure: Figure) -> list[_Key]:
    return [_Key(scope, figure.words) for scope in ([figure.group] if figure.group else ["", task])]


def _gathered(
    sheets: list[tuple[str, list[Figure]]],
) -> tuple[dict[_Key, list[Figure]], dict[_Key, set[str]]]:
    """Each figure's parts and the tasks that they are of, leaving out what says the same twice."""
    parts, covered = defaultdict(list), defaultdict(set)
    for task, figures in sheets:
        for figure in figures:
            for key in _keys(task, figure):
                parts[key].append(figure)
                covered[key].add(task)
    tasks = {task for task, _ in sheets}
    for key, (first, *_) in parts.items():
        if len(covered[key]) < first.group_size:
            parts[key] = [replace(first, values=None, why="some of its tasks were not given")]
    usable = [key for key in parts if all(one.values is not None for one in parts[key])]
    grouped = [(key.words, covered[key]) for key in usable if parts[key][0].group]

    def is_shown(key: _Key) -> bool:
        if len(tasks) == 1:
            return not key.scope
        if parts[key][0].group:
            return True
        pool = _Key("", key.words)
        if key.scope:
            return len(tasks) <= _MOST_TASKS or len(covered[pool]) == 1 or pool not in usable
        return len(covered[key]) > 1 and (key.words, covered[key]) not in grouped

    return {key: parts[key] for key in parts if is_shown(key)}, covered


def _described(key: _Key, parts: list[Figure], tool: str) -> NamedScore:
    words = [word for word in (key.scope, *key.words) if word]
    if lacking := [one for one in parts if one.values is None]:
        return NamedScore(words=words, missing=lacking[0].why)
    ways = {one.higher_is_better for one in parts}
    way, values = ways.pop() if len(ways) == 1 else None, _finite(parts)
    is_rate = all(one.is_rate for one in parts) and bool((abs(values - 0.5) <= 0.5).all())
    return NamedScore(
        summary=f"{tool}'s {' '.join(key.words)}" + f" on {key.scope}" * bool(key.scope),
        words=words,
        higher_is_better=way,
        bounds=(0, 1) if is_rate else None,
        is_grade=bool(way and is_rate and np.isin(values, (0, 1)).all()),
    )


def _finite(parts: list[Figure]) -> np.ndarray:
    values = np.concatenate([one.values for one in parts if one.values is not None])
    return values[np.isfinite(values)]


def _headline(wanted: str | None, given: list[str], scores: dict[str, NamedScore]) -> str:
    """lm-eval spells one figure `exact_match,strict-match`; any other commas part several."""
    names = [name.strip() for name in (wanted or "").split(",") if name.strip()]
    found = names_for(".".join(names), scores) or [
        name for one in names for name in names_for(one, scores)[:1] or [one]
    ]
    require_known("score", found, scores)
    first = next(
        (name for name in given if name in found[: 1 if "," in (wanted or "") else None]), None
    )
    if first or (given and not found):
        return first or given[0]
    name = (found or list(scores) or ["the figure"])[0]
    why = scores[name].missing if scores else "no item has one"
    raise InputError(f"There is no {name} to give: {why}. Nothing else stands in its place.")


def _declare(head: NamedScore, parts: list[Figure], options: ScoreOptions) -> None:
    if options.kind == "graded":
        if not np.isin(_finite(parts), (0, 1)).all():
            raise InputError("--kind graded is for scores of 0 and 1. Leave it out.")
        head.is_grade, head.higher_is_better, head.bounds = True, True, (0, 1)
    if options.higher_is_better is not None:
        head.higher_is_better = options.higher_is_better
        head.is_grade &= options.higher_is_better
    if options.bounds:
        check_bounds(_finite(parts), options.bounds, "The score")
        head.bounds = options.bounds


def _missing(scores: dict[str, NamedScore], tool: str) -> list[Finding]:
    reasons = dict.fromkeys(one.missing for one in scores.values() if one.missing)
    names = {why: [name for name in scores if scores[name].missing == why] for why in reasons}
    return [
        Finding(
            kind="missing_figures",
            severity="warning",
            message=f"{tool} reports {listed(names[why], 20)}, which cannot be given: {why}.",
        )
        for why in reasons
    ]
