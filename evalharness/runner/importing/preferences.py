"""A table of a judge's preferences, which `--metric win_rate` says that its scores are."""

import numpy as np

from evalharness.core import InputError, Problem, listed
from evalharness.core.commands import ScoreOptions
from evalharness.core.problem import NamedScore
from evalharness.data.readers.names import folded
from evalharness.runner.importing.cells import as_numbers
from evalharness.runner.importing.kinds import as_scores
from evalharness.runner.importing.pairing import Answers
from evalharness.scoring import SCORERS
from evalharness.scoring.predictions import SLICE
from evalharness.scoring.win_rates import LENGTH_SHARE, WIN_RATE, declare_win_rate, length_share


def are_preferences(options: ScoreOptions) -> bool:
    """A user's own scorer may have that name."""
    return options.metric == WIN_RATE and not options.scorers and WIN_RATE not in SCORERS


def as_win_rates(answers: Answers, options: ScoreOptions) -> Problem:
    if options.higher_is_better is False or options.bounds not in (None, (0, 1)):
        raise InputError("A win rate runs from 0 up to 1. Leave out --bounds and the direction.")
    as_scores(answers, options.model_copy(update={"higher_is_better": True, "bounds": (0, 1)}))
    frame = answers.frame
    columns = {folded(name.removeprefix(SLICE)): name for name in frame if name.startswith(SLICE)}
    opponents = frame[columns["opponent"]].dropna().unique() if "opponent" in columns else []
    if len(opponents) > 1:
        raise InputError(
            f"Win rates against {listed(opponents, 3)} cannot be compared. "
            "Choose one with --where opponent=NAME."
        )
    figures = {WIN_RATE: frame["score"].to_numpy(float)}
    if {"length", "opponentlength"} <= columns.keys():
        own, other = (as_numbers(frame.pop(columns[one])) for one in ("length", "opponentlength"))
        share = length_share(np.asarray(own, float), np.asarray(other, float))
        figures[LENGTH_SHARE] = np.where(frame["score"].isna(), np.nan, share)
    for name, values in figures.items():
        frame[f"score:{name}"] = values
    scores = {name: NamedScore(words=["judge", name]) for name in figures}
    problem = Problem(kind="score", scores=scores, headline=WIN_RATE)
    declare_win_rate(problem, str(opponents[0]) if len(opponents) else "the opponent")
    return problem
