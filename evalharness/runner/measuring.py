"""The size and speed of a table's tested models, as columns beside their predictions."""

import time
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from evalharness.core import InputError
from evalharness.core.finding import option
from evalharness.core.policy import RELATIVE, Policy
from evalharness.core.run import Run
from evalharness.runner.experiment import Attempt, Experiment
from evalharness.scoring import SCORERS
from evalharness.scoring.named import APART
from evalharness.scoring.predictions import SPENT

TIMED_ROWS = 200


def require_measurable(run: Run, policy: Policy) -> None:
    """Refuse, before anything is spent, a rule on a price or size that would stay unknown."""
    for rule in policy.rules:
        if rule.metric in SCORERS:  # the user's own
            continue
        is_relative = not rule.bounds.keys().isdisjoint(RELATIVE)
        for name in filter(None, [policy.candidate, policy.baseline][: 1 + is_relative]):
            is_spoken = run.model(name).kind == "language-model"
            if rule.metric == ("megabytes" if is_spoken else "dollars_per_item"):
                raise InputError(f"{name} has no {rule.metric} to measure. Remove that rule.")
            if rule.metric == "dollars_per_item" and not _has_price(run, name):
                raise InputError(
                    f"The price of {name} is unknown, so dollars_per_item could not pass. Give "
                    f"{option('--price', f'{name}=IN,OUT')}"
                )


def _has_price(run: Run, name: str) -> bool:
    from inspect_ai.model import get_model_info

    return name in run.settings.prices or bool((info := get_model_info(name)) and info.cost)


def measure(experiment: Experiment, entries: list[Attempt]) -> None:
    """Timing takes a second or so, and is done only if its metric was asked for."""
    tested = [(one, one.predictions.frame) for one in entries if one.predictions and one.size]
    for entry, frame in tested:
        frame[SPENT + "megabytes"] = (entry.size or 0) / 1e6
    if tested and any(scorer.name == "seconds_per_item" for scorer in experiment.scorers):
        # Items are in order of their hashes, so the first few are a random sample.
        items = tested[0][1]["item"][:TIMED_ROWS]
        rows = pd.Index(experiment.dataset.items).get_indexer(items)
        with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
            seconds = _time_in_turn([entry for entry, _ in tested], rows)
        for (_, frame), own in zip(tested, seconds, strict=True):
            frame[SPENT + "seconds"] = np.append(own, np.full(len(frame) - len(own), APART))


def _time_in_turn(entries: list[Attempt], rows: np.ndarray) -> np.ndarray:
    """One row at a time. The models take turns, so that a busy moment slows them alike."""
    seconds = np.full((len(entries), len(rows)), np.nan)
    for place, row in enumerate(rows):
        for turn in np.roll(np.arange(len(entries)), place):
            with suppress(Exception):  # which leaves that row's time unknown
                start = time.perf_counter()
                entries[turn].ask(row)  # type: ignore[misc]
                seconds[turn, place] = time.perf_counter() - start
    return seconds
