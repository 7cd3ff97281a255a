"""Each model's figure under each prompt and order of options, and whether their ranking holds."""

from collections.abc import Iterator
from itertools import combinations
from textwrap import shorten

from evalharness.core import Estimate, listed
from evalharness.core.analysis import LEADS, SENSITIVITY
from evalharness.core.run import Run
from evalharness.layout.table import Table, table

ByModel = dict[str, dict[str, Estimate]]


def ways_of_asking(run: Run) -> Iterator[Table]:
    figures = _analysed(run, SENSITIVITY)
    if not figures:
        return
    ways = list(dict.fromkeys(way for own in figures.values() for way in own))
    rows = [[way, *(own.get(way) for own in figures.values())] for way in ways]
    values = [
        [one.value for one in own.values() if one.value is not None] for own in figures.values()
    ]
    spread = ["spread", *(max(own) - min(own) if own else None for own in values)]
    notes = [
        f"prompt {number}: {shorten(prompt, 70, placeholder='…') or '(the question alone)'}"
        for number, prompt in enumerate(dict.fromkeys(run.settings.prompts), start=1)
    ]
    notes += [_ranking(figures, _analysed(run, LEADS), run.baseline)] * (len(figures) > 1)
    title = f"{run.metric} by way of asking, on validation items, 95% intervals"
    yield table(["Asked with", *figures], [*rows, spread], SENSITIVITY, title, notes)


def _analysed(run: Run, name: str) -> ByModel:
    every = ((model.name, one) for model in run.models for one in model.analyses)
    return {model: one.figures for model, one in every if one.name == name}


def _ranking(figures: ByModel, leads: ByModel, baseline: str | None) -> str:
    changes = [
        change
        for one, other in combinations(figures, 2)
        if (change := _change(one, other, figures[one], figures[other]))
    ]
    head = "The ranking is the same under every way of asking."
    told = [f"The ranking changes: {'; '.join(changes)}." if changes else head]
    for model, own in leads.items():
        sides: dict[str, list[str]] = {}
        for way, lead in own.items():
            is_sure = (lead.low or 0) * (lead.high or 0) > 0 and not lead.approximate
            side = "above" if (lead.value or 0) > 0 else "below"
            sides.setdefault(side if is_sure else "not told apart from", []).append(way)
        told.append(f"By paired intervals, {_standing(model, sides, baseline)}.")
    return " ".join(told)


def _change(one: str, other: str, ours: dict[str, Estimate], theirs: dict[str, Estimate]) -> str:
    """Empty if the two stand the same way round whenever both have a figure."""
    sides: dict[str, list[str]] = {}
    for way, found in ours.items():
        own, rival = found.value, theirs.get(way, Estimate()).value
        if own is not None and rival is not None:
            side = "level with" if own == rival else "above" if own > rival else "below"
            sides.setdefault(side, []).append(way)
    return _standing(one, sides, other) * (len(sides) > 1)


def _standing(one: str, sides: dict[str, list[str]], other: str | None) -> str:
    parts = (f"{side} {other} ({listed(ways)})" for side, ways in sides.items())
    return f"{one} is {' and '.join(parts)}"
