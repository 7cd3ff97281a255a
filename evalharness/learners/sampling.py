"""Candidates drawn by Optuna's samplers, a generation at a time.

A generation is drawn whole and its scores are told in the order drawn, so the result owes nothing
to the number of workers or to which of them finished first.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

from evalharness.core import Analysis, Curve, Estimate, InputError, listed
from evalharness.core.run import ModelResult
from evalharness.learners.definition import COLUMNS, Learner, Params, Sampling
from evalharness.learners.identity import digest, readable
from evalharness.learners.ranges import distribution, is_range, value_at

_POPULATION = 20
_BARREN_GENERATIONS = 20
"""So many in a row with nothing new in them end a search: its space is used up."""
_STEPS_SHOWN = 10


def sampled(learner: Learner, sampling: Sampling) -> Learner:
    """The learner under this search. One whose whole grid fits in the trials just tries it."""
    learner = replace(learner, grid=learner.ranges or learner.grid, ranges={})
    for name, values in learner.choices().items():
        if len({repr(readable(one)) for one in values}) < len(set(map(digest, values))):
            raise InputError(
                f"Two values of {learner.name}'s {name} read alike, so a run could not record "
                "which was drawn. Give them different names, or use --search grid."
            )
    size = sum(np.prod([len(one) for one in grid.values()], dtype=float) for grid in learner.grids)
    if not (sampling.columns or learner.written_ranges() or size > sampling.trials):
        return learner
    return replace(learner, sampling=sampling)


class Sampler:
    def __init__(self, learner: Learner, seed: int) -> None:
        assert learner.sampling
        self.plan, self.grids = learner.sampling, learner.grids
        defaults = learner.estimator.get_params()
        self.ranges = {
            (name, text): distribution(text, defaults.get(name))
            for name, text in learner.written_ranges()
        }
        self.genes = self._genes()
        self.places: dict[str, int] = {}
        self.asked: list[tuple[optuna.Trial, int | None]] = []
        sampler: optuna.samplers.BaseSampler = optuna.samplers.RandomSampler(seed)
        self.size = self.plan.trials
        if self.plan.method == "evolution":
            self.size = min(max(self.plan.trials // 5, 4), _POPULATION)
            # A mutation draws the gene afresh, which often changes nothing, so a child gets two.
            rate = min(2 / len(self.genes), 0.5)
            sampler = optuna.samplers.NSGAIISampler(
                population_size=self.size, mutation_prob=rate, seed=seed
            )
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self.study = optuna.create_study(direction="maximize", sampler=sampler)
        optuna.logging.set_verbosity(verbosity)

    def next(self, scores: Sequence[float | None]) -> list[Params]:
        """Candidates not yet tried, given the score of each that was. None are left at the end."""
        new: list[Params] = []
        for _ in range(_BARREN_GENERATIONS):
            if new or len(self.places) >= self.plan.trials:
                break
            for trial, place in self.asked:
                score = None if place is None else scores[place]
                self.study.tell(trial, -np.inf if score is None else score)
            trials = [self.study.ask(self.genes) for _ in range(self.size)]
            drawn = [self._decoded(trial.params) for trial in trials]
            if self.plan.columns and not self.places:  # A subset has to beat the whole.
                self._place(drawn[0] | {COLUMNS: self.plan.columns}, new)
            self.asked = [(t, self._place(one, new)) for t, one in zip(trials, drawn, strict=True)]
        return new

    def _place(self, params: Params, new: list[Params]) -> int | None:
        key = repr(readable(params))
        has_room = len(self.places) < self.plan.trials
        if key not in self.places and has_room and params.get(COLUMNS) != ():
            self.places[key] = len(self.places)
            new.append(params)
        return self.places.get(key)

    def _genes(self) -> dict[str, BaseDistribution]:
        sizes = {"grid": len(self.grids)}
        # A column is kept if its gene is under the share, so the size of subsets evolves too.
        keys = ["share"] * bool(self.plan.columns) + [f"column {n}" for n in self.plan.columns]
        genes: dict[str, BaseDistribution] = dict.fromkeys(keys, FloatDistribution(0, 1))
        for part, grid in enumerate(self.grids):
            for name, values in grid.items():
                sizes[f"{part} {name}"] = len(values)
                if any(map(is_range, values)):
                    genes[f"{part} {name} quantile"] = FloatDistribution(0, 1)
        return genes | {g: CategoricalDistribution(range(n)) for g, n in sizes.items() if n > 1}

    def _decoded(self, genes: dict[str, Any]) -> Params:
        part, params = genes.get("grid", 0), {}
        for name, values in self.grids[part].items():
            value = values[genes.get(f"{part} {name}", 0)]
            if is_range(value):
                value = value_at(self.ranges[name, value], genes[f"{part} {name} quantile"])
            params[name] = value
        if self.plan.columns:
            share = genes["share"]
            params[COLUMNS] = tuple(n for n in self.plan.columns if genes[f"column {n}"] < share)
        return params


def progress(
    model: ModelResult, plan: Sampling, generations: list[int], metric: str, sign: int
) -> Analysis:
    """The best score so far, by generation or, in a random search, by trial."""
    scores = np.array([one.score for one in model.candidates], float)
    step = "generation" if plan.method == "evolution" else "trial"
    ends = np.array(generations) - 1 if step == "generation" else np.arange(len(scores))
    best = [None if np.isnan(s) else s for s in (np.fmax.accumulate(scores * sign) * sign)[ends]]
    shown = np.unique(np.linspace(0, len(ends) - 1, _STEPS_SHOWN).round().astype(int))
    summary = (
        f"Trial {model.best + 1:,} of {len(scores):,} had the best {metric}. The more that are "
        "tried, the more the best one's score flatters it; its test score is free of that."
    )
    if kept := model.params.get(COLUMNS):
        summary += f" It keeps {len(kept)} of {len(plan.columns)} columns: {listed(kept, 20)}."
    title, x = f"Best score by {step}", list(range(1, len(ends) + 1))
    return Analysis(
        name="search",
        title=title,
        summary=summary,
        figures={f"{step} {x[at]}": Estimate(value=best[at]) for at in shown},
        curves=[Curve(title=title, x_label=step, y_label=metric, x=x, lines={model.name: best})],
    )
